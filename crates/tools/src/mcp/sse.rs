//! The older HTTP+SSE transport: one stream brings all that the server says, and its first event names the address to
//! which the client posts.

use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::RoleClient;
use rmcp::transport::Transport;
use rmcp::transport::streamable_http_client::StreamableHttpClient;

use super::failure::{Failure, HttpError, Kind};
use super::remote::Remote;

pub struct Sse {
    remote: Remote,
    endpoint: Arc<str>,
    /// The data of each message. It ends when the stream breaks.
    messages: BoxStream<'static, String>,
}

impl Sse {
    /// `None` if the server does not speak this transport.
    pub async fn open(remote: Remote) -> Result<Option<Self>, Failure> {
        let opened =
            remote.client.get_stream(remote.url.as_str().into(), None, None, None, remote.headers.clone());
        let mut events = match opened.await.map_err(|error| Failure::from(&error)) {
            Ok(events) => events,
            Err(failure) if matches!(failure.kind, Kind::Unauthorized(_)) => return Err(failure),
            Err(_) => return Ok(None),
        };
        let address = loop {
            let Some(Ok(event)) = events.next().await else { return Ok(None) };
            if event.event.as_deref() == Some("endpoint") {
                break event.data.unwrap_or_default();
            }
        };
        let endpoint = match remote.url.join(address.trim()) {
            Ok(endpoint) if endpoint.origin() == remote.url.origin() => endpoint,
            // The headers and the token would go there too.
            _ => {
                return Err("it wants its messages sent to another host than that of \"url\""
                    .to_owned()
                    .into());
            }
        };
        let messages = futures_util::stream::unfold(events, async |mut events| {
            loop {
                let event = events.next().await?.ok()?;
                if matches!(event.event.as_deref(), None | Some("message")) {
                    return Some((event.data.unwrap_or_default(), events));
                }
            }
        });
        Ok(Some(Self { remote, endpoint: endpoint.as_str().into(), messages: messages.fuse().boxed() }))
    }
}

impl Transport<RoleClient> for Sse {
    type Error = HttpError;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), HttpError>> + Send + 'static {
        let Remote { client, headers, .. } = self.remote.clone();
        let endpoint = self.endpoint.clone();
        async move {
            match client.post_message(endpoint, message, None, None, headers).await {
                // The answer comes on the stream, so the body of a success does not matter.
                Ok(_) | Err(HttpError::UnexpectedContentType(_)) => Ok(()),
                Err(error) => Err(error),
            }
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            if let Ok(message) = serde_json::from_str(&self.messages.next().await?) {
                return Some(message);
            }
        }
    }

    async fn close(&mut self) -> Result<(), HttpError> {
        Ok(())
    }
}
