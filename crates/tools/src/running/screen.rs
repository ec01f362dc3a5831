//! Turns what a program prints into the text that a terminal would show.
//!
//! Colours and other control sequences go, and a line that is drawn again replaces its earlier self. The latest
//! text stays open to such changes. What lies further back is settled, and handed on.

use vte::{Params, Parser, Perform};

/// How many bytes before the cursor a program can still redraw.
const OPEN: usize = 32 << 10;
/// The widest jump of the cursor past the end of a line.
const MAX_COLUMNS: usize = 200;

#[derive(Default)]
pub struct Screen {
    parser: Parser,
    /// The parser may be in the middle of a sequence or a character.
    is_parsing: bool,
    page: Page,
}

#[derive(Default)]
struct Page {
    text: String,
    /// An offset into `text`.
    cursor: usize,
}

impl Screen {
    pub fn push(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            if !self.is_parsing && self.page.cursor == self.page.text.len() {
                let plain = plain_start(bytes);
                self.page.text += plain;
                self.page.cursor = self.page.text.len();
                bytes = &bytes[plain.len()..];
                if bytes.is_empty() {
                    return;
                }
            }
            let line_end = memchr::memchr(b'\n', bytes);
            self.parser.advance(&mut self.page, &bytes[..line_end.unwrap_or(bytes.len())]);
            self.is_parsing = line_end.is_none();
            let Some(line_end) = line_end else { return };
            // A sequence that is never closed must not swallow the rest. This byte cancels it.
            self.parser.advance(&mut self.page, b"\x18\n");
            bytes = &bytes[line_end + 1..];
        }
    }

    /// Removes and gives the text that can no longer change.
    pub fn take_settled(&mut self) -> String {
        let Page { text, cursor } = &mut self.page;
        if text.len() < 2 * OPEN {
            return String::new();
        }
        let open = text.split_off(text.floor_char_boundary(text.len() - OPEN));
        *cursor = cursor.saturating_sub(text.len());
        std::mem::replace(text, open)
    }

    /// Removes and gives all the text.
    pub fn take_all(&mut self) -> String {
        if self.is_parsing {
            self.parser.advance(&mut self.page, b"\x18");
            self.is_parsing = false;
        }
        std::mem::take(&mut self.page).text
    }

    pub fn latest(&self) -> &str {
        last_screenful(&self.page.text)
    }
}

/// The last hundred lines or so.
pub fn last_screenful(text: &str) -> &str {
    let end = &text[text.ceil_char_boundary(text.len().saturating_sub(8 << 10))..];
    match end.rmatch_indices('\n').nth(100) {
        Some((at, _)) => &end[at + 1..],
        None => end,
    }
}

/// The text up to the first byte that is a control or is not UTF-8.
fn plain_start(bytes: &[u8]) -> &str {
    let is_control = |byte: &u8| byte.is_ascii_control() && !matches!(byte, b'\n' | b'\t');
    let end = bytes.iter().position(is_control).unwrap_or(bytes.len());
    match bytes[..end].utf8_chunks().next() {
        Some(chunk) => chunk.valid(),
        None => "",
    }
}

impl Page {
    fn line_start(&self) -> usize {
        self.text[..self.cursor].rfind('\n').map_or(0, |at| at + 1)
    }

    fn line_end(&self) -> usize {
        self.text[self.cursor..].find('\n').map_or(self.text.len(), |at| self.cursor + at)
    }

    fn column(&self) -> usize {
        self.text[self.line_start()..self.cursor].chars().count()
    }

    /// The character under the cursor, unless that is at the end of a line.
    fn current(&self) -> Option<char> {
        match self.text[self.cursor..].chars().next() {
            Some('\n') => None,
            character => character,
        }
    }

    fn go_left(&mut self, count: usize) {
        for _ in 0..count {
            match self.text[..self.cursor].chars().next_back() {
                None | Some('\n') => return,
                Some(character) => self.cursor -= character.len_utf8(),
            }
        }
    }

    fn go_right(&mut self, count: usize) {
        for _ in 0..count.min(MAX_COLUMNS) {
            self.print(self.current().unwrap_or(' '));
        }
    }

    fn go_to_column(&mut self, column: usize) {
        self.cursor = self.line_start();
        self.go_right(column);
    }

    /// To the start of an earlier line.
    fn go_up(&mut self, count: usize) {
        self.cursor = self.line_start();
        for _ in 0..count {
            if self.cursor == 0 {
                return;
            }
            self.cursor -= 1;
            self.cursor = self.line_start();
        }
    }

    fn go_to_next_line(&mut self) {
        self.cursor = self.line_end();
        if self.cursor == self.text.len() {
            self.text.push('\n');
        }
        self.cursor += 1;
    }

    fn erase_line(&mut self, part: u16) {
        let start = if part == 0 { self.cursor } else { self.line_start() };
        let end = if part == 1 { self.cursor } else { self.line_end() };
        self.text.replace_range(start..end, "");
        self.cursor = start;
    }
}

impl Perform for Page {
    fn print(&mut self, character: char) {
        if character == '\x7f' {
            return;
        }
        match self.current() {
            None => self.text.insert(self.cursor, character),
            Some(old) => {
                let place = self.cursor..self.cursor + old.len_utf8();
                self.text.replace_range(place, character.encode_utf8(&mut [0; 4]));
            }
        }
        self.cursor += character.len_utf8();
    }

    fn execute(&mut self, control: u8) {
        match control {
            b'\n' => self.go_to_next_line(),
            b'\r' => self.cursor = self.line_start(),
            b'\t' if self.current().is_none() => self.print('\t'),
            b'\t' => self.go_right(8 - self.column() % 8),
            0x08 => self.go_left(1),
            // Not a control here, but a byte of some other encoding.
            0x80.. => self.print(char::REPLACEMENT_CHARACTER),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], _ignore: bool, action: char) {
        if !intermediates.is_empty() {
            return;
        }
        let first = params.iter().flatten().next().copied().unwrap_or(0);
        let count = usize::from(first.max(1));
        match action {
            'A' => {
                let column = self.column();
                self.go_up(count);
                self.go_right(column);
            }
            'B' | 'E' => {
                for _ in 0..count.min(MAX_COLUMNS) {
                    self.go_to_next_line();
                }
            }
            'C' => self.go_right(count),
            'D' => self.go_left(count),
            'F' => self.go_up(count),
            'G' => self.go_to_column(count - 1),
            'J' if first == 0 => self.text.truncate(self.cursor),
            'K' => self.erase_line(first),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Screen;

    fn shown(printed: &[u8], chunk: usize) -> String {
        let mut screen = Screen::default();
        let mut text = String::new();
        for piece in printed.chunks(chunk) {
            screen.push(piece);
            text += &screen.take_settled();
        }
        text + &screen.take_all()
    }

    #[test]
    fn output_is_what_a_terminal_shows_however_it_is_split() {
        let cases: [(&[u8], &str); 12] = [
            (b"\x1b[1;31mred\x1b[0m\tplain\n", "red\tplain\n"),
            (b"10%\r55%\r100%\ndone\n", "100%\ndone\n"),
            (b"a long line\r\x1b[Kshort\n", "short\n"),
            (b"one\r\ntwo\r\n", "one\ntwo\n"),
            (b"a: 1\nb: 1\n\x1b[2A\x1b[2Ka: 2\n\x1b[2Kb: 2\nend", "a: 2\nb: 2\nend"),
            (b"wait |\x08/\x08-\x08ok\n", "wait ok\n"),
            (b"N\x08NA\x08A", "NA"),
            (b"\x1b]8;;http://a\x1b\\link\x1b]8;;\x07\n", "link\n"),
            (b"\x1b]0;never closed\nstill here\n", "\nstill here\n"),
            (b"a\0\0\x07\x7fb", "ab"),
            (b"caf\xe9\n", "caf\u{FFFD}\n"),
            ("語語\r日\x1b[?25h\n".as_bytes(), "日語\n"),
        ];
        for (printed, expected) in cases {
            for chunk in [1, 2, 3, 100] {
                assert_eq!(shown(printed, chunk), expected, "{:?}", printed.escape_ascii().to_string());
            }
        }
    }

    #[test]
    fn long_output_loses_nothing() {
        let printed = "ünï \x1b[32mok\x1b[m\n".repeat(20_000);
        assert_eq!(shown(printed.as_bytes(), 4097), "ünï ok\n".repeat(20_000));
    }

    #[test]
    fn no_jumble_of_controls_gets_through() {
        let pieces = ["\x1b", "[", "9", "A", "B", "C", "D", "G", "J", "K", "\r", "\n", "\x08", "語", "\t"];
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let printed: String = (0..40).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            assert!(!shown(printed.as_bytes(), 5).contains(['\x1b', '\r', '\x08']), "{printed:?}");
        }
    }
}
