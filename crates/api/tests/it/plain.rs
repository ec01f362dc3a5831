//! Ids and terminal text.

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
