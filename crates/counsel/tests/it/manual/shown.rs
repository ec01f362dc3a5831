//! Whether counsel printed what a page shows.

use std::sync::LazyLock;

use regex::Regex;

/// What differs from run to run: times, prices, shares of the cost, ids and the scratch home.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\d+\.\ds\b|\$\d+\.\d+|\d+%|ses_\w+|(/\S*/home|~)/").expect("a valid pattern")
});

/// Spacing and the length of a rule depend on the terminal's width.
fn steady(text: &str) -> String {
    VARYING.replace_all(text, "#").replace('─', " ").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The first of the page's lines that `printed` does not have after those before it. A page may leave lines out.
pub fn first_missing<'a>(lines: impl IntoIterator<Item = &'a str>, printed: &str) -> Option<&'a str> {
    let printed = steady(printed);
    let mut rest = printed.as_str();
    for line in lines {
        match rest.split_once(&steady(line)) {
            Some((_, after)) => rest = after,
            None => return Some(line),
        }
    }
    None
}

#[test]
fn words_and_order_count_and_prices_do_not() {
    let printed = "read a\nedit b\ncost $0.12 · 3.0s\n";
    assert_eq!(first_missing(["read a", "cost $0.0053 · 0.4s"], printed), None);
    assert_eq!(first_missing(["edit b", "read a"], printed), Some("read a"));
    assert_eq!(first_missing(["read c"], printed), Some("read c"));
}
