//! The way to one server: a child process, or HTTP.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion, SubscriptionFilter};
use rmcp::service::{NotificationContext, Peer, RoleClient, serve_client_with_lifecycle_and_ct};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport};
use rmcp::{ClientHandler, ClientLifecycleMode};
use tokio::process::{Child, ChildStdin, Command};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use url::{Host, Url};

use super::config::{Notify, Transport};
use super::failure::Failure;
use super::streams::{LastWords, Watched};
use crate::http::{client, root_cause};
use crate::process::{self, Guard};

/// The longest that a dying server is waited for, at each stage.
const GRACE: Duration = Duration::from_millis(250);

pub struct Connection {
    notify: Notify,
    tools_changed: Arc<tokio::sync::Notify>,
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

struct Handler(Arc<tokio::sync::Notify>);

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let counsel = Implementation::new("counsel", env!("CARGO_PKG_VERSION"));
        ClientConfig::new(ClientCapabilities::default(), counsel)
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.0.notify_one();
    }
}

impl Connection {
    pub fn new(notify: Notify) -> Self {
        Self {
            notify,
            tools_changed: Arc::default(),
            closing: CancellationToken::new(),
            closed: CancellationToken::new(),
            is_open: false,
            process: None,
        }
    }

    /// `initialize` is tried first. A server of revision 2026-07-28 refuses it at once, whereas an older one may
    /// never answer `server/discover`.
    pub async fn open(&mut self, transport: &Transport) -> Result<Peer<RoleClient>, String> {
        let refusal = match self.attempt(transport, ClientLifecycleMode::Initialize).await {
            Err(failure) if failure.is_refusal => failure.reason,
            greeted => return greeted.map_err(|failure| failure.reason),
        };
        let discover =
            ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
        match self.attempt(transport, discover).await {
            Ok(peer) => {
                self.subscribe(peer.clone());
                Ok(peer)
            }
            Err(failure) if failure.reason == refusal => Err(refusal),
            Err(failure) => Err(format!("{refusal}; with server/discover, {}", failure.reason)),
        }
    }

    async fn attempt(
        &mut self,
        transport: &Transport,
        mode: ClientLifecycleMode,
    ) -> Result<Peer<RoleClient>, Failure> {
        match transport {
            Transport::Local { command, cwd, environment } => {
                let streams = self.start_process(command, cwd, environment)?;
                self.greet(streams, mode).await
            }
            Transport::Remote { url, headers } => self.greet(http_transport(url, headers)?, mode).await,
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
        let handler = Handler(self.tools_changed.clone());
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

    /// A server of revision 2026-07-28 tells of changes to its tools only if it is asked to.
    fn subscribe(&self, peer: Peer<RoleClient>) {
        let tools = peer.peer_info().and_then(|info| info.capabilities.tools.clone());
        if tools.is_none_or(|tools| tools.list_changed != Some(true)) {
            return;
        }
        let tools_changed = self.tools_changed.clone();
        tokio::spawn(self.closing.clone().run_until_cancelled_owned(async move {
            let filter = SubscriptionFilter::builder().tools_list_changed().build();
            let Ok(mut subscription) = peer.listen(filter).await else { return };
            while let Ok(Some(_)) = subscription.next().await {
                tools_changed.notify_one();
            }
        }));
    }

    /// Waits until the server says that its tools changed (true) or is gone (false).
    pub async fn tools_changed(&self) -> bool {
        self.closed.run_until_cancelled(self.tools_changed.notified()).await.is_some()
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

fn http_transport(
    url: &str,
    headers: &[(String, String)],
) -> Result<StreamableHttpClientTransport<reqwest::Client>, String> {
    let mut parsed = HashMap::new();
    for (name, value) in headers {
        let invalid = || format!("its header {name:?} has a character that HTTP does not allow");
        let mut value = HeaderValue::from_str(value.trim()).map_err(|_| invalid())?;
        value.set_sensitive(true);
        parsed.insert(HeaderName::try_from(name).map_err(|_| invalid())?, value);
    }
    let config = StreamableHttpClientTransportConfig::with_uri(url).custom_headers(parsed);
    let client = if is_loopback(url) { client().no_proxy() } else { client() };
    let client = client.build().map_err(|error| root_cause(&error))?;
    Ok(StreamableHttpClientTransport::with_client(client, config))
}

/// A proxy's loopback is not ours, and it has no business with a local server's headers.
fn is_loopback(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    })
}
