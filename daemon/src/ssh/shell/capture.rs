//! Output of any size in bounded memory. It keeps the start and the end, and counts the rest.

use std::collections::VecDeque;

use crate::masking::Mask;

pub const KEPT_BYTES: usize = 128 << 10;
/// A line that a cut has broken is left out, if no more than this is left of it.
const BROKEN_LINE_BYTES: usize = 2 << 10;

#[derive(Debug, Default)]
pub struct Capture {
    /// How many bytes it keeps beyond [`KEPT_BYTES`].
    extra: usize,
    /// The first bytes, at most half of all that it keeps.
    head: Vec<u8>,
    /// As many of the latest bytes after those.
    tail: VecDeque<u8>,
    /// The number of bytes pushed, whether kept or not.
    pub total: u64,
}

impl Capture {
    pub fn with_extra(extra: usize) -> Self {
        Self { extra, ..Self::default() }
    }

    pub fn push(&mut self, data: &[u8]) {
        let half = (KEPT_BYTES + self.extra) / 2;
        self.total += data.len() as u64;
        let room_in_head = half - self.head.len();
        let (for_head, for_tail) = data.split_at(data.len().min(room_in_head));
        self.head.extend(for_head);
        self.tail.extend(last_bytes(for_tail, half));
        let excess = self.tail.len().saturating_sub(half);
        self.tail.drain(..excess);
    }

    /// Returns at most `limit` bytes of the output as text, and the number of bytes left out.
    /// They are left out of the middle, where a line then says so.
    pub fn clipped(&self, limit: usize) -> (String, u64) {
        self.clipped_by(limit.min(KEPT_BYTES), |head, tail| (head, tail))
    }

    /// With no mask this is [`Self::clipped`]. Otherwise it is all that was kept, since a secret
    /// must be masked before it is cut. `file` is what the output shows, if that is known.
    pub fn shown(&self, mask: &Mask, file: Option<&str>, limit: usize) -> (String, u64) {
        if !mask.is_on() {
            return self.clipped(limit);
        }
        let (text, clipped) = self.clipped_by(self.head.len() + self.tail.len(), |head, tail| {
            let end = head.iter().rev().take(BROKEN_LINE_BYTES).take_while(|&&byte| byte != b'\n');
            (&head[..head.len() - end.count()], without_broken_line(tail))
        });
        (mask.output(text.as_bytes(), 0..text.len(), file), clipped)
    }

    /// `trim` may shorten the two ends further.
    fn clipped_by(
        &self,
        limit: usize,
        trim: impl for<'a> Fn(&'a [u8], &'a [u8]) -> (&'a [u8], &'a [u8]),
    ) -> (String, u64) {
        let (tail_front, tail_back) = self.tail.as_slices();
        let kept = [&self.head, tail_front, tail_back].concat();
        if self.total <= limit as u64 {
            return (String::from_utf8_lossy(&kept).into_owned(), 0);
        }
        let (head, tail) = trim(&kept[..limit / 2], last_bytes(&kept, limit / 2));
        let (head, tail) = (whole_characters(head), skip_partial_character(tail));
        let clipped = self.total - (head.len() + tail.len()) as u64;
        let head = String::from_utf8_lossy(head);
        let tail = String::from_utf8_lossy(tail);
        (format!("{head}\n[… {clipped} bytes clipped …]\n{tail}"), clipped)
    }

    /// Everything that was kept.
    pub fn text(&self) -> String {
        let (text, _clipped_bytes) = self.clipped(KEPT_BYTES);
        text
    }
}

/// For text whose start is missing. Its first line could begin in a secret that nothing shows as one.
pub fn without_broken_line(bytes: &[u8]) -> &[u8] {
    let start = bytes.iter().take(BROKEN_LINE_BYTES).take_while(|byte| !b"\r\n".contains(byte));
    &bytes[start.count()..]
}

fn last_bytes(bytes: &[u8], count: usize) -> &[u8] {
    &bytes[bytes.len().saturating_sub(count)..]
}

/// Removes a UTF-8 character that is cut short at the end of `bytes`.
pub fn whole_characters(bytes: &[u8]) -> &[u8] {
    let Some(last_chunk) = bytes.utf8_chunks().last() else { return bytes };
    let invalid_end = last_chunk.invalid();
    match str::from_utf8(invalid_end) {
        // An error without a length means that more bytes could have completed the character.
        Err(error) if error.error_len().is_none() => &bytes[..bytes.len() - invalid_end.len()],
        _ => bytes,
    }
}

/// Removes the rest of a UTF-8 character that began before `bytes`, which is at most three bytes.
fn skip_partial_character(bytes: &[u8]) -> &[u8] {
    let is_continuation = |byte: u8| byte & 0b1100_0000 == 0b1000_0000;
    let partial = bytes.iter().take(3).take_while(|&&byte| is_continuation(byte)).count();
    &bytes[partial..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_stay_whole_and_every_byte_is_counted() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..60 {
            let text = "a€😀".repeat(random.usize(..40_000));
            let mut capture = Capture::default();
            for chunk in text.as_bytes().chunks(random.usize(100..90_000)) {
                capture.push(chunk);
            }
            let limit = if random.bool() { KEPT_BYTES } else { random.usize(10..KEPT_BYTES) };
            let (shown, clipped) = capture.clipped(limit);
            match shown.split_once(&format!("\n[… {clipped} bytes clipped …]\n")) {
                Some((head, tail)) => {
                    assert!(
                        text.starts_with(head)
                            && text.ends_with(tail)
                            && head.len() + tail.len() <= limit
                    );
                    assert_eq!(head.len() + tail.len() + clipped as usize, text.len());
                }
                None => assert_eq!((shown, clipped), (text, 0)),
            }
        }
    }
}
