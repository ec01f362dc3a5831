//! A review of finished work, and its objections.

use serde::{Deserialize, Serialize};

use crate::is_default;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Review {
    pub summary: String,
    /// Those that this review raises.
    pub objections: Vec<Objection>,
    /// The earlier ones that it closes.
    pub closed: Vec<Closure>,
    /// Whether no objection is open after it.
    pub approved: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Objection {
    /// `O1`, `O2` and so on through the session. A minor objection has none.
    pub id: Option<String>,
    pub claim: String,
    pub evidence: Vec<Citation>,
    /// The reviewer called it blocking, but quoted what is not in its file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub demoted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Citation {
    pub path: String,
    pub quote: String,
    /// counsel found the quote in that file, inside the project.
    pub verified: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Closure {
    pub id: String,
    #[serde(rename = "as")]
    pub closed_as: ClosedAs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClosedAs {
    Fixed,
    Withdrawn,
}

impl ClosedAs {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fixed => "fixed",
            Self::Withdrawn => "withdrawn",
        }
    }
}

impl Review {
    pub fn outcome(&self) -> &'static str {
        if self.approved { "approved" } else { "objected" }
    }

    pub fn text(&self) -> String {
        let mut lines = vec![self.summary.clone()];
        for closure in &self.closed {
            lines.push(format!("- {} is {}.", closure.id, closure.closed_as.name()));
        }
        lines.extend(self.objections.iter().map(Objection::text));
        lines.join("\n").trim().to_owned()
    }
}

impl Objection {
    /// An item of a list, with its evidence below it.
    pub fn text(&self) -> String {
        let mut text = format!("- {}: {}", self.label(), self.claim);
        for citation in &self.evidence {
            text.push_str(&format!("\n  {}", citation.text()));
        }
        text
    }

    pub fn label(&self) -> &str {
        match &self.id {
            Some(id) => id,
            None if self.demoted => "Minor, since its quote is not in the file",
            None => "Minor",
        }
    }
}

impl Citation {
    /// An item of a list.
    pub fn text(&self) -> String {
        let check = if self.verified { "checked" } else { "NOT FOUND" };
        format!("- {}: \"{}\" ({check})", self.path, self.quote)
    }
}
