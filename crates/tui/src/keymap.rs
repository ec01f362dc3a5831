//! OpenCode's `keybinds`. Each binding stands for one of counsel's own keys, or for a command.

use counsel_api::Notice;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

const LEADER: &str = "<leader>";

/// OpenCode's name for an action, what it does here, and its usual keys. What it does is a command or a key.
const ACTIONS: [(&str, &str, &str); 24] = [
    ("app_exit", "/exit", "<leader>q"),
    ("session_new", "/new", "<leader>n"),
    ("session_list", "/sessions", "<leader>l"),
    ("session_timeline", "/rewind", "<leader>g"),
    ("session_compact", "/compact", "<leader>c"),
    ("session_export", "/export", "<leader>x"),
    ("session_share", "/share", "none"),
    ("session_fork", "/fork", "none"),
    ("status_view", "/cost", "<leader>s"),
    ("model_list", "/models", "<leader>m"),
    ("agent_list", "/agents", "<leader>a"),
    ("variant_cycle", "/effort", "none"),
    ("messages_undo", "/undo", "<leader>u"),
    ("messages_redo", "/redo", "<leader>r"),
    ("messages_copy", "/copy", "<leader>y"),
    ("editor_open", "ctrl+g", "ctrl+g,<leader>e"),
    ("session_interrupt", "escape", "escape"),
    ("agent_cycle", "tab", "tab"),
    ("agent_cycle_reverse", "shift+tab", "shift+tab"),
    ("input_submit", "return", "return"),
    ("input_newline", "ctrl+j", "ctrl+j"),
    ("input_paste", "ctrl+v", "ctrl+v"),
    ("history_previous", "up", "up"),
    ("history_next", "down", "down"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pressed {
    Key(KeyEvent),
    Command(&'static str),
    Nothing,
}

#[derive(Default)]
pub struct Keymap {
    leader: Option<KeyEvent>,
    /// Whether it follows the leader, the key, and what it does. The first match counts.
    bindings: Vec<(bool, KeyEvent, Pressed)>,
    /// The leader was the last key.
    led: bool,
}

impl Keymap {
    /// Also says which of the user's bindings cannot be used.
    pub fn new(configured: &[(String, String)]) -> (Self, Vec<Notice>) {
        let of = |action: &str| configured.iter().find(|(name, _)| name == action).map(|(_, keys)| &**keys);
        let mut keymap = Self::default();
        let mut notices = Vec::new();
        let mut refuse = |action: &str, key: &str| {
            notices.push(Notice::warning(format!("keybinds.{action}: counsel cannot bind `{key}`.")));
        };
        let leader = of("leader").unwrap_or("ctrl+x");
        keymap.leader = parse(leader).filter(is_free);
        if keymap.leader.is_none() && leader != "none" {
            refuse("leader", leader);
        }
        // The user's own bindings come first, and so win over the usual ones.
        let (own, usual): (Vec<_>, Vec<_>) = ACTIONS.into_iter().partition(|(name, ..)| of(name).is_some());
        for &(action, effect, usual_keys) in own.iter().chain(&usual) {
            let effect = parse(effect).map(Pressed::Key).unwrap_or(Pressed::Command(effect));
            for written in of(action).unwrap_or(usual_keys).split(',').map(str::trim) {
                let led = written.starts_with(LEADER);
                match parse(written.trim_start_matches(LEADER)) {
                    Some(key) if led || is_free(&key) => keymap.bindings.push((led, key, effect)),
                    // OpenCode lists these for quitting, which they do here too.
                    _ if ["none", "false", "", "ctrl+c", "ctrl+d"].contains(&written) => {}
                    _ => refuse(action, written),
                }
            }
        }
        for key in own.iter().filter_map(|(_, effect, _)| parse(effect)) {
            keymap.bindings.push((false, key, Pressed::Nothing));
        }
        notices.extend(unknown_actions(configured));
        (keymap, notices)
    }

    pub fn press(&mut self, key: KeyEvent) -> Pressed {
        let key = KeyEvent::new(key.code, key.modifiers);
        let led = std::mem::take(&mut self.led);
        if !led && self.leader == Some(key) {
            self.led = true;
            return Pressed::Nothing;
        }
        match self.bindings.iter().find(|(after_leader, bound, _)| (*after_leader, *bound) == (led, key)) {
            Some((.., effect)) => *effect,
            None if led => Pressed::Nothing,
            None => Pressed::Key(key),
        }
    }
}

fn unknown_actions(configured: &[(String, String)]) -> Option<Notice> {
    let mut unknown = Vec::new();
    for (action, keys) in configured {
        if action != "leader" && keys != "none" && ACTIONS.iter().all(|(name, ..)| name != action) {
            unknown.push(action.as_str());
        }
    }
    if unknown.is_empty() {
        return None;
    }
    Some(Notice::info(format!("These keybinds have no effect in counsel: {}.", unknown.join(", "))))
}

/// Typing, and the keys that always quit, cannot be bound.
fn is_free(key: &KeyEvent) -> bool {
    match key.code {
        KeyCode::Char('c' | 'd') if key.modifiers == KeyModifiers::CONTROL => false,
        KeyCode::Char(_) => !(key.modifiers - KeyModifiers::SHIFT).is_empty(),
        _ => true,
    }
}

/// Reads `ctrl+alt+k`, `shift+return` or `f2`.
fn parse(written: &str) -> Option<KeyEvent> {
    let written = written.to_lowercase();
    let mut names = written.rsplit('+').map(str::trim);
    let name = names.next()?;
    let mut modifiers = KeyModifiers::NONE;
    for modifier in names {
        modifiers |= match modifier {
            "ctrl" | "control" => KeyModifiers::CONTROL,
            "alt" | "meta" | "option" => KeyModifiers::ALT,
            "shift" => KeyModifiers::SHIFT,
            "super" | "cmd" => KeyModifiers::SUPER,
            _ => return None,
        };
    }
    let code = match name {
        "return" | "enter" => KeyCode::Enter,
        "escape" | "esc" => KeyCode::Esc,
        "tab" if modifiers.contains(KeyModifiers::SHIFT) => KeyCode::BackTab,
        "tab" => KeyCode::Tab,
        "space" => KeyCode::Char(' '),
        "up" => KeyCode::Up,
        "down" => KeyCode::Down,
        "left" => KeyCode::Left,
        "right" => KeyCode::Right,
        "home" => KeyCode::Home,
        "end" => KeyCode::End,
        "pageup" => KeyCode::PageUp,
        "pagedown" => KeyCode::PageDown,
        _ if name.chars().count() == 1 => KeyCode::Char(name.chars().next()?),
        _ => KeyCode::F(name.strip_prefix('f')?.parse().ok()?),
    };
    Some(KeyEvent::new(code, modifiers))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keymap(configured: &[(&str, &str)]) -> (Keymap, Vec<Notice>) {
        let owned: Vec<_> = configured.iter().map(|&(name, keys)| (name.into(), keys.into())).collect();
        Keymap::new(&owned)
    }

    fn key(written: &str) -> KeyEvent {
        parse(written).unwrap()
    }

    #[test]
    fn a_binding_takes_the_place_of_the_usual_key() {
        let (mut keymap, notices) =
            keymap(&[("input_newline", "Return"), ("input_submit", "alt+return, f2")]);
        assert_eq!(notices, []);
        assert_eq!(keymap.press(key("return")), Pressed::Key(key("ctrl+j")));
        assert_eq!(keymap.press(key("f2")), Pressed::Key(key("return")));
        assert_eq!(keymap.press(key("ctrl+j")), Pressed::Nothing);
    }

    #[test]
    fn the_leader_holds_for_one_key() {
        let (mut keymap, _) = keymap(&[]);
        let pressed = ["ctrl+x", "n", "n"].map(|written| keymap.press(key(written)));
        assert_eq!(pressed, [Pressed::Nothing, Pressed::Command("/new"), Pressed::Key(key("n"))]);
    }

    #[test]
    fn what_cannot_be_bound_is_named_and_typing_still_works() {
        let (mut keymap, notices) =
            keymap(&[("session_new", "n"), ("model_list", "hyper+m"), ("theme_list", "f3")]);
        for (notice, named) in notices.iter().zip(["`n`", "`hyper+m`", "theme_list"]) {
            assert!(notice.message.contains(named), "{notice:?}");
        }
        assert_eq!((notices.len(), keymap.press(key("n"))), (3, Pressed::Key(key("n"))));
    }
}
