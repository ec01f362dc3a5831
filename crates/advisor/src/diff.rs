//! A set of changes, fitted into the room that a model has for it.

use counsel_session::estimate_tokens;

use crate::transcript::clip;

/// A file that gets less room than this is only named.
const LEAST_TOKENS: u64 = 40;
/// The most files that are named without their changes.
const MOST_NAMED: usize = 200;

/// The changes to one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patch {
    pub path: String,
    /// A unified diff; `None` if the read rules keep the file from models.
    pub text: Option<String>,
}

/// One diff of about `room` tokens. Small patches go whole and large ones share what is left, so that bulk in
/// one file cannot hide a change in another. Each file that is cut or left out is named.
pub fn fit(patches: &[Patch], room: u64) -> String {
    let share = largest_share(patches, room);
    let mut diff = String::new();
    let mut unshown = Vec::new();
    let mut left = room;
    for Patch { path, text } in patches {
        let Some(text) = text else {
            diff.push_str(&format!("[{path} changed. The user's rules keep its content from you.]\n"));
            continue;
        };
        let size = estimate_tokens(text);
        if size <= share || size <= LEAST_TOKENS.min(left) {
            diff.push_str(text);
        } else if share >= LEAST_TOKENS {
            diff.push_str(&format!(
                "[The changes to {path} are cut to fit.]\n{}\n",
                clip(text, share).trim_end()
            ));
        } else {
            unshown.push(path.as_str());
            continue;
        }
        left = left.saturating_sub(size.min(share.max(LEAST_TOKENS)));
    }
    if !unshown.is_empty() {
        let named = unshown[..unshown.len().min(MOST_NAMED)].join(", ");
        diff.push_str(&format!(
            "[There is no room for the changes to {} files, among them: {named}]\n",
            unshown.len()
        ));
    }
    diff
}

/// The most tokens that one patch can have while all fit in `room`.
fn largest_share(patches: &[Patch], room: u64) -> u64 {
    let mut sizes: Vec<u64> =
        patches.iter().filter_map(|patch| patch.text.as_deref()).map(estimate_tokens).collect();
    sizes.sort_unstable();
    let mut left = room;
    for (index, &size) in sizes.iter().enumerate() {
        let share = left / (sizes.len() - index) as u64;
        if size > share {
            return share;
        }
        left -= size;
    }
    room
}
