//! The way to one server: a child process, or HTTP.

use std::error::Error;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientInitializeError, NotificationContext, Peer, RoleClient};
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use rmcp::transport::{DynamicTransportError, IntoTransport, StreamableHttpClientTransport};
use rmcp::{ClientHandler, ServiceError, ServiceExt};
use tokio::process::{Child, Command};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use url::{Host, Url};

use super::streams::{LastWords, Watched};
use super::{Notify, Transport};
use crate::http::{client, root_cause};
use crate::limits::clip;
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
        let (tools_changed, closing, closed) = Default::default();
        Self { notify, tools_changed, closing, closed, is_open: false, process: None }
    }

    pub async fn open(&mut self, transport: &Transport) -> Result<Peer<RoleClient>, String> {
        match transport {
            Transport::Local { command, cwd, environment } => {
                self.open_local(command, cwd, environment).await
            }
            Transport::Remote { url, headers } => self.open_remote(url, headers).await,
        }
    }

    async fn open_local(
        &mut self,
        command: &[String],
        cwd: &Path,
        environment: &[(String, String)],
    ) -> Result<Peer<RoleClient>, String> {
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
        self.greet((Watched::new(output, self.notify.clone()), input)).await
    }

    async fn open_remote(
        &mut self,
        url: &str,
        headers: &[(String, String)],
    ) -> Result<Peer<RoleClient>, String> {
        let header = |(name, value): &(String, String)| {
            let invalid = || format!("its header {name:?} has a character that HTTP does not allow");
            let mut value = HeaderValue::from_str(value.trim()).map_err(|_| invalid())?;
            value.set_sensitive(true);
            Ok((HeaderName::try_from(name).map_err(|_| invalid())?, value))
        };
        let headers = headers.iter().map(header).collect::<Result<_, String>>()?;
        let config = StreamableHttpClientTransportConfig::with_uri(url).custom_headers(headers);
        let client = if is_loopback(url) { client().no_proxy() } else { client() };
        let client = client.build().map_err(|error| root_cause(&error))?;
        self.greet(StreamableHttpClientTransport::with_client(client, config)).await
    }

    async fn greet<E: Error + Send + Sync + 'static, A>(
        &mut self,
        transport: impl IntoTransport<RoleClient, E, A>,
    ) -> Result<Peer<RoleClient>, String> {
        let greeted =
            Handler(self.tools_changed.clone()).serve_with_ct(transport, self.closing.child_token()).await;
        let service = greeted.map_err(|error| match error {
            ClientInitializeError::TransportError { error, .. } => explain_transport(&error),
            ClientInitializeError::ConnectionClosed(_) => "it stopped before it answered".to_owned(),
            error => clip(&error.to_string(), 500).to_owned(),
        })?;
        let (peer, closed) = (service.peer().clone(), self.closed.clone().drop_guard());
        self.is_open = true;
        tokio::spawn(async move {
            service.waiting().await.ok();
            drop(closed);
        });
        Ok(peer)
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

/// A proxy's loopback is not ours, and it has no business with a local server's headers.
fn is_loopback(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    })
}

pub fn explain(error: &ServiceError) -> String {
    match error {
        ServiceError::McpError(error) => clip(&error.message, 2000).to_owned(),
        ServiceError::Timeout { timeout } => format!("it did not answer within {} s", timeout.as_secs_f64()),
        ServiceError::TransportClosed => "it stopped".to_owned(),
        ServiceError::TransportSend(error) => explain_transport(error),
        ServiceError::ResponseTooLarge { max_line_length } => {
            format!("its answer is over {} MB", max_line_length >> 20)
        }
        error => clip(&error.to_string(), 500).to_owned(),
    }
}

/// Leaves out the URL, which may hold a key.
fn explain_transport(error: &DynamicTransportError) -> String {
    const REFUSED: &str = "it refused access; give it a token in \"headers\" (counsel has no OAuth login)";
    match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::AuthRequired(_) | StreamableHttpError::InsufficientScope(_)) => {
            REFUSED.to_owned()
        }
        Some(StreamableHttpError::HttpStatus(refusal)) => format!("it answered {}", refusal.status),
        // The SDK gives other statuses only as text: `HTTP 404 Not Found: BODY`.
        Some(StreamableHttpError::UnexpectedServerResponse(text)) => match text.get(..8) {
            Some("HTTP 401" | "HTTP 403") => REFUSED.to_owned(),
            _ => format!(
                "it answered {}; \"url\" must be its streamable HTTP endpoint",
                clip(text.split(':').next().unwrap_or(text), 100)
            ),
        },
        Some(StreamableHttpError::Client(error)) => match error.source() {
            Some(cause) => root_cause(cause),
            None => error
                .status()
                .map_or("the request failed".to_owned(), |status| format!("it answered {status}")),
        },
        _ => clip(&root_cause(&*error.error), 500).to_owned(),
    }
}
