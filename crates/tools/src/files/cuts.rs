//! The notices with which results mark what they leave out. A model that writes one into a file has copied it from a
//! partial view, in place of text that it never saw.

use std::io;

use memchr::memmem;

/// The text on either side of a notice's first number.
const NOTICES: [(&str, &str); 7] = [
    ("... (line cut at ", " characters"),
    (". Go on with offset=", ")"),
    ("(End: ", " lines in all)"),
    ("[Output truncated: ", " of "),
    ("(", " bytes left out) ..."),
    ("... (", " bytes left out)"),
    ("[Only the first ", " tags of the page"),
];

/// Fails if `after` holds a notice that `before` did not.
pub fn require_no_new_notice(before: &[u8], after: &[u8]) -> io::Result<()> {
    for (start, end) in NOTICES {
        let found = count(after, start, end);
        if found > 0 && found > count(before, start, end) {
            return Err(io::Error::other(format!(
                "the new text holds `{start}N{end}`, which is counsel's notice that a result was partial, and \
                 what it stands for would be lost. Change only the parts that you have seen, or read the rest \
                 first. If those words do belong in the file, write them with bash"
            )));
        }
    }
    Ok(())
}

fn count(content: &[u8], start: &str, end: &str) -> usize {
    let is_notice = |&at: &usize| {
        let digits = content[..at].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        digits > 0 && content[..at - digits].ends_with(start.as_bytes())
    };
    memmem::find_iter(content, end).filter(is_notice).count()
}
