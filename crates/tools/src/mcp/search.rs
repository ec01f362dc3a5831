//! For large sets of tools: their names in little room, and a search for the ones that a task needs.

use std::cmp::Reverse;

use super::servers::OfferedTool;

/// The list is in every request.
const MAX_NAME_BYTES: usize = 4 << 10;
const MAX_FOUND: usize = 8;

/// A line for each server. The servers share the room, and one with too many tools says how many are not named.
pub fn list_names(tools: &[OfferedTool]) -> String {
    let mut servers: Vec<&[OfferedTool]> = tools.chunk_by(|a, b| a.server == b.server).collect();
    // What the smaller ones do not use goes to the larger.
    servers.sort_by_key(|tools| tools.len());
    let mut room = MAX_NAME_BYTES;
    let mut lines = Vec::new();
    for (index, tools) in servers.iter().enumerate() {
        let share = room / (servers.len() - index);
        let mut line = format!("{}:", tools[0].server);
        for (named, tool) in tools.iter().enumerate() {
            if line.len() + tool.spec.name.len() >= share {
                line += &format!(" and {} more", tools.len() - named);
                break;
            }
            line += &format!(" {}", tool.spec.name);
        }
        room = room.saturating_sub(line.len());
        lines.push(line);
    }
    lines.sort();
    lines.join("\n")
}

/// The tools that `query` names, or else those that fit its words best. Also says how many more fit.
pub fn search<'a>(tools: &'a [OfferedTool], query: &str) -> (Vec<&'a OfferedTool>, usize) {
    let names: Vec<&str> = query.split([' ', ',', '`', '"']).collect();
    let is_named = |tool: &&OfferedTool| names.iter().any(|name| name.eq_ignore_ascii_case(&tool.spec.name));
    let mut found: Vec<&OfferedTool> = tools.iter().filter(is_named).collect();
    if found.is_empty() {
        found = rank(tools, &query.to_lowercase());
    }
    let more = found.len().saturating_sub(MAX_FOUND);
    found.truncate(MAX_FOUND);
    (found, more)
}

/// A word counts for more in a name than in a description, and for more the fewer tools have it.
fn rank<'a>(tools: &'a [OfferedTool], query: &str) -> Vec<&'a OfferedTool> {
    let texts: Vec<(String, String)> = tools
        .iter()
        .map(|tool| (tool.spec.name.to_lowercase(), tool.spec.description.to_lowercase()))
        .collect();
    let mut scores = vec![0; tools.len()];
    for word in
        query.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).take(32)
    {
        let singular = word.strip_suffix('s').filter(|stem| stem.len() > 2).unwrap_or(word);
        let weigh = |(name, description): &(String, String)| {
            3 * usize::from(name.contains(singular)) + usize::from(description.contains(singular))
        };
        let weights: Vec<usize> = texts.iter().map(weigh).collect();
        let having = weights.iter().filter(|&&weight| weight > 0).count().max(1);
        for (score, weight) in scores.iter_mut().zip(weights) {
            *score += weight * (1 + (tools.len() / having).max(1).ilog2() as usize);
        }
    }
    let mut ranked: Vec<(&OfferedTool, usize)> =
        tools.iter().zip(scores).filter(|(_, score)| *score > 0).collect();
    ranked.sort_by_key(|(_, score)| Reverse(*score));
    ranked.into_iter().map(|(tool, _)| tool).collect()
}
