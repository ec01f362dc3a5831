//! Turns the parts that a client sends into what the model will read.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use counsel_api::{FilePart, LONGEST_PROMPT, PartInput, ids};
use counsel_config::Config;
use counsel_session::{Attachment, PromptContent, PromptPart};
use counsel_tools::{Attached, Toolbox, media};
use url::Url;

use crate::error::{Error, Result};
use crate::lineup::toolbox;

/// `warn` gets what the user should know about an attachment.
pub fn resolve(config: &Config, inputs: Vec<PartInput>, warn: &dyn Fn(String)) -> Result<Vec<PromptPart>> {
    let mut parts = Vec::new();
    let mut size = 0;
    for input in inputs {
        let mut id = input.id().map(str::to_owned);
        if let Some(id) = &id {
            ids::validate("prt", id)?;
        }
        for content in contents(config, input, warn)? {
            if let PromptContent::Text(text) | PromptContent::Synthetic(text) | PromptContent::Ignored(text) =
                &content
            {
                size += text.len();
            }
            if size > LONGEST_PROMPT {
                let most = LONGEST_PROMPT >> 20;
                return Err(Error::invalid(format!(
                    "The prompt holds more than {most} MiB of text. Put it in a file, and name the file."
                )));
            }
            parts.push(PromptPart { id: id.take().unwrap_or_else(ids::part), content });
        }
    }
    if parts.iter().all(is_blank) { Err(Error::invalid("The prompt is empty.")) } else { Ok(parts) }
}

fn is_blank(part: &PromptPart) -> bool {
    match &part.content {
        PromptContent::Text(text) | PromptContent::Synthetic(text) => text.trim().is_empty(),
        _ => false,
    }
}

fn contents(config: &Config, input: PartInput, warn: &dyn Fn(String)) -> Result<Vec<PromptContent>> {
    Ok(match input {
        PartInput::Text { text, ignored: true, .. } => vec![PromptContent::Ignored(text)],
        PartInput::Text { text, synthetic: false, .. } => vec![PromptContent::Text(text)],
        PartInput::Text { text, synthetic: true, .. } => vec![PromptContent::Synthetic(text)],
        PartInput::Subtask { agent, description, prompt, .. } => {
            vec![PromptContent::Subtask { agent, description, prompt }]
        }
        PartInput::File { file, .. } => attach(&toolbox(config), file, warn)?,
        PartInput::Agent { name, .. } if config.agent(&name).is_some_and(|agent| agent.takes_tasks()) => {
            vec![PromptContent::Synthetic(format!(
                "The user wants this done by the subagent `{name}`, through `task`."
            ))]
        }
        PartInput::Agent { .. } => Vec::new(),
    })
}

/// The user chose the file, so no permission is asked.
fn attach(toolbox: &Toolbox, file: FilePart, warn: &dyn Fn(String)) -> Result<Vec<PromptContent>> {
    let FilePart { mime, url, filename } = file;
    let (name, attached, shown_url) = match url.strip_prefix("data:") {
        Some(data) => {
            let name = filename.clone().unwrap_or_else(|| "a file".to_owned());
            let attached = decode(toolbox, data)
                .map_err(|why| Error::invalid(format!("Cannot attach {name}: {why}.")))?;
            (name, attached, "data:text/plain,".to_owned())
        }
        None => {
            let file = Url::parse(&url).ok().and_then(|url| Some((url.to_file_path().ok()?, url)));
            let (path, parsed) =
                file.ok_or_else(|| Error::invalid("An attachment needs a `file:` or a `data:` URL."))?;
            let name = path.to_string_lossy().into_owned();
            let line = |bound: &str| parsed.query_pairs().find(|(key, _)| key == bound)?.1.parse().ok();
            let attached = toolbox.attach(&name, line("start"), line("end")).map_err(Error::invalid)?;
            (name, attached, url)
        }
    };
    if matches!(attached, Attached::Text { is_cut: true, .. }) {
        warn(format!(
            "{name} is too long to attach whole. The model gets part of it, and can read the rest."
        ));
    }
    Ok(match attached {
        Attached::Media(media) => {
            vec![PromptContent::Media(Attachment { filename: filename.or(media.filename), ..media })]
        }
        Attached::Text { text, .. } => vec![
            PromptContent::File { mime, url: shown_url, filename },
            PromptContent::Synthetic(format!("The user attached {name}:\n{text}")),
        ],
    })
}

fn decode(toolbox: &Toolbox, data: &str) -> std::result::Result<Attached, &'static str> {
    let bytes = match data.split_once(',').ok_or("its `data:` URL has no comma")? {
        (kind, data) if kind.ends_with(";base64") => {
            BASE64_STANDARD.decode(data).map_err(|_| "it is not valid base64")?
        }
        (_, data) => percent_encoding::percent_decode_str(data).collect(),
    };
    if media::media_type(&bytes).is_some() {
        return media::attachment(&bytes).map(Attached::Media);
    }
    let text = std::str::from_utf8(&bytes).map_err(|_| "it is neither UTF-8 text, an image nor a PDF")?;
    Ok(toolbox.attach_text(text))
}
