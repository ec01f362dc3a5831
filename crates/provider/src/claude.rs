//! What the id of a Claude model says about thinking, sampling and the native advisor.

/// Whether Anthropic lets one model advise another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pair {
    Valid {
        /// The advice is unreadable to anyone but Anthropic.
        encrypted: bool,
    },
    Invalid,
    /// One of the two is newer than counsel, so the server has to judge.
    Unknown,
}

/// Takes the ids on the wire, with or without a date.
pub fn advisor_pair(executor_id: &str, advisor_id: &str) -> Pair {
    let (Some(executor), Some(advisor)) = (Claude::parse(executor_id), Claude::parse(advisor_id)) else {
        return Pair::Unknown;
    };
    let too_old = |model: Claude| model.rank().is_none() && model.version < (4, 6);
    if too_old(executor) || advisor.version < (4, 6) {
        return Pair::Invalid;
    }
    match (executor.rank(), advisor.rank()) {
        (Some(executor), Some(rank)) if rank >= executor => {
            Pair::Valid { encrypted: encrypts_advice(advisor_id) }
        }
        (Some(_), Some(_)) => Pair::Invalid,
        _ => Pair::Unknown,
    }
}

/// Whether its native advice comes encrypted. A model that is newer than counsel is expected to follow those before it.
pub fn encrypts_advice(advisor_id: &str) -> bool {
    Claude::parse(advisor_id)
        .is_some_and(|model| model.version >= (5, 0) && (model.line, model.version) != (Line::Sonnet, (5, 0)))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Line {
    Haiku,
    Sonnet,
    Opus,
    Fable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Claude {
    line: Line,
    version: (u8, u8),
}

impl Claude {
    /// Reads `claude-opus-4-6`, `claude-3-5-haiku-20241022` and a gateway's `anthropic/claude-opus-4.6`.
    pub fn parse(id: &str) -> Option<Self> {
        let (_, rest) = id.split_once("claude-")?;
        let words = || rest.split(|c: char| !c.is_ascii_alphanumeric());
        let line = words().find_map(|word| match word {
            "haiku" => Some(Line::Haiku),
            "sonnet" => Some(Line::Sonnet),
            "opus" => Some(Line::Opus),
            "fable" | "mythos" => Some(Line::Fable),
            _ => None,
        })?;
        let mut numbers = words().map(str::parse::<u8>).skip_while(Result::is_err).map_while(Result::ok);
        Some(Self { line, version: (numbers.next()?, numbers.next().unwrap_or(0)) })
    }

    /// A model takes advice from those of its own rank and above.
    fn rank(self) -> Option<u8> {
        Some(match (self.line, self.version) {
            (Line::Haiku, (4, 5)) | (Line::Sonnet, (4, 6)) => 0,
            (Line::Opus, (4, 6)) => 1,
            (Line::Haiku, (5, 5)) | (Line::Sonnet, (5, 0)) => 2,
            (Line::Opus, (4, 7 | 8)) => 3,
            (Line::Sonnet, (5, 5)) => 4,
            (Line::Opus, (5, 0 | 5)) | (Line::Fable, (5, 0)) => 5,
            (Line::Fable, (5, 1)) => 6,
            (Line::Fable, (5, 2)) => 7,
            _ => return None,
        })
    }

    /// It decides for itself how long to think, and needs no token budget.
    pub fn thinks_adaptively(self) -> bool {
        self.version >= (4, 6)
    }

    pub fn thinks_by_default(self) -> bool {
        self.version >= (5, 0)
    }

    /// It accepts `thinking: {type: "disabled"}`.
    pub fn can_stop_thinking(self) -> bool {
        match self.line {
            Line::Haiku => self.version <= (5, 5),
            Line::Sonnet | Line::Opus => self.version <= (5, 0),
            Line::Fable => false,
        }
    }

    /// From 4.7 on, models refuse sampling settings and thinking budgets, and show thinking only on request.
    pub fn is_strict(self) -> bool {
        self.version >= (4, 7)
    }
}
