//! How much of a response counsel is willing to hold.

use crate::{Error, ErrorKind};

const MB: usize = 1 << 20;
pub(crate) const LARGEST_EVENT: usize = 8 * MB;
/// For all the blocks of one response, as measured by [`weight`].
pub(crate) const MOST_CONTENT: usize = 16 * MB;
/// For all that crosses the wire, where each token comes wrapped in hundreds of bytes.
pub(crate) const LONGEST_RESPONSE: usize = 256 * MB;
pub(crate) const MOST_BLOCKS: usize = 4096;
/// Leaves room below serde_json's limit of 128 for the log entry around a block.
pub(crate) const DEEPEST_JSON: usize = 64;
/// About what a parsed value takes in memory beyond its text.
const VALUE_SIZE: usize = 128;

/// Roughly the memory that `json` takes once it is parsed, or `None` if it is too deep or too heavy to parse.
pub(crate) fn weight(json: &[u8]) -> Option<usize> {
    let (mut depth, mut weight) = (0usize, json.len());
    let mut rest = json;
    while let Some((byte, tail)) = rest.split_first() {
        rest = tail;
        match byte {
            b'"' => rest = after_string(rest),
            b',' => weight += VALUE_SIZE,
            b'[' | b'{' => (depth, weight) = (depth + 1, weight + 4 * VALUE_SIZE),
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > DEEPEST_JSON || weight > MOST_CONTENT {
            return None;
        }
    }
    Some(weight)
}

fn after_string(mut rest: &[u8]) -> &[u8] {
    while let Some((_, found)) = memchr::memchr2(b'"', b'\\', rest).map(|at| rest.split_at(at)) {
        match found {
            [b'"', tail @ ..] => return tail,
            _ => rest = found.get(2..).unwrap_or_default(),
        }
    }
    &[]
}

pub(crate) fn too_large(what: &str, limit: usize) -> Error {
    Error::new(ErrorKind::Other, format!("sent {what} of more than {} MB, which is the limit", limit / MB))
}
