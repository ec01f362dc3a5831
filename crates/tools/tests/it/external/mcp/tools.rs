use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;
use crate::external::PNG;

#[tokio::test]
async fn local_and_remote_tools_are_listed_in_order_and_called_by_their_own_names() {
    let server = Scripted::new([tool("zip"), tool("do.it")]);
    let started =
        Started::settled(vec![server.remote("web", "right").await, server.local("my-srv", "").await]).await;

    assert_eq!(started.names(), ["my-srv_do_it", "my-srv_zip", "web_do_it", "web_zip"]);
    for name in ["my-srv_do_it", "web_do_it"] {
        assert_eq!(started.call(name, says(name)).await.unwrap().text, name);
    }
    assert!(server.received("tools/call").iter().all(|call| call["name"] == "do.it"));
    assert_eq!(*started.notices.lock().unwrap(), "");
}

#[tokio::test]
async fn names_are_valid_and_distinct_whatever_servers_call_their_tools() {
    let long = "x".repeat(80);
    let server = Scripted::new(["patch", "a.b", "a_b", "a_b", "日本", &long, &format!("{long}y")].map(tool));
    let started = Started::settled(vec![server.local("apply", "").await]).await;

    let names = started.names();
    for name in &names {
        assert!(name.len() <= 64 && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_'), "{name}");
        started.call(name, says("")).await.unwrap();
    }
    let mut reached: Vec<_> =
        server.received("tools/call").iter().map(|call| call["name"].to_string()).collect();
    reached.dedup();
    assert_eq!((names.len(), reached.len(), started.has("apply_patch")), (6, 6, false));
}

#[tokio::test]
async fn schemas_get_an_object_root_with_no_alternatives() {
    let schema = json!({
        "$ref": "#/$defs/common",
        "anyOf": [
            { "properties": { "by": { "const": "id" }, "ids": { "type": "array" } }, "required": ["ids"] },
            { "properties": { "by": { "const": "name" }, "name": { "type": "string", "required": true } } }
        ],
        "$defs": { "common": { "properties": { "repo": { "type": "string" } }, "required": ["repo", "gone"] } }
    });
    let server = Scripted::new([
        json!({ "name": "find", "inputSchema": schema }),
        json!({ "name": "ping", "inputSchema": {} }),
    ]);
    let tools = Started::settled(vec![server.local("s", "").await]).await.servers.tools();

    let properties = json!({
        "repo": { "type": "string" },
        "by": { "anyOf": [{ "const": "id" }, { "const": "name" }] },
        "ids": { "type": "array", "items": {} },
        "name": { "type": "string" }
    });
    let expected =
        json!({ "type": "object", "properties": properties, "required": ["repo"], "$defs": schema["$defs"] });
    assert_eq!(tools[0].spec.parameters, expected);
    assert_eq!(tools[1].spec.parameters, json!({ "type": "object", "properties": {} }));
}

#[tokio::test]
async fn a_tool_is_read_only_if_its_server_says_so() {
    let marked =
        |name, hint| json!({ "name": name, "inputSchema": {}, "annotations": { "readOnlyHint": hint } });
    let server = Scripted::new([marked("look", true), marked("save", false), tool("other")]);
    let started = Started::settled(vec![server.local("s", "").await]).await;
    let tools = started.servers.tools().into_iter().filter(|tool| tool.is_read_only);
    assert_eq!(tools.map(|tool| tool.spec.name).collect::<Vec<_>>(), ["s_look"]);
}

#[tokio::test]
async fn a_server_of_the_stateless_revision_is_called_and_can_add_a_tool() {
    let mut server = Scripted::new([tool("a")]);
    server.stateless = true;
    server.instructions = Some("Dates are Julian.".to_owned());
    let started =
        Started::settled(vec![server.local("near", "").await, server.remote("far", "right").await]).await;

    assert_eq!(*started.notices.lock().unwrap(), "");
    for name in ["far_a", "near_a"] {
        assert_eq!(started.call(name, says(name)).await.unwrap().text, name);
    }
    assert_eq!(started.servers.instructions()[0].text, "Dates are Julian.");
    until(|| server.received("subscriptions/listen").len() == 2).await;
    started.call("near_a", json!({ "add": "b", "result": { "content": [] } })).await.unwrap();
    until(|| started.has("near_b")).await;
}

#[tokio::test]
async fn instructions_are_bounded() {
    let mut wordy = Scripted::new([tool("a"), tool("b")]);
    wordy.instructions = Some("é".repeat(9000));
    let silent = Scripted::new([tool("c")]);
    let started = Started::settled(vec![wordy.local("w", "").await, silent.local("s", "").await]).await;

    let [instructions] = &started.servers.instructions()[..] else { panic!("not one") };
    assert_eq!(instructions.server, "w");
    assert!(instructions.text.len() < 4200 && instructions.text.ends_with("left out.]"));
    assert!(wordy.received("server/discover").is_empty());
}

#[tokio::test]
async fn properties_get_names_that_providers_take_and_the_server_gets_its_own_back() {
    let long = "x".repeat(70);
    let properties = json!({ "$top": { "type": "integer" }, "_top": {}, "a[]": {}, &long: {} });
    let schema = json!({ "type": "object", "properties": properties, "required": ["$top"] });
    let server = Scripted::new([json!({ "name": "t", "inputSchema": schema })]);
    let started = Started::settled(vec![server.local("s", "").await]).await;

    let offered = started.servers.tools().remove(0).spec.parameters;
    let names: Vec<&String> = offered["properties"].as_object().unwrap().keys().collect();
    assert_eq!(names, ["_top_2", "_top", "a__", &long[..56]]);
    assert_eq!(offered["required"], json!(["_top_2"]));
    let result = json!({ "content": [] });
    started.call("s_t", json!({ "_top_2": 5, "_top": "6", &long[..56]: 7, "result": result })).await.unwrap();
    let sent = &server.received("tools/call")[0]["arguments"];
    assert_eq!(*sent, json!({ "$top": 5, "_top": "6", &long: 7, "result": result }));
}

#[tokio::test]
async fn structured_data_is_added_unless_the_text_repeats_it() {
    let started = Started::settled(vec![Scripted::new([tool("t")]).local("s", "").await]).await;
    for (texts, data, expected) in [
        (&["2 rows"][..], json!({ "rows": [1, 2] }), "2 rows\n\n{\"rows\":[1,2]}"),
        (&["{ \"b\": 2, \"a\": 1 }"], json!({ "a": 1, "b": 2 }), "{ \"b\": 2, \"a\": 1 }"),
        (&["Sunny"], json!({ "result": "Sunny" }), "Sunny"),
        (&["a", "2"], json!({ "result": ["a", 2] }), "a\n\n2"),
    ] {
        let content: Vec<Value> = texts.iter().map(|text| json!({ "type": "text", "text": text })).collect();
        let result = json!({ "content": content, "structuredContent": data });
        assert_eq!(started.call("s_t", json!({ "result": result })).await.unwrap().text, expected);
    }
}

#[tokio::test]
async fn results_are_bounded_and_images_attached() {
    let started = Started::settled(vec![Scripted::new([tool("t")]).local("s", "").await]).await;
    let call = async |result: Value| started.call("s_t", json!({ "result": result })).await;

    let image = |data: &str| json!({ "type": "image", "mimeType": "image/png", "data": data });
    let output =
        call(json!({ "content": [image(&BASE64_STANDARD.encode(PNG)), image("AAAA")] })).await.unwrap();
    assert!(output.attachments.len() == 1 && output.text.contains("left out"), "{}", output.text);

    assert_eq!(
        call(json!({ "content": [], "structuredContent": { "n": 1 } })).await.unwrap().text,
        r#"{"n":1}"#
    );
    let refusal = json!({ "content": [{ "type": "text", "text": "No such row" }], "isError": true });
    assert_eq!(call(refusal).await, Err(ToolError::failed("No such row")));

    let long = started.call("s_t", says(&"line\n".repeat(100_000))).await.unwrap();
    assert!(long.metadata["truncated"] == true && long.text.len() < 100_000);
}

#[tokio::test]
async fn broken_servers_are_named_with_their_reason_and_the_rest_work() {
    let server = Scripted::new([tool("t")]);
    let missing =
        Transport::Local { command: vec!["no-such-program".into()], cwd: "/".into(), environment: vec![] };
    let started = Started::settled(vec![
        shell("crash", "echo $GREETING from $PWD >&2; exit 3"),
        ServerConfig { transport: missing, ..shell("missing", "") },
        ServerConfig { timeout: Some(Duration::from_millis(100)), ..shell("mute", "sleep 600") },
        server.local("noisy", "echo Listening; echo again; head -c 1000000 /dev/zero >&2").await,
        ServerConfig { enabled: false, ..shell("off", "exit 1") },
        server.remote("refusing", "wrong").await,
    ])
    .await;

    let expected = [
        "(exit status: 3); it wrote: hello from /",
        "cannot run no-such-program",
        "within 0.1 s",
        "Connected",
        "Disabled",
        "\\\"headers\\\"",
    ];
    for (server, expected) in started.servers.statuses().iter().zip(expected) {
        assert!(format!("{:?}", server.status).contains(expected), "{server:?}");
        let failed = matches!(server.status, Status::Failed(_));
        assert_eq!(started.noticed(&format!("MCP server {} is not available", server.name)), failed);
    }
    assert!(started.noticed("noisy writes text that is not MCP") && !started.noticed("secret"));
    assert_eq!(started.call("noisy_t", says("fine")).await.unwrap().text, "fine");
}

#[tokio::test]
async fn a_slow_server_holds_up_no_other_and_joins_later() {
    let (folder, _) = toolbox();
    let go = folder.path().join("go");
    let server = Scripted::new([tool("t")]);
    let wait = format!("until [ -e '{}' ]; do sleep 0.1; done", go.display());
    let started = Started::new(vec![server.local("late", &wait).await, server.local("quick", "").await]);

    until(|| started.noticed("late is slow to start") && started.names() == ["quick_t"]).await;
    std::fs::write(go, "").unwrap();
    until(|| started.names() == ["late_t", "quick_t"]).await;
}

#[tokio::test]
async fn a_server_can_add_a_tool_and_after_its_death_the_next_call_restarts_it() {
    let server = Scripted::new([tool("a")]);
    let started = Started::settled(vec![server.local("s", "").await]).await;
    let revision = started.servers.revision();
    started.call("s_a", json!({ "add": "b", "result": { "content": [] } })).await.unwrap();
    until(|| started.has("s_b")).await;
    assert_ne!(started.servers.revision(), revision);

    let revision = started.servers.revision();
    for round in 1..=3 {
        let error = started.call("s_a", json!({ "exit": true })).await.unwrap_err().to_string();
        assert!(error.contains("stopped") && error.contains("not repeated"), "{error}");
        assert_eq!(started.call("s_b", says("back")).await.unwrap().text, "back");
        assert_eq!(
            server.received("tools/call").iter().filter(|call| call["arguments"]["exit"] == true).count(),
            round
        );
    }
    assert_eq!(started.servers.revision(), revision);
}

#[tokio::test]
async fn a_server_can_be_switched_off_and_on() {
    let server = Scripted::new([tool("a")]);
    let started =
        Started::settled(vec![ServerConfig { enabled: false, ..server.local("s", "").await }]).await;
    for (on, status, tools) in
        [(true, Status::Connected, 1), (true, Status::Connected, 1), (false, Status::Disabled, 0)]
    {
        assert_eq!(started.servers.switch("s", on).await.unwrap().status, status);
        assert_eq!(started.names().len(), tools);
    }
    assert_eq!(server.received("initialize").len(), 2);
    assert!(started.servers.switch("other", true).await.is_none());
}

#[tokio::test]
async fn a_prompt_takes_its_arguments_by_name_or_in_order_and_no_word_is_lost() {
    let server = Scripted::new([tool("t")]);
    let started = Started::settled(vec![server.local("my s", "").await]).await;
    let get = async |command: &str, line: &str| {
        let words: Vec<String> = line.split_whitespace().map(str::to_owned).collect();
        match started.servers.prompt(command, &words, started.alone()).await {
            Ok(content) => content.text,
            Err(error) => error.to_string(),
        }
    };

    assert_eq!(started.servers.prompts()[0].arguments, ["<city>", "[note]"]);
    assert_eq!(get("my_s:trip", "Oslo by x=train").await, r#"{"city":"Oslo","note":"by x=train"}"#);
    assert_eq!(get("my_s:trip", "note=cheap New York").await, r#"{"note":"cheap","city":"New York"}"#);
    assert_eq!(get("my_s:trip", "").await, "`city` is missing: /my_s:trip <city> [note]");
    assert_eq!(get("my_s:plain", "and more").await, "{}\n\nand more");
}

#[tokio::test]
async fn resources_are_listed_and_read() {
    let started = Started::settled(vec![Scripted::new([tool("t")]).local("s", "").await]).await;
    assert_eq!(started.servers.resources().await[0].uri, "note://a");
    assert_eq!(
        started.servers.read("s", "note://b", started.alone()).await.unwrap().text,
        "note://b:\nA note"
    );
}

#[tokio::test]
async fn the_server_is_told_when_a_call_is_cancelled_or_times_out() {
    let server = Scripted::new([tool("t")]);
    let config = ServerConfig { timeout: Some(Duration::from_secs(5)), ..server.local("s", "").await };
    let started = Started::settled(vec![config]).await;
    let (_folder, toolbox) = toolbox();
    let cancel = CancellationToken::new();
    let never_answered = json!({});

    let calling =
        started.servers.call("s_t", &never_answered, &toolbox, Caller { cancel: &cancel, user: None });
    let (cancelled, ()) = tokio::join!(calling, async {
        until(|| !server.received("tools/call").is_empty()).await;
        cancel.cancel();
    });
    assert_eq!(cancelled, Err(ToolError::interrupted()));
    assert!(started.call("s_t", never_answered).await.unwrap_err().to_string().contains("within 5 s"));

    until(|| server.received("notifications/cancelled").len() == 2).await;
    assert_eq!(started.call("s_t", says("still here")).await.unwrap().text, "still here");
}

#[tokio::test]
async fn a_server_and_its_descendants_end_on_shutdown_or_drop() {
    for shut_down in [true, false] {
        let (folder, _) = toolbox();
        let pids = folder.path().join("pids");
        let first = format!("trap '' TERM; sleep 600 & printf $$,$! > '{}'", pids.display());
        let started = Started::settled(vec![Scripted::new([tool("t")]).local("s", &first).await]).await;
        let pids = std::fs::read_to_string(pids).unwrap();
        let running = || {
            let states = Command::new("ps").args(["-o", "stat=", "-p", &pids]).output().unwrap().stdout;
            String::from_utf8_lossy(&states).lines().filter(|state| !state.trim().starts_with('Z')).count()
        };
        assert_eq!(running(), 2);

        let kept = shut_down.then_some(started);
        if let Some(started) = &kept {
            started.servers.shutdown().await;
        }
        until(|| running() == 0).await;
    }
}
