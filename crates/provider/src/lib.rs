//! Model protocols, hosts, credentials, retries and the model catalogue.
//!
//! Each protocol is a pure encoder ([`Request::encode`]) and a pure [`Decoder`]. A [`Host`] says where the bytes go
//! and who sends them. The [`Client`] joins them in one attempt; whether to try again is the caller's decision,
//! helped by [`retry::delay`].

mod blocks;
mod cache;
pub mod catalogue;
mod chat;
mod claude;
mod client;
mod content;
mod converse;
pub mod credential;
mod decoder;
mod dialogue;
mod digest;
mod encoder;
mod endpoint;
mod error;
mod event;
mod explain;
mod files;
mod frames;
mod gemini;
mod host;
mod http;
mod json;
mod limits;
mod mask;
mod memory;
mod messages;
mod model;
mod openai;
mod prices;
mod proxy;
mod quirks;
mod refusal;
mod request;
mod responses;
pub mod retry;
mod rewrite;
pub mod served;
mod settings;
mod sse;
mod stream;

pub use cache::Cache;
pub use claude::{Pair, advisor_pair, encrypts_advice};
pub use client::Client;
pub use credential::Credential;
pub use decoder::Decoder;
pub use encoder::Encoder;
pub use endpoint::{Endpoint, NoNativeAdvisor, Timeouts};
pub use error::{Error, ErrorKind};
pub use event::{Event, Finish, Opening, Pass, PassKind, Usage};
pub use host::{Host, Service};
pub use http::is_loopback;
pub use json::merge;
pub use memory::Memory;
pub use model::{Capabilities, Limits, Model, Options};
pub use prices::{Doubled, Prices};
pub use proxy::proxy_obstacle;
pub use quirks::{Quirks, Vendor};
pub use request::{Encoded, Request};
pub use stream::Stream;
