//! Turns the bytes of a response into events.

use counsel_session::Protocol;

use crate::blocks::Blocks;
use crate::dialogue::{Dialogue, ended_early, garbage};
use crate::frames::Frames;
use crate::limits::{DEEPEST_JSON, LARGEST_EVENT, LONGEST_RESPONSE, too_large, weight};
use crate::sse::Framer;
use crate::{Cache, Error, Event, chat, converse, gemini, messages, refusal, responses};

/// Gives the same blocks however the bytes are split. After an error, only [`Decoder::take`] is of use.
pub struct Decoder {
    protocol: Protocol,
    dialogue: Box<dyn Dialogue>,
    blocks: Blocks,
    body: Body,
    received: usize,
}

enum Body {
    Unseen,
    Events(Framer),
    /// AWS's binary framing.
    Frames(Frames),
    /// One JSON document: an error, or the answer of a server that does not stream.
    Whole(Vec<u8>),
}

impl Decoder {
    /// `cache` is what the request asked for, which prices cache writes that the provider does not itemise.
    pub fn new(protocol: Protocol, cache: Cache) -> Self {
        let dialogue: Box<dyn Dialogue> = match protocol {
            Protocol::Messages => Box::new(messages::Reader::new(cache)),
            Protocol::Chat => Box::new(chat::Reader::new(cache)),
            Protocol::Responses => Box::<responses::Reader>::default(),
            Protocol::Gemini => Box::<gemini::Reader>::default(),
            Protocol::Converse => Box::new(converse::Reader::new(cache)),
        };
        Self { protocol, dialogue, blocks: Blocks::default(), body: Body::Unseen, received: 0 }
    }

    pub fn push(&mut self, mut bytes: &[u8]) -> Result<(), Error> {
        self.received += bytes.len();
        if self.received > LONGEST_RESPONSE {
            return Err(too_large("a response", LONGEST_RESPONSE));
        }
        if let Body::Unseen = self.body
            && self.protocol == Protocol::Converse
            && bytes.first() == Some(&0)
        {
            self.body = Body::Frames(Frames::default());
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
        let dispatch = |data: &[u8]| {
            if self.blocks.ended { Ok(()) } else { self.dialogue.event(text(data)?, &mut self.blocks) }
        };
        match &mut self.body {
            Body::Unseen => {}
            Body::Whole(body) if body.len() + bytes.len() > LARGEST_EVENT => {
                return Err(too_large("a document", LARGEST_EVENT));
            }
            Body::Whole(body) => body.extend_from_slice(bytes),
            Body::Events(framer) => framer.push(bytes, dispatch)?,
            Body::Frames(frames) => frames.push(bytes, dispatch)?,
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
        let is_whole = match &self.body {
            Body::Frames(frames) => frames.is_between_frames(),
            // The last event may lack its blank line. If it does not decode, it was cut.
            _ => self.push(b"\n\n").is_ok(),
        };
        if is_whole && !self.blocks.ended {
            self.dialogue.closed(&mut self.blocks)?;
        }
        if self.blocks.ended { Ok(()) } else { Err(ended_early()) }
    }

    /// The events decoded since the last call, also those just before an error.
    pub fn take(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.blocks.events)
    }

    /// A number that grows with the response's content, and not with pings.
    pub(crate) fn progress(&self) -> usize {
        self.blocks.progress()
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
