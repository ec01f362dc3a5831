//! Styles by meaning, and their translation for the terminal in front of the user.
//!
//! Text takes the terminal's own sixteen colours, which its theme has already made readable. Backgrounds
//! need to know whether that theme is light or dark, so they are left out until the terminal has said.

use ratatui::style::{Color, Modifier, Style};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const MUTED: Style = Style::new().dim();
pub const ACCENT: Style = Style::new().cyan();
pub const ADVISOR: Style = Style::new().magenta();
pub const GOOD: Style = Style::new().green();
pub const WARNING: Style = Style::new().yellow();
pub const BAD: Style = Style::new().red();

// Backgrounds are named by indices that only `Palette::adapt` gives a colour.
pub const BAND: Color = Color::Indexed(0);
pub const ADDED: Color = Color::Indexed(1);
pub const ADDED_WORD: Color = Color::Indexed(2);
pub const REMOVED: Color = Color::Indexed(3);
pub const REMOVED_WORD: Color = Color::Indexed(4);

/// Each background above, in 24 bits and in 256 colours.
const DARK: [(u32, u8); 5] =
    [(0x2f3138, 236), (0x1d3325, 22), (0x27603a, 28), (0x3f2024, 52), (0x7a2c33, 88)];
const LIGHT: [(u32, u8); 5] =
    [(0xececf0, 255), (0xe2f7e6, 194), (0xabebba, 157), (0xfde8e8, 224), (0xf8bcbc, 217)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Light,
    Dark,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Palette {
    pub color: bool,
    pub truecolor: bool,
    pub tone: Option<Tone>,
}

impl Palette {
    pub fn from_environment() -> Self {
        let variable = |name| std::env::var(name).unwrap_or_default();
        Self {
            color: variable("NO_COLOR").is_empty(),
            truecolor: matches!(variable("COLORTERM").as_str(), "truecolor" | "24bit"),
            tone: match variable("COUNSEL_THEME").to_lowercase().as_str() {
                "light" => Some(Tone::Light),
                "dark" => Some(Tone::Dark),
                _ => None,
            },
        }
    }

    pub fn adapt(self, mut style: Style) -> Style {
        let meant = style.bg.take();
        style.bg = meant.and_then(|meant| self.background(meant));
        if style.bg.is_none() {
            style = match meant {
                Some(ADDED) => style.green(),
                Some(REMOVED) => style.red(),
                Some(ADDED_WORD) => style.green().add_modifier(Modifier::REVERSED),
                Some(REMOVED_WORD) => style.red().add_modifier(Modifier::REVERSED),
                _ => style,
            };
        }
        style.fg = match (style.fg, self.tone) {
            _ if !self.color => None,
            // Most light themes leave these two too pale to read.
            (Some(Color::Yellow), Some(Tone::Light)) => Some(Color::Indexed(130)),
            (Some(Color::Cyan), Some(Tone::Light)) => Some(Color::Indexed(30)),
            (color, _) => color,
        };
        style
    }

    fn background(self, meant: Color) -> Option<Color> {
        let Color::Indexed(index) = meant else { return None };
        if !self.color {
            return None;
        }
        let shades = if self.tone? == Tone::Light { LIGHT } else { DARK };
        let &(rgb, indexed) = shades.get(usize::from(index))?;
        Some(if self.truecolor { Color::from_u32(rgb) } else { Color::Indexed(indexed) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_colour_a_changed_word_still_stands_out() {
        let palette = Palette { color: false, truecolor: true, tone: Some(Tone::Dark) };
        assert_eq!(palette.adapt(ACCENT.bg(ADDED_WORD)), PLAIN.reversed());
    }

    #[test]
    fn no_background_is_painted_on_a_terminal_of_unknown_tone() {
        let palette = Palette { color: true, ..Palette::default() };
        assert_eq!(palette.adapt(PLAIN.bg(REMOVED)), BAD);
        assert_eq!(palette.adapt(PLAIN.bg(BAND)), PLAIN);
    }
}
