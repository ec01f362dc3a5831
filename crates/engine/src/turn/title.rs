//! A title from `small_model`, in place of the prompt's first line.

use std::time::Duration;

use counsel_advisor::transcript::{clip, quote};
use counsel_api::Notice;
use counsel_provider::{Cache, Request};
use counsel_session::conversation::{Input, Message};
use counsel_session::{Header, Meaning, Pos, Role, estimate_tokens};

use crate::exchange::{Exchange, Order};
use crate::models::{self, Target};
use crate::sessions::title_from;

const INSTRUCTION: &str = "Give a title of at most eight words for the coding task that is quoted, in its \
                           language. Do not do the task. Reply with the title alone.";
/// A title must not keep a finished turn open for long.
const PATIENCE: Duration = Duration::from_secs(15);

/// Runs beside the session's first turn. If it fails, the title stays as it is.
pub async fn name_session(mut exchange: Exchange, prompt: Pos) {
    let journal = exchange.meter.journal.clone();
    if prompt != 0 || !journal.header.title.is_empty() {
        return;
    }
    let Some(target) = small_model(&exchange) else { return };
    let task = journal.read(|log| log.prompt(prompt).map(|prompt| prompt.typed())).unwrap_or_default();
    if task.is_empty() {
        return;
    }
    exchange.cancel = exchange.cancel.child_token();
    let deadline = async {
        tokio::time::sleep(PATIENCE).await;
        exchange.cancel.cancel();
        std::future::pending().await
    };
    let title = tokio::select! { title = ask(&exchange, &target, &task) => title, never = deadline => never };
    let Some(title) = title else { return };
    let rename = |header: &mut Header| {
        // The user may have renamed the session meanwhile.
        if Some(&header.title) == title_from(&task).as_ref() {
            header.title = title;
        }
    };
    if journal.storage.with(|store| store.update_header(journal.id(), rename)).is_ok() {
        journal.announce_session();
    }
}

fn small_model(exchange: &Exchange) -> Option<Target> {
    let config = &exchange.meter.config;
    let name = config.agent("title")?.model.as_ref().or(config.small_model.as_ref())?;
    match models::parse(name).and_then(|model| models::resolve(config, &model)) {
        Ok(target) => Some(target),
        Err(error) => {
            exchange
                .meter
                .journal
                .notify_once(Notice::warning(format!("No title from `small_model`: {error}")));
            None
        }
    }
}

async fn ask(exchange: &Exchange, target: &Target, task: &str) -> Option<String> {
    let quoted = quote("user", &clip(task, 1000));
    let size = estimate_tokens(INSTRUCTION) + estimate_tokens(&quoted);
    let messages = [Message::User(vec![Input::Text(quoted.into())])];
    let request = Request::new(&target.model, INSTRUCTION, &messages);
    let request = Request { max_output: Some(1024), cache: Cache::Off, thinking_off: true, ..request };
    let (blocks, _) = exchange.complete(&Order::new(target, &request, Role::Title, size), drop).await.ok()?;
    blocks.iter().find_map(|block| match &block.meaning {
        Meaning::Text(text) => title_from(text.trim().trim_matches('"')),
        _ => None,
    })
}
