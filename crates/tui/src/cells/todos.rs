//! The agent's list of things to do.

use counsel_api::Todo;

use crate::layout::{Row, span, truncate};
use crate::theme::{ACCENT, BOLD, GOOD, MUTED, PLAIN};

/// At most `limit` items, around the first that is not done.
pub fn checklist(todos: &[Todo], limit: usize, width: usize) -> Vec<Row> {
    let current = todos.iter().position(|todo| matches!(&*todo.status, "pending" | "in_progress"));
    let first = current.unwrap_or_default().saturating_sub(1).min(todos.len().saturating_sub(limit));
    let item = |todo: &Todo| {
        let (mark, mark_style, style) = match &*todo.status {
            "completed" => ("  ✓ ", GOOD, MUTED),
            "cancelled" => ("  - ", MUTED, MUTED.crossed_out()),
            "in_progress" => ("  ▸ ", ACCENT, BOLD),
            _ => ("  ○ ", MUTED, PLAIN),
        };
        truncate(vec![span(mark, mark_style), span(&todo.content, style)], width)
    };
    let mut rows: Vec<Row> = todos.iter().skip(first).take(limit).map(item).collect();
    let later = todos.len() - first - rows.len();
    if later > 0 {
        rows.push(Row::from(span(format!("    and {later} more"), MUTED)));
    }
    rows
}
