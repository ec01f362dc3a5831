//! A unified diff with line numbers.

use counsel_api::patch::{Row, rows};

use super::html::Html;

pub struct Diff<'a>(Vec<Row<'a>>);

impl<'a> Diff<'a> {
    pub fn parse(patch: &'a str) -> Self {
        Self(rows(patch))
    }

    pub fn of_new_file(content: &'a str) -> Self {
        Self(content.lines().zip(1..).map(|(text, number)| Row::Added(number, text)).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn files(&self) -> Vec<&'a str> {
        let mut files = Vec::new();
        for row in &self.0 {
            if let Row::File(file) = row {
                files.push(*file);
            }
        }
        files
    }

    pub fn write_counts(&self, html: &mut Html) {
        let added = self.0.iter().filter(|row| matches!(row, Row::Added(..))).count();
        let removed = self.0.iter().filter(|row| matches!(row, Row::Removed(..))).count();
        html.leaf("span", "plus", &format!("+{added}")).leaf("span", "minus", &format!("−{removed}"));
    }

    pub fn write(&self, html: &mut Html) {
        let names_files = self.files().len() > 1;
        html.element("div", "diff", |html| {
            for row in &self.0 {
                let (class, number, text) = match *row {
                    Row::File(_) if !names_files => continue,
                    Row::File(file) => ("file", None, file),
                    Row::Gap => ("gap", None, "⋯"),
                    Row::Remark(remark) => ("gap", None, remark),
                    Row::Kept(number, text) => ("kept", Some(number), text),
                    Row::Added(number, text) => ("added", Some(number), text),
                    Row::Removed(number, text) => ("removed", Some(number), text),
                };
                let number = number.map(|number| number.to_string()).unwrap_or_default();
                html.element("div", class, |html| {
                    html.markup("<i>").text(&number).markup("</i><span>").text(text);
                    // An empty element is lost when the diff is copied.
                    html.markup(if text.is_empty() { "<br></span>" } else { "</span>" });
                });
            }
        });
    }
}
