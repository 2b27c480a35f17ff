//! Telling a deliberate key from typing that was meant for somewhere else.

use std::time::{Duration, Instant};

/// The pause that must come before an approval key.
pub const QUIET_BEFORE: Duration = Duration::from_millis(500);
/// The pause that must follow it, or it was the first letter of a word.
pub const QUIET_AFTER: Duration = Duration::from_millis(300);

#[derive(Default)]
pub struct Arming {
    /// When the request's last line came onto the screen.
    end_shown: Option<Instant>,
    last_key: Option<Instant>,
    /// The last key meant nothing here, so those right behind it are part of the same typing.
    is_stray: bool,
}

impl Arming {
    pub fn disarm(&mut self) {
        self.end_shown = None;
    }

    pub fn end_is_shown(&mut self, now: Instant) {
        self.end_shown.get_or_insert(now);
    }

    /// When approval keys arm, if no further key comes.
    pub fn armed_at(&self) -> Option<Instant> {
        Some(self.end_shown?.max(self.last_key.unwrap_or(self.end_shown?)) + QUIET_BEFORE)
    }

    pub fn is_armed(&self, now: Instant) -> bool {
        self.armed_at().is_some_and(|armed_at| now >= armed_at)
    }

    pub fn is_typing(&self, now: Instant) -> bool {
        self.is_stray && self.last_key.is_some_and(|last| now < last + QUIET_BEFORE)
    }

    pub fn note_key(&mut self, now: Instant, is_stray: bool) {
        (self.last_key, self.is_stray) = (Some(now), is_stray);
    }
}
