//! What arrives from the terminal: keys, pastes, its focus, and its answer about the background colour.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use crate::theme::Tone;

#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Key(KeyEvent),
    Paste(String),
    Tone(Tone),
    Focus(bool),
}

impl Input {
    pub fn key(&self) -> Option<KeyEvent> {
        if let Self::Key(key) = self { Some(*key) } else { None }
    }

    pub fn typed(&self) -> Option<char> {
        self.key().and_then(typed)
    }
}

/// Asks for the background colour. Nothing waits for the answer, which some terminals never give.
pub const ASK_BACKGROUND: &str = "\x1b]11;?\x1b\\";

/// Picks that answer out of the keys that crossterm takes it for: Alt+], its text, then Ctrl+G or Alt+\.
#[derive(Default)]
pub struct Decoder {
    answer: Option<String>,
}

impl Decoder {
    pub fn decode(&mut self, event: Event) -> Option<Input> {
        match event {
            Event::Paste(text) => Some(Input::Paste(text.replace("\r\n", "\n").replace('\r', "\n"))),
            Event::FocusGained => Some(Input::Focus(true)),
            Event::FocusLost => Some(Input::Focus(false)),
            Event::Key(key) if key.kind != KeyEventKind::Release => self.key(key),
            _ => None,
        }
    }

    fn key(&mut self, key: KeyEvent) -> Option<Input> {
        match (self.answer.take(), key.code, key.modifiers) {
            (_, KeyCode::Char(']'), KeyModifiers::ALT) => self.answer = Some(String::new()),
            (Some(answer), KeyCode::Char('g'), KeyModifiers::CONTROL)
            | (Some(answer), KeyCode::Char('\\'), KeyModifiers::ALT) => {
                return tone(&answer).map(Input::Tone);
            }
            (Some(answer), KeyCode::Char(c), _) if answer.starts_with("11;") || "11;".contains(c) => {
                self.answer = Some(format!("{answer}{c}"));
            }
            _ => return Some(Input::Key(key)),
        }
        None
    }
}

/// Reads `11;rgb:RRRR/GGGG/BBBB`.
fn tone(answer: &str) -> Option<Tone> {
    let mut channels = answer.split_once(':')?.1.split('/');
    let mut brightness = 0.0;
    for weight in [0.299, 0.587, 0.114] {
        brightness += weight * f64::from(channels.next()?.chars().next()?.to_digit(16)?);
    }
    Some(if brightness >= 8.0 { Tone::Light } else { Tone::Dark })
}

/// The letter of a key pressed with Ctrl.
pub fn control(key: KeyEvent) -> Option<char> {
    if key.modifiers == KeyModifiers::CONTROL { key.code.as_char() } else { None }
}

/// The character of a key pressed alone or with Shift.
pub fn typed(key: KeyEvent) -> Option<char> {
    if (key.modifiers - KeyModifiers::SHIFT).is_empty() { key.code.as_char() } else { None }
}

/// Esc or Ctrl+C.
pub fn cancels(key: KeyEvent) -> bool {
    key.code == KeyCode::Esc || control(key) == Some('c')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(keys: &[(&str, KeyModifiers)]) -> Vec<Input> {
        let mut decoder = Decoder::default();
        let keys =
            keys.iter().flat_map(|(text, with)| text.chars().map(|c| KeyEvent::new(KeyCode::Char(c), *with)));
        keys.filter_map(|key| decoder.decode(Event::Key(key))).collect()
    }

    #[test]
    fn the_background_answer_is_not_typed_into_the_prompt() {
        let (alt, none) = (KeyModifiers::ALT, KeyModifiers::NONE);
        let light = decode(&[("]", alt), ("11;rgb:ffff/fdfd/f0f0", none), ("\\", alt), ("x", none)]);
        assert_eq!(light, [Input::Tone(Tone::Light), Input::Key(KeyCode::Char('x').into())]);
        let dark = decode(&[("]", alt), ("11;rgb:1e/1e/2e", none), ("g", KeyModifiers::CONTROL)]);
        assert_eq!(dark, [Input::Tone(Tone::Dark)]);
        assert_eq!(decode(&[("]", alt), ("ok", none)]).len(), 2);
    }
}
