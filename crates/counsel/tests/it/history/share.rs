//! `counsel share`

use std::os::unix::fs::PermissionsExt;

use counsel_testkit::*;

use super::opencode::{SESSION, exchange, export, text, user};
use super::{eventful, import};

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
