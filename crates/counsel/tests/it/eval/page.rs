use counsel_testkit::*;

use super::*;

const MARKUP: &str = "</pre></details><script>document.title='ran'</script><img src=x.png><h1 id=intruder>";

/// A page in which the statement, the diff, the transcript and a set-up's name all hold markup.
fn hostile_page() -> App {
    let app = library(2);
    let message = format!("Add square {MARKUP} {}", "long".repeat(100));
    app.program("git", ["commit", "--quiet", "--amend", "--message", &message]).output().ok();
    eval(&app, &["mine", "--test", TEST]).output().ok();
    app.write("<b id=intruder>.jsonc", json!({ "model": LARGE }).to_string());
    app.respond(|request| match (request.results().len(), request.model()) {
        (0, _) => says(format!("Said: {MARKUP}\u{202e}")) + writes("<i id=intruder>.txt", MARKUP),
        (1, "large") => solution(request),
        _ => says("Done."),
    });
    trials(&app, "alone,<b id=intruder>.jsonc", &[]).output().ok();
    eval(&app, &["report", "-o", "page.html"]).output().ok();
    app
}

#[test]
fn no_markup_of_a_task_or_a_model_reaches_the_page() {
    let page = hostile_page().read("page.html");
    for markup in ["<script", "<img", "id=intruder>", "\u{202e}"] {
        assert_lacks(&page, markup);
    }
    assert_has(&page, "Said: &#60;/pre&#62;");
}

#[test]
#[ignore = "needs Playwright in target/python, and Chromium"]
fn the_page_works_in_a_browser() {
    let app = hostile_page();
    let (script, page) = (repository().join("tests/page/check.py"), app.path("page.html"));
    let printed = patiently(app.program(python_tool("python"), [script, page, MARKUP.into()]));
    assert_has(printed, "4 views passed");
}
