use super::html::Html;

fn rendered(markdown: &str) -> String {
    let mut html = Html::default();
    html.markdown(markdown);
    html.finish()
}

#[test]
fn only_web_and_mail_addresses_become_links() {
    for address in ["https://example.com/a", "HTTP://example.com", "mailto:a@example.com"] {
        assert!(rendered(&format!("[go]({address})")).contains(&format!("<a href=\"{address}\">go</a>")));
    }
    let unsafe_addresses = [
        "javascript:go()",
        "JaVaScRiPt:go()",
        "java&#9;script:go()",
        "data:text/html,x",
        "file:///x",
        "//host/x",
        "x.md",
    ];
    for address in unsafe_addresses {
        for markdown in
            [format!("[go]({address})"), format!("![go]({address})"), format!("[go][1]\n\n[1]: {address}")]
        {
            assert_eq!(rendered(&markdown), rendered("go"), "{markdown}");
        }
    }
}

#[test]
fn a_remote_image_becomes_a_link_and_is_not_fetched() {
    assert_eq!(
        rendered("![chart](https://example.com/c.png)"),
        rendered("[chart](https://example.com/c.png)")
    );
}

#[test]
fn html_in_markdown_stays_text() {
    let page = rendered("<script>go()</script>\n\nA <b onclick=\"go()\">word</b>\n\n```\"><i>\ncode\n```");
    assert!(page.contains("<pre><code>&lt;script&gt;go()&lt;/script&gt;"), "{page}");
    assert!(!page.contains("<b ") && !page.contains("<i>"), "{page}");
}
