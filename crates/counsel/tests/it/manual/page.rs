//! One Markdown file, as its blocks of code, its links and its headings.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

pub struct Page {
    /// Relative to the repository.
    pub name: String,
    pub source: String,
    pub blocks: Vec<Block>,
    /// The code between backticks in its prose.
    pub spans: Vec<String>,
    /// Where its links and images lead.
    pub links: Vec<String>,
    pub headings: Vec<String>,
}

#[derive(Clone)]
pub struct Block {
    pub language: String,
    pub text: String,
    /// The nearest heading above it.
    pub heading: String,
    /// `FILE:LINE`
    pub place: String,
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The README and every page under docs/.
pub fn all() -> Vec<Page> {
    let entries = fs::read_dir(repository().join("docs")).expect("docs/ is a folder");
    let files = entries.map(|entry| entry.expect("docs/ can be listed").file_name());
    let mut names: Vec<_> = files.map(|file| format!("docs/{}", file.to_string_lossy())).collect();
    names.retain(|name| name.ends_with(".md"));
    names.push("README.md".to_owned());
    names.sort();
    names.iter().map(|name| Page::read(name)).collect()
}

/// The blocks of all pages that are in one of these languages.
pub fn blocks_in(languages: &[&str]) -> Vec<Block> {
    let mut blocks: Vec<_> = all().into_iter().flat_map(|page| page.blocks).collect();
    blocks.retain(|block| languages.contains(&block.language.as_str()));
    assert!(!blocks.is_empty(), "no page has a block of {languages:?}");
    blocks
}

impl Page {
    pub fn read(name: &str) -> Self {
        let source = fs::read_to_string(repository().join(name)).expect("the page can be read");
        let (mut blocks, mut spans, mut links, mut headings) = (vec![], vec![], vec![], vec![]);
        // The text since the last heading or block began.
        let mut text = String::new();
        let mut language = String::new();
        for (event, range) in Parser::new_ext(&source, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::End(TagEnd::Heading(_)) => headings.push(text.clone()),
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    language = match kind {
                        CodeBlockKind::Fenced(language) => language.to_string(),
                        CodeBlockKind::Indented => String::new(),
                    };
                }
                Event::End(TagEnd::CodeBlock) => blocks.push(Block {
                    language: language.clone(),
                    text: text.clone(),
                    heading: headings.last().cloned().unwrap_or_default(),
                    place: format!("{name}:{}", source[..range.start].lines().count() + 1),
                }),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    links.push(dest_url.to_string());
                }
                Event::Code(code) => {
                    text += &code;
                    spans.push(code.to_string());
                }
                Event::Text(words) => text += &words,
                _ => {}
            }
        }
        Self { name: name.to_owned(), source, blocks, spans, links, headings }
    }
}

impl Block {
    /// The file that a first line such as `// counsel.jsonc` names, in the home or else in the project.
    pub fn file(&self, home: &Path) -> Option<PathBuf> {
        let name = self.text.lines().next()?.strip_prefix("// ").filter(|name| !name.contains(' '))?;
        Some(name.strip_prefix("~/").map_or_else(|| name.into(), |rest| home.join(rest)))
    }

    /// What a reader would type into a shell: all of an `sh` block, and the `$` lines of a `console` block.
    pub fn commands(&self) -> String {
        if self.language != "console" {
            return self.text.clone();
        }
        self.text.lines().filter_map(|line| line.strip_prefix("$ ")).map(|line| format!("{line}\n")).collect()
    }
}
