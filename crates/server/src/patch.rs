//! Reads the unified diff in a tool part's metadata.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row<'a> {
    File(&'a str),
    /// Lines are skipped between two hunks.
    Gap,
    Remark(&'a str),
    Kept(u32, &'a str),
    Added(u32, &'a str),
    /// Its number is that in the old file.
    Removed(u32, &'a str),
}

/// Each file starts with an `Index:` line. What stands between that and its first hunk is left out.
pub fn rows(patch: &str) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    let mut next = None;
    for line in patch.lines() {
        if let Some(file) = line.strip_prefix("Index: ") {
            rows.push(Row::File(file));
            next = None;
        } else if let Some(start) = hunk_start(line) {
            if next.is_some() {
                rows.push(Row::Gap);
            }
            next = Some(start);
        } else if let Some((old, new)) = &mut next {
            let take = |number: &mut u32| std::mem::replace(number, number.saturating_add(1));
            rows.push(match line.split_at_checked(1).unwrap_or_default() {
                ("+", text) => Row::Added(take(new), text),
                ("-", text) => Row::Removed(take(old), text),
                ("\\", remark) => Row::Remark(remark.trim()),
                (_, text) => {
                    take(old);
                    Row::Kept(take(new), text)
                }
            });
        }
    }
    rows
}

/// The first old and new line of `@@ -1,2 +1,3 @@`.
fn hunk_start(line: &str) -> Option<(u32, u32)> {
    let (old, new) = line.strip_prefix("@@ -")?.split_once(" +")?;
    let first = |range: &str| range.split([',', ' ']).next()?.parse().ok();
    Some((first(old)?, first(new)?))
}
