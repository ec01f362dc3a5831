//! The latest events of every directory, in one bounded ring that all clients read.
//!
//! A client holds nothing but its position, so a slow one costs one write buffer and delays nobody. One that falls
//! off the ring is disconnected, and is told when it comes back that it could not resume.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use counsel_api::{Event, Level, ids, printable};
use futures_util::{Stream, StreamExt, stream};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

const RING_BYTES: usize = 8 << 20;
/// An event counts for no more than this, so that one pasted image cannot push out those that are unread.
const HEAVIEST: usize = 256 << 10;
const CHUNK_BYTES: usize = 64 << 10;
const HEARTBEAT: Duration = Duration::from_secs(10);
const HEAD_START: Duration = Duration::from_millis(50);

/// A directory that events come from.
pub struct Source {
    directory: String,
    /// The fields that `/global/event` puts before the payload.
    envelope: String,
}

impl Source {
    pub fn new(directory: &str, project: &str) -> Arc<Self> {
        let envelope = format!("\"directory\":{},\"project\":{},", json!(directory), json!(project));
        Arc::new(Self { directory: directory.to_owned(), envelope })
    }
}

struct Held {
    source: Arc<Source>,
    json: String,
}

#[derive(Default)]
struct Ring {
    /// The number of events that have left it. Events are numbered from 1.
    dropped: usize,
    held: VecDeque<Held>,
    weight: usize,
    closed: bool,
}

impl Ring {
    fn latest(&self) -> usize {
        self.dropped + self.held.len()
    }

    /// The numbers of the events after which a reader can go on with none missing.
    fn positions(&self) -> RangeInclusive<usize> {
        self.dropped..=self.latest()
    }
}

pub struct Hub {
    /// Starts every id, so that one from an earlier server is never taken for ours.
    epoch: String,
    ring: watch::Sender<Ring>,
}

/// An event as a stream carries it.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Event")]
pub struct Identified<'a> {
    id: String,
    #[serde(flatten)]
    event: AnyEvent<'a>,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", content = "properties")]
enum AnyEvent<'a> {
    #[serde(rename = "server.connected")]
    Connected {
        /// Whether the events after `Last-Event-ID` follow; absent without that header.
        #[serde(skip_serializing_if = "Option::is_none")]
        resumed: Option<bool>,
    },
    #[serde(rename = "server.heartbeat")]
    Heartbeat {},
    /// Repeats a notice for OpenCode's own interface.
    #[serde(rename = "tui.toast.show")]
    Toast { message: &'a str, variant: Level },
    #[serde(untagged)]
    Workspace(&'a Event),
}

impl Hub {
    pub fn new() -> Self {
        Self { epoch: ids::event(), ring: watch::Sender::default() }
    }

    pub fn publish(&self, source: &Arc<Source>, event: &Event) {
        self.push(source, AnyEvent::Workspace(event));
        if let Event::Notice { notice, .. } = event {
            self.push(
                source,
                AnyEvent::Toast { message: &printable(&notice.message), variant: notice.level },
            );
        }
    }

    fn push(&self, source: &Arc<Source>, event: AnyEvent<'_>) {
        self.ring.send_modify(|ring| {
            let Ok(json) = serde_json::to_string(&Identified { id: self.id(ring.latest() + 1), event })
            else {
                return;
            };
            ring.weight += json.len().min(HEAVIEST);
            ring.held.push_back(Held { source: source.clone(), json });
            while ring.weight > RING_BYTES
                && let Some(oldest) = ring.held.pop_front()
            {
                ring.weight -= oldest.json.len().min(HEAVIEST);
                ring.dropped += 1;
            }
        });
    }

    /// Lets a turn's last events get ahead of its response. A client that follows a stream and exits on the
    /// response, as `opencode run --attach` does, would otherwise never print the end of the answer.
    pub async fn head_start(&self) {
        if self.ring.receiver_count() > 0 {
            tokio::time::sleep(HEAD_START).await;
        }
    }

    pub fn close(&self) {
        self.ring.send_modify(|ring| ring.closed = true);
    }

    fn id(&self, number: usize) -> String {
        format!("{}{number:010x}", self.epoch)
    }

    /// The bytes of an event stream for one directory, or for all, from after the event `last` if it is held.
    pub fn stream(
        self: Arc<Self>,
        directory: Option<String>,
        last: Option<&str>,
    ) -> impl Stream<Item = Result<Bytes, Infallible>> + use<> {
        let ring = self.ring.subscribe();
        let held = ring.borrow().positions();
        let number = |id: &str| usize::from_str_radix(id.strip_prefix(&self.epoch)?, 16).ok();
        let resumed = last.and_then(number).filter(|number| held.contains(number));
        let seen = resumed.unwrap_or(*held.end());
        let reader = Reader { hub: self, ring, directory, seen, heartbeat: Instant::now() + HEARTBEAT };
        let hello = reader.server_event(AnyEvent::Connected { resumed: last.map(|_| resumed.is_some()) });
        let rest = stream::unfold(reader, |mut reader| async { Some((reader.next().await?, reader)) });
        stream::iter([hello]).chain(rest).map(|text| Ok(Bytes::from(text)))
    }
}

struct Reader {
    hub: Arc<Hub>,
    ring: watch::Receiver<Ring>,
    directory: Option<String>,
    /// The number of the last event that it has passed.
    seen: usize,
    heartbeat: Instant,
}

impl Reader {
    async fn next(&mut self) -> Option<String> {
        loop {
            let chunk = self.unread()?;
            if !chunk.is_empty() {
                return Some(chunk);
            }
            if timeout_at(self.heartbeat, self.ring.changed()).await.is_err() {
                self.heartbeat = Instant::now() + HEARTBEAT;
                return Some(self.server_event(AnyEvent::Heartbeat {}));
            }
        }
    }

    /// `None` when the stream is over: the reader fell off the ring, or has read all of a closed one.
    fn unread(&mut self) -> Option<String> {
        let ring = self.ring.borrow_and_update();
        let mut chunk = String::new();
        for Held { source, json } in ring.held.range(self.seen.checked_sub(ring.dropped)?..) {
            if chunk.len() >= CHUNK_BYTES {
                break;
            }
            self.seen += 1;
            match &self.directory {
                None => chunk += &frame(&self.hub.id(self.seen), Some(&source.envelope), json),
                Some(own) if *own == source.directory => chunk += &frame(&self.hub.id(self.seen), None, json),
                Some(_) => {}
            }
        }
        if ring.closed && chunk.is_empty() { None } else { Some(chunk) }
    }

    /// It carries the reader's position, so that a client that has seen nothing else can resume too.
    fn server_event(&self, event: AnyEvent<'_>) -> String {
        let id = self.hub.id(self.seen);
        let json = json!(Identified { id: id.clone(), event }).to_string();
        let envelope = if self.directory.is_none() { Some("") } else { None };
        frame(&id, envelope, &json)
    }
}

fn frame(id: &str, envelope: Option<&str>, json: &str) -> String {
    match envelope {
        Some(fields) => format!("id: {id}\ndata: {{{fields}\"payload\":{json}}}\n\n"),
        None => format!("id: {id}\ndata: {json}\n\n"),
    }
}
