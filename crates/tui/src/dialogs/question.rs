//! Asks the agent's questions one after another, or for the ruling on a dilemma.

use counsel_api::{Dilemma, Question, QuestionRequest};

use super::menu::{Menu, Picked};
use super::{Action, Dialog, footer, heading};
use crate::cells::{Cell, View};
use crate::layout::{Row, clip};
use crate::terminal::Live;
use crate::terminal::input::Input;
use crate::theme::{ACCENT, ADVISOR};

pub struct Questions {
    request: QuestionRequest,
    answers: Vec<Vec<String>>,
    menu: Menu,
}

impl Questions {
    pub fn new(request: QuestionRequest) -> Self {
        let mut questions = Self { request, answers: Vec::new(), menu: Menu::default() };
        questions.next();
        questions
    }

    fn current(&self) -> Option<&Question> {
        self.request.questions.get(self.answers.len())
    }

    fn next(&mut self) {
        let Some(question) = self.current() else { return };
        let options = question.options.iter().map(|option| (&option.label, &option.description));
        let typing = question.custom != Some(false) || question.options.is_empty();
        // A stray Enter must not wave through what the red team has failed.
        let first = match &self.request.dilemma {
            Some(Dilemma::RedTeam { .. }) => Dilemma::REVISE,
            Some(Dilemma::Decision { decision, agree: Some(true) | None, .. }) => &decision.recommendation,
            _ => "",
        };
        let selected = question.options.iter().position(|option| option.label == first).unwrap_or_default();
        self.menu = Menu::new(options).with(question.multiple, typing);
        self.menu.selected = selected;
    }
}

impl Dialog for Questions {
    fn input(&mut self, input: &Input) -> Option<Action> {
        let picked = self.menu.input(input)?;
        let label = |index: usize| Some(self.current()?.options.get(index)?.label.clone());
        let request = self.request.id.clone();
        let answer = match picked {
            Picked::Cancelled => return Some(Action::Answer { request, answers: None }),
            Picked::Option(index) => label(index).into_iter().collect(),
            Picked::Typed(text) => vec![text],
            Picked::Several(ticked, text) => {
                let mut answer: Vec<String> = ticked.into_iter().filter_map(label).collect();
                if !text.is_empty() {
                    answer.push(text);
                }
                answer
            }
        };
        self.answers.push(answer);
        self.next();
        if self.current().is_some() {
            return None;
        }
        Some(Action::Answer { request, answers: Some(self.answers.clone()) })
    }

    fn view(&mut self, view: View, height: usize) -> Live {
        let menu = self.menu.view(view.width, height.saturating_sub(6));
        let Some(question) = self.current() else { return menu };
        let title = match (&self.request.dilemma, self.request.questions.len()) {
            (Some(_), _) => heading("You decide", ADVISOR, view.width),
            (None, 1) => heading(&question.header, ACCENT, view.width),
            (None, count) => heading(
                &format!("{} ({} of {count})", question.header, self.answers.len() + 1),
                ACCENT,
                view.width,
            ),
        };
        let mut live = Live::from(vec![title]);
        if let Some(text) = self.details() {
            live.rows.extend(clip(
                text.rows(view),
                height.saturating_sub(menu.rows.len() + 4).max(2),
                view.width,
            ));
            live.rows.push(Row::default());
        }
        live.append(menu);
        let numbers = self.menu.keys();
        let choose = if question.multiple { ("space", "tick") } else { (&*numbers, "choose") };
        live.rows.extend(footer(&[choose, ("enter", "confirm"), ("esc", "dismiss")], view.width));
        live
    }

    /// A dilemma has none, since its card is in the conversation.
    fn details(&self) -> Option<Cell> {
        if self.request.dilemma.is_some() {
            return None;
        }
        Some(Cell::Answer(self.current()?.question.clone()))
    }
}
