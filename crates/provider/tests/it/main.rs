#![allow(clippy::unwrap_used)]

mod catalogue;
mod chat;
mod http;
mod messages;
mod refusals;
mod requests;
mod responses;
mod server;
mod settings;
mod streams;
mod support;
