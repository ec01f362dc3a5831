//! Finds names by a few of their letters. Each type of list that the matcher is given costs 2 MB of code and a
//! minute of building, so it is given only this one.

use frizbee::{Config, Matcher};

/// The indices of the names that have these letters, best first.
pub fn by_letters(letters: &str, names: &[&str]) -> Vec<usize> {
    best_first(Matcher::new(letters, &Config::default()), names)
}

/// As [`by_letters`], but each word of `query` is matched by itself.
pub fn by_words(query: &str, names: &[&str]) -> Vec<usize> {
    best_first(Matcher::from_query(query, &Config::default()), names)
}

fn best_first(mut matcher: Matcher, names: &[&str]) -> Vec<usize> {
    matcher.match_list(names).iter().map(|found| found.index as usize).collect()
}
