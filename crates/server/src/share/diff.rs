//! A unified diff with line numbers.

use super::html::Html;

pub enum Row<'a> {
    File(&'a str),
    Gap(&'a str),
    Kept(u64, &'a str),
    Added(u64, &'a str),
    Removed(u64, &'a str),
}

pub struct Diff<'a>(Vec<Row<'a>>);

impl<'a> Diff<'a> {
    /// Each file starts with an `Index:` line. What stands between that and its first hunk is left out.
    pub fn parse(patch: &'a str) -> Self {
        let mut rows = Vec::new();
        let mut next: Option<(u64, u64)> = None;
        for line in patch.lines() {
            if let Some(file) = line.strip_prefix("Index: ") {
                rows.push(Row::File(file));
                next = None;
            } else if let Some(start) = hunk_start(line) {
                rows.extend(next.replace(start).map(|_| Row::Gap("⋯")));
            } else if let Some((old, new)) = &mut next {
                let take = |number: &mut u64| std::mem::replace(number, number.saturating_add(1));
                rows.push(match line.split_at_checked(1).unwrap_or_default() {
                    ("+", text) => Row::Added(take(new), text),
                    ("-", text) => Row::Removed(take(old), text),
                    ("\\", remark) => Row::Gap(remark.trim()),
                    (_, text) => {
                        take(old);
                        Row::Kept(take(new), text)
                    }
                });
            }
        }
        Self(rows)
    }

    pub fn of_new_file(content: &'a str) -> Self {
        Self(content.lines().zip(1..).map(|(text, number)| Row::Added(number, text)).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn write_counts(&self, html: &mut Html) {
        let added = self.0.iter().filter(|row| matches!(row, Row::Added(..))).count();
        let removed = self.0.iter().filter(|row| matches!(row, Row::Removed(..))).count();
        html.leaf("span", "plus", &format!("+{added}")).leaf("span", "minus", &format!("−{removed}"));
    }

    pub fn write(&self, html: &mut Html) {
        let names_files = self.0.iter().filter(|row| matches!(row, Row::File(_))).count() > 1;
        html.element("div", "diff", |html| {
            for row in &self.0 {
                let (class, number, text) = match *row {
                    Row::File(_) if !names_files => continue,
                    Row::File(file) => ("file", None, file),
                    Row::Gap(remark) => ("gap", None, remark),
                    Row::Kept(number, text) => ("kept", Some(number), text),
                    Row::Added(number, text) => ("added", Some(number), text),
                    Row::Removed(number, text) => ("removed", Some(number), text),
                };
                let number = number.map(|number| number.to_string()).unwrap_or_default();
                html.element("div", class, |html| {
                    html.markup("<i>").text(&number).markup("</i><span>").text(text).markup("</span>");
                });
            }
        });
    }
}

/// The first old and new line of `@@ -1,2 +1,3 @@`.
fn hunk_start(line: &str) -> Option<(u64, u64)> {
    let (old, new) = line.strip_prefix("@@ -")?.split_once(" +")?;
    let first = |range: &str| range.split([',', ' ']).next()?.parse().ok();
    Some((first(old)?, first(new)?))
}
