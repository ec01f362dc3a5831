//! A consultation about a log that no executor of counsel's wrote.

use std::sync::Arc;

use counsel_api::NewSession;
use counsel_provider::Client;
use counsel_session::{Entry, Reminder, Subject, record};
use counsel_testkit::{App, LARGE, assert_has, bash, reads, says};
use rust_decimal::Decimal;
use tokio_util::sync::CancellationToken;

use super::*;
use crate::exchange::Meter;
use crate::guard::Guard;
use crate::sessions::{Family, Journal};
use crate::{fixture, lineup, models, toolset};

/// Asks `LARGE` a question, and returns the journal that took the record.
async fn ask(app: &App, budget: Option<Decimal>) -> (Result<Consulted, ConsultError>, Arc<Journal>) {
    let sessions = fixture::sessions(app);
    let config = sessions.config.loaded();
    let session = sessions.create(NewSession::default()).unwrap().id;
    let journal = Arc::new(sessions.take_idle(&sessions.handle(&session)).unwrap());
    let family = Arc::new(Family::new(&journal, &config, lineup::Caps::default()));
    let meter =
        Meter { journal: journal.clone(), family, config: config.clone(), budget, native_advisor: None };
    let exchange = Exchange { client: Client::new(), meter, cancel: CancellationToken::new() };
    let rules = fixture::lineup(&sessions, "build", None).unwrap().rules;
    let clients = sessions.clients.clone();
    let guard = Guard { rules, approvals: Arc::default(), clients, session, cancel: exchange.cancel.clone() };
    let readers = Pipeline::new(toolset::for_advisor(&config, &Arc::new(lineup::toolbox(&config))), guard);

    let target = models::resolve(&config, &models::parse(LARGE).unwrap()).unwrap();
    let advisor = Advisor {
        config: &config,
        target: &target,
        guidance: None,
        repair: false,
        effort: None,
        sandbox: None,
    };
    let subject = Subject::Manual { question: "Is add right?".into() };
    let mut inquiry = Inquiry::new(advisor, subject, Trigger::User, readers.tools().specs(), 0);
    let body = Body::Reminder(Reminder { text: "Another agent changed calc.py.".into(), inside: None });
    inquiry.show(&Log::from_iter([Entry { time: 0, body }]), None);
    (consult(inquiry, |_| None, None, Resources { exchange: &exchange, readers: &readers }).await, journal)
}

#[tokio::test(flavor = "multi_thread")]
async fn the_advisor_reads_and_cannot_write_and_its_steps_are_recorded() {
    let app = fixture::app();
    app.script(LARGE, [reads("calc.py") + bash("touch made"), says("It subtracts.")]);

    let (consulted, journal) = ask(&app, None).await;

    assert_eq!(consulted.unwrap().reply, Reply::Prose("It subtracts.".into()));
    assert_has(app.request(0).history(), "Another agent changed calc.py.");
    assert!(!app.exists("made"));
    journal.read(|log| {
        let [consultation] = &record::record(log)[..] else { panic!("one consultation") };
        assert_has(&consultation.steps[0].calls[0].output, "return a - b");
        assert_has(&consultation.steps[0].calls[1].output, "can only read");
        assert!(consultation.cost().is_some_and(|cost| cost > Decimal::ZERO));
    });
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_sent_or_recorded_past_the_budget() {
    let app = fixture::app();
    let (consulted, journal) = ask(&app, Some(Decimal::new(1, 2))).await;
    assert!(matches!(consulted, Err(ConsultError::NotSent(why)) if why.contains("budget of $0.01")));
    assert!(app.requests().is_empty() && journal.read(Log::is_empty));
}
