use counsel_session::*;
use rust_decimal::Decimal;

use crate::story::Story;

#[test]
fn a_consultation_that_a_crash_cut_short_counts_at_its_estimate_and_shows_as_partial() {
    let mut story = Story::default();
    story.user("@advisor why?");
    story.add(Body::ConsultStart(ConsultStart {
        id: "prt".into(),
        message_id: "msg".into(),
        call: None,
        trigger: Trigger::User,
        model: ModelRef::default(),
        subject: Subject::Manual { question: "why?".into() },
    }));
    story.add(Body::Estimate(Decimal::new(17, 2)));

    story.close(Outcome::Cancelled);

    let spend = story.log.summary().spend;
    assert_eq!(
        (spend.total, spend.advisor_unreported, spend.partial),
        (Decimal::ZERO, Decimal::new(17, 2), true)
    );
    assert_eq!(record::record(&story.log)[0].status(), Some("abandoned"));
}

#[test]
fn reasoning_is_priced_as_output_and_a_fork_starts_with_no_spend() {
    let price = Price { input: 3.into(), output: 15.into(), ..Price::default() };
    let tokens = Tokens { input: 1000, output: 100, reasoning: 100, ..Tokens::default() };
    let mut story = Story::default();
    story.add(Body::Charge(Charge::new(Role::Executor, ModelRef::default(), tokens, Some(price))));
    assert_eq!(story.log.summary().spend.total, Decimal::new(6, 3));

    let copy: Log = fork::fork(&story.log, 1, "origin", 0, |_| String::new()).into_iter().collect();
    assert_eq!(copy.summary().spend, Spend::default());
}
