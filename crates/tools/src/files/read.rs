//! The `read` tool, and other ways of showing a file to a model.

use std::fs;
use std::io::{self, BufRead, BufReader, Read as _};
use std::path::{Path, PathBuf};

use counsel_session::{Attachment, FileStamp, ToolSpec};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::document::{BOM, normalize};
use super::page::{Page, Window};
use super::{load, open, require_text, stamp};
use crate::call::Plan;
use crate::lookalike::appearance;
use crate::media::{MAX_IMAGE_FILE, attachment, media_type};
use crate::paths::resolve;
use crate::{Bounded, Limits, Output, ToolError, Toolbox};

const MAX_LINE_CHARS: usize = 2000;
/// The user chose the file, so it may be several times as long as a result: about 64,000 tokens.
const MAX_ATTACHED_BYTES: usize = 256 << 10;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Input {
    /// Absolute, or relative to the working directory
    file_path: String,
    /// First line to show, from 1
    offset: Option<usize>,
    /// Number of lines
    limit: Option<usize>,
}

pub fn spec() -> ToolSpec {
    crate::spec::<Input>(
        "read",
        "Read a text file, image or PDF, or list a folder. Lines come as `N: text`; the prefix is not in the \
         file. Shows up to 2000 lines and says how to go on. Read several files in one response.",
    )
}

pub fn plan(toolbox: &Toolbox, input: Input) -> Result<Plan<Read>, ToolError> {
    let place = toolbox.find(&input.file_path);
    toolbox.view().check_readable(&place.real)?;
    let needs = [toolbox.external([&place]), toolbox.need("read", [&place])];
    let title = toolbox.label(&place.named);
    let Limits { max_lines, max_bytes } = toolbox.limits;
    let window = Window {
        first: input.offset.unwrap_or(1).max(1),
        max_lines: input.limit.filter(|&limit| limit > 0).unwrap_or(usize::MAX).min(max_lines.max(1)),
        max_bytes,
        // A line that is read alone may fill the result.
        max_line_chars: if input.limit == Some(1) { max_bytes.max(MAX_LINE_CHARS) } else { MAX_LINE_CHARS },
    };
    Ok(Plan::new(needs, title, Read { path: place.real, window }))
}

pub struct Read {
    path: PathBuf,
    window: Window,
}

/// A result, and the page that it shows unless it is an image or a PDF.
struct Shown {
    output: Output,
    page: Option<Page>,
}

impl Read {
    pub fn run(&self) -> Result<Output, ToolError> {
        Ok(self.show()?.output)
    }

    fn show(&self) -> Result<Shown, ToolError> {
        let shown = if self.path.is_dir() { self.folder() } else { self.file() };
        shown.map_err(|error| {
            let mut message = format!("Cannot read {}: {error}.", self.path.display());
            if error.kind() == io::ErrorKind::NotFound
                && let Some(names) = similar_names(&self.path)
            {
                message += &format!(" Its folder has: {names}");
            }
            ToolError::failed(message)
        })
    }

    fn folder(&self) -> io::Result<Shown> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(&self.path)?.flatten() {
            let slash = if entry.path().is_dir() { "/" } else { "" };
            entries.push(format!("{}{slash}\n", entry.file_name().to_string_lossy()));
        }
        entries.sort_unstable();
        let page = Page::read(entries.concat().as_bytes(), self.window)?;
        let body = format!("{}\n\n{}", page.lines.join("\n"), page.footer("Entries", Some(entries.len())));
        Ok(self.shown("directory", &body, page))
    }

    fn file(&self) -> io::Result<Shown> {
        let content = match load(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                let mut reader = BufReader::with_capacity(64 << 10, open(&self.path)?);
                return match media_type(reader.fill_buf()?) {
                    None => self.text(reader, None),
                    Some(mime @ ("image/png" | "image/jpeg")) => self.media(mime, &large_image(reader)?),
                    Some(_) => Err(error),
                };
            }
            loaded => loaded?,
        };
        if let Some(mime) = media_type(&content) {
            return self.media(mime, &content);
        }
        let total = content.split_inclusive(|&byte| byte == b'\n').count();
        let mut shown = self.text(content.as_slice(), Some(total))?;
        shown.output.seen.push(stamp(&self.path, &content));
        Ok(shown)
    }

    fn text(&self, mut reader: impl BufRead, total: Option<usize>) -> io::Result<Shown> {
        require_text(reader.fill_buf()?)?;
        if reader.fill_buf()?.starts_with(BOM.as_bytes()) {
            reader.consume(BOM.len());
        }
        let page = Page::read(reader, self.window)?;
        let numbered: String =
            page.lines.iter().zip(page.first..).map(|(line, number)| format!("{number}: {line}\n")).collect();
        let body = format!("{numbered}\n{}", page.footer("Lines", total));
        Ok(self.shown("file", &body, page))
    }

    fn shown(&self, kind: &str, body: &str, page: Page) -> Shown {
        let path = self.path.display();
        let text = format!("<path>{path}</path>\n<type>{kind}</type>\n<content>\n{body}\n</content>");
        let preview = page.lines[..page.lines.len().min(20)].join("\n");
        let metadata = json!({ "preview": preview, "truncated": page.more, "loaded": [] });
        Shown { output: Output { text, metadata, ..Output::default() }, page: Some(page) }
    }

    fn media(&self, mime: &str, content: &[u8]) -> io::Result<Shown> {
        let filename = self.path.file_name().map(|name| name.to_string_lossy().into_owned());
        let attachment = Attachment { filename, ..attachment(content).map_err(io::Error::other)? };
        let text = format!("{} is attached ({mime}, {} bytes).", self.path.display(), content.len());
        let metadata = json!({ "preview": text, "truncated": false, "loaded": [] });
        let output = Output { text, metadata, attachments: vec![attachment], ..Output::default() };
        Ok(Shown { output, page: None })
    }
}

fn large_image(file: impl io::Read) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    file.take(MAX_IMAGE_FILE as u64 + 1).read_to_end(&mut content)?;
    if content.len() > MAX_IMAGE_FILE {
        return Err(io::Error::other(format!("the image is larger than {} MB", MAX_IMAGE_FILE >> 20)));
    }
    Ok(content)
}

/// Characters that cannot be seen are spelled out, since several names may look the same.
fn similar_names(missing: &Path) -> Option<String> {
    let stem = appearance(missing.file_stem()?).to_lowercase();
    let mut similar = Vec::new();
    for entry in fs::read_dir(missing.parent()?).ok()?.flatten() {
        let name = entry.file_name();
        if similar.len() < 3 && appearance(&name).to_lowercase().contains(&stem) {
            similar.push(name.to_string_lossy().escape_debug().to_string());
        }
    }
    if similar.is_empty() { None } else { Some(similar.join(", ")) }
}

/// A file or folder that the user put in a prompt.
#[derive(Clone, Debug, PartialEq)]
pub enum Attached {
    /// As `read` shows it.
    Text {
        text: String,
        seen: Option<FileStamp>,
        /// It holds less than the user asked for.
        is_cut: bool,
    },
    Media(Attachment),
}

impl Toolbox {
    /// Reads a file or folder for a prompt, from line `first` to line `last`, asking no permission. Blocks.
    pub fn attach(
        &self,
        path: &str,
        first: Option<usize>,
        last: Option<usize>,
    ) -> Result<Attached, ToolError> {
        let first = first.unwrap_or(1).max(1);
        let max_lines = last.unwrap_or(usize::MAX).saturating_sub(first) + 1;
        let max_bytes = self.limits.max_bytes.max(MAX_ATTACHED_BYTES);
        let window = Window { first, max_lines, max_bytes, max_line_chars: max_bytes };
        let Shown { mut output, page } = Read { path: self.find(path).real, window }.show()?;
        if let Some(media) = output.attachments.pop() {
            return Ok(Attached::Media(media));
        }
        let is_cut = page.is_some_and(|page| page.has_cut_line || page.more && page.lines.len() < max_lines);
        Ok(Attached::Text { text: output.text, seen: output.seen.pop(), is_cut })
    }

    /// As [`attach`](Self::attach), for text that is in no file. If it is cut, all of it is saved to one.
    pub fn attach_text(&self, text: &str) -> Attached {
        let limits =
            Limits { max_lines: usize::MAX, max_bytes: self.limits.max_bytes.max(MAX_ATTACHED_BYTES) };
        let Bounded { text, truncated, .. } = Self { limits, ..self.clone() }.bound(text);
        Attached::Text { text, seen: None, is_cut: truncated }
    }
}

/// Whether `quote` is in the file at `path`, which must be inside `root`. Blocks.
pub fn quote_is_in_file(root: &Path, path: &str, quote: &str) -> bool {
    let (path, quote) = (resolve(&root.join(path)), normalize(quote.trim()));
    !quote.is_empty()
        && path.starts_with(resolve(root))
        && load(&path).is_ok_and(|content| normalize(&String::from_utf8_lossy(&content)).contains(&quote))
}
