//! What each key does.

use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use strum::VariantArray;

use super::app::{App, Field, PendingApproval, Tab, View};
use super::arming::{Keystroke, QUIET_BEFORE};
use crate::inbox::messages::{Extra, FromWindow, Kind, ProtectionKind, Reply};

/// Keys closer together than this come from a paste or a program, not from fingers.
const HUMAN_GAP: Duration = Duration::from_millis(25);
/// ssh reads at most 1023 bytes of an answer.
const MAX_INPUT_BYTES: usize = 1000;

impl App {
    pub fn press(&mut self, key: KeyEvent, now: Instant) {
        if self.shows_list() {
            self.notice = None;
        }
        let shown = self.question().map(|question| question.id);
        let keystroke = self.handle_key(key, now);
        self.keep_in_front(shown);
        self.arming.note_key(now, keystroke);
        // A gap lasts for as long as the typing does.
        if let Some(gap) = &mut self.gap {
            gap.until = gap.until.max(now + QUIET_BEFORE);
        }
    }

    /// A paste can fill in a text field, but never submits it.
    pub fn paste(&mut self, text: &str, now: Instant) {
        if self.has_text_field() {
            for character in text.chars().filter(|character| !character.is_control()) {
                self.insert(character);
            }
        }
        self.pending_approval = None;
        self.arming.note_key(now, Keystroke::Typing);
    }

    fn handle_key(&mut self, key: KeyEvent, now: Instant) -> Keystroke {
        let pending_approval = self.pending_approval.take();
        if key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL {
            self.wants_to_quit = true;
            return Keystroke::Command;
        }
        if let Some(pending) = pending_approval {
            // People follow a `y` with Enter out of habit. Any other key cancels the approval.
            if key.code == KeyCode::Enter && now >= pending.pressed_at + HUMAN_GAP {
                self.reply(pending.reply);
                return Keystroke::Command;
            }
            return Keystroke::Typing;
        }
        if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) {
            return Keystroke::Typing;
        }
        if self.has_text_field() {
            return self.edit_text_field(key.code, now);
        }
        if matches!(key.code, KeyCode::Char(_)) && self.arming.is_typing(now) {
            return Keystroke::Typing;
        }
        // Each of these gets the key only if those before it had no use for it.
        let mut keystroke = self.type_name(key.code, now);
        if keystroke == Keystroke::Typing {
            keystroke = self.answer(key.code, now);
        }
        if keystroke == Keystroke::Typing {
            keystroke = self.browse(key.code);
        }
        if keystroke == Keystroke::Typing {
            keystroke = self.navigate(key.code);
        }
        keystroke
    }

    fn typed(&mut self) -> &mut String {
        if self.field == Some(Field::Filter) { &mut self.filter.words } else { &mut self.input }
    }

    fn insert(&mut self, character: char) {
        if self.typed().len() < MAX_INPUT_BYTES {
            self.typed().push(character);
        }
    }

    fn delete_last_character(&mut self) {
        self.typed().pop();
    }

    fn edit_text_field(&mut self, code: KeyCode, now: Instant) -> Keystroke {
        match code {
            // If the prompt goes away in the middle of a word, the rest must not act as commands.
            KeyCode::Char(character) => {
                self.insert(character);
                return Keystroke::Typing;
            }
            KeyCode::Backspace => self.delete_last_character(),
            _ if self.field == Some(Field::Filter) => self.control_filter(code, now),
            KeyCode::Enter if self.field == Some(Field::PathToSave) => {
                let path = self.input.trim().to_owned();
                let question =
                    self.question().map(|question| question.id).filter(|_| !path.is_empty());
                self.outbox.extend(question.map(|question| FromWindow::Save { question, path }));
                self.open(Tab::Approvals);
                self.arming.disarm();
            }
            KeyCode::Enter if self.field == Some(Field::Message) => {
                let text = self.input.trim();
                let message = if text.is_empty() { None } else { Some(text.to_owned()) };
                self.reply(Reply::No { message });
            }
            KeyCode::Enter if !self.input.is_empty() => self.reply(Reply::Text(self.input.clone())),
            KeyCode::Esc if self.field.is_some() => self.open(Tab::Approvals),
            KeyCode::Esc => self.reply(Reply::No { message: None }),
            other => return self.navigate(other),
        }
        Keystroke::Command
    }

    /// The most dangerous requests are approved by typing the profile's name. This takes only the
    /// keys that continue the name, so that the others keep their meaning.
    fn type_name(&mut self, code: KeyCode, now: Instant) -> Keystroke {
        let Some(rest) = self.name_to_type().and_then(|name| name.strip_prefix(&self.input)) else {
            return Keystroke::Typing;
        };
        let has_begun = !self.input.is_empty();
        match code {
            KeyCode::Char(character)
                if rest.starts_with(character) && (has_begun || self.arming.is_armed(now)) =>
            {
                self.insert(character)
            }
            KeyCode::Enter if rest.is_empty() && has_begun && self.arming.armed_at().is_some() => {
                self.reply(Reply::YesByName(self.input.clone()))
            }
            KeyCode::Backspace => self.delete_last_character(),
            _ => {
                self.input.clear();
                return Keystroke::Typing;
            }
        }
        Keystroke::Command
    }

    /// Handles the keys that answer the question on screen.
    fn answer(&mut self, code: KeyCode, now: Instant) -> Keystroke {
        let Some(question) = self.question() else { return Keystroke::Typing };
        let may_approve = self.arming.is_armed(now) && question.accepts(&Reply::Yes);
        let is_first_use = question.kind == Kind::FirstUse;
        match code {
            KeyCode::Char('d') if may_approve && is_first_use => {
                self.begin_approval(Reply::YesWithFewerQuestions, now)
            }
            KeyCode::Char(key) if may_approve && let Some(extra) = self.extra_for(key) => {
                self.begin_approval(Reply::YesAnd(extra), now)
            }
            KeyCode::Char('y' | 'Y') if may_approve => self.begin_approval(Reply::Yes, now),
            KeyCode::Char('r' | 'R') if self.is_showing_parked() => self.reply(Reply::RunNow),
            KeyCode::Esc if self.is_showing_parked() => self.go_back(),
            KeyCode::Char('n' | 'N') | KeyCode::Esc => self.reply(Reply::No { message: None }),
            KeyCode::Char('m') if self.approval().is_some() => self.field = Some(Field::Message),
            KeyCode::Char('s') if self.takes_a_yes() && question.protections.can_save_more() => {
                self.field = Some(Field::PathToSave)
            }
            KeyCode::Char(key @ ('k' | 'l')) if self.takes_a_yes() => {
                let kind = if key == 'k' { ProtectionKind::Undo } else { ProtectionKind::Guard };
                if question.protections.switchable(kind).is_none() {
                    return Keystroke::Typing;
                }
                self.outbox.push(FromWindow::Switch { question: question.id, kind });
                self.arming.disarm();
            }
            // A root preview runs sudo, so its key must be armed like an approval key.
            KeyCode::Char('p') if question.preview.needs_root && self.arming.is_armed(now) => {
                self.outbox.push(FromWindow::PreviewAsRoot { question: question.id });
            }
            _ => return Keystroke::Typing,
        }
        Keystroke::Command
    }

    /// What the key would give along with a yes, if the request offers that.
    fn extra_for(&self, key: char) -> Option<Extra> {
        let wanted: &[Extra] = match key {
            'a' => &[Extra::Remember],
            'g' => &[Extra::Grant],
            'h' => &[Extra::GrantForAnHour],
            'H' => &[Extra::GrantForEightHours],
            // Where no wider grant is offered, the two keys are the same.
            'G' => &[Extra::WideGrant, Extra::Grant],
            _ => &[],
        };
        let offers = &self.approval()?.offers;
        wanted.iter().copied().find(|extra| offers.iter().any(|(offered, _)| offered == extra))
    }

    fn begin_approval(&mut self, reply: Reply, now: Instant) {
        self.pending_approval = Some(PendingApproval { reply, pressed_at: now });
    }

    /// Handles the keys that change tab, scroll, explain, pause or quit.
    fn navigate(&mut self, code: KeyCode) -> Keystroke {
        let page = self.extent.visible.saturating_sub(1).max(1) as isize;
        let tabs = Tab::VARIANTS;
        let next_tab = tabs[(self.tab as usize + 1) % tabs.len()];
        let previous_tab = tabs[(self.tab as usize + tabs.len() - 1) % tabs.len()];
        match code {
            KeyCode::Char('q') => self.wants_to_quit = true,
            KeyCode::Tab | KeyCode::Right => self.open(next_tab),
            KeyCode::BackTab | KeyCode::Left => self.open(previous_tab),
            KeyCode::Char(digit @ '1'..='9') => match tabs.get(digit as usize - '1' as usize) {
                Some(tab) => self.open(*tab),
                None => return Keystroke::Typing,
            },
            KeyCode::Down | KeyCode::Char('j') => self.move_by(1),
            KeyCode::Up | KeyCode::Char('k') => self.move_by(-1),
            KeyCode::PageDown | KeyCode::Char(' ') => self.move_by(page),
            KeyCode::PageUp => self.move_by(-page),
            KeyCode::Home => self.move_by(isize::MIN),
            KeyCode::End => self.move_by(isize::MAX),
            KeyCode::Char('?') | KeyCode::Esc if self.view == View::Keys => self.show(View::Usual),
            KeyCode::Char('?') => self.show(View::Keys),
            KeyCode::Char('P') => self.outbox.push(FromWindow::SetPaused(!self.overview.is_paused)),
            _ => return Keystroke::Typing,
        }
        Keystroke::Command
    }

    /// Moves the selection of a list, and scrolls anything else.
    fn move_by(&mut self, lines: isize) {
        if self.shows_list() && self.view == View::Usual {
            self.cursor.move_by(lines);
        } else {
            self.position =
                self.position.saturating_add_signed(lines).min(self.extent.last_offset());
        }
    }
}
