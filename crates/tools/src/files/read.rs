//! The `read` tool, and other ways of showing a file to a model.

use std::fs;
use std::io::{self, BufRead, BufReader, Read as _};
use std::path::{Path, PathBuf};

use counsel_session::{Attachment, FileStamp, ToolSpec};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::document::{BOM, normalize};
use super::{load, open, require_text, stamp};
use crate::call::Plan;
use crate::media::{attachment, media_type};
use crate::paths::resolve;
use crate::{Limits, Output, ToolError, Toolbox};

const MAX_LINE_CHARS: usize = 2000;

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

pub fn plan(toolbox: &Toolbox, input: Input) -> Plan<Read> {
    let place = toolbox.place(&input.file_path);
    let needs = [toolbox.external([&place]), toolbox.need("read", [&place])];
    let title = toolbox.label(&place.named);
    Plan::new(needs, title, Read { path: place.real, offset: input.offset, limit: input.limit })
}

pub struct Read {
    path: PathBuf,
    offset: Option<usize>,
    limit: Option<usize>,
}

/// The lines that fit in one result.
struct Page {
    first: usize,
    lines: Vec<String>,
    more: bool,
}

impl Read {
    pub fn run(&self, limits: Limits) -> Result<Output, ToolError> {
        let shown = if self.path.is_dir() { self.folder(limits) } else { self.file(limits) };
        shown.map_err(|error| {
            let hint = if error.kind() == io::ErrorKind::NotFound { similar_names(&self.path) } else { None };
            ToolError::failed(format!(
                "Cannot read {}: {error}.{}",
                self.path.display(),
                hint.unwrap_or_default()
            ))
        })
    }

    fn folder(&self, limits: Limits) -> io::Result<Output> {
        let entries = fs::read_dir(&self.path)?.flatten().map(|entry| {
            let slash = if entry.path().is_dir() { "/" } else { "" };
            format!("{}{slash}\n", entry.file_name().to_string_lossy())
        });
        let mut entries: Vec<String> = entries.collect();
        entries.sort_unstable();
        let page = self.page(entries.concat().as_bytes(), limits)?;
        let body = format!("{}\n\n{}", page.lines.join("\n"), page.footer("Entries", Some(entries.len())));
        Ok(self.output("directory", &body, &page))
    }

    fn file(&self, limits: Limits) -> io::Result<Output> {
        let content = match load(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                let mut reader = BufReader::with_capacity(64 << 10, open(&self.path)?);
                let is_media = media_type(reader.fill_buf()?).is_some();
                return if is_media { Err(error) } else { self.text(reader, None, limits) };
            }
            loaded => loaded?,
        };
        if let Some(mime) = media_type(&content) {
            return self.media(mime, &content);
        }
        let total = content.split_inclusive(|&byte| byte == b'\n').count();
        let output = self.text(content.as_slice(), Some(total), limits)?;
        Ok(Output { seen: vec![stamp(&self.path, &content)], ..output })
    }

    fn text(&self, mut reader: impl BufRead, total: Option<usize>, limits: Limits) -> io::Result<Output> {
        require_text(reader.fill_buf()?)?;
        if reader.fill_buf()?.starts_with(BOM.as_bytes()) {
            reader.consume(BOM.len());
        }
        let page = self.page(reader, limits)?;
        let numbered =
            page.lines.iter().zip(page.first..).map(|(line, number)| format!("{number}: {line}\n"));
        let body = format!("{}\n{}", numbered.collect::<String>(), page.footer("Lines", total));
        Ok(self.output("file", &body, &page))
    }

    fn page(&self, mut reader: impl BufRead, limits: Limits) -> io::Result<Page> {
        let first = self.offset.unwrap_or(1).max(1);
        for skipped in 1..first {
            reader.skip_until(b'\n')?;
            if reader.fill_buf()?.is_empty() {
                return Err(io::Error::other(format!("offset {first} is past the end, at line {skipped}")));
            }
        }
        let wanted = self.limit.filter(|&limit| limit > 0).unwrap_or(usize::MAX).min(limits.max_lines.max(1));
        let (mut lines, mut bytes) = (Vec::new(), 0);
        while lines.len() < wanted
            && let Some(line) = next_line(&mut reader)?
        {
            bytes += line.len() + 1;
            if bytes > limits.max_bytes && !lines.is_empty() {
                return Ok(Page { first, lines, more: true });
            }
            lines.push(line);
        }
        Ok(Page { first, lines, more: !reader.fill_buf()?.is_empty() })
    }

    fn output(&self, kind: &str, body: &str, page: &Page) -> Output {
        let text = format!(
            "<path>{}</path>\n<type>{kind}</type>\n<content>\n{body}\n</content>",
            self.path.display()
        );
        let preview = page.lines[..page.lines.len().min(20)].join("\n");
        let metadata = json!({ "preview": preview, "truncated": page.more, "loaded": [] });
        Output { text, metadata, ..Output::default() }
    }

    fn media(&self, mime: &str, content: &[u8]) -> io::Result<Output> {
        let filename = self.path.file_name().map(|name| name.to_string_lossy().into_owned());
        let attachment = Attachment { filename, ..attachment(content).map_err(io::Error::other)? };
        let text = format!("{} is attached ({mime}, {} bytes).", self.path.display(), content.len());
        let metadata = json!({ "preview": text, "truncated": false, "loaded": [] });
        Ok(Output { text, metadata, attachments: vec![attachment], ..Output::default() })
    }
}

impl Page {
    fn footer(&self, unit: &str, total: Option<usize>) -> String {
        let last = self.first + self.lines.len() - 1;
        if !self.more {
            return format!("(End: {last} {} in all)", unit.to_lowercase());
        }
        let total = total.map(|total| format!(" of {total}")).unwrap_or_default();
        format!("({unit} {}-{last}{total}. Go on with offset={})", self.first, last + 1)
    }
}

/// The next line without its ending. Only the start of a long one is ever in memory.
fn next_line(reader: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut bytes = Vec::new();
    if reader.take(4 * (MAX_LINE_CHARS as u64 + 1)).read_until(b'\n', &mut bytes)? == 0 {
        return Ok(None);
    }
    if !bytes.ends_with(b"\n") {
        reader.skip_until(b'\n')?;
    }
    let line = String::from_utf8_lossy(&bytes);
    let line = line.lines().next().unwrap_or_default();
    Ok(Some(match line.char_indices().nth(MAX_LINE_CHARS) {
        Some((end, _)) => format!("{}... (line cut at {MAX_LINE_CHARS} characters)", &line[..end]),
        None => line.to_owned(),
    }))
}

fn similar_names(missing: &Path) -> Option<String> {
    let stem = missing.file_stem()?.to_string_lossy().to_lowercase();
    let entries = fs::read_dir(missing.parent()?).ok()?.flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let similar: Vec<String> = names.filter(|name| name.to_lowercase().contains(&stem)).take(3).collect();
    (!similar.is_empty()).then(|| format!(" Its folder has: {}", similar.join(", ")))
}

/// A file or folder that the user put in a prompt.
#[derive(Clone, Debug, PartialEq)]
pub enum Attached {
    /// As `read` shows it.
    Text {
        text: String,
        seen: Option<FileStamp>,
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
        let limit = last.map(|last| last.saturating_sub(first.unwrap_or(1)).saturating_add(1));
        let read = Read { path: self.place(path).real, offset: first, limit };
        let Output { text, mut attachments, mut seen, .. } = read.run(self.limits)?;
        Ok(attachments.pop().map_or(Attached::Text { text, seen: seen.pop() }, Attached::Media))
    }
}

/// Whether `quote` is in the file at `path`, which must be inside `root`. Blocks.
pub fn quote_is_in_file(root: &Path, path: &str, quote: &str) -> bool {
    let (path, quote) = (resolve(&root.join(path)), normalize(quote.trim()));
    !quote.is_empty()
        && path.starts_with(resolve(root))
        && load(&path).is_ok_and(|content| normalize(&String::from_utf8_lossy(&content)).contains(&quote))
}
