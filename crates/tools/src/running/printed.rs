//! What a command prints: standard output and standard error together, in the order in which they were written.

use std::io::{self, PipeWriter};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::time::timeout;

use super::screen::{Screen, last_screenful};
use crate::limits::{Bounded, Collector, Limits};
use crate::lock::lock;

/// How long output may trail the shell's end. A process that it left running can hold the pipe open for good.
const LAST_OUTPUT: Duration = Duration::from_millis(100);

pub struct Printed {
    pipe: Receiver,
    pub is_open: bool,
    chunk: Vec<u8>,
    pub transcript: Transcript,
}

impl Printed {
    /// With the end of the pipe that the command writes to.
    pub fn new(limits: Limits, spill: &Path) -> io::Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        let printed = Self {
            pipe: Receiver::from_owned_fd(reader.into())?,
            is_open: true,
            chunk: Vec::with_capacity(64 << 10),
            transcript: Transcript::new(limits, spill),
        };
        Ok((printed, writer))
    }

    /// Waits for the next piece. Nothing is lost if the wait is given up.
    pub async fn read(&mut self) {
        self.chunk.clear();
        self.is_open = self.pipe.read_buf(&mut self.chunk).await.is_ok_and(|count| count > 0);
        self.transcript.push(&self.chunk);
    }

    /// Reads what trails the shell's end.
    pub async fn read_rest(&mut self) {
        let rest = async {
            while self.is_open {
                self.read().await;
            }
        };
        timeout(LAST_OUTPUT, rest).await.ok();
    }

    /// Throws all further output away. What still runs would die of a closed pipe, or block on a full one.
    pub fn ignore_the_rest(mut self) {
        if self.is_open {
            tokio::spawn(async move { tokio::io::copy(&mut self.pipe, &mut tokio::io::sink()).await });
        }
    }
}

/// The output that has not been taken yet, in bounded memory. Clones share it.
#[derive(Clone)]
pub struct Transcript(Arc<Mutex<Untaken>>);

struct Untaken {
    screen: Screen,
    collector: Collector,
    /// The end of what was taken before.
    earlier: String,
    limits: Limits,
    spill: PathBuf,
}

impl Transcript {
    fn new(limits: Limits, spill: &Path) -> Self {
        Self(Arc::new(Mutex::new(Untaken {
            screen: Screen::default(),
            collector: Collector::new(limits, spill),
            earlier: String::new(),
            limits,
            spill: spill.to_owned(),
        })))
    }

    fn push(&self, bytes: &[u8]) {
        let mut untaken = lock(&self.0);
        untaken.screen.push(bytes);
        let settled = untaken.screen.take_settled();
        untaken.collector.push(settled.as_bytes());
    }

    /// The last screenful or so, taken or not.
    pub fn latest(&self) -> String {
        let untaken = lock(&self.0);
        last_screenful(&format!("{}{}", untaken.earlier, untaken.screen.latest())).to_owned()
    }

    /// All that came since the last time.
    pub fn take(&self) -> Bounded {
        let mut untaken = lock(&self.0);
        let rest = untaken.screen.take_all();
        untaken.earlier = last_screenful(&format!("{}{rest}", untaken.earlier)).to_owned();
        let fresh = Collector::new(untaken.limits, &untaken.spill);
        let mut collector = std::mem::replace(&mut untaken.collector, fresh);
        collector.push(rest.as_bytes());
        collector.finish()
    }
}
