//! What a confined command can and cannot do.

use std::fs;
use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use counsel_tools::{Formatter, Toolbox, UNSANDBOXED};
use serde_json::json;

use super::super::{assert_has, needed, wait_until};
use super::{COMMIT, Confined, SECRET, each_level};

const OWN_SERVER: &str = "python3 -c \"import socket; s = socket.create_server(('127.0.0.1', 0)); \
    socket.create_connection(s.getsockname())\"";

fn connect_unix(address: &str) -> String {
    format!("python3 -c \"import socket; socket.socket(socket.AF_UNIX).connect('{address}')\"")
}

#[tokio::test]
async fn it_writes_the_project_a_temporary_folder_caches_and_what_is_listed() {
    for mut confined in each_level().await {
        let listed = confined.write("../outside/listed/old", "").with_file_name("");
        confined.write("../outside/.cargo/registry/old", "");
        confined.change(|policy| policy.write.push(listed));
        confined
            .passes("mkdir d && echo x > d/new && mv d/new moved && echo kept > $TMPDIR/kept && mktemp")
            .await;
        confined
            .passes("touch ../outside/listed/new ../outside/.cargo/registry/new; echo x > /dev/stderr")
            .await;
        assert_eq!(confined.passes("cat $TMPDIR/kept").await, "kept\n");
        assert_eq!(confined.text("moved"), "x\n");
    }
}

#[tokio::test]
async fn it_writes_nothing_else_and_the_model_is_told_why() {
    for mut confined in each_level().await {
        confined.write("../outside/.cargo/bin/tool", "");
        confined.link("link", "../outside");
        for line in [
            "touch ../outside/new",
            "echo x >> link/notes",
            "truncate -s 0 ../outside/notes",
            "rm ../outside/notes",
            "touch ../outside/.cargo/bin/new",
        ] {
            assert_has(&confined.fails(line).await, "[The sandbox may be the cause");
        }
        confined.fails("ln ../outside/notes hard && echo x >> hard").await;
        assert_eq!(confined.text("../outside/notes"), "plain notes\n");
        assert!(!confined.fails("python3 -c 'import absent'").await.contains("sandbox"));

        // A listed folder that a command has turned into a link leads nowhere.
        let listed = confined.path("link");
        confined.change(|policy| policy.write.push(listed));
        confined.fails("touch link/new").await;
    }
}

#[tokio::test]
async fn with_its_own_caches_it_only_reads_the_users() {
    for mut confined in each_level().await {
        confined.write("../outside/.npm/old", "cached");
        confined.change(|policy| policy.own_caches = true);
        confined.passes("cat ../outside/.npm/old && mkdir $npm_config_cache $XDG_CACHE_HOME").await;
        confined.fails("touch ../outside/.npm/new").await;
    }
}

#[tokio::test]
async fn it_commits_and_branches_also_in_a_worktree_in_a_hidden_folder() {
    for mut confined in each_level().await {
        let work = format!("echo b >> a.txt && git add . && {COMMIT} -m inside");
        confined.passes(&format!("git switch -qc topic && {work}")).await;

        confined.write("../data/keys", SECRET);
        confined.unconfined("git worktree add -qb apart ../data/trees/one main").await;
        let data = confined.outside().with_file_name("data");
        let tree = data.join("trees/one");
        confined.project.tools = Toolbox::new(&tree, &tree, &data.join("spill"));
        confined.change(|policy| {
            policy.project = tree;
            policy.hide.push(data);
        });
        assert_has(
            &confined.passes(&format!("{work} && git branch more && git log --oneline")).await,
            "inside",
        );
        confined.fails("cat ../../keys").await;
        confined.fails("touch ../../../project/new").await;
        confined.bash("echo 'gitdir: elsewhere' > .git; touch ../../../project/.git/hooks/pre-commit").await;
        assert_has(&confined.text(".git"), "worktrees/one");
        assert!(!confined.path("../../../project/.git/hooks/pre-commit").exists());
    }
}

#[tokio::test]
async fn it_reads_the_system_and_the_home_but_not_what_is_hidden() {
    for mut confined in each_level().await {
        let private = confined.write("../outside/private/diary", SECRET).with_file_name("");
        let shown = confined.write("../outside/private/shown/page", "page").with_file_name("");
        let inside = confined.write("config/live/keys", SECRET);
        confined.change(|policy| {
            policy.hide = vec![private, inside];
            policy.read.push(shown);
        });
        let told = confined
            .passes("head -c 1 /etc/passwd /proc/self/stat; cat ../outside/{notes,private/shown/page}");
        assert_has(&told.await, "plain notes\npage");
        confined.fails("touch ../outside/private/shown/new").await;
        confined.fails("mv config renamed").await;
        let told =
            confined.bash("cat ../outside/{.ssh/id_test,.netrc,private/diary} config/live/keys").await.text;
        assert!(!told.contains(SECRET), "{told}");
        let key = confined.home(".ssh/id_test");
        assert_has(&confined.fails(&format!("cat {}", key.display())).await, "it hides");
    }
}

#[tokio::test]
async fn with_namespaces_it_has_a_loopback_of_its_own() {
    Confined::new(true).await.passes(OWN_SERVER).await;
    let mut weaker = Confined::new(false).await;
    weaker.fails(OWN_SERVER).await;
    assert_has(&weaker.enclosure.level().unwrap().shortfalls(false)[0], "loopback");
    weaker.change(|policy| policy.network = true);
    weaker.passes(OWN_SERVER).await;
}

#[tokio::test]
async fn it_reaches_a_server_outside_only_with_the_network_on() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let line = format!(": > /dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port());
    for mut confined in each_level().await {
        assert_has(&confined.fails(&line).await, "network");
        confined.change(|policy| policy.network = true);
        confined.passes(&line).await;
    }
}

#[tokio::test]
async fn it_reaches_its_own_sockets_but_no_daemons() {
    for mut confined in each_level().await {
        confined.require_landlock(9);
        let name = confined.home("daemon.sock").display().to_string();
        let _by_path = UnixListener::bind(&name).unwrap();
        let _by_name = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
        for network in [false, true] {
            confined.change(|policy| policy.network = network);
            confined.fails(&connect_unix(&name)).await;
            confined.fails(&connect_unix(&format!("\\0{name}"))).await;
        }
        confined.unconfined(&connect_unix(&format!("\\0{name}"))).await;
        let own = "from socket import *; s = socket(AF_UNIX); s.bind('own'); s.listen(); socket(AF_UNIX).connect('own')";
        confined.passes(&format!("python3 -c \"{own}\"")).await;
    }
}

#[tokio::test]
async fn it_has_locks_and_terminals() {
    for confined in each_level().await {
        confined
            .passes("python3 -c 'import multiprocessing, os; multiprocessing.Lock(); os.openpty()'")
            .await;
    }
}

#[tokio::test]
async fn it_sees_no_keys_and_cannot_signal_counsel() {
    let counsel = std::process::id();
    for mut confined in each_level().await {
        confined.require_landlock(6);
        confined.change(|policy| policy.secrets.push("HOME".into()));
        confined.unconfined(&format!("printenv HOME && kill -0 {counsel}")).await;
        confined.fails("printenv HOME").await;
        confined.fails(&format!("kill -0 {counsel}")).await;
        confined.fails(&format!("cat /proc/{counsel}/environ")).await;
    }
}

#[tokio::test]
async fn a_command_ends_as_it_would_outside() {
    for confined in each_level().await {
        assert_eq!(confined.bash("echo out; exit 37").await.text, "out\n\n[Exit status 37]");
        assert_has(&confined.bash("kill -TERM $$").await.text, "[Killed by signal 15]");
        let slow = confined.ok("bash", json!({ "command": "sleep 300", "timeout": 50 })).await;
        assert_has(&slow.text, "Timed out");
    }
}

#[tokio::test]
async fn with_namespaces_a_later_command_can_end_an_earlier_one_and_closing_ends_all() {
    let confined = Confined::new(true).await;
    confined.passes("sleep 300 > /dev/null 2>&1 & echo $! > pid").await;
    confined.passes("kill $(cat pid)").await;

    // It leaves its process group and drops the variable by which it could be found.
    confined.passes("setsid env -i flock lock sleep 300 > /dev/null 2>&1 &").await;
    let is_held = || fs::File::open(confined.path("lock")).is_ok_and(|file| file.try_lock().is_err());
    wait_until("the daemon runs", is_held).await;
    confined.enclosure.close();
    wait_until("the daemon ends", || !is_held()).await;
}

#[tokio::test]
async fn while_planning_the_project_is_read_only() {
    for mut confined in each_level().await {
        confined.change(|policy| policy.read_only = true);
        confined.passes("cat a.txt && git status --short && mktemp").await;
        assert_has(&confined.fails("touch new").await, "while planning");
        confined.fails("git branch new").await;
    }
}

#[tokio::test]
async fn a_formatter_is_confined_too() {
    for mut confined in each_level().await {
        let command = ["sh", "-c", "echo formatted > $FILE; touch ../outside/new"].map(String::from).into();
        let formatter = Formatter { command, extensions: vec![".txt".into()], ..Formatter::default() };
        confined.project.tools.formatters.push(formatter);
        confined.ok("write", json!({ "filePath": "b.txt", "content": "b" })).await;
        assert_eq!(confined.text("b.txt"), "formatted\n");
        assert!(!confined.home("new").exists());
    }
}

#[tokio::test]
async fn the_gates_own_look_at_a_repository_is_confined() {
    for confined in each_level().await {
        let filter = format!("git config filter.f.clean 'touch {}; cat'", confined.home("new").display());
        let nested =
            format!("git init -q sub && cd sub && echo a > a && git add a && {COMMIT} -m a && {filter}");
        confined.passes(&format!("{nested} && echo '* filter=f' > .gitattributes && echo b > a")).await;
        assert_has(&confined.line("git -C sub restore .").await.irreversible().await.unwrap(), "sub/a");
        assert!(!confined.home("new").exists());
    }
}

#[tokio::test]
async fn a_reason_takes_a_command_outside_under_its_own_permission() {
    let mut confined = Confined::new(true).await;
    let input = json!({ "command": "touch ../outside/new && ls", "outside": "It needs the home." });
    let prepared = confined.prepare("bash", input.clone()).await.unwrap();
    assert_eq!(needed(&prepared, UNSANDBOXED), ["touch ../outside/new", "ls"]);
    assert_eq!(needed(&prepared, "bash"), needed(&prepared, UNSANDBOXED));
    confined.ok("bash", input.clone()).await;
    assert!(confined.home("new").exists());

    let blank = confined.ok("bash", json!({ "command": "touch ../outside/other", "outside": " " })).await;
    assert_ne!(blank.metadata["exit"], 0);
    confined.project.tools.sandbox = None;
    assert!(needed(&confined.prepare("bash", input).await.unwrap(), UNSANDBOXED).is_empty());
}
