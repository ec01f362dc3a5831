//! Model protocols, HTTP, retries and the model catalogue.
//!
//! Each protocol is a pure encoder ([`Request::encode`]) and a pure [`Decoder`]. The [`Client`] joins them
//! with one HTTP attempt; whether to try again is the caller's decision, helped by [`retry::delay`].

mod blocks;
pub mod catalogue;
mod chat;
mod claude;
mod client;
mod content;
mod decoder;
mod endpoint;
mod error;
mod event;
mod http;
mod json;
mod limits;
mod messages;
mod model;
mod openai;
mod refusal;
mod request;
mod responses;
pub mod retry;
mod settings;
mod sse;

pub use claude::{Pair, advisor_pair};
pub use client::{Client, Stream};
pub use decoder::Decoder;
pub use endpoint::{Credential, Endpoint, NoNativeAdvisor, Quirks, Timeouts, Vendor};
pub use error::{Error, ErrorKind};
pub use event::{Event, Finish, Opening, Pass, PassKind, Usage};
pub use json::merge;
pub use model::{Capabilities, Limits, Model, Options, Prices};
pub use request::{Cache, Encoded, Request};
