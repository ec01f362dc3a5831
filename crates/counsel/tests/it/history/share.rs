//! `counsel share`

use std::os::unix::fs::PermissionsExt;

use counsel_testkit::*;

use super::opencode::{SESSION, exchange, export, text, user};
use super::{eventful, import};
use crate::eval::{patiently, python_tool, repository};

fn page(app: &App) -> String {
    app.read(app.counsel(["share"]).ok().stdout.trim())
}

#[test]
fn the_page_shows_diffs_subagents_advice_and_costs_each_once() {
    let app = eventful("");

    let page = page(&app);

    let (_, conversation) = page.split_once("<main>").unwrap();
    let once = [
        "    return a - b</span>",
        "Who calls add?",
        "Nobody does.",
        "<span class=\"badge bad\">exit 3",
        "Check the sign.",
        "It reads well.",
        "The user chose: plus",
        "Add a test.",
        "It drops data.",
        "There is a backup.",
        "<p class=\"note\">",
        "1 of 1 done",
    ];
    for shown in once {
        assert_eq!(conversation.matches(shown).count(), 1, "{shown}\n{page}");
    }
    assert_has(page, &format!("<dd>{}</dd>", counsel_api::format::dollars(app.billed())));
}

#[test]
fn a_session_full_of_markup_adds_no_tag_to_the_page() {
    let mark =
        "</title></pre></details><script>go()</script><img src=x onerror=\"go()\"> [a](javascript:go())";
    let tags = |page: &str| -> Vec<String> {
        page.split('<').skip(1).filter_map(|rest| Some(rest.split_once('>')?.0.to_owned())).collect()
    };

    let (hostile, plain) = (page(&eventful(mark)), page(&eventful("words")));

    assert_has(&hostile, "&lt;script&gt;go()&lt;/script&gt;");
    assert_eq!(tags(&hostile), tags(&plain));
    assert_has(hostile, "default-src 'none'");
}

#[test]
fn no_payload_of_the_provider_is_in_the_page_and_only_the_user_can_read_it() {
    let app = app!();
    app.advise(json!({ "model": OPUS }));
    app.script(SONNET, [thinks("Hm.") + advisor_call() + encrypted_advice("CIPHERTEXT") + says("Done.")]);
    app.run("Plan").ok();

    let path = app.counsel(["share", &app.session()]).ok().stdout;

    let page = app.read(path.trim());
    assert_has(&page, "The advice is encrypted");
    ["CIPHERTEXT", "signature", KEY].iter().for_each(|secret| assert_lacks(&page, secret));
    assert_eq!(std::fs::metadata(path.trim()).unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn undone_turns_and_anything_that_would_be_fetched_are_left_out() {
    let app = app!();
    let file = |url: &str| json!({ "type": "file", "mime": "image/png", "url": url, "filename": "shot.png" });
    let urls =
        ["data:image/png;base64,iVBORw0KGgo=", "https://example.com/a.png", "data:image/svg+xml;base64,AAAA"];
    let attached = user([text("Look")].into_iter().chain(urls.map(file)));
    let mut recorded = export(SESSION, [attached].into_iter().chain(exchange("Regretted", "Oh.")));
    recorded["info"]["revert"] = json!({ "messageID": recorded["messages"][1]["info"]["id"] });
    import(&app, &recorded).ok();

    app.counsel(["share", "--output", "page.html"]).ok().prints("page.html");

    let page = app.read("page.html");
    assert_eq!(urls.map(|url| page.contains(url)), [true, false, false]);
    assert_has(&page, "2 undone messages left out");
    assert_lacks(page, "Regretted");
}

#[test]
fn the_page_opens_with_what_came_of_each_request_and_every_link_has_its_step() {
    let page = page(&eventful(""));

    let (top, conversation) = page.split_once("<main>").unwrap();
    let (_, top) = top.split_once("<h1>").unwrap();
    for shown in
        ["5 requests in project", "2. plus", "Renamed.", "Decided: plus", "Red team: FAILS", ">calc.py</a>"]
    {
        assert_has(top, shown);
    }
    assert_eq!(top.matches("Fix add").count(), 1);
    for link in page.split("href=\"#").skip(1) {
        let (number, _) = link.split_once('"').unwrap();
        assert_eq!(conversation.matches(&format!(" id=\"{number}\"")).count(), 1, "{number}");
    }
}

#[test]
fn a_failed_command_shows_its_end_and_a_diff_keeps_its_blank_lines() {
    let app = app!();
    let slow = calls("bash", json!({ "command": "sleep 60", "timeout": 50 }));
    app.script(SONNET, [bash("seq 500; exit 2") + slow + writes("a.txt", "one\n\ntwo\n"), says("No luck.")]);
    app.run("Count").ok();

    let page = page(&app);

    assert_has(&page, "485 earlier lines");
    assert_has(&page, "</details>\n<pre class=\"output\">486\n");
    assert_has(&page, "<span class=\"badge bad\">timed out");
    assert_has(&page, "<i>2</i><span><br></span>");
}

#[test]
fn a_review_by_the_gate_stands_before_its_command_and_a_malformed_one_is_verbatim() {
    let app = app!();
    app.configure(json!({ "autoAdvisorMode": "lite", "agent": { "advisor": { "model": OPUS } } }));
    app.script(SONNET, [bash("git push --force"), says("I will not push.")]);
    app.script(OPUS, [says("**Fine** by me.")]);
    app.run("Publish").exits(3);
    app.resume("Revise").ok();

    let page = page(&app);

    let (_, conversation) = page.split_once("<main>").unwrap();
    let order =
        ["<pre class=\"verbatim\">**Fine** by me.", "The user chose: Revise", "not run", "I will not push."];
    assert!(order.map(|text| conversation.find(text).expect(text)).is_sorted(), "{conversation}");
    assert_lacks(page, "&lt;entry");
}

#[test]
fn a_held_command_shows_review_rebuttal_and_answer_in_order_and_no_file_that_was_at_stake() {
    let app = app!();
    app.configure(json!({ "autoAdvisorMode": "lite", "agent": { "advisor": { "model": OPUS } } }));
    app.write("data/notes.txt", "my private quince\n");
    app.script(SONNET, [bash("rm -rf data"), says("It is a copy."), says("Left alone.")]);
    app.script(OPUS, [judges("FAILS", "It drops data.", "It is quick.")]);
    app.run("Tidy").exits(3);
    assert_has(app.request(1).history(), "quince");
    app.resume("Stop").ok();

    let page = page(&app);

    let (_, conversation) = page.split_once("<main>").unwrap();
    let order = ["It drops data.", "It is a copy.", "The user chose: Stop", "not run"];
    assert!(order.map(|text| conversation.find(text).expect(text)).is_sorted(), "{conversation}");
    assert_lacks(page, "quince");
}

#[test]
fn a_request_keeps_its_answer_across_a_retry_and_a_compaction() {
    let app = app!();
    let nearly_full = bash("echo hi").usage(990_000, 10);
    app.script(SONNET, [fails(400, "The moon is full"), nearly_full, says("In short."), says("All done.")]);
    app.run("Work").exits(1);
    app.resume("/retry").ok();

    let page = page(&app);

    let (top, conversation) = page.split_once("<main>").unwrap();
    for shown in ["1 request in", "All done.</a>"] {
        assert_has(top, shown);
    }
    assert_has(conversation, "was compacted");
}

#[test]
#[ignore = "needs Playwright in target/python, and Chromium"]
fn the_page_works_in_a_browser() {
    const MARKUP: &str = "</pre><script>document.title='ran'</script><b id=intruder>";
    let app = eventful(MARKUP);
    let path = format!("src/{}.py", "long_".repeat(20));
    let failing = bash(format!("seq 500; echo {}; exit 2", "wide".repeat(60)));
    app.script(SONNET, [writes(&path, "one\n\ntwo\n") + failing, says("No luck.")]);
    app.resume("Count").ok();
    let page = app.counsel(["share"]).ok().stdout.trim().to_owned();

    let script = repository().join("tests/page/share.py").display().to_string();
    let printed = patiently(app.program(python_tool("python"), ["-B", &script, &page, MARKUP, &path]));

    assert_has(printed, "4 views passed");
}
