//! Moving through a list, filtering it, and acting on its selected row.

use std::time::Instant;

use crossterm::event::KeyCode;
use ssh_mcp_protocol::status::HostStatus;

use super::app::{App, Field, Tab, View};
use super::arming::Keystroke;
use super::errand::Errand;
use crate::inbox::messages::FromWindow;

#[derive(Clone, Default, PartialEq)]
pub struct Filter {
    pub words: String,
    /// The host to which the activity is narrowed.
    pub host: Option<HostStatus>,
}

/// What the keys need to know of a row.
#[derive(Clone)]
pub struct Handle {
    /// It stays the same while rows come and go around it.
    pub id: String,
    pub actions: Vec<Action>,
}

#[derive(Clone)]
pub struct Action {
    pub key: &'static str,
    pub label: &'static str,
    pub effect: Effect,
}

#[derive(Clone)]
pub enum Effect {
    Send(FromWindow),
    Run(Errand),
    ShowHistory(HostStatus),
}

/// The selection. It stays at the top until it is moved, and from then on with its row.
#[derive(Default)]
pub struct Cursor {
    /// The rows as they were last drawn, so that a key acts on what the person sees.
    pub rows: Vec<Handle>,
    index: usize,
    id: Option<String>,
}

impl Cursor {
    pub fn place_in(&self, rows: &[Handle]) -> usize {
        let found = rows.iter().position(|row| Some(&row.id) == self.id.as_ref());
        found.unwrap_or(self.index).min(rows.len().saturating_sub(1))
    }

    pub fn move_by(&mut self, rows: isize) {
        let last = self.rows.len().saturating_sub(1);
        self.index = self.place_in(&self.rows).saturating_add_signed(rows).min(last);
        self.id = self.rows.get(self.index).map(|row| row.id.clone());
    }

    fn effect_of(&self, code: KeyCode) -> Option<Effect> {
        let key = match code {
            KeyCode::Enter => "enter".to_owned(),
            KeyCode::Delete => "r".to_owned(),
            KeyCode::Char(character) => character.to_string(),
            _ => return None,
        };
        let actions = &self.rows.get(self.place_in(&self.rows))?.actions;
        actions.iter().find(|action| action.key == key).map(|action| action.effect.clone())
    }
}

impl App {
    /// Handles the keys of a list and of its details.
    pub(super) fn browse(&mut self, code: KeyCode) -> Keystroke {
        if !self.shows_list() {
            return Keystroke::Typing;
        }
        if let Some(effect) = self.cursor.effect_of(code) {
            self.carry_out(effect);
            return Keystroke::Command;
        }
        match code {
            KeyCode::Enter | KeyCode::Esc if self.view == View::Details => self.show(View::Usual),
            KeyCode::Enter if !self.cursor.rows.is_empty() => {
                self.cursor.move_by(0);
                self.show(View::Details);
            }
            KeyCode::Char('/') => {
                self.show(View::Usual);
                self.cursor = Cursor::default();
                self.field = Some(Field::Filter);
            }
            KeyCode::Esc => self.filter = Filter::default(),
            _ => return Keystroke::Typing,
        }
        Keystroke::Command
    }

    fn carry_out(&mut self, effect: Effect) {
        match effect {
            Effect::Send(message) => self.outbox.push(message),
            Effect::Run(errand) => {
                self.notice = Some(errand.under_way());
                self.errands.push(errand);
            }
            Effect::ShowHistory(host) => {
                self.open(Tab::Activity);
                self.filter.host = Some(host);
            }
        }
    }

    /// Handles the keys of the filter that are not text. None of them leads straight to a question.
    pub(super) fn control_filter(&mut self, code: KeyCode, now: Instant) {
        match code {
            KeyCode::Enter => self.end_filter(now),
            KeyCode::Esc => {
                self.filter.words.clear();
                self.end_filter(now);
            }
            KeyCode::Down => self.cursor.move_by(1),
            KeyCode::Up => self.cursor.move_by(-1),
            _ => {}
        }
    }
}
