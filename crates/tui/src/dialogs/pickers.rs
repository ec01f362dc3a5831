//! The lists that commands open.

use std::cmp::Reverse;

use counsel_api::format::{between, dollars, gist, reveal, tokens};
use counsel_api::{Agent, Approval, Message, MessageWithParts, Millis, Mode, Model, Provider, Session};

use super::Action;
use super::picker::Picker;
use crate::list::Item;

const LONGEST_LABEL: usize = 300;

pub const PRICES: &str = "Each shows its context size, and its price per million tokens in and out.";

pub fn sessions(sessions: &[Session], current: Option<&str>, now: Millis) -> Picker {
    let choice = |session: &Session| {
        let when = if current == Some(&session.id) { "open".into() } else { ago(now, session.time.updated) };
        let item = Item::new(&session.title, "").aside(format!("{}  {when:>8}", dollars(session.cost)));
        (item, Action::Open { session: session.id.clone() })
    };
    Picker::new("Sessions", "", sessions.iter().filter(|session| session.time.archived.is_none()).map(choice))
}

fn ago(now: Millis, then: Millis) -> String {
    match between(then, now).as_secs() / 60 {
        0 => "just now".into(),
        minutes @ 1..60 => format!("{minutes}m ago"),
        minutes @ 60..2880 => format!("{}h ago", minutes / 60),
        minutes => format!("{}d ago", minutes / 1440),
    }
}

/// The usable models of the providers, each provider's newest first, labelled `provider/model`.
pub fn model_items<'a>(providers: impl IntoIterator<Item = &'a Provider>) -> Vec<Item> {
    let mut items = Vec::new();
    for provider in providers.into_iter().filter(|provider| provider.connected) {
        let usable = |model: &&Model| model.capabilities.toolcall && model.status != "deprecated";
        let mut models: Vec<&Model> = provider.models.values().filter(usable).collect();
        models.sort_by_key(|model| Reverse(&model.release_date));
        items.extend(
            models
                .iter()
                .map(|model| Item::new(format!("{}/{}", provider.id, model.id), "").aside(terms(model))),
        );
    }
    items
}

fn terms(model: &Model) -> String {
    let price = if model.priced {
        format!("{} / {:>7}", dollars(model.cost.input), dollars(model.cost.output))
    } else {
        "price unknown".into()
    };
    let window = if model.limit.context > 0 { tokens(model.limit.context) } else { String::new() };
    format!("{window:>5}  {price:>16}")
}

fn running(command: &str, argument: &str) -> Action {
    Action::Submit(format!("/{command} {argument}"))
}

/// Each item runs the command with its label as the argument.
fn argument_of(command: &str, title: &str, about: &str, items: Vec<Item>, current: &str) -> Picker {
    let choices = items.into_iter().map(|item| (item.clone(), running(command, &item.label)));
    Picker::new(title, about, choices).starting_at(&running(command, current))
}

pub fn executor(providers: &[Provider], current: &str) -> Picker {
    let about = format!("{PRICES} /connect adds a provider.");
    argument_of("models", "Executor", &about, model_items(providers), current)
        .or_as_typed(|model| running("models", model))
}

pub fn advisor(providers: &[Provider], current: Option<&str>) -> Picker {
    let items = [vec![Item::new("off", "No guidance")], model_items(providers)].concat();
    argument_of("advisor", "Advisor for this session", PRICES, items, current.unwrap_or("off"))
        .or_as_typed(|model| running("advisor", model))
}

pub fn agents(agents: &[Agent], current: &str) -> Picker {
    let item = |agent: &Agent| Item::new(&agent.name, agent.description.clone().unwrap_or_default());
    argument_of("agents", "Agent", "", agents.iter().map(item).collect(), current)
}

/// `status` says what the mode is and where it is set.
pub fn modes(current: Mode, status: &str) -> Picker {
    let items = vec![
        Item::new("off", "The executor decides alone"),
        Item::new("lite", "You see the executor's and the advisor's views, and decide"),
        Item::new("full", "As lite, but confident factual answers are acted on at once"),
    ];
    argument_of("auto-advisor", "Blocking decisions", status, items, current.name())
}

pub fn rewind_points(messages: &[MessageWithParts], now: Millis) -> Picker {
    let mut choices = Vec::new();
    for message in messages.iter().rev() {
        if let (Message::User(info), Some(prompt)) = (&message.info, message.typed()) {
            let item = Item::new(gist(prompt, LONGEST_LABEL), "").aside(ago(now, info.time.created));
            choices.push((item, Action::Rewind(info.id.clone())));
        }
    }
    Picker::new(
        "Rewind",
        "The conversation and the files go back to before the prompt that you choose.",
        choices,
    )
}

pub fn approvals(approvals: Vec<Approval>) -> Picker {
    let choice = |approval: Approval| {
        let item = Item::new(format!("{}: {}", approval.permission, reveal(&approval.pattern)), "");
        (item.aside(if approval.lasting { "for good" } else { "until exit" }), Action::DropApproval(approval))
    };
    Picker::new(
        "Always allowed here",
        "Enter drops one, so that counsel asks again.",
        approvals.into_iter().map(choice),
    )
}

pub fn subagents(children: &[Session]) -> Picker {
    let choice = |child: &Session| {
        let agent = child.agent.as_deref().unwrap_or_default();
        let item = Item::new(&child.title, "").aside(format!("{agent}  {}", dollars(child.cost)));
        (item, Action::Show { session: child.id.clone() })
    };
    Picker::new("Subagents", "", children.iter().map(choice))
}

/// `levels` are the model's variants.
pub fn efforts(levels: &[String], current: Option<&str>) -> Picker {
    let mut items = vec![Item::new("default", "As the model or the config has it")];
    items.extend(levels.iter().map(|level| Item::new(level, "")));
    let about = "More effort is slower and costs more. /effort advisor LEVEL sets the advisor's.";
    argument_of("effort", "The executor's effort", about, items, current.unwrap_or("default"))
}

pub fn fork_points(messages: &[MessageWithParts]) -> Picker {
    let before = |message: &MessageWithParts| {
        let prompt = message.typed()?;
        let point = (message.info.id().to_owned(), prompt.to_owned());
        Some((
            Item::new(gist(prompt, LONGEST_LABEL), "").aside("before this prompt"),
            Action::Fork(Some(point)),
        ))
    };
    let whole = (Item::new("The whole session", ""), Action::Fork(None));
    Picker::new(
        "Fork",
        "Files stay as they are.",
        std::iter::once(whole).chain(messages.iter().rev().filter_map(before)),
    )
}

pub fn history(prompts: &[String]) -> Picker {
    let mut seen = std::collections::HashSet::new();
    let latest = prompts.iter().rev().filter(|prompt| seen.insert(*prompt));
    Picker::new(
        "Earlier prompts",
        "",
        latest.map(|prompt| (Item::new(gist(prompt, LONGEST_LABEL), ""), Action::Recall(prompt.clone()))),
    )
}
