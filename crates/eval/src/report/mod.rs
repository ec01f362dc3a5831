//! From trials to figures, from figures to sentences, and from both to a page.

mod evidence;
mod findings;
mod harbor;
mod local;
mod page;
mod scores;
#[cfg(test)]
mod tests;

pub use self::evidence::Evidence;
pub use self::findings::Findings;
pub use self::page::write_page;
pub use self::scores::{Comparison, Report, Score};
