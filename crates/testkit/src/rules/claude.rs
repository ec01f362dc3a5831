//! What each Claude model accepts.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Family {
    Haiku,
    Sonnet,
    Opus,
    Fable,
}

use Family::{Fable, Haiku, Opus, Sonnet};

/// A family and ten times the version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Claude(Family, u32);

impl Claude {
    /// Reads ids such as `claude-opus-5` and `claude-haiku-4-5-20251001`.
    pub fn parse(id: &str) -> Option<Self> {
        let mut words = id.strip_prefix("claude-")?.split('-');
        let family = match words.next()? {
            "haiku" => Haiku,
            "sonnet" => Sonnet,
            "opus" => Opus,
            "fable" | "mythos" => Fable,
            _ => return None,
        };
        let mut digit = || words.next()?.parse::<u32>().ok().filter(|number| *number < 10);
        Some(Self(family, digit()? * 10 + digit().unwrap_or(0)))
    }

    pub fn is_at_least(self, version: u32) -> bool {
        self.1 >= version
    }

    /// An advisor must rank at least as high as its executor.
    fn rank(self) -> Option<u8> {
        Some(match self {
            Self(Sonnet, 46) | Self(Haiku, 45) => 0,
            Self(Opus, 46) => 1,
            Self(Haiku, 55) | Self(Sonnet, 50) => 2,
            Self(Opus, 47 | 48) => 3,
            Self(Sonnet, 55) => 4,
            Self(Opus, 50 | 55) | Self(Fable, 50) => 5,
            Self(Fable, 51) => 6,
            Self(Fable, 52) => 7,
            _ => return None,
        })
    }

    pub fn refuses_advisor(self, advisor: Self) -> bool {
        advisor == Self(Haiku, 45) || self.rank().zip(advisor.rank()).is_some_and(|(own, its)| its < own)
    }

    pub fn binds_thinking(self) -> bool {
        self.1 > 50
    }

    pub fn refuses_forced_tools(self) -> bool {
        self.1 > 50 && self.0 != Haiku
    }

    pub fn output_limit(self) -> u64 {
        if self.1 <= 45 { 64_000 } else { 128_000 }
    }

    pub fn accepts_thinking(self, mode: &str, effort: &str) -> bool {
        let moderate = !matches!(effort, "xhigh" | "max");
        match (mode, self) {
            ("adaptive", _) => self.1 >= 46,
            ("enabled", _) => self.1 <= 46,
            ("between_tools", Self(Sonnet, 55)) | ("disabled", Self(Haiku, 55) | Self(Opus, 50)) => moderate,
            ("disabled", _) => self.1 <= 50 && self.0 != Fable,
            _ => false,
        }
    }

    pub fn accepts_effort(self, effort: &str) -> bool {
        match effort {
            "low" | "medium" | "high" => self.1 >= 46 || self == Self(Opus, 45),
            "max" => self.1 >= 46,
            "xhigh" => self.1 >= 47,
            _ => false,
        }
    }
}
