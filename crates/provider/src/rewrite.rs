//! Changes to an encoded request, each of which answers one refusal.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::refusal::Complaint;

/// Parameters that a request can do without. A dot leads into an object.
const DISPENSABLE: [&str; 5] =
    ["reasoning.summary", "prompt_cache_key", "stream_options", "temperature", "top_p"];
const UNWANTED: &[&str] =
    &["unsupported", "not supported", "unknown", "unrecognized", "not permitted", "must be verified"];
pub(crate) const EAGER_INPUT: &str = "eager_input_streaming";
pub(crate) const OUTPUT_CAPS: [&str; 3] = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
/// A smaller cap would cut almost any call short.
const LEAST_OUTPUT: u64 = 256;

type Members = IndexMap<String, Box<RawValue>>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rewrite {
    /// Leaves out a parameter, such as the reasoning summary that OpenAI keeps from unverified organisations.
    Without(String),
    /// Lets a gateway that does not know `eager_input_streaming` hold a call's input back.
    BufferedInput,
    /// Groq counts the output cap against the plan's tokens a minute, so the cap gets what the prompt leaves.
    WithinAllowance {
        limit: u64,
        /// A body of `bytes` was counted as `tokens`.
        bytes: u64,
        tokens: u64,
    },
}

impl Rewrite {
    /// What may make the server take `body`, which it has refused.
    pub fn answering(said: &Complaint, body: &[u8]) -> Option<Self> {
        if let Some((limit, requested)) = said.allowance() {
            let (_, cap) = output_cap(&serde_json::from_slice(body).ok()?)?;
            // A server that counts less than the cap has not counted it with the prompt.
            let tokens = requested.checked_sub(cap)?;
            return Some(Self::WithinAllowance { limit, bytes: body.len() as u64, tokens });
        }
        if said.says(&[EAGER_INPUT]) {
            return Some(Self::BufferedInput);
        }
        if said.says(&["verified to generate reasoning summaries"]) {
            return Some(Self::Without("reasoning.summary".into()));
        }
        let is_blamed = |name: &&str| match &said.parameter {
            Some(parameter) => parameter == name,
            None => said.says(&[name]),
        };
        let blamed = DISPENSABLE.into_iter().find(is_blamed)?;
        said.says(UNWANTED).then(|| Self::Without(blamed.into()))
    }

    /// Whether `self` takes the place of an `earlier` one.
    pub fn replaces(&self, earlier: &Self) -> bool {
        matches!((self, earlier), (Self::WithinAllowance { .. }, Self::WithinAllowance { .. }))
            || self == earlier
    }

    /// The new body, or `None` if this changes nothing. What it does not touch stays byte for byte.
    pub fn apply(&self, body: &[u8]) -> Option<Vec<u8>> {
        let mut members: Members = serde_json::from_slice(body).ok()?;
        match self {
            Self::Without(parameter) => remove(&mut members, parameter)?,
            Self::BufferedInput => buffer_input(&mut members)?,
            Self::WithinAllowance { limit, bytes, tokens } => {
                let prompt = (body.len() as u64).saturating_mul(*tokens).div_ceil((*bytes).max(1));
                lower_cap(&mut members, limit.checked_sub(prompt)?)?;
            }
        }
        serde_json::to_vec(&members).ok()
    }

    /// What the user is told, after the provider's name.
    pub fn notice(&self) -> String {
        match self {
            Self::Without(parameter) => format!("refused the parameter {parameter}, so it is left out."),
            Self::BufferedInput => {
                format!("refused {EAGER_INPUT}, so a long call comes only when it is whole.")
            }
            Self::WithinAllowance { limit, .. } => {
                format!("allows this plan {limit} tokens a minute, so answers are capped to fit.")
            }
        }
    }
}

fn remove(members: &mut Members, parameter: &str) -> Option<()> {
    let Some((outer, inner)) = parameter.split_once('.') else {
        return members.shift_remove(parameter).map(drop);
    };
    let object = members.get_mut(outer)?;
    let mut inside: Members = serde_json::from_str(object.get()).ok()?;
    remove(&mut inside, inner)?;
    *object = to_raw_value(&inside).ok()?;
    Some(())
}

fn buffer_input(members: &mut Members) -> Option<()> {
    let listed = members.get_mut("tools")?;
    let mut tools: Vec<Members> = serde_json::from_str(listed.get()).ok()?;
    let mut changed = false;
    for tool in &mut tools {
        changed |= tool.shift_remove(EAGER_INPUT).is_some();
    }
    *listed = to_raw_value(&tools).ok()?;
    changed.then_some(())
}

fn output_cap(members: &Members) -> Option<(&'static str, u64)> {
    OUTPUT_CAPS.into_iter().find_map(|name| Some((name, members.get(name)?.get().parse().ok()?)))
}

fn lower_cap(members: &mut Members, room: u64) -> Option<()> {
    let (name, cap) = output_cap(members)?;
    if room >= cap || room < LEAST_OUTPUT {
        return None;
    }
    members.insert(name.to_owned(), to_raw_value(&Value::from(room)).ok()?);
    Some(())
}
