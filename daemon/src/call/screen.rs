//! What a terminal shows, as text.

use avt::{Cell, Row};
use itertools::Itertools;

pub const ROWS: usize = 30;
pub const COLUMNS: usize = 100;
const LONGEST_QUERY: usize = 4;

/// It keeps no scrollback, so its size is fixed.
pub struct Screen {
    emulator: avt::Terminal,
    /// The start of a character whose other bytes are still to come.
    unfinished: Vec<u8>,
    /// The last few characters, since a query may come in two pieces.
    recent: String,
}

/// One row, with « and » around what is highlighted.
pub struct ShownRow {
    pub text: String,
    pub end: RowEnd,
}

#[derive(Clone, Copy, PartialEq)]
pub enum RowEnd {
    Line,
    /// The terminal has wrapped it.
    Wrapped,
    /// It reaches the edge, where the program may have wrapped it, as `more` does.
    Full,
}

impl Default for Screen {
    fn default() -> Self {
        let emulator = avt::Terminal::new(COLUMNS, ROWS).expect("the size is not zero");
        Self { emulator, unfinished: Vec::new(), recent: String::new() }
    }
}

impl Screen {
    /// Gives the answers to the program's queries.
    pub fn feed(&mut self, output: &[u8]) -> String {
        let mut bytes = [&self.unfinished, output].concat();
        let last = bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        self.unfinished = bytes.split_off(bytes.len() - last);
        let mut answers = String::new();
        for piece in String::from_utf8_lossy(&bytes).split_inclusive(['n', 'c']) {
            self.emulator.feed(piece);
            self.recent += piece;
            let start = self.recent.len().saturating_sub(LONGEST_QUERY);
            self.recent.drain(..self.recent.floor_char_boundary(start));
            answers.extend(self.answer());
        }
        answers
    }

    fn answer(&self) -> Option<String> {
        let cursor = self.emulator.cursor();
        match self.recent.rsplit_once("\x1b[")?.1 {
            "6n" => Some(format!("\x1b[{};{}R", cursor.row + 1, COLUMNS.min(cursor.col + 1))),
            "5n" => Some("\x1b[0n".to_owned()),
            "c" | "0c" => Some("\x1b[?1;2c".to_owned()),
            _ => None,
        }
    }

    /// A full-screen program asks for another form of the arrow keys, Home and End.
    pub fn as_typed(&self, keys: String) -> String {
        if !self.emulator.cursor_key_app_mode() {
            return keys;
        }
        let replace =
            |keys: String, key| keys.replace(&format!("\x1b[{key}"), &format!("\x1bO{key}"));
        "ABCDFH".chars().fold(keys, replace)
    }

    /// Without any marks.
    pub fn plain_text(&self) -> String {
        let rows = self.emulator.screen().visible_rows();
        rows.map(|row| row.text().trim_end().to_owned()).join("\n").trim_end().to_owned()
    }

    pub fn text(&self) -> String {
        self.rows().iter().map(|row| row.text.trim_end()).join("\n").trim_end().to_owned()
    }

    pub fn rows(&self) -> Vec<ShownRow> {
        let shown = |row: &Row| {
            let end = match row.cells().last() {
                _ if row.wraps_to_next() => RowEnd::Wrapped,
                Some(last) if last.char() != ' ' => RowEnd::Full,
                _ => RowEnd::Line,
            };
            ShownRow { text: marked(row.cells()), end }
        };
        self.emulator.screen().visible_rows().map(shown).collect()
    }
}

fn is_frame(letter: char) -> bool {
    ('─'..='╿').contains(&letter)
}

/// A selection is inverse, or has a background of its own inside a dialog's. The marks go around whole
/// words, so that they split no secret.
fn marked(cells: &[Cell]) -> String {
    let background = |cell: &Cell| (cell.pen().is_inverse(), cell.pen().background());
    let runs = cells.chunk_by(|one, next| background(one) == background(next)).collect_vec();
    let mut letters = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let beside = |index: usize| runs.get(index).map(|run| background(&run[0]));
        let (left, right) = (beside(index.wrapping_sub(1)), beside(index + 1));
        let (is_inverse, colour) = background(&run[0]);
        let is_selected = (is_inverse || (colour.is_some() && left.is_some() && left == right))
            && !run.iter().any(|cell| is_frame(cell.char()));
        let whole = run.iter().filter(|cell| cell.width() > 0);
        letters.extend(whole.map(|cell| (cell.char(), is_selected)));
    }
    let is_gap = |letter: char| letter == ' ' || is_frame(letter);
    let mut text = String::new();
    let mut closing_at = None;
    for word in letters.chunk_by(|one, next| is_gap(one.0) == is_gap(next.0)) {
        let is_selected = word.iter().any(|(_, is_selected)| *is_selected);
        let is_word = !is_gap(word[0].0);
        if !is_selected && let Some(at) = closing_at.take() {
            text.insert(at, '»');
        }
        if is_selected && is_word && closing_at.is_none() {
            text.push('«');
        }
        text.extend(word.iter().map(|(letter, _)| letter));
        if is_selected && is_word {
            closing_at = Some(text.len());
        }
    }
    if let Some(at) = closing_at {
        text.insert(at, '»');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_shows_what_an_xterm_would_however_the_output_is_divided() {
        for (output, shown, answers) in [
            ("abc\r\x1b[4hX", "Xabc", ""),
            ("\t\ta\x1b[Z\x1b[Zb", "        b       a", ""),
            ("\x1b(0lqqk\x1b(B é漢", "┌──┐ é漢", ""),
            ("\r\nab\x1b[6n\x1b[cc", "\nabc", "\x1b[2;3R\x1b[?1;2c"),
            ("a \x1b[7m b c \x1b[m d", "a  «b c»  d", ""),
            ("key=s\x1b[7mec\x1b[mret x", "«key=secret» x", ""),
            ("\x1b[44m \x1b[47m│ \x1b[41m<Ok>\x1b[47m <No> │\x1b[44m ", " │ «<Ok>» <No> │", ""),
        ] {
            for size in [1, 100] {
                let mut screen = Screen::default();
                let said: String =
                    output.as_bytes().chunks(size).map(|one| screen.feed(one)).collect();
                assert_eq!((screen.text().as_str(), said.as_str()), (shown, answers));
            }
        }
    }

    #[test]
    fn no_output_crashes_the_screen_or_outgrows_it() {
        let pieces = [
            "\x1b", "[", "]", "(", ";", "?", "0", "1", "9", "999", "\r", "\n", "\t", "\x08", "漢",
            "\u{301}",
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut screen = Screen::default();
            for _ in 0..300 {
                match rng.u8(..4) {
                    0 => screen.feed(&[rng.u8(..)]),
                    1 => screen.feed(
                        format!("\x1b[{};{}{}", rng.u8(..), rng.u8(..), rng.char('@'..='z'))
                            .as_bytes(),
                    ),
                    _ => screen.feed(pieces[rng.usize(..pieces.len())].as_bytes()),
                };
            }
            assert!(screen.text().lines().count() <= ROWS);
        }
    }
}
