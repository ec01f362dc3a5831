//! Turns a response into what the model is told.

use std::error::Error;

use encoding_rs::{Encoding, UTF_8};
use mime::Mime;
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::html;
use crate::call::blocking;
use crate::http::root_cause;
use crate::limits::clip;
use crate::media;
use crate::{Output, ToolError, Toolbox};

const MAX_BYTES: usize = 5 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Markdown,
    Text,
    Html,
}

pub async fn read(response: Response, format: Format, toolbox: &Toolbox) -> Result<Output, ToolError> {
    let (url, status, toolbox) = (response.url().clone(), response.status(), toolbox.clone());
    let declared =
        response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    let kind = declared.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    let encoding = encoding_of(declared).unwrap_or(UTF_8);
    let body = body(response).await?;
    blocking(move || {
        let title = if kind.is_empty() { url.to_string() } else { format!("{url} ({kind})") };
        if status.is_success() && media::media_type(&body).is_some() {
            let attachment = media::attachment(&body)
                .map_err(|why| ToolError::failed(format!("Cannot attach {url}: {why}.")))?;
            let text = format!("Fetched {url}; it is attached.");
            return Ok(Output { text, title, attachments: vec![attachment], ..Output::default() });
        }
        let mut text = encoding.decode(&body).0.into_owned();
        if format != Format::Html && matches!(kind.as_str(), "text/html" | "application/xhtml+xml") {
            text = html::convert(&text, format == Format::Markdown).map_err(|error| failure(&url, &error))?;
        }
        if !status.is_success() {
            return Err(ToolError::failed(
                format!("{url} answered {status}.\n{}", clip(&text, 1000)).trim_end(),
            ));
        }
        if text.contains('\0') {
            return Err(ToolError::failed(format!(
                "{title} is binary. Download it with the shell if you need it."
            )));
        }
        let bounded = toolbox.bound(&text);
        let metadata = json!({ "truncated": bounded.truncated });
        Ok(Output { text: bounded.text, title, metadata, ..Output::default() })
    })
    .await
}

fn encoding_of(content_type: &str) -> Option<&'static Encoding> {
    let content_type: Mime = content_type.parse().ok()?;
    Encoding::for_label(content_type.get_param(mime::CHARSET)?.as_str().as_bytes())
}

async fn body(mut response: Response) -> Result<Vec<u8>, ToolError> {
    let url = response.url().clone();
    let too_large =
        || ToolError::failed(format!("{url} is over 5 MB. Download it with the shell if you need it."));
    if response.content_length().is_some_and(|length| length > MAX_BYTES as u64) {
        return Err(too_large());
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| failure(&url, &error))? {
        if body.len() + chunk.len() > MAX_BYTES {
            return Err(too_large());
        }
        body.extend(chunk);
    }
    Ok(body)
}

pub fn failure(url: &Url, error: &(dyn Error + 'static)) -> ToolError {
    ToolError::failed(format!("Cannot fetch {url}: {}", root_cause(error)))
}
