//! Model protocols, HTTP, retries and the model catalogue.
//!
//! Each protocol is a pure encoder ([`Request::encode`]) and a pure [`Decoder`]. The [`Client`] joins them
//! with one HTTP attempt; whether to try again is the caller's decision, helped by [`retry::delay`].

mod claude;
mod client;
mod decoder;
mod endpoint;
mod error;
mod event;
mod model;
mod request;
pub mod retry;

pub use claude::{Pair, advisor_pair};
pub use client::{Client, Stream};
pub use decoder::Decoder;
pub use endpoint::{Credential, Endpoint, NoNativeAdvisor, Quirks, Timeouts, Vendor};
pub use error::{Error, ErrorKind};
pub use event::{Event, Finish, Opening, Pass, PassKind, Usage};
pub use model::{Capabilities, Limits, Model, Options, Prices};
pub use request::{Cache, Encoded, Request};
