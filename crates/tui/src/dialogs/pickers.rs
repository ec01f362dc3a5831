//! The lists that commands open.

use std::cmp::Reverse;

use counsel_api::conversation::{asked, requests};
use counsel_api::format::{between, dollars, gist, reveal, tokens};
use counsel_api::{
    Agent, Approval, Message, MessageWithParts, Millis, Mode, Model, Provider, Session, UserMessage,
};

use super::Action;
use super::picker::Picker;
use crate::list::Item;

const LONGEST_LABEL: usize = 300;
const EFFORT: &str = "More effort is slower and costs more.";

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

pub fn mode_item(mode: Mode) -> Item {
    let about = match mode {
        Mode::Off => "The executor decides alone",
        Mode::Lite => "You see both models' views, and decide",
        Mode::Full => "As lite, but confident factual answers are acted on",
    };
    Item::new(mode.name(), about)
}

/// `status` says what the mode is and where it is set.
pub fn modes(current: Mode, status: &str) -> Picker {
    let items = [Mode::Off, Mode::Lite, Mode::Full].map(mode_item).to_vec();
    argument_of("auto-advisor", "Blocking decisions", status, items, current.name())
}

pub fn rewind_points(messages: &[MessageWithParts], now: Millis) -> Picker {
    let mut choices = Vec::new();
    for (info, typed) in latest_prompts(messages) {
        let item = Item::new(gist(&typed, LONGEST_LABEL), "").aside(ago(now, info.time.created));
        choices.push((item, Action::Rewind(info.id.clone())));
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

fn effort_items(levels: &[String]) -> Vec<Item> {
    let about =
        |level: &str| if level == Model::USUAL_EFFORT { "As the model or the config has it" } else { "" };
    levels.iter().map(|level| Item::new(level, about(level))).collect()
}

pub fn efforts(levels: &[String], current: Option<&str>) -> Picker {
    let about = format!("{EFFORT} /effort advisor sets the advisor's.");
    argument_of(
        "effort",
        "The executor's effort",
        &about,
        effort_items(levels),
        current.unwrap_or(Model::USUAL_EFFORT),
    )
}

pub fn advisors_efforts(levels: &[String]) -> Picker {
    argument_of("effort advisor", "The advisor's effort", EFFORT, effort_items(levels), Model::USUAL_EFFORT)
}

pub fn fork_points(messages: &[MessageWithParts]) -> Picker {
    let mut choices = vec![(Item::new("The whole session", ""), Action::Fork(None))];
    for (info, typed) in latest_prompts(messages) {
        let item = Item::new(gist(&typed, LONGEST_LABEL), "").aside("before this prompt");
        choices.push((item, Action::Fork(Some((info.id.clone(), typed)))));
    }
    Picker::new("Fork", "Files stay as they are.", choices)
}

/// Each prompt with what the user typed for it, the latest first.
fn latest_prompts(messages: &[MessageWithParts]) -> Vec<(&UserMessage, String)> {
    let mut prompts = Vec::new();
    for request in requests(messages).into_iter().rev() {
        if let (Message::User(info), Some(typed)) = (&request[0].info, asked(request)) {
            prompts.push((info, typed));
        }
    }
    prompts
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
