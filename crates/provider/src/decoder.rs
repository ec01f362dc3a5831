//! Turns the bytes of a response into events.

use counsel_session::Protocol;
use serde::Deserialize;

use crate::blocks::Blocks;
use crate::limits::{DEEPEST_JSON, LARGEST_EVENT, LONGEST_RESPONSE, too_large, weight};
use crate::sse::Framer;
use crate::{Cache, Error, ErrorKind, Event, chat, messages, refusal, responses};

/// Gives the same blocks however the bytes are split. After an error, only [`Decoder::take`] is of use.
pub struct Decoder {
    dialogue: Box<dyn Dialogue>,
    blocks: Blocks,
    body: Body,
    received: usize,
}

enum Body {
    Unseen,
    Events(Framer),
    /// One JSON document: an error, or the answer of a server that does not stream.
    Whole(Vec<u8>),
}

/// One protocol's reading of a response.
pub(crate) trait Dialogue: Send + Sync {
    fn event(&mut self, data: &str, blocks: &mut Blocks) -> Result<(), Error>;
    /// Reads a response that came as one document.
    fn whole(&mut self, body: &str, blocks: &mut Blocks) -> Result<(), Error>;
    /// The connection has closed before the protocol's last event.
    fn closed(&mut self, _blocks: &mut Blocks) -> Result<(), Error> {
        Ok(())
    }
}

impl Decoder {
    /// `cache` is what the request asked for, which prices cache writes that the provider does not itemise.
    pub fn new(protocol: Protocol, cache: Cache) -> Self {
        let dialogue: Box<dyn Dialogue> = match protocol {
            Protocol::Messages => Box::new(messages::Reader::new(cache)),
            Protocol::Chat => Box::new(chat::Reader::new(cache)),
            Protocol::Responses => Box::<responses::Reader>::default(),
        };
        Self { dialogue, blocks: Blocks::default(), body: Body::Unseen, received: 0 }
    }

    pub fn push(&mut self, mut bytes: &[u8]) -> Result<(), Error> {
        self.received += bytes.len();
        if self.received > LONGEST_RESPONSE {
            return Err(too_large("a response", LONGEST_RESPONSE));
        }
        if let Body::Unseen = self.body {
            // Skips white space and a byte order mark.
            bytes = bytes.split_at(bytes.iter().take_while(|byte| !byte.is_ascii_graphic()).count()).1;
            self.body = match bytes.first() {
                None => Body::Unseen,
                Some(b'{' | b'[') => Body::Whole(Vec::new()),
                Some(b'<') => return Err(garbage("a web page; check the provider's baseURL")),
                Some(_) => Body::Events(Framer::default()),
            };
        }
        match &mut self.body {
            Body::Unseen => {}
            Body::Whole(body) if body.len() + bytes.len() > LARGEST_EVENT => {
                return Err(too_large("a document", LARGEST_EVENT));
            }
            Body::Whole(body) => body.extend_from_slice(bytes),
            Body::Events(framer) => framer.push(bytes, |data| {
                if self.blocks.ended { Ok(()) } else { self.dialogue.event(text(data)?, &mut self.blocks) }
            })?,
        }
        Ok(())
    }

    /// The connection has closed. Fails unless the response is complete.
    pub fn finish(&mut self) -> Result<(), Error> {
        if let Body::Whole(body) = &self.body {
            let body = text(body)?;
            if refusal::is_error(body) {
                return Err(refusal::in_stream(body));
            }
            return self.dialogue.whole(body, &mut self.blocks);
        }
        // The last event may lack its blank line. If it does not decode, it was cut.
        if self.push(b"\n\n").is_ok() && !self.blocks.ended {
            self.dialogue.closed(&mut self.blocks)?;
        }
        if self.blocks.ended { Ok(()) } else { Err(ended_early()) }
    }

    /// The events decoded since the last call, also those just before an error.
    pub fn take(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.blocks.events)
    }

    /// Whether [`Event::End`] has been decoded.
    pub fn has_ended(&self) -> bool {
        self.blocks.ended
    }
}

fn text(json: &[u8]) -> Result<&str, Error> {
    if json.len() > 2 * DEEPEST_JSON && weight(json).is_none() {
        return Err(garbage(format_args!("JSON with too many values, or nested over {DEEPEST_JSON} deep")));
    }
    str::from_utf8(json).map_err(garbage)
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, Error> {
    serde_json::from_str(json).map_err(garbage)
}

/// Like [`parse`], but gives `None` for an event that does not fit because its type is not among `known`.
pub(crate) fn parse_event<'a, T: Deserialize<'a>>(json: &'a str, known: &[&str]) -> Result<Option<T>, Error> {
    #[derive(Deserialize)]
    struct Tagged {
        r#type: String,
    }
    parse(json).map(Some).or_else(|error| match parse::<Tagged>(json) {
        Ok(event) if !known.contains(&event.r#type.as_str()) => Ok(None),
        _ => Err(error),
    })
}

pub(crate) fn garbage(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Other, format!("sent a response that counsel cannot read: {cause}"))
}

pub(crate) fn ended_early() -> Error {
    Error::new(ErrorKind::TRANSIENT, "ended its response before it was complete")
}
