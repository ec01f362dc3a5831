use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use axum::body::Body;
use axum::http::StatusCode;
use axum::response::{Html, Redirect};
use axum::routing::get;
use counsel_tools::web::{Fetch, Fetched, is_private};
use counsel_tools::{Output, ToolError};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{PNG, serve, toolbox};

const PAGE: &str = "<head><style>p {}</style></head><script>hidden()</script><h1>Guide</h1><!-- note -->
    <p>Read   <a href='/more'>this</a> &amp; that.</p><pre><code>a\n  b</code></pre>";

async fn run(fetch: Fetch) -> Result<Fetched, ToolError> {
    fetch.run(&toolbox().1, &CancellationToken::new()).await
}

async fn fetch(input: Value) -> Result<Output, ToolError> {
    let mut next = Fetch::prepare(&input)?;
    loop {
        match run(next).await? {
            Fetched::Done(output) => return Ok(output),
            Fetched::Ask(hop) => next = *hop,
        }
    }
}

#[test]
fn only_the_public_internet_is_not_private() {
    let private = "127.0.0.1 127.8.8.8 0.0.0.0 10.1.2.3 172.16.0.1 172.31.255.255 192.168.1.1 169.254.0.1 100.64.0.1
        198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:7f00:1::";
    let public = "203.0.114.1 172.32.0.1 100.128.0.1 2600::1 ::ffff:203.0.114.1 64:ff9b::cb00:7201";
    for (addresses, expected) in [(private, true), (public, false)] {
        for address in addresses.split_whitespace() {
            assert_eq!(is_private(address.parse().unwrap()), expected, "{address}");
        }
    }
}

#[test]
fn a_private_address_must_be_asked_about_however_it_is_written() {
    let need = |url| Fetch::prepare(&json!({ "url": url })).map(|fetch| fetch.need);
    for url in [
        "http://127.1/",
        "http://2130706433/",
        "HTTP://0x7f.0.0.1",
        "http://[::1]/",
        "http://docs.example@10.0.0.1/",
    ] {
        assert!(need(url).unwrap().force_ask, "{url}");
    }
    assert_eq!(need("http://127.0.0.1:8080/a").unwrap().always, ["http://127.0.0.1:8080/*"]);
    assert!(!need("https://docs.example/").unwrap().force_ask);
    for url in ["file:///notes.txt", "docs.example", ""] {
        assert!(need(url).unwrap_err().to_string().contains("https://"), "{url}");
    }
}

#[tokio::test]
async fn a_page_comes_as_markdown_text_or_html() {
    let routes = Router::new().route("/page", get(Html(PAGE))).route("/", get(Redirect::to("page")));
    let url = serve(routes).await;
    let text = async |format: Value| fetch(json!({ "url": url, "format": format })).await.unwrap().text;
    assert_eq!(text(Value::Null).await, "# Guide\n\nRead [this](/more) \\& that.\n\n```\na\n  b\n```");
    assert_eq!(text(json!("text")).await, "Guide\nRead this & that.\na\n  b");
    assert_eq!(text(json!("html")).await, PAGE);
}

#[tokio::test]
async fn a_name_or_redirect_that_leads_to_a_private_address_sends_nothing_before_asking() {
    let hits = Arc::new(AtomicUsize::new(0));
    let counter = hits.clone();
    let inner =
        serve(Router::new().fallback(async move || counter.fetch_add(1, Ordering::SeqCst).to_string())).await;
    let outer = serve(Router::new().fallback(Redirect::to(&inner))).await;
    let by_name = inner.replace("127.0.0.1", "localhost");

    for (earlier, (url, asked)) in [(&by_name, &by_name), (&outer, &inner)].into_iter().enumerate() {
        let first = Fetch::prepare(&json!({ "url": url })).unwrap();
        let Ok(Fetched::Ask(second)) = run(first).await else { panic!("{url} did not ask") };
        assert_eq!((second.need.force_ask, &second.need.patterns[0]), (true, &format!("{asked}/")));
        assert_eq!(hits.load(Ordering::SeqCst), earlier);
        assert!(
            matches!(run(*second).await, Ok(Fetched::Done(output)) if output.text == earlier.to_string())
        );
    }
}

#[tokio::test]
async fn every_redirect_is_judged_and_a_permitted_private_host_is_not_forced_to_ask_again() {
    let routes = Router::new().route("/a", get(Redirect::to("/b"))).route("/b", get(Redirect::to("/admin")));
    let url = serve(routes).await;
    let mut next = Fetch::prepare(&json!({ "url": format!("{url}/a") })).unwrap();
    for path in ["b", "admin"] {
        let Ok(Fetched::Ask(hop)) = run(next).await else { panic!("{path} was not judged") };
        assert_eq!((&hop.need.patterns, hop.need.force_ask), (&vec![format!("{url}/{path}")], false));
        next = *hop;
    }
}

#[tokio::test]
async fn a_page_is_decoded_as_its_header_says() {
    for (kind, bytes, text) in [
        ("text/html; charset=windows-1251", &b"<p>\xC4\xE0</p>"[..], "Да"),
        ("text/plain;CHARSET=\"Shift_JIS\"", b"\x93\xFA\x96\x7B", "日本"),
        ("text/plain; charset=utf-16le", b"o\0k\0", "ok"),
        ("text/plain; charset=made-up", "é".as_bytes(), "é"),
    ] {
        let url = serve(Router::new().fallback(async move || ([("content-type", kind)], bytes))).await;
        assert_eq!(fetch(json!({ "url": url })).await.unwrap().text, text);
    }
}

#[tokio::test]
async fn sloppy_markup_does_not_count_as_deep() {
    let row = "<div><font>a<br><p>b<!-- <div> --><svg><path d='m'/></svg><script>'<div>'</script></div><li>c";
    let url = serve(Router::new().fallback(Html(row.repeat(1100)))).await;
    assert!(
        fetch(json!({ "url": url, "format": "text", "timeout": 120 }))
            .await
            .unwrap()
            .text
            .starts_with("a\nb")
    );
}

#[tokio::test]
async fn an_image_is_attached_under_its_true_type() {
    let url = serve(Router::new().fallback(async || ([("content-type", "image/jpeg")], PNG))).await;
    assert_eq!(fetch(json!({ "url": url })).await.unwrap().attachments[0].mime, "image/png");
}

#[tokio::test]
async fn long_and_deep_pages_come_back_within_bounds() {
    let routes = Router::new()
        .route("/long", get(Html("<p>line</p>".repeat(51_000))))
        .route("/nested", get(Html("<blockquote><table><td>".repeat(19) + "core")))
        .route("/deep", get(Html("<span>".repeat(900) + "core")));
    let url = serve(routes).await;
    let page = async |path| fetch(json!({ "url": format!("{url}/{path}"), "timeout": 120 })).await.unwrap();
    let long = page("long").await;
    assert!(long.metadata["truncated"] == true && long.text.contains("tags of the page are converted"));
    assert!(page("nested").await.text.contains("core"));
    assert_eq!(page("deep").await.text, "core");
}

#[tokio::test]
async fn what_cannot_be_fetched_says_why() {
    let endless =
        async || Body::from_stream(futures_util::stream::repeat(Ok::<_, String>("x".repeat(1 << 16))));
    let routes = Router::new()
        .route("/gone", get((StatusCode::NOT_FOUND, "No such page")))
        .route("/endless", get(endless))
        .route("/deep", get(Html("<p>a</p>".repeat(9000) + &"<DIV class=a>".repeat(300_000))))
        .route("/binary", get("PK\0\0"))
        .route("/loop", get(Redirect::to("/loop")))
        .route("/file", get(Redirect::to("file:///notes.txt")))
        .route("/stalled", get(std::future::pending::<()>));
    let url = serve(routes).await;
    for (path, timeout, why) in [
        ("gone", 60.0, "404 Not Found.\nNo such page"),
        ("endless", 1e300, "over 5 MB"),
        ("binary", -1.0, "is binary"),
        ("deep", 60.0, "more than 1000 levels deep"),
        ("loop", 60.0, "more than 10 times"),
        ("file", 60.0, "is not a URL that starts with http"),
        ("stalled", 0.1, "within 0.1 s"),
    ] {
        let error = fetch(json!({ "url": format!("{url}/{path}"), "timeout": timeout })).await.unwrap_err();
        assert!(error.to_string().contains(why), "{path}: {error}");
    }
}

#[tokio::test]
async fn a_fetch_can_be_cancelled() {
    let cancel = CancellationToken::new();
    let on_arrival = cancel.clone();
    let stall = async move || {
        on_arrival.cancel();
        std::future::pending::<()>().await
    };
    let url = serve(Router::new().fallback(stall)).await;
    let result = Fetch::prepare(&json!({ "url": url })).unwrap().run(&toolbox().1, &cancel).await;
    assert!(matches!(result, Err(ToolError::Interrupted(_))));
}
