//! A log cut at any entry recovers, and then encodes to a valid request on every route.

use std::collections::BTreeSet;

use counsel_advisor::verify::{Progress, open_objections};
use counsel_provider::Encoder;
use counsel_session::conversation::Bookmark;
use counsel_session::{Body, Log, Outcome, record, recovery};

use super::generated_log::{Author, CIPHERTEXT, WAYS};

const ENTRIES: usize = 70;

fn check_cut(cut: Log, seed: u64) -> Vec<String> {
    let objections = open_objections(&cut);
    let mut recovered = Author::new(cut, seed);
    if recovery::is_open(&recovered.log) {
        recovered.close(Outcome::Cancelled);
    }
    assert!(!recovery::is_open(&recovered.log));
    assert_eq!(open_objections(&recovered.log), objections);
    assert!(!Progress::of(&recovered.log).has_begun, "a round would be taken up again");
    assert!(record::record(&recovered.log).iter().all(|consultation| consultation.status().is_some()));
    let requests = WAYS.map(|way| {
        let mut next = recovered.clone();
        next.begin(way);
        way.valid_request(&next.log).to_string()
    });
    assert!(requests[2..].iter().all(|request| !request.contains(CIPHERTEXT)));
    requests.into()
}

/// `CUT_SEEDS=2000` makes it a long run.
fn seeds() -> u64 {
    std::env::var("CUT_SEEDS").map_or(24, |count| count.parse().expect("CUT_SEEDS is a number"))
}

#[test]
fn encoding_only_what_is_new_gives_the_same_request_at_every_entry() {
    let mut continued = 0;
    for seed in 0..seeds() {
        let mut author = Author::new(Log::default(), seed);
        author.write(ENTRIES);
        for way in WAYS {
            let (mut log, mut encoder, mut bookmark) =
                (Log::default(), Encoder::default(), Bookmark::default());
            for entry in author.log.entries() {
                let pos = log.push(entry.clone());
                let (short, long) = (way.encode(&log, Some(&mut encoder)), way.encode(&log, None));
                assert_eq!(
                    (short.body, short.betas),
                    (long.body, long.betas),
                    "seed {seed}, entry {pos}, {way:?}"
                );
                continued += usize::from(bookmark.read_on(&log, way.route()).continues);
            }
        }
    }
    assert!(continued > 1000, "only {continued} requests went on from an earlier one");
}

#[test]
fn any_log_cut_anywhere_gives_a_valid_request_on_every_route() {
    let mut met = BTreeSet::new();
    let on_the_wire = [
        CIPHERTEXT,
        "signature",
        "no advice came",
        "So far.",
        "counsel_",
        "reasoning_content",
        "rs_",
        "open objections",
        "took over",
    ];
    for seed in 0..seeds() {
        println!("seed {seed}");
        let mut author = Author::new(Log::default(), seed);
        author.write(ENTRIES);
        let mut cut = Log::default();
        for entry in author.log.entries() {
            cut.push(entry.clone());
            let requests = check_cut(cut.clone(), seed).concat();
            met.extend(on_the_wire.iter().filter(|word| requests.contains(*word)));
            met.extend(match entry.body {
                Body::Revert { .. } => Some("undo"),
                Body::Fork { .. } => Some("fork"),
                Body::Repair(_) => Some("repair"),
                Body::Deliver { .. } => Some("queue"),
                _ => None,
            });
        }
    }
    assert_eq!(met.len(), on_the_wire.len() + 4, "the logs are too plain: {met:?}");
}
