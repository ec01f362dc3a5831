//! The tables of `/cost` and `/context`.

use std::collections::BTreeMap;

use counsel_api::conversation::{asked, requests};
use counsel_api::format::{dollars, gist, tokens};
use counsel_api::{AssistantMessage, Export, MessageWithParts};

use crate::cells::{Figures, model_name};

/// Earlier prompts share one line.
const PROMPTS_SHOWN: usize = 15;
/// A smaller rest is a sum's rounding.
const SMALLEST_AMOUNT: f64 = 1e-9;

#[derive(Default)]
struct Used {
    requests: usize,
    read: u64,
    cached: u64,
    written: u64,
    cost: f64,
}

impl Used {
    fn add(&mut self, response: &AssistantMessage) {
        let used = response.tokens;
        self.requests += 1;
        self.read += used.input + used.cache.read + used.cache.write;
        self.cached += used.cache.read;
        self.written += used.output + used.reasoning;
        self.cost += response.cost - response.advisor_cost;
    }
}

/// By prompt, and by model. Undone turns count, since they were paid for.
pub fn cost(export: &Export) -> Vec<Figures> {
    vec![by_prompt(export), by_model(export)]
}

/// `window` is the size of the model's context, if that is known.
pub fn context(shares: &[(String, u64)], window: Option<u64>) -> Figures {
    let total: u64 = shares.iter().map(|(_, size)| size).sum();
    let whole = window.filter(|&window| window > 0).unwrap_or(total).max(1);
    let mut table = Figures::new(&["In the context, by estimate", "Tokens", "Share"]);
    let mut line = |name: &str, size: u64| {
        let percent = (size * 100 + whole / 2) / whole;
        let share = if percent == 0 { "<1%".to_owned() } else { format!("{percent}%") };
        table.push(vec![name.into(), tokens(size), share]);
    };
    for (kind, size) in shares.iter().filter(|(_, size)| *size > 0) {
        line(kind, *size);
    }
    line("Used", total);
    if whole > total {
        line("Free", whole - total);
    }
    table
}

fn by_model(export: &Export) -> Figures {
    let mut executors: BTreeMap<&str, Used> = BTreeMap::new();
    let mut advisors: BTreeMap<String, Used> = BTreeMap::new();
    for message in family(export) {
        if let Some(response) = message.info.assistant()
            && response.tokens.total.is_some_and(|total| total > 0)
        {
            executors.entry(&response.model_id).or_default().add(response);
        }
        for consultation in message.calls().filter_map(|call| call.consultation()) {
            let used = advisors.entry(consultation.model).or_default();
            used.requests += 1;
            used.cost += consultation.cost.unwrap_or_default();
        }
    }
    let mut table = Figures::new(&["Model", "Uses", "Tokens in", "Cached", "Out", "Cost"]);
    let only_cost =
        |name: String, uses: String, cost| vec![name, uses, "".into(), "".into(), "".into(), cost];
    for (model, used) in &executors {
        let cached = format!("{}%", (used.cached * 100).checked_div(used.read).unwrap_or_default());
        let (read, written) = (tokens(used.read), tokens(used.written));
        table.push(vec![
            (*model).into(),
            used.requests.to_string(),
            read,
            cached,
            written,
            dollars(used.cost),
        ]);
    }
    for (model, used) in &advisors {
        let name = format!("{} (advice)", model_name(model));
        table.push(only_cost(name, used.requests.to_string(), dollars(used.cost)));
    }
    let listed: f64 = executors.values().chain(advisors.values()).map(|used| used.cost).sum();
    let rest = export.info.cost - listed;
    if rest > SMALLEST_AMOUNT {
        table.push(only_cost("Titles and turns that are gone".into(), String::new(), dollars(rest)));
    }
    let total = if export.info.partial { "Total, partial: it may be higher" } else { "Total" };
    table.push(only_cost(total.into(), String::new(), dollars(export.info.cost)));
    table
}

fn by_prompt(export: &Export) -> Figures {
    let turns = requests(&export.messages);
    let (earlier, latest) = turns.split_at(turns.len().saturating_sub(PROMPTS_SHOWN));
    let mut table = Figures::new(&["Prompt", "Advice", "Cost"]);
    // A subagent that is called again counts where it began.
    let mut children: BTreeMap<&str, _> =
        export.children.iter().map(|child| (&*child.info.id, &child.info)).collect();
    let mut line = |name: String, turns: &[&[MessageWithParts]]| {
        let messages = || turns.iter().copied().flatten();
        let responses = || messages().filter_map(|message| message.info.assistant());
        let mut advice: f64 = responses().map(|response| response.advisor_cost).sum();
        let mut cost: f64 = responses().map(|response| response.cost).sum();
        for call in messages().flat_map(MessageWithParts::calls) {
            if let Some(child) = call.subagent().and_then(|id| children.remove(id)) {
                advice += child.advisor_cost;
                cost += child.cost;
            }
        }
        table.push(vec![name, dollars(advice), dollars(cost)]);
    };
    if !earlier.is_empty() {
        line(format!("{} earlier", earlier.len()), earlier);
    }
    for turn in latest {
        line(gist(asked(turn).as_deref().unwrap_or("(no text)"), 80), &[turn]);
    }
    table
}

/// The messages of the session and of its subagents.
fn family(export: &Export) -> Vec<&MessageWithParts> {
    export.messages.iter().chain(export.children.iter().flat_map(family)).collect()
}
