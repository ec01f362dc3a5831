//! The only way in which a task's, a model's or a tool's words reach the page.

use std::fmt::{self, Display, Write};

use counsel_api::format::reveal;

/// Safe between tags and inside a quoted attribute. Control characters are spelled out, so that none hides part
/// of a diff.
pub struct Text<'a>(pub &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for c in reveal(self.0).chars() {
            if "&<>\"'".contains(c) {
                write!(f, "&#{};", u32::from(c))?;
            } else {
                f.write_char(c)?;
            }
        }
        Ok(())
    }
}

/// The start and the end of a long text.
pub struct Excerpt<'a>(pub &'a str);

impl Display for Excerpt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const END_BYTES: usize = 3000;
        let text = self.0.trim_end();
        if text.len() <= 3 * END_BYTES {
            return Text(text).fmt(f);
        }
        let (head, tail) =
            (text.floor_char_boundary(END_BYTES), text.floor_char_boundary(text.len() - END_BYTES));
        let gap = tail - head;
        write!(
            f,
            "{}\n<i class=\"quiet\">[{gap} bytes left out]</i>\n{}",
            Text(&text[..head]),
            Text(&text[tail..])
        )
    }
}
