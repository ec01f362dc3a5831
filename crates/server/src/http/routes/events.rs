//! The two event streams.

use std::marker::PhantomData;

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;

use crate::http::Shared;
use crate::http::extract::Here;
use crate::http::hub::Identified;
use crate::http::openapi::{Described, Operation, Routes};

type Event = Identified<'static>;

pub fn add(routes: &mut Routes) {
    routes.add("GET /event", "event.subscribe", "Stream one directory's events", of_directory);
    routes.add("GET /global/event", "global.event", "Stream the events of every directory", of_all);
}

/// Server-sent events whose data is a `T`.
struct Stream<T>(Body, PhantomData<T>);

impl<T> Stream<T> {
    fn open(server: &Shared, directory: Option<String>, headers: &HeaderMap) -> Self {
        let last = headers.get("last-event-id").and_then(|id| id.to_str().ok());
        Self(Body::from_stream(server.sites.hub.clone().stream(directory, last)), PhantomData)
    }
}

impl<T> IntoResponse for Stream<T> {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, "text/event-stream")], self.0).into_response()
    }
}

impl<T: JsonSchema> Described for Stream<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.answers::<T>("text/event-stream");
    }
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "it describes what the hub writes")]
struct GlobalEvent {
    #[schemars(skip_serializing_if = "Option::is_none")]
    directory: Option<String>,
    #[schemars(skip_serializing_if = "Option::is_none")]
    project: Option<String>,
    payload: Event,
}

async fn of_directory(State(server): State<Shared>, Here(site): Here, headers: HeaderMap) -> Stream<Event> {
    Stream::open(&server, Some(site.place.directory.clone()), &headers)
}

async fn of_all(State(server): State<Shared>, headers: HeaderMap) -> Stream<GlobalEvent> {
    Stream::open(&server, None, &headers)
}
