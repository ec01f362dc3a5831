//! A reply that may be too long to hold in memory.

use std::io::{self, BufWriter, Read, Seek, Write};
use std::marker::PhantomData;
use std::ops::ControlFlow;

use axum::body::Body;
use axum::http::{HeaderValue, header};
use axum::response::{IntoResponse, Response};
use counsel_api::Each;
use schemars::JsonSchema;
use serde::Serialize;
use tempfile::SpooledTempFile;

use super::error::Refusal;
use super::openapi::{Described, Operation};

const MOST_IN_MEMORY: usize = 1 << 20;
const PIECE_BYTES: usize = 64 << 10;

/// A JSON array of `T`. It is written whole before any of it is sent, a long one to a file without a name, so that a
/// slow client never holds the store and a failure still gets its status.
pub struct LongList<T> {
    json: SpooledTempFile,
    bytes: u64,
    item: PhantomData<T>,
}

impl<T: Serialize> LongList<T> {
    pub fn of(list: impl FnOnce(Each<'_, T>) -> counsel_api::Result<()>) -> Result<Self, Refusal> {
        let mut json = SpooledTempFile::new(MOST_IN_MEMORY);
        let mut out = BufWriter::with_capacity(PIECE_BYTES, &mut json);
        let mut written = out.write_all(b"[");
        let mut separator = "";
        list(&mut |item| {
            written = out
                .write_all(std::mem::replace(&mut separator, ",").as_bytes())
                .and_then(|()| Ok(serde_json::to_writer(&mut out, &item)?));
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        let bytes = written.and_then(|()| finish(out)).map_err(|error| {
            Refusal::internal(format!("The list could not be kept in the temporary folder: {error}."))
        })?;
        Ok(Self { json, bytes, item: PhantomData })
    }
}

/// Ends the array, goes back to its start, and returns its length.
fn finish(mut out: impl Write + Seek) -> io::Result<u64> {
    out.write_all(b"]")?;
    let bytes = out.stream_position()?;
    out.rewind()?;
    Ok(bytes)
}

impl<T> IntoResponse for LongList<T> {
    fn into_response(self) -> Response {
        let Self { mut json, bytes, .. } = self;
        let pieces = (0..bytes).step_by(PIECE_BYTES).map(move |start| {
            let mut piece = vec![0; (bytes - start).min(PIECE_BYTES as u64) as usize];
            json.read_exact(&mut piece).map(|()| piece)
        });
        let headers = [
            (header::CONTENT_TYPE, HeaderValue::from_static("application/json")),
            (header::CONTENT_LENGTH, bytes.into()),
        ];
        (headers, Body::from_stream(futures_util::stream::iter(pieces))).into_response()
    }
}

impl<T: JsonSchema> Described for LongList<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.answers::<Vec<T>>("application/json");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_list_of_any_length_is_sent_as_one_array() {
        for count in [0, 1, 2, MOST_IN_MEMORY / 500] {
            let items: Vec<String> = (0..count).map(|number| format!("{number:1000}")).collect();
            let list = LongList::of(|each| {
                _ = items.iter().try_for_each(each);
                Ok(())
            });
            let (head, body) = list.unwrap().into_response().into_parts();
            let sent = axum::body::to_bytes(body, usize::MAX).await.unwrap();
            assert_eq!(sent, serde_json::to_vec(&items).unwrap());
            assert_eq!(head.headers[header::CONTENT_LENGTH], sent.len().to_string());
        }
    }
}
