//! Images and PDFs, read by the model or attached by the user.

use super::*;

/// An image of one pixel.
pub const GIF: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x01D\0;";
pub const GIF_IN_BASE64: &str = "R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAUQAOw==";
const PDF: &str = "%PDF-1.4\n%%EOF\n";
const PDF_IN_BASE64: &str = "JVBERi0xLjQKJSVFT0YK";

fn with_input(input: &[&str]) -> App {
    let app = app!();
    let model = json!({ "modalities": { "input": input } });
    let (local, remote) =
        (json!({ "models": { "small": model } }), json!({ "models": { "reasoner": model } }));
    app.configure_user(json!({ "provider": { "local": local, "remote": remote } }));
    app.write("screen shot.gif", GIF);
    app.write("paper.pdf", PDF);
    app
}

#[track_caller]
fn assert_both_were_sent(app: &App) {
    for wanted in ["image/gif", GIF_IN_BASE64, "application/pdf", PDF_IN_BASE64] {
        assert_has(app.last_request().history(), wanted);
    }
}

#[test]
fn the_model_can_read_them_over_each_protocol() {
    let app = with_input(&["text", "image", "pdf"]);
    for model in [SONNET, SMALL, REASONER] {
        app.script(model, [reads("screen shot.gif") + reads("paper.pdf"), says("A dot.")]);
        app.counsel(["run", "-m", model, "Look"]).ok();
        assert_both_were_sent(&app);
    }
}

#[test]
fn the_user_can_attach_them_over_each_protocol() {
    let app = with_input(&["text", "image", "pdf"]);
    for model in [SONNET, SMALL, REASONER] {
        app.script(model, [says("A dot.")]);
        app.counsel(["run", "-m", model, "Look", "-f", "screen shot.gif", "-f", "paper.pdf"]).ok();
        assert_both_were_sent(&app);
    }
}

#[test]
fn a_model_that_reads_only_text_is_told_of_them_and_the_next_model_sees_them() {
    let app = with_input(&["text"]);
    app.script(SMALL, [reads("paper.pdf"), says("I cannot see.")]);
    app.counsel(["run", "-m", SMALL, "Look", "-f", "screen shot.gif"]).ok();
    let history = app.last_request().history();
    assert_has(&history, "screen shot.gif");
    assert!(!history.contains(GIF_IN_BASE64) && !history.contains(PDF_IN_BASE64), "{history}");

    app.script(SONNET, [says("A dot.")]);
    app.counsel(["run", "--continue", "-m", SONNET, "Look again"]).ok();
    assert_both_were_sent(&app);
}

#[test]
fn one_that_is_too_large_or_no_image_at_all_is_refused_before_it_reaches_the_session() {
    let app = app!();
    app.write("huge.gif", [GIF, &vec![0; 6 << 20]].concat());
    app.write("fake.png", b"\0\x01\x02\x03");
    for (file, why) in [("huge.gif", "MB"), ("fake.png", "binary")] {
        app.counsel(["run", "Look", "-f", file]).exits(1).reports(file).reports(why);
        assert_has(told(&app, reads(file)), why);
    }
    assert_eq!(app.sessions().len(), 2);
}
