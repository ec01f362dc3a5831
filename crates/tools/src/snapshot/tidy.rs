//! Packs the snapshots that sessions still refer to, and removes all others.
//!
//! Other processes go on taking snapshots meanwhile. Each notes its tree in a journal, and they are kept out only for
//! the last step, in which those trees are packed too and the old files go.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use super::error::Error;
use super::git::{self, Git, object_files};
use super::ignored::TRACKED;
use super::latest::{LATEST, Latest};
use crate::temporary;

/// Lists the trees taken since the last tidying, one a line. Whoever adds objects holds a shared lock on it.
const JOURNAL: &str = "taken";
/// Locked by the one process that is tidying.
const TIDYING: &str = "tidying";

/// A tree is taken before a log refers to it, so the last few are kept for a while all the same.
const IN_FLIGHT_TREES: usize = 16;
const IN_FLIGHT_TIME: Duration = Duration::from_secs(60);

/// What may pile up beside the largest pack, unless that is more than twice as large.
const MAX_UNPACKED_BYTES: u64 = 16 << 20;
const MAX_UNPACKED_FILES: usize = 4000;

/// Runs `take`, and sees to it that no tidying removes what it adds.
pub fn protected(git: &Git, take: impl FnOnce() -> Result<String, Error>) -> Result<String, Error> {
    git.create()?;
    let mut journal = git.open(JOURNAL)?;
    journal.lock_shared()?;
    let tree = take()?;
    journal.write_all(format!("{tree}\n").as_bytes())?;
    Ok(tree)
}

/// Whether enough has piled up to be worth the work. The larger the repository, the more that takes.
pub fn is_due(git: &Git) -> bool {
    temporary::sweep(&git.folder);
    let files = object_files(&git.objects()).unwrap_or_default();
    let sizes: Vec<u64> = files.iter().flat_map(fs::metadata).map(|file| file.len()).collect();
    let largest = sizes.iter().copied().max().unwrap_or_default();
    let rest = sizes.iter().sum::<u64>() - largest;
    files.len() > MAX_UNPACKED_FILES || rest > MAX_UNPACKED_BYTES.max(largest / 2)
}

/// `in_use` lists the trees that sessions refer to, or gives `None` if it cannot tell.
pub fn tidy(git: &Git, in_use: impl FnOnce() -> Option<Vec<String>>) -> Result<(), Error> {
    if !git.objects().is_dir() {
        return Ok(());
    }
    let tidying = git.open(TIDYING)?;
    if tidying.try_lock().is_err() {
        return Ok(());
    }
    let journal = git.open(JOURNAL)?;
    let earlier = journal_trees(git)?;
    let Some(in_use) = in_use() else { return Ok(()) };
    let mut kept = git.present(in_use.iter().map(String::as_str))?;
    if !kept.is_empty() {
        let mut extra = Vec::from_iter(latest_tree(git));
        if was_just_written(&journal) {
            extra.extend(earlier.iter().rev().take(IN_FLIGHT_TREES).cloned());
        }
        kept.extend(git.present(extra.iter().map(String::as_str))?);
    }
    let mut packs = pack(git, &kept, &[])?;

    journal.lock()?;
    let later = git.present(journal_trees(git)?.iter().skip(earlier.len()).map(String::as_str))?;
    packs.extend(pack(git, &later, &kept)?);
    if latest_tree(git).is_some_and(|tree| !kept.contains(&tree) && !later.contains(&tree)) {
        fs::remove_file(git.folder.join(LATEST))?;
        fs::remove_file(git.folder.join(TRACKED)).ok();
    }
    remove_all_but(git, &packs)?;
    journal.set_len(0)?;
    for tree in later.iter().rev().take(IN_FLIGHT_TREES) {
        writeln!(&journal, "{tree}")?;
    }
    Ok(())
}

fn journal_trees(git: &Git) -> io::Result<Vec<String>> {
    let text = fs::read_to_string(git.folder.join(JOURNAL))?;
    Ok(text.lines().filter(|line| git::is_id(line)).map(str::to_owned).collect())
}

fn was_just_written(journal: &File) -> bool {
    let Ok(written) = journal.metadata().and_then(|metadata| metadata.modified()) else { return true };
    written.elapsed().unwrap_or_default() < IN_FLIGHT_TIME
}

fn latest_tree(git: &Git) -> Option<String> {
    let saved = fs::read(git.folder.join(LATEST)).ok()?;
    Some(Latest::parse(&saved)?.tree?.to_owned())
}

/// Adds one pack of all that `trees` hold and `packed` do not, and returns its files.
fn pack(git: &Git, trees: &[String], packed: &[String]) -> Result<HashSet<PathBuf>, Error> {
    if trees.is_empty() {
        return Ok(HashSet::new());
    }
    let mut input = trees.join("\n") + "\n";
    for tree in packed {
        input += &format!("^{tree}\n");
    }
    let staging = git.staging()?;
    let folder = staging.path().join("pack");
    fs::create_dir(&folder)?;
    // One thread and little memory, since the user's own work goes on beside it.
    let arguments =
        ["pack-objects", "--revs", "-q", "--delta-base-offset", "--threads=1", "--window-memory=64m"];
    git::run(staging.command(&arguments).arg(folder.join("pack")), &input)?;
    Ok(staging.admit()?.into_iter().collect())
}

fn remove_all_but(git: &Git, packs: &HashSet<PathBuf>) -> io::Result<()> {
    for file in object_files(&git.objects())? {
        if !packs.contains(&file) {
            fs::remove_file(&file)?;
            // Fails while the folder still holds something.
            fs::remove_dir(file.parent().unwrap_or(&file)).ok();
        }
    }
    for entry in fs::read_dir(&git.folder)?.flatten() {
        if entry.file_name().to_string_lossy().starts_with("fast_import_crash_") {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
