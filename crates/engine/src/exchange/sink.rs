//! Where a response goes while it streams.

use counsel_provider::{Event, Opening};
use counsel_session::{Block, Body, Pos};

use super::order::Received;
use crate::error::Abort;

pub trait Sink: Send {
    fn take(&mut self, event: Event) -> Result<(), Abort>;

    /// The native advisor calls that the response may have paid for, in order. `is_accounted` means that the
    /// provider's closing account came.
    fn consultations(&self, _is_accounted: bool) -> Vec<Pos> {
        Vec::new()
    }

    /// The entries that end the response, `charges` among them. They are committed together.
    fn close(&mut self, _received: &Received, charges: Vec<Body>) -> Vec<Body> {
        charges
    }
}

/// Gathers the blocks, and passes on the prose as it comes.
pub struct Collector<F> {
    pub blocks: Vec<Block>,
    texts: Vec<usize>,
    on_text: F,
}

impl<F> Collector<F> {
    pub fn new(on_text: F) -> Self {
        Self { blocks: Vec::new(), texts: Vec::new(), on_text }
    }
}

impl<F: FnMut(String) + Send> Sink for Collector<F> {
    fn take(&mut self, event: Event) -> Result<(), Abort> {
        match event {
            Event::Opened { index, kind: Opening::Text } => self.texts.push(index),
            Event::Delta { index, text } if self.texts.contains(&index) => (self.on_text)(text),
            Event::Block { block, .. } => self.blocks.push(block),
            _ => {}
        }
        Ok(())
    }
}
