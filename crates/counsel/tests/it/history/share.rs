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
    ];
    for shown in once {
        assert_eq!(page.matches(shown).count(), 1, "{shown}\n{page}");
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
