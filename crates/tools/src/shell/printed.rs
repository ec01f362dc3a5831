//! What a command prints: standard output and standard error together, in the order in which they were written.

use std::io::{self, PipeWriter};
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::time::timeout;

use super::screen::Screen;
use crate::Toolbox;
use crate::limits::{Bounded, Collector};

/// How long output may trail the shell's end. A process that it left running can hold the pipe open for good.
const LAST_OUTPUT: Duration = Duration::from_millis(100);

pub struct Printed {
    pipe: Receiver,
    pub is_open: bool,
    chunk: Vec<u8>,
    screen: Screen,
    collector: Collector,
}

impl Printed {
    /// With the end of the pipe that the command writes to.
    pub fn new(toolbox: &Toolbox) -> io::Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        let printed = Self {
            pipe: Receiver::from_owned_fd(reader.into())?,
            is_open: true,
            chunk: Vec::with_capacity(64 << 10),
            screen: Screen::default(),
            collector: Collector::new(toolbox.limits, &toolbox.spill),
        };
        Ok((printed, writer))
    }

    /// Waits for the next piece. Nothing is lost if the wait is given up.
    pub async fn read(&mut self) {
        self.chunk.clear();
        self.is_open = self.pipe.read_buf(&mut self.chunk).await.is_ok_and(|count| count > 0);
        self.screen.push(&self.chunk);
        self.collector.push(self.screen.take_settled().as_bytes());
    }

    /// The last screenful or so.
    pub fn latest(&self) -> &str {
        self.screen.latest()
    }

    pub async fn finish(mut self) -> Bounded {
        let rest = async {
            while self.is_open {
                self.read().await;
            }
        };
        if timeout(LAST_OUTPUT, rest).await.is_err() {
            // What still runs would die of a closed pipe, or block on a full one.
            tokio::spawn(async move { tokio::io::copy(&mut self.pipe, &mut tokio::io::sink()).await });
        }
        self.collector.push(self.screen.take_all().as_bytes());
        self.collector.finish()
    }
}
