//! Getting started: a provider, its key, an executor and an advisor, and then what suits the project.

use counsel_api::{Mode, Model, Provider};
use crossterm::event::KeyCode;

use super::picker::Picker;
use super::pickers::{PRICES, mode_item, model_items};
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
/// An advisor that costs more than this many times the executor is listed, and not proposed.
const DEAREST_PROPOSAL: f64 = 6.0;

/// Each step carries what was chosen before it. Models are `provider/model`. Where `executor` is optional, it is
/// present if the key is for the advisor alone.
#[derive(Clone, PartialEq)]
pub enum Step {
    Provider {
        executor: Option<String>,
    },
    Key {
        provider: String,
        executor: Option<String>,
    },
    Connect {
        provider: String,
        key: Option<String>,
        executor: Option<String>,
    },
    Advisor {
        executor: String,
    },
    Remember {
        executor: String,
        advisor: Option<String>,
    },
    SetMode(Mode),
    /// The project's check, and whether the advisor reviews and takes over.
    Verify {
        check: String,
        advised: bool,
    },
}

impl Step {
    pub const FIRST: Self = Self::Provider { executor: None };
}

/// Shows nothing, because one step holds a key.
impl std::fmt::Debug for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Step")
    }
}

pub fn provider(providers: &[Provider], executor: Option<String>) -> Picker {
    let mut providers: Vec<&Provider> = providers.iter().collect();
    providers
        .sort_by_key(|provider| POPULAR.iter().position(|id| *id == provider.id).unwrap_or(POPULAR.len()));
    let choices = providers.into_iter().map(|provider| {
        let item = Item::new(&provider.name, "").aside(if provider.connected { "connected" } else { "" });
        (item, Action::Setup(Step::Key { provider: provider.id.clone(), executor: executor.clone() }))
    });
    match executor.clone() {
        Some(executor) => Picker::new("The advisor's provider", "", choices)
            .on_escape(Action::Setup(Step::Advisor { executor })),
        None => {
            let about = "counsel works with your own API key. Whose models should it use?";
            Picker::new("Provider (1 of 4)", about, choices)
        }
    }
}

pub fn executor(provider: &Provider) -> Picker {
    let next = |executor: String| Action::Setup(Step::Advisor { executor });
    let choices = model_items([provider]).into_iter().map(|item| (item.clone(), next(item.label)));
    let about = format!("The executor does the work, so a fast model suits. {PRICES}");
    let id = provider.id.clone();
    let preferred = format!("{id}/{}", provider.preferred.as_deref().unwrap_or_default());
    Picker::new("Executor (3 of 4)", &about, choices)
        .starting_at(&next(preferred))
        .or_as_typed(move |model| next(format!("{id}/{model}")))
}

/// The catalogue says nothing of strength, so a model that costs no more than the executor is left out.
pub fn advisor(providers: &[Provider], executor: &str) -> Picker {
    let owned = executor.to_owned();
    let done = move |advisor| Action::Setup(Step::Remember { executor: owned.clone(), advisor });
    let own_price = price(providers, executor);
    let own_provider = executor.split_inclusive('/').next().unwrap_or_default();
    let mut choices = vec![
        (Item::new("No advisor", "/advisor adds one later"), done(None)),
        (
            Item::new("Another provider", "Add a key for the advisor alone"),
            Action::Setup(Step::Provider { executor: Some(executor.to_owned()) }),
        ),
    ];
    let mut proposed = None;
    for item in model_items(providers).into_iter().filter(|item| item.label != executor) {
        if let (Some(own), Some(price)) = (own_price, price(providers, &item.label)) {
            if price <= own {
                continue;
            }
            if price <= own * DEAREST_PROPOSAL && item.label.starts_with(own_provider) {
                proposed.get_or_insert(item.label.clone());
            }
        }
        choices.push((item.clone(), done(Some(item.label))));
    }
    let about = format!(
        "A stronger model advises at hard points and reviews the work, at its own rates. \
         These cost more than your executor. {PRICES}"
    );
    Picker::new("Advisor (4 of 4)", &about, choices)
        .starting_at(&done(proposed))
        .on_escape(done(None))
        .or_as_typed(move |model| done(Some(model.to_owned())))
}

fn price(providers: &[Provider], model: &str) -> Option<f64> {
    let model = Model::find(providers, model)?;
    if model.priced { Some(model.cost.output) } else { None }
}

pub fn mode() -> Picker {
    let set = |mode| Action::Setup(Step::SetMode(mode));
    let choices = [Mode::Lite, Mode::Full, Mode::Off].map(|mode| (mode_item(mode), set(mode)));
    let about = "In lite and full, the advisor is asked at a blocking choice, and before a command that would lose \
                 work. The mode is saved in this project's config.";
    Picker::new("Decisions in this project", about, choices).on_escape(set(Mode::Off))
}

pub fn verification(check: &str, has_advisor: bool) -> Picker {
    let keep = |advised| Action::Setup(Step::Verify { check: check.to_owned(), advised });
    let mut choices = Vec::new();
    if has_advisor {
        choices.push((Item::new("Check and review", "The advisor also takes over if need be"), keep(true)));
    }
    choices.push((Item::new("Check", "Only the command decides"), keep(false)));
    choices.push((Item::new("Not now", "/verify turns it on later"), Action::Close));
    let about = format!(
        "After a turn that changes files, counsel can run `{check}` and send the executor back until it passes. \
         That runs this project's code, so it trusts the project. The choice is saved in counsel.jsonc."
    );
    Picker::new("Verify the work in this project", &about, choices)
}

pub struct Key {
    executor: Option<String>,
    provider: String,
    /// The provider has a key already, or is a local server.
    optional: bool,
    about: String,
    editor: Editor,
}

impl Key {
    pub fn new(provider: &Provider, executor: Option<String>) -> Self {
        let mut about =
            format!("Paste your {} API key. It is kept in a file that only you can read.", provider.name);
        let optional = !provider.needs_key;
        if optional {
            about += " Leave it empty to go on without a new one.";
        } else if let Some(variable) = provider.env.first() {
            about += &format!(" You can also set {variable} instead.");
        }
        if let Some(guide) = &provider.guide {
            about += &format!(" {guide}");
        }
        let mut editor = Editor::default();
        editor.masked = true;
        Self { executor, provider: provider.id.clone(), optional, about, editor }
    }
}

impl Dialog for Key {
    fn input(&mut self, input: &Input) -> Option<Action> {
        let executor = self.executor.clone();
        match *input {
            Input::Key(key) if cancels(key) => return Some(Action::Setup(Step::Provider { executor })),
            Input::Key(key) if key.code == KeyCode::Enter => {
                let typed = self.editor.text().trim().to_owned();
                let key = if typed.is_empty() { None } else { Some(typed) };
                if key.is_some() || self.optional {
                    return Some(Action::Setup(Step::Connect {
                        provider: self.provider.clone(),
                        key,
                        executor,
                    }));
                }
            }
            _ => self.editor.input(input),
        }
        None
    }

    fn view(&mut self, view: View, _: usize) -> Live {
        let title = if self.executor.is_some() { "The advisor's API key" } else { "API key (2 of 4)" };
        let mut live = Live::from(vec![heading(title, ACCENT, view.width)]);
        live.rows.extend(indent(paragraph(&self.about, PLAIN, view.prose()), 2));
        live.rows.push(Row::default());
        live.append(self.editor.view(span("› ", ACCENT.bold()), "", view.width, 3));
        live.rows.extend(footer(&[("enter", "continue"), ("esc", "back")], view.width));
        live
    }
}
