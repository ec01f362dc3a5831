//! MCP servers as clients name them: an editor's own servers, and mentions of resources.

use crate::input::PartInput;

const SCHEME: &str = "mcp:";

/// A server that a client brings for one session.
#[derive(Clone)]
pub enum SessionServer {
    Local { name: String, command: Vec<String>, environment: Vec<(String, String)> },
    Remote { name: String, url: String, headers: Vec<(String, String)> },
}

/// The part that attaches a resource, if `mention` is `SERVER:URI` for one of `servers`. Punctuation at its end belongs
/// to the sentence.
pub fn resource_part(mention: &str, servers: &[String]) -> Option<PartInput> {
    let mention = mention.trim_end_matches([',', '.', ';', ':', '!', '?', ')']);
    let (server, uri) = mention.split_once(':')?;
    if !uri.contains(':') || !servers.iter().any(|name| name == server) {
        return None;
    }
    Some(PartInput::file("text/plain", format!("{SCHEME}{mention}"), Some(mention.to_owned())))
}

/// The server and the URI of a part that attaches a resource.
pub fn resource_of(part: &PartInput) -> Option<(&str, &str)> {
    let PartInput::File { file, .. } = part else { return None };
    file.url.strip_prefix(SCHEME)?.split_once(':')
}
