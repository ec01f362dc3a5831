#![allow(clippy::unwrap_used)]

mod catalogue;
mod chat;
mod converse;
mod gemini;
mod http;
mod messages;
mod refusals;
mod requests;
mod responses;
mod rewrites;
mod server;
mod settings;
mod streams;
mod support;
