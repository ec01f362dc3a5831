//! Ids, terminal text and numbers.

use std::time::Duration;

use counsel_api::format::{dollars, duration, reveal, tokens};
use counsel_api::{ids, printable};

#[test]
fn ids_made_in_a_burst_rise_and_session_ids_fall() {
    let messages: Vec<_> = std::iter::repeat_with(ids::message).take(10_000).collect();
    assert!(messages.is_sorted_by(|a, b| a < b));
    assert!(ids::session() > ids::session());
    assert_eq!(messages[0].len(), "msg_".len() + 26);
}

#[test]
fn a_clients_id_needs_its_prefix_and_plain_characters() {
    assert!(ids::validate("msg", "msg_mine-1").is_ok());
    for id in ["", "prt_1", "msg_../x", "msg_\n", &"msg".repeat(50)] {
        assert!(ids::validate("msg", id).is_err(), "{id}");
    }
}

#[test]
fn control_sequences_go_and_the_text_around_them_stays() {
    let cases = [
        ("\x1b[1;31mred\x1b[0m\tcell\r\n", "red\tcell\n"),
        ("a\x1b]52;c;ZXZpbA==\x07b", "ab"),
        ("\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\", "link"),
        ("\x1b]0;never closed\nnext line", "\nnext line"),
        ("\x1b(Bx\x1bc\u{9b}y\x08\u{202e}z", "xyz"),
        ("cut\x1b[", "cut"),
        ("\x1b日本語 👩‍💻", "日本語 👩‍💻"),
    ];
    for (text, shown) in cases {
        assert_eq!(printable(text), shown);
    }
}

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
fn an_amount_looks_the_same_however_it_was_added_up() {
    for before in [0.0, 0.1795, 0.51975, 3.3] {
        assert_eq!(dollars(before + 0.05125 - before), dollars(0.05125), "{before}");
    }
}

#[test]
fn times_and_counts_are_short() {
    let times = [400, 12_000, 185_000, 3_720_000].map(|ms| duration(Duration::from_millis(ms)));
    assert_eq!(times, ["0.4s", "12s", "3m 05s", "1h 02m"]);
    assert_eq!([950, 12_400, 999_900, 1_240_000].map(tokens), ["950", "12k", "1M", "1.2M"]);
}
