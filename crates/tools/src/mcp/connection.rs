//! The way to one server: a child process, or HTTP.

use std::error::Error;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use rmcp::ClientLifecycleMode;
use rmcp::model::{ProtocolVersion, SubscriptionFilter};
use rmcp::service::{Peer, RoleClient, serve_client_with_lifecycle_and_ct};
use rmcp::transport::IntoTransport;
use tokio::process::{Child, ChildStdin, Command};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::config::{Notify, ServerConfig, Transport};
use super::failure::{Failure, Kind};
use super::handler::Handler;
use super::remote::Remote;
use super::sse::Sse;
use super::streams::{LastWords, Watched};
use crate::process::{self, Guard};

/// The longest that a dying server is waited for, at each stage.
const GRACE: Duration = Duration::from_millis(250);

pub struct Connection {
    notify: Notify,
    handler: Handler,
    /// Cancelled to close the connection.
    closing: CancellationToken,
    closed: CancellationToken,
    is_open: bool,
    process: Option<Process>,
}

struct Process {
    child: Child,
    guard: Guard,
    last_words: LastWords,
}

/// What a connection is tried on.
enum Way<'a> {
    Local { command: &'a [String], cwd: &'a Path, environment: &'a [(String, String)] },
    Remote(Remote),
}

impl Connection {
    pub fn new(handler: Handler, notify: Notify) -> Self {
        Self {
            notify,
            handler,
            closing: CancellationToken::new(),
            closed: CancellationToken::new(),
            is_open: false,
            process: None,
        }
    }

    /// `initialize` is tried first. A server of revision 2026-07-28 refuses it at once, whereas an older one may
    /// never answer `server/discover`. A remote server that refuses both may speak HTTP+SSE.
    pub async fn open(&mut self, config: &ServerConfig) -> Result<Peer<RoleClient>, Failure> {
        let way = match &config.transport {
            Transport::Local { command, cwd, environment } => Way::Local { command, cwd, environment },
            Transport::Remote { url, headers, oauth } => {
                Way::Remote(Remote::new(&config.name, url, headers, oauth.as_ref()).await?)
            }
        };
        let mut refusal = match self.attempt(&way, ClientLifecycleMode::Initialize).await {
            Err(failure) if failure.kind == Kind::Refused => failure,
            greeted => return greeted,
        };
        let discover =
            ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
        match self.attempt(&way, discover).await {
            Ok(peer) => {
                self.subscribe(peer.clone());
                return Ok(peer);
            }
            Err(failure) if matches!(failure.kind, Kind::Unauthorized(_)) => return Err(failure),
            Err(failure) if failure.reason == refusal.reason => {}
            Err(failure) => refusal.reason += &format!("; with server/discover, {}", failure.reason),
        }
        let Way::Remote(remote) = way else { return Err(refusal) };
        match Sse::open(remote).await? {
            Some(stream) => self.greet(stream, ClientLifecycleMode::Initialize).await,
            None => Err(refusal),
        }
    }

    async fn attempt(
        &mut self,
        way: &Way<'_>,
        mode: ClientLifecycleMode,
    ) -> Result<Peer<RoleClient>, Failure> {
        match way {
            Way::Local { command, cwd, environment } => {
                let streams = self.start_process(command, cwd, environment)?;
                self.greet(streams, mode).await
            }
            Way::Remote(remote) => self.greet(remote.streamable(), mode).await,
        }
    }

    /// Ends the process of an earlier attempt.
    fn start_process(
        &mut self,
        command: &[String],
        cwd: &Path,
        environment: &[(String, String)],
    ) -> Result<(Watched, ChildStdin), String> {
        self.process = None;
        let (program, arguments) = command.split_first().ok_or("its \"command\" is empty")?;
        let mut command = Command::new(program);
        command.args(arguments).current_dir(cwd).envs(environment.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut child, guard) = process::spawn(&mut command)
            .map_err(|error| format!("cannot run {program} in {}: {error}", cwd.display()))?;
        let (Some(input), Some(output), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err("its standard streams are not open".to_owned());
        };
        self.process = Some(Process { child, guard, last_words: LastWords::of(errors) });
        Ok((Watched::new(output, self.notify.clone()), input))
    }

    async fn greet<E: Error + Send + Sync + 'static, A>(
        &mut self,
        transport: impl IntoTransport<RoleClient, E, A>,
        mode: ClientLifecycleMode,
    ) -> Result<Peer<RoleClient>, Failure> {
        let handler = self.handler.clone();
        let service =
            serve_client_with_lifecycle_and_ct(handler, transport, mode, self.closing.child_token()).await?;
        let peer = service.peer().clone();
        let closed = self.closed.clone().drop_guard();
        self.is_open = true;
        tokio::spawn(async move {
            service.waiting().await.ok();
            drop(closed);
        });
        Ok(peer)
    }

    /// A server of revision 2026-07-28 tells of changes to its lists only if it is asked to.
    fn subscribe(&self, peer: Peer<RoleClient>) {
        let Some(info) = peer.peer_info() else { return };
        let tools = info.capabilities.tools.as_ref().is_some_and(|tools| tools.list_changed == Some(true));
        let prompts =
            info.capabilities.prompts.as_ref().is_some_and(|prompts| prompts.list_changed == Some(true));
        let filter = match (tools, prompts) {
            (true, true) => SubscriptionFilter::builder().tools_list_changed().prompts_list_changed(),
            (true, false) => SubscriptionFilter::builder().tools_list_changed(),
            (false, true) => SubscriptionFilter::builder().prompts_list_changed(),
            (false, false) => return,
        };
        let lists_changed = self.handler.lists_changed.clone();
        tokio::spawn(self.closing.clone().run_until_cancelled_owned(async move {
            let Ok(mut subscription) = peer.listen(filter.build()).await else { return };
            while let Ok(Some(_)) = subscription.next().await {
                lists_changed.notify_one();
            }
        }));
    }

    /// Waits until the server says that its tools or prompts changed (true) or is gone (false).
    pub async fn lists_changed(&self) -> bool {
        self.closed.run_until_cancelled(self.handler.lists_changed.notified()).await.is_some()
    }

    /// `reason`, with how the process ended and the end of its standard error.
    pub async fn with_last_words(&mut self, mut reason: String) -> String {
        let Some(process) = &mut self.process else { return reason };
        if let Ok(Ok(status)) = timeout(GRACE, process.child.wait()).await {
            reason += &format!(" ({status})");
        }
        match process.last_words.text(GRACE).await.as_str() {
            "" => reason,
            words => format!("{reason}; it wrote: {words}"),
        }
    }

    pub async fn close(self) {
        self.closing.cancel();
        if self.is_open {
            // Closes a child's input, or tells a remote server that the session is over.
            timeout(GRACE, self.closed.cancelled()).await.ok();
        }
        if let Some(Process { mut child, guard, .. }) = self.process {
            let _ = tokio::join!(guard.terminate(), child.wait());
        }
    }
}
