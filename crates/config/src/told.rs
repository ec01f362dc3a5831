//! Notes that the user needs to read only once.

use std::fs::{self, OpenOptions};
use std::io::Write;

use crate::environment::Environment;

/// Whether `note`, one line, has not been shown on this machine. From now on it counts as shown.
pub fn is_news(environment: &Environment, note: &str) -> bool {
    let path = environment.state_dir().join("told.txt");
    if fs::read_to_string(&path).is_ok_and(|told| told.lines().any(|line| line == note)) {
        return false;
    }
    // If it cannot be kept, the note is only shown again.
    _ = fs::create_dir_all(environment.state_dir());
    _ = OpenOptions::new().create(true).append(true).open(path).and_then(|mut file| writeln!(file, "{note}"));
    true
}
