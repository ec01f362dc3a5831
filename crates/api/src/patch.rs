//! Reads a unified diff, for every front end.

use std::ops::Range;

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

/// A file is named by its `Index:` line, or else by its `---` and `+++` lines.
pub fn rows(patch: &str) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    // The lines left of each side of the hunk tell a removed `-- comment` from a header.
    let mut old = 0..0;
    let mut new = 0..0;
    let mut file = None;
    for line in patch.lines() {
        let in_hunk = !old.is_empty() || !new.is_empty();
        let (mark, text) = line.split_at_checked(1).unwrap_or_default();
        match mark {
            "+" if in_hunk => rows.push(Row::Added(new.next().unwrap_or_default(), text)),
            "-" if in_hunk => rows.push(Row::Removed(old.next().unwrap_or_default(), text)),
            " " | "" if in_hunk => {
                old.next();
                rows.push(Row::Kept(new.next().unwrap_or_default(), text));
            }
            "\\" => rows.push(Row::Remark(text.trim())),
            "+" | "-" if !line.ends_with("/dev/null") => file = Some(name_in_header(line)),
            "@" => {
                let mut sides = line.split(' ').skip(1).map(side);
                old = sides.next().flatten().unwrap_or_default();
                new = sides.next().flatten().unwrap_or_default();
                match (file.take(), rows.last()) {
                    (_, Some(Row::File(_))) | (None, None) => {}
                    (Some(file), _) => rows.push(Row::File(file)),
                    (None, Some(_)) => rows.push(Row::Gap),
                }
            }
            _ => rows.extend(line.strip_prefix("Index: ").map(Row::File)),
        }
    }
    rows
}

fn name_in_header(line: &str) -> &str {
    let name = line.get(4..).unwrap_or_default().split('\t').next().unwrap_or_default();
    name.strip_prefix("a/").or(name.strip_prefix("b/")).unwrap_or(name)
}

/// The line numbers of `-12,3` or `+7`.
fn side(range: &str) -> Option<Range<u32>> {
    let range = range.get(1..)?;
    let (start, count) = range.split_once(',').unwrap_or((range, "1"));
    let start: u32 = start.parse().ok()?;
    Some(start..start.checked_add(count.parse().ok()?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_looks_like_a_header_stays_a_line_under_either_kind_of_header() {
        let hunks = "@@ -7,2 +7,2 @@\n keep\n--- comment\n+++i\n@@ -20 +19,0 @@\n-é\n";
        let expected = [
            Row::File("a.sql"),
            Row::Kept(7, "keep"),
            Row::Removed(8, "-- comment"),
            Row::Added(8, "++i"),
            Row::Gap,
            Row::Removed(20, "é"),
        ];
        for header in ["Index: a.sql\n====\n--- a.sql\n+++ a.sql\n", "--- a/a.sql\n+++ /dev/null\n"] {
            assert_eq!(rows(&format!("{header}{hunks}").repeat(2)), expected.repeat(2));
        }
    }
}
