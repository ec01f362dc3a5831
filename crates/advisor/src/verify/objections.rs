//! A blocking objection stays open until a later review closes it by its id, or its turn is undone.

use counsel_session::{Body, ConsultEnd, Log, Objection, Reply, Review, Subject};

/// Oldest first.
pub fn open_objections(log: &Log) -> Vec<Objection> {
    let mut open: Vec<Objection> = Vec::new();
    for review in log.visible().filter_map(|(_, body)| review_in(body)) {
        open.retain(|objection| {
            review.closed.iter().all(|closure| Some(&closure.id) != objection.id.as_ref())
        });
        open.extend(review.objections.iter().filter(|objection| objection.id.is_some()).cloned());
    }
    open
}

/// The subject of the next review. No number is used twice, not even after an undo.
pub fn review_subject(log: &Log) -> Subject {
    let reviews = log.entries().iter().filter_map(|entry| review_in(&entry.body));
    let numbered =
        reviews.flat_map(|review| &review.objections).filter(|objection| objection.id.is_some()).count();
    Subject::Review { open: open_objections(log), first_number: numbered as u32 + 1 }
}

fn review_in(body: &Body) -> Option<&Review> {
    match body {
        Body::ConsultEnd(ConsultEnd { reply: Reply::Review(review), .. }) => Some(review),
        _ => None,
    }
}
