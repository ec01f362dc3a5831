//! Getting started: a provider, its key, an executor and an advisor.

use counsel_api::Provider;

use crossterm::event::KeyCode;

use super::picker::Picker;
use super::pickers::{PRICES, model_items};
use super::{Action, Dialog, footer, heading};
use crate::cells::View;
use crate::composer::Editor;
use crate::layout::{Row, indent, paragraph, span};
use crate::list::Item;
use crate::terminal::Live;
use crate::terminal::input::{Input, cancels};
use crate::theme::{ACCENT, PLAIN};

/// These stand first among the providers.
const POPULAR: [&str; 5] = ["anthropic", "openai", "google", "openrouter", "deepseek"];

/// Each step carries what was chosen before it. Models are `provider/model`.
#[derive(Clone, PartialEq)]
pub enum Step {
    Provider,
    Key { provider: String },
    Executor { provider: String, key: Option<String> },
    Advisor { executor: String },
    Done { executor: String, advisor: Option<String> },
}

/// Shows nothing, because one step holds a key.
impl std::fmt::Debug for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Step")
    }
}

/// The dialog of a step; the last has none.
pub fn dialog(step: &Step, providers: &[Provider]) -> Option<Box<dyn Dialog>> {
    let find = |id: &str| providers.iter().find(|provider| provider.id == id);
    Some(match step {
        Step::Provider => Box::new(provider(providers)),
        Step::Key { provider } => Box::new(Key::new(find(provider)?)),
        Step::Executor { provider, .. } => Box::new(executor(find(provider)?)),
        Step::Advisor { executor } => Box::new(advisor(providers, executor)),
        Step::Done { .. } => return None,
    })
}

fn provider(providers: &[Provider]) -> Picker {
    let mut providers: Vec<&Provider> = providers.iter().collect();
    providers
        .sort_by_key(|provider| POPULAR.iter().position(|id| *id == provider.id).unwrap_or(POPULAR.len()));
    let choice = |provider: &Provider| {
        let item = Item::new(&provider.name, "").aside(if provider.connected { "connected" } else { "" });
        (item, Action::Setup(Step::Key { provider: provider.id.clone() }))
    };
    let about = "counsel works with your own API key. Whose models should it use?";
    Picker::new("Provider (1 of 4)", about, providers.into_iter().map(choice))
}

fn executor(provider: &Provider) -> Picker {
    let next = |executor: String| Action::Setup(Step::Advisor { executor });
    let choices = model_items([provider]).into_iter().map(|item| (item.clone(), next(item.label)));
    let about = format!("The executor does the work, so a fast model suits. {PRICES}");
    let id = provider.id.clone();
    let preferred = format!("{id}/{}", provider.preferred.as_deref().unwrap_or_default());
    Picker::new("Executor (3 of 4)", &about, choices)
        .starting_at(&next(preferred))
        .or_as_typed(move |model| next(format!("{id}/{model}")))
}

fn advisor(providers: &[Provider], executor: &str) -> Picker {
    let done = |advisor| Action::Setup(Step::Done { executor: executor.to_owned(), advisor });
    let models = model_items(providers).into_iter().map(|item| (item.clone(), done(Some(item.label))));
    let none = (Item::new("No advisor", "/advisor adds one later"), done(None));
    let about = format!(
        "The executor can consult a stronger model at hard points, billed at that model's rates. {PRICES}"
    );
    Picker::new("Advisor (4 of 4)", &about, std::iter::once(none).chain(models)).on_escape(done(None))
}

struct Key {
    provider: String,
    /// The provider has a key already, or is a local server.
    optional: bool,
    about: String,
    editor: Editor,
}

impl Key {
    fn new(provider: &Provider) -> Self {
        let mut about =
            format!("Paste your {} API key. It is kept in a file that only you can read.", provider.name);
        let optional = provider.connected || provider.env.is_empty();
        if optional {
            about += " Leave it empty to go on without a new one.";
        } else if let Some(variable) = provider.env.first() {
            about += &format!(" You can also set {variable} instead.");
        }
        let mut editor = Editor::default();
        editor.masked = true;
        Self { provider: provider.id.clone(), optional, about, editor }
    }
}

impl Dialog for Key {
    fn input(&mut self, input: &Input) -> Option<Action> {
        match *input {
            Input::Key(key) if cancels(key) => return Some(Action::Setup(Step::Provider)),
            Input::Key(key) if key.code == KeyCode::Enter => {
                let typed = self.editor.text().trim().to_owned();
                let key = if typed.is_empty() { None } else { Some(typed) };
                if key.is_some() || self.optional {
                    return Some(Action::Setup(Step::Executor { provider: self.provider.clone(), key }));
                }
            }
            _ => self.editor.input(input),
        }
        None
    }

    fn view(&mut self, view: View, _: usize) -> Live {
        let mut live = Live::from(vec![heading("API key (2 of 4)", ACCENT, view.width)]);
        live.rows.extend(indent(paragraph(&self.about, PLAIN, view.prose()), 2));
        live.rows.push(Row::default());
        live.append(self.editor.view(span("› ", ACCENT.bold()), "", view.width, 3));
        live.rows.extend(footer(&[("enter", "continue"), ("esc", "back")], view.width));
        live
    }
}
