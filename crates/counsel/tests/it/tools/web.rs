//! `webfetch`, against a site on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use super::attachments::{GIF, GIF_IN_BASE64};
use super::*;

const PAGE: &str = "<html><script>track()</script><h1>Guide</h1><p>See <a href='/more'>more</a>.</p></html>";

/// Answers each request from a thread of its own. Gives the site's URL, and the head of each request.
fn site(answer: impl Fn(&str, &mut dyn Write) + Clone + Send + 'static) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
    let url = format!("http://{}", listener.local_addr().expect("an address"));
    let (visit, visits) = channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
            visit.send(head.clone()).ok();
            let answer = answer.clone();
            std::thread::spawn(move || answer(head.split(' ').nth(1).unwrap_or_default(), &mut stream));
        }
    });
    (url, visits)
}

fn pages(path: &str, stream: &mut dyn Write) {
    let (head, body) = match path {
        "/guide" => ("200 OK\r\nContent-Type: text/html", PAGE.as_bytes()),
        "/moved" => ("302 Found\r\nLocation: /guide", &[][..]),
        "/dot" => ("200 OK\r\nContent-Type: image/gif", GIF),
        "/endless" => ("200 OK\r\nContent-Type: text/plain", &[][..]),
        _ => ("404 Not Found", &[][..]),
    };
    write!(stream, "HTTP/1.0 {head}\r\n\r\n").and_then(|()| stream.write_all(body)).ok();
    while path == "/endless" && stream.write_all(&[b'x'; 8192]).is_ok() {}
}

fn fetches(url: impl AsRef<str>) -> Reply {
    calls("webfetch", json!({ "url": url.as_ref() }))
}

#[test]
fn a_private_address_asks_even_when_webfetch_is_allowed_unless_a_rule_names_it() {
    let (app, (url, visits)) = (with_permission(json!({ "webfetch": "allow" })), site(pages));
    stopped(&app, fetches(format!("{url}/guide"))).reports(&url);
    assert!(visits.try_recv().is_err());

    app.configure_user(json!({ "permission": { "webfetch": { format!("{url}/*"): "allow" } } }));
    assert_has(told(&app, fetches(format!("{url}/guide"))), "# Guide");
    assert_lacks(visits.try_recv().unwrap(), KEY);
}

#[test]
fn a_page_comes_as_markdown_an_image_as_itself_and_a_failure_with_its_cause() {
    let (app, (url, _)) = (app!(), site(pages));
    let fetch = |path: &str| told_with(&app, &["--auto"], fetches(format!("{url}{path}")));

    let page = fetch("/moved");
    assert!(page.contains("# Guide") && page.contains("[more](") && !page.contains("track()"), "{page}");
    fetch("/dot");
    assert_has(app.last_request().history(), GIF_IN_BASE64);
    assert_has(fetch("/missing"), "404");
    assert_has(fetch("/endless"), "5 MB");
}

#[test]
fn the_fetches_of_one_response_run_side_by_side() {
    let both = std::sync::Arc::new(std::sync::Barrier::new(2));
    let (url, _) = site(move |path, stream| {
        both.wait();
        pages(path, stream);
    });
    let (app, first) = (app!(), fetches(format!("{url}/guide")));
    assert_has(told_with(&app, &["--auto"], first.clone() + fetches(format!("{url}/missing"))), "404");
    assert_has(app.last_request().result_of(&first), "# Guide");
}
