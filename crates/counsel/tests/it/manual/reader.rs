//! Someone who goes through a page from the top and does what it says.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use counsel_testkit::*;

use super::page::{Block, Page};
use super::{practice, shown};

/// Prints a failure in the form in which a `console` block shows it.
const PRELUDE: &str = "exec 2>&1\ntrap 'echo \"(exit status $?)\"' ERR\n";
const FAILURE: &str = "(exit status ";

pub struct Reader<'a> {
    app: &'a App,
    /// Where the reader's shell is.
    pub folder: PathBuf,
    unread: VecDeque<Block>,
}

impl<'a> Reader<'a> {
    pub fn of(page: &str, app: &'a App) -> Self {
        Self { app, folder: app.project.clone(), unread: Page::read(page).blocks.into() }
    }

    /// Leaves out all but the blocks under this heading.
    #[track_caller]
    pub fn only(mut self, heading: &str) -> Self {
        self.unread.retain(|block| block.heading == heading);
        assert!(!self.unread.is_empty(), "there is no block under the heading {heading:?}");
        self
    }

    /// The next block, which must be in one of these languages.
    #[track_caller]
    pub fn next(&mut self, languages: &[&str]) -> Block {
        let block = self.unread.pop_front().expect("the page has no more blocks");
        assert!(languages.contains(&block.language.as_str()), "{} is not {languages:?}", block.place);
        block
    }

    /// Saves the next block in the file that it names.
    #[track_caller]
    pub fn pastes(&mut self) {
        let block = self.next(&["jsonc"]);
        let file = block.file(&self.app.home).unwrap_or_else(|| panic!("{} names no file", block.place));
        self.app.write(self.folder.join(file), block.text);
    }

    /// Runs the next block, and returns all that it printed.
    #[track_caller]
    pub fn runs(&mut self) -> String {
        let block = self.next(&["sh", "console"]);
        self.run(&block)
    }

    /// No command may fail unless the block shows that, and what it shows must be printed.
    #[track_caller]
    pub fn run(&self, block: &Block) -> String {
        let printed = self.shell(&format!("{PRELUDE}{}", block.commands())).output().stdout;
        let output = if block.language == "console" { block.text.as_str() } else { "" };
        if let Some(line) =
            shown::first_missing(output.lines().filter(|line| !line.starts_with("$ ")), &printed)
        {
            panic!("{} shows {line:?}, but this was printed:\n{printed}", block.place);
        }
        let failures = |text: &str| text.matches(FAILURE).count();
        assert!(failures(&printed) == failures(output), "a command of {} failed:\n{printed}", block.place);
        printed
    }

    /// Runs the next block on a terminal.
    #[track_caller]
    pub fn opens(&mut self) -> Terminal {
        let block = self.next(&["sh"]);
        self.shell(&block.commands()).terminal(40, 100)
    }

    /// Waits until the interface shows the next block.
    #[track_caller]
    pub fn sees(&mut self, terminal: &Terminal) {
        let block = self.next(&["screen"]);
        terminal.wait_until(&format!("it shows {}", block.place), |terminal| {
            shown::first_missing(block.text.lines(), &terminal.transcript()).is_none()
        });
    }

    /// Types the next block into the interface.
    #[track_caller]
    pub fn types(&mut self, terminal: &Terminal) {
        let block = self.next(&["text"]);
        terminal.wait_until("the prompt is free", |terminal| terminal.screen().contains("Ask anything"));
        terminal.enter(block.text.trim());
    }

    /// Fails if the page has commands or screens that the test has not come to.
    #[track_caller]
    pub fn finishes(self) {
        let left =
            self.unread.iter().find(|block| ["sh", "console", "screen"].contains(&block.language.as_str()));
        assert!(left.is_none(), "{} is not tested", left.map_or("", |block| &block.place));
    }

    fn shell(&self, script: &str) -> Invocation {
        let mut path = self.app.home.join("bin:").into_os_string();
        path.push(practice::path_with(Path::new(env!("CARGO_BIN_EXE_counsel"))));
        self.app.program("bash", ["-c", script]).env("PATH", path).dir(&self.folder)
    }
}
