//! How amounts, times and counts are written.

use std::time::Duration;

use counsel_api::format::{dollars, duration, reveal, tokens};

#[test]
fn a_command_to_approve_hides_nothing() {
    assert_eq!(reveal("ls \x1b]; rm x \x07\r"), r"ls \u{1b}]; rm x \u{7}\r");
}

#[test]
fn small_amounts_do_not_look_free() {
    let shown = [0.0, 0.00001, 0.0042, 0.05, 0.031, 0.1234, 12.0].map(dollars);
    assert_eq!(shown, ["$0.00", "<$0.0001", "$0.0042", "$0.05", "$0.031", "$0.12", "$12.00"]);
}

#[test]
fn times_and_counts_are_short() {
    let times = [400, 12_000, 185_000, 3_720_000].map(|ms| duration(Duration::from_millis(ms)));
    assert_eq!(times, ["0.4s", "12s", "3m 05s", "1h 02m"]);
    assert_eq!([950, 12_400, 999_900, 1_240_000].map(tokens), ["950", "12k", "1M", "1.2M"]);
}
