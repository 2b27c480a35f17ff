//! What the window knows of the audit log, and when it reads the log again.

use std::path::Path;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use ssh_mcp_classify::Class;

use super::browsing::Filter;
use crate::audit::history::{Item, Query, Standing, read};
use crate::inbox::messages::{Activity, Overview, now};
use crate::view::summary::{Day, MAX_LISTED};

const READING_GAP: Duration = Duration::from_millis(300);
/// Some lines, such as a denial's, are written just after the overview has told of them.
const SECOND_LOOK_AFTER: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct History {
    /// The last 24 hours, newest first. `None` until they have been read.
    pub day: Option<Vec<Item>>,
    /// The latest items that pass the filter.
    pub listed: Vec<Item>,
    /// The calls that had ended when `listed` was read.
    ended: Vec<u64>,
    filter: Filter,
    signs: Option<Signs>,
    heard_at: Option<Instant>,
    last_read_at: Option<Instant>,
    due_at: Option<Instant>,
    needs_second_look: bool,
    is_reading: bool,
}

/// The parts of an overview that change when the history does.
struct Signs {
    /// Those that may change something.
    calls: Vec<CallSign>,
    requests: Vec<String>,
    questions: Vec<u64>,
}

#[derive(PartialEq)]
struct CallSign {
    id: u64,
    has_ended: bool,
    plan_progress: Option<(u64, u64)>,
}

impl Signs {
    fn of(overview: &Overview) -> Self {
        let calls = &overview.activity;
        let may_change = |call: &&Activity| call.class > Some(Class::Read) || spans_hosts(call);
        let sign = |call: &Activity| CallSign {
            id: call.id,
            has_ended: call.ending.is_some(),
            plan_progress: call.count.filter(|_| call.tool == "ssh_plan"),
        };
        let is_request = |id: &&String| calls.iter().all(|call| call.call != **id);
        Self {
            calls: calls.iter().filter(may_change).map(sign).collect(),
            requests: overview.status.open.iter().filter(is_request).cloned().collect(),
            questions: overview.questions.iter().map(|question| question.id).collect(),
        }
    }

    fn has_news_since(&self, earlier: &Self) -> bool {
        self.calls.iter().any(|call| !earlier.calls.contains(call))
            || self.requests != earlier.requests
            || self.questions != earlier.questions
    }
}

/// Whether the log has the call once for each of its hosts, each with a class of its own.
pub fn spans_hosts(call: &Activity) -> bool {
    matches!(call.tool.as_str(), "ssh_fleet" | "ssh_copy")
}

impl History {
    pub fn note(&mut self, overview: &Overview, now: Instant) {
        let signs = Signs::of(overview);
        if self.signs.as_ref().is_none_or(|earlier| signs.has_news_since(earlier)) {
            self.due_at = Some(self.last_read_at.map_or(now, |last| now.max(last + READING_GAP)));
            self.needs_second_look = self.signs.is_some();
        }
        self.signs = Some(signs);
        self.heard_at = Some(now);
    }

    pub fn due_at(&self) -> Option<Instant> {
        self.due_at.filter(|_| !self.is_reading)
    }

    /// The reading to start now, if any. Its result must be given to [`Self::take`].
    pub fn next_reading(
        &mut self,
        filter: Filter,
        overview: &Overview,
        now: Instant,
    ) -> Option<Reading> {
        let is_due = self.due_at.is_some_and(|due_at| now >= due_at);
        if self.is_reading || (!is_due && filter == self.filter) {
            return None;
        }
        if is_due {
            let looks_again = std::mem::take(&mut self.needs_second_look);
            self.due_at = looks_again.then_some(now + SECOND_LOOK_AFTER);
            self.last_read_at = Some(now);
        }
        self.is_reading = true;
        self.filter = filter.clone();
        let ended = overview.activity.iter().filter(|call| call.ending.is_some());
        Some(Reading {
            filter,
            includes_day: is_due,
            open: overview.status.open.clone(),
            open_at: self.heard_at.unwrap_or(now),
            ended: ended.map(|call| call.id).collect(),
        })
    }

    pub fn take(&mut self, found: Found) {
        self.day = found.day.or(self.day.take());
        self.listed = found.listed;
        self.ended = found.ended;
        self.is_reading = false;
    }

    /// Whether the call's last line was in the log when that was read.
    pub fn covers(&self, call: &Activity) -> bool {
        self.ended.contains(&call.id)
    }
}

pub struct Reading {
    filter: Filter,
    includes_day: bool,
    open: Vec<String>,
    /// When `open` was true.
    open_at: Instant,
    ended: Vec<u64>,
}

pub struct Found {
    pub day: Option<Vec<Item>>,
    pub listed: Vec<Item>,
    pub ended: Vec<u64>,
}

impl Reading {
    /// Blocks while it reads the log.
    pub fn run(self, state: &Path) -> Found {
        let open_at = Timestamp::now() - self.open_at.elapsed();
        // A call that began since then only seems cut off. The next overview brings it.
        let is_too_new = |item: &Item| {
            item.standing == Standing::CutOff && item.entry.is_start() && item.entry.time > open_at
        };
        let items = |query: Query| {
            let mut items = read(state, &query, &self.open);
            items.retain(|item| !is_too_new(item));
            items
        };
        let hosts = Vec::from_iter(self.filter.host.map(|host| host.address));
        Found {
            day: self.includes_day.then(|| items(Day::query(now()))),
            listed: items(Query { hosts, words: self.filter.words, ..Query::latest(MAX_LISTED) }),
            ended: self.ended,
        }
    }
}
