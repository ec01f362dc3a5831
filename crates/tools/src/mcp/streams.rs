//! What a local server writes besides its messages.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf};
use tokio::process::{ChildStderr, ChildStdout};
use tokio::sync::watch;

use super::config::Notify;

const KEPT_BYTES: usize = 600;

/// The end of a standard error, which is read all along so that the server never blocks on it.
pub struct LastWords(watch::Receiver<Vec<u8>>);

impl LastWords {
    pub fn of(mut stream: ChildStderr) -> Self {
        let (sender, receiver) = watch::channel(Vec::new());
        tokio::spawn(async move {
            let mut chunk = vec![0; 8 << 10];
            while let Ok(length @ 1..) = stream.read(&mut chunk).await {
                sender.send_modify(|kept| {
                    kept.extend(&chunk[..length]);
                    kept.drain(..kept.len().saturating_sub(KEPT_BYTES));
                });
            }
        });
        Self(receiver)
    }

    /// Waits up to `patience` for the stream to end.
    pub async fn text(&mut self, patience: Duration) -> String {
        tokio::time::timeout(patience, self.0.wait_for(|_| false)).await.ok();
        String::from_utf8_lossy(&self.0.borrow()).trim().to_owned()
    }
}

/// A standard output that reports, once, a line that is no message. The SDK passes over those in silence.
pub struct Watched {
    stream: ChildStdout,
    notify: Option<Notify>,
    at_line_start: bool,
}

impl Watched {
    pub fn new(stream: ChildStdout, notify: Notify) -> Self {
        Self { stream, notify: Some(notify), at_line_start: true }
    }

    fn has_noise(&mut self, bytes: &[u8]) -> bool {
        for &byte in bytes {
            if byte == b'\n' {
                self.at_line_start = true;
            } else if self.at_line_start && byte.is_ascii_graphic() {
                self.at_line_start = false;
                if byte != b'{' {
                    return true;
                }
            }
        }
        false
    }
}

impl AsyncRead for Watched {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(context, buffer))?;
        if self.has_noise(&buffer.filled()[before..])
            && let Some(notify) = self.notify.take()
        {
            notify("writes text that is not MCP to its standard output; those lines are ignored".to_owned());
        }
        Poll::Ready(Ok(()))
    }
}
