//! Reads a host's transcript line by line, in memory that does not grow with the file.

mod claude;
mod codex;
mod log;
mod row;

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use counsel_session::{Log, without_lone_surrogates, without_middle};

pub use self::row::Ran;
pub(crate) use self::row::is_notice;
use self::row::{Line, Row};

/// A longer line is an image or a copy of a whole request.
const LONGEST_LINE: u64 = 8 << 20;
const LONGEST_ROW: usize = 48 << 10;
/// More than the largest window holds.
const KEPT_BYTES: usize = 4 << 20;
/// What a row takes up besides its text.
const ROW_BYTES: usize = 200;
const RECENT_BYTES: u64 = 2 << 20;

/// The first prompt, the latest, and the end of the conversation. The error is a clause.
pub fn read(path: &Path) -> Result<Log, String> {
    let mut kept = Kept::default();
    let read = each_line(path, u64::MAX, |line| {
        for row in claude::rows(line).into_iter().chain(codex::row(line)) {
            kept.add(row);
        }
    });
    read.map_err(|error| format!("{} cannot be read: {error}", path.display()))?;
    if kept.rows.is_empty() {
        return Err(format!("{} is in no format that counsel knows", path.display()));
    }
    Ok(log::write(kept.first_prompt.into_iter().chain(kept.later_prompt).chain(kept.rows)))
}

/// The latest shell commands of Codex's present turn, whose hooks are not told how a command ended.
pub fn recent_commands(path: &Path) -> Vec<Ran> {
    let mut commands = Vec::new();
    let read = each_line(path, RECENT_BYTES, |line| {
        if codex::is_prompt(line) {
            commands.clear();
        }
        commands.extend(codex::command(line));
    });
    if read.is_ok() { commands } else { Vec::new() }
}

#[derive(Default)]
struct Kept {
    rows: VecDeque<Row>,
    bytes: usize,
    /// The first and the last of the prompts that have left `rows`.
    first_prompt: Option<Row>,
    later_prompt: Option<Row>,
}

impl Kept {
    fn add(&mut self, mut row: Row) {
        let text = row.text_mut();
        *text = without_middle(text, LONGEST_ROW);
        self.bytes += text.len() + ROW_BYTES;
        self.rows.push_back(row);
        while self.bytes > KEPT_BYTES
            && let Some(mut oldest) = self.rows.pop_front()
        {
            self.bytes -= oldest.text_mut().len() + ROW_BYTES;
            match oldest {
                Row::Prompt(_) if self.first_prompt.is_none() => self.first_prompt = Some(oldest),
                Row::Prompt(_) => self.later_prompt = Some(oldest),
                _ => {}
            }
        }
    }
}

/// Goes through the file's last `bytes`. A line that is no JSON, as one still being written, is passed over.
fn each_line(path: &Path, bytes: u64, mut take: impl FnMut(&Line)) -> io::Result<()> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(metadata.len().saturating_sub(bytes)))?;
    let mut file = BufReader::new(file);
    let mut line = Vec::new();
    while (&mut file).take(LONGEST_LINE).read_until(b'\n', &mut line)? > 0 {
        if !line.ends_with(b"\n") {
            file.skip_until(b'\n')?;
        }
        let text = without_lone_surrogates(&String::from_utf8_lossy(&line));
        if let Ok(parsed) = serde_json::from_str(text.trim_start_matches('\u{feff}')) {
            take(&parsed);
        }
        line.clear();
    }
    Ok(())
}
