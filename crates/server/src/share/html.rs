//! Builds HTML. Markup can only be a literal, so whatever a session holds goes in as text.

use counsel_api::printable;

#[derive(Default)]
pub struct Html(String);

impl Html {
    pub fn markup(&mut self, markup: &'static str) -> &mut Self {
        self.0.push_str(markup);
        self
    }

    /// Safe between tags and inside a quoted attribute.
    pub fn text(&mut self, text: &str) -> &mut Self {
        for c in printable(text).chars() {
            match c {
                '&' => self.0.push_str("&amp;"),
                '<' => self.0.push_str("&lt;"),
                '>' => self.0.push_str("&gt;"),
                '"' => self.0.push_str("&quot;"),
                '\'' => self.0.push_str("&#39;"),
                _ => self.0.push(c),
            }
        }
        self
    }

    pub fn markdown(&mut self, text: &str) -> &mut Self {
        self.element("div", "prose", |html| super::markdown::push(&mut html.0, &printable(text)))
    }

    pub fn element(&mut self, tag: &'static str, class: &str, content: impl FnOnce(&mut Self)) -> &mut Self {
        self.markup("<").markup(tag);
        if !class.is_empty() {
            self.markup(" class=\"").text(class).markup("\"");
        }
        content(self.markup(">"));
        self.markup("</").markup(tag).markup(">\n")
    }

    /// An element that holds only `text`, or nothing if that is blank.
    pub fn leaf(&mut self, tag: &'static str, class: &str, text: &str) -> &mut Self {
        if text.trim().is_empty() { self } else { self.element(tag, class, |html| _ = html.text(text)) }
    }

    /// Content that the reader can fold away under its summary.
    pub fn fold(
        &mut self,
        class: &str,
        is_open: bool,
        summary: impl FnOnce(&mut Self),
        content: impl FnOnce(&mut Self),
    ) -> &mut Self {
        self.markup("<details class=\"").text(class).markup(if is_open { "\" open>" } else { "\">" });
        self.element("summary", "", summary).element("div", "inside", content).markup("</details>\n")
    }

    /// A link to the step with this number.
    pub fn link(&mut self, class: &str, number: &str, text: &str) -> &mut Self {
        self.markup("<a class=\"").text(class).markup("\" href=\"#").text(number);
        self.markup("\">").text(text).markup("</a>\n")
    }

    /// Small print, leaving out the blanks.
    pub fn facts(&mut self, facts: impl IntoIterator<Item = String>) -> &mut Self {
        let facts: Vec<String> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
        self.leaf("span", "facts", &facts.join(" · "))
    }

    pub fn finish(self) -> String {
        self.0
    }
}
