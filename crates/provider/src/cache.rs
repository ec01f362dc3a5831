//! The provider's cache of a prompt.

use counsel_session::Tokens;

/// How long the provider should keep the prompt, where that has to be asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cache {
    Off,
    #[default]
    FiveMinutes,
    OneHour,
}

impl Cache {
    /// The member that marks the end of a cached prefix.
    pub(crate) fn control(self) -> Option<&'static str> {
        match self {
            Self::Off => None,
            Self::FiveMinutes => Some(r#""cache_control":{"type":"ephemeral"}"#),
            Self::OneHour => Some(r#""cache_control":{"type":"ephemeral","ttl":"1h"}"#),
        }
    }

    /// `count` tokens written to a cache of this length.
    pub(crate) fn written(self, count: u64) -> Tokens {
        match self {
            Self::OneHour => Tokens { cache_write_1h: count, ..Tokens::default() },
            _ => Tokens { cache_write: count, ..Tokens::default() },
        }
    }
}
