//! The window's state. It does no I/O and reads no clock.

use std::time::{Duration, Instant};

use super::arming::{Arming, QUIET_AFTER, QUIET_BEFORE};
use super::browsing::{Cursor, Filter, Handle};
use super::errand::{Errand, Notice};
use super::history::{History, Reading};
use super::theme::Theme;
use crate::inbox::messages::{
    Approval, Attendance, FromWindow, Kind, Overview, Question, Reply, Time, ToWindow,
};

/// How long no question is shown after one is withdrawn, so that a key meant for the withdrawn
/// question cannot answer the next.
const GAP_AFTER_WITHDRAWAL: Duration = Duration::from_secs(2);
/// The keys may arm between drawing the screen and planning the next redraw. A redraw is still
/// planned if they armed less than this long ago.
const REDRAW_MARGIN: Duration = Duration::from_millis(20);

/// The present by both clocks: `instant` times the keys, and `time` gives the ages that are shown.
#[derive(Clone, Copy)]
pub struct Moment {
    pub instant: Instant,
    pub time: Time,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::Display, strum::VariantArray)]
pub enum Tab {
    #[default]
    Approvals,
    Activity,
    Hosts,
    Grants,
    Jobs,
    Rules,
}

/// What fills the tab.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum View {
    /// Its question or its list.
    #[default]
    Usual,
    /// All that is known of the selected row.
    Details,
    Keys,
}

/// What the person is typing, other than the answer to a question.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Message,
    PathToSave,
    Filter,
}

/// What a frame showed.
#[derive(Default)]
pub struct Drawn {
    pub extent: Extent,
    pub rows: Vec<Handle>,
}

/// How much there is to scroll through, and how much of it fits.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub lines: usize,
    pub visible: usize,
}

impl Extent {
    /// The scroll position at which the last line is in view.
    pub fn last_offset(self) -> usize {
        self.lines.saturating_sub(self.visible)
    }
}

/// An approval key that was pressed. It takes effect after [`QUIET_AFTER`] unless typing follows.
pub struct PendingApproval {
    pub reply: Reply,
    pub pressed_at: Instant,
}

impl PendingApproval {
    fn due_at(&self) -> Instant {
        self.pressed_at + QUIET_AFTER
    }
}

/// A pause in which no question is shown, so that keys meant for something else answer nothing.
#[derive(Clone, Copy)]
pub struct Gap {
    pub until: Instant,
    pub reason: GapReason,
}

#[derive(Clone, Copy)]
pub enum GapReason {
    /// The question with this id left the screen before it was answered.
    Gone(u64),
    /// A question came while a filter was typed.
    FilterEnded,
    /// A prompt is next, and what was being typed for something else must not become its answer.
    PromptIsNext,
}

#[derive(Default)]
pub struct App {
    pub theme: Theme,
    pub tab: Tab,
    pub overview: Overview,
    pub history: History,
    pub view: View,
    pub cursor: Cursor,
    pub filter: Filter,
    /// The first line in view of a page that scrolls.
    pub position: usize,
    pub extent: Extent,
    pub arming: Arming,
    /// A profile's name, a secret or a message, as typed so far.
    pub input: String,
    pub field: Option<Field>,
    pub pending_approval: Option<PendingApproval>,
    pub gap: Option<Gap>,
    /// Messages that wait to be sent to the daemon.
    pub outbox: Vec<FromWindow>,
    /// Errands that wait to be started.
    pub errands: Vec<Errand>,
    pub notice: Option<Notice>,
    /// A question has come while a filter is typed, and shows when that ends.
    pub is_holding_back: bool,
    pub wants_bell: bool,
    pub wants_to_quit: bool,
    /// The question to answer next. It may be hidden by a gap or by another tab.
    front: Option<Box<Question>>,
    /// The last question answered, as it then stood. The daemon may send it once more before it
    /// reads our reply, and it must not be shown again. If its attendance has changed, the reply may
    /// not have counted.
    answered: Option<(u64, Attendance)>,
    /// The person has asked to go back from the question on screen, so its going is no surprise.
    is_going_back: bool,
    /// The last question that the daemon was asked to keep in front.
    kept: Option<u64>,
}

impl App {
    pub fn new(colour: bool) -> Self {
        Self { theme: Theme { colour }, ..Self::default() }
    }

    /// The question on screen.
    pub fn question(&self) -> Option<&Question> {
        let is_covered =
            self.gap.is_some() || self.view == View::Keys || self.field == Some(Field::Filter);
        self.front.as_deref().filter(|_| self.tab == Tab::Approvals && !is_covered)
    }

    /// Whether the screen shows a list, or the details of one of its rows.
    pub fn shows_list(&self) -> bool {
        let shows_gap = self.tab == Tab::Approvals && self.gap.is_some();
        self.view != View::Keys && self.question().is_none() && !shows_gap
    }

    /// Whether the question on screen can be approved at all.
    pub fn takes_a_yes(&self) -> bool {
        self.question().is_some_and(|question| question.attendance != Attendance::Orphaned)
    }

    pub fn is_showing_parked(&self) -> bool {
        self.question().is_some_and(|question| question.accepts(&Reply::RunNow))
    }

    pub fn approval(&self) -> Option<&Approval> {
        match &self.question()?.kind {
            Kind::Approval(approval) => Some(approval),
            Kind::Confirm | Kind::FirstUse | Kind::Secret | Kind::Notice => None,
        }
    }

    pub fn name_to_type(&self) -> Option<&str> {
        self.approval()?.name_to_type.as_deref().filter(|_| self.takes_a_yes())
    }

    pub fn is_asking_secret(&self) -> bool {
        self.question().is_some_and(|question| question.kind == Kind::Secret)
    }

    pub fn is_showing_notice(&self) -> bool {
        self.question().is_some_and(|question| question.kind == Kind::Notice)
    }

    /// Whether keys go into a text field: a secret, a message, a path or a filter.
    pub fn has_text_field(&self) -> bool {
        self.field.is_some() || self.is_asking_secret()
    }

    pub fn receive(&mut self, message: ToWindow, now: Instant) {
        match message {
            ToWindow::Overview(overview) => {
                if overview.status.waiting.len() > self.overview.status.waiting.len() {
                    self.wants_bell = true;
                }
                self.history.note(&overview, now);
                self.overview = *overview;
            }
            ToWindow::Front(Some(question))
                if Some((question.id, question.attendance)) == self.answered =>
            {
                self.set_front(None, now)
            }
            ToWindow::Front(next) => self.set_front(next, now),
            ToWindow::Occupied => self.wants_to_quit = true,
        }
    }

    fn set_front(&mut self, next: Option<Box<Question>>, now: Instant) {
        let current_id = self.front.as_ref().map(|question| question.id);
        let next_id = next.as_ref().map(|question| question.id);
        let was_going_back = std::mem::take(&mut self.is_going_back);
        self.answered.take_if(|(id, _)| Some(*id) == next_id);
        if next_id == current_id {
            // Its preview or its attendance has changed. The person must see that before they approve.
            self.arming.disarm();
            let is_offered = |reply: &Reply| next.as_ref().is_some_and(|next| next.accepts(reply));
            self.pending_approval.take_if(|pending| !is_offered(&pending.reply));
            self.front = next;
            return;
        }
        let is_expected = was_going_back && next.is_none();
        if let Some(gap) = self.gap_before(next.as_deref(), now).filter(|_| !is_expected) {
            self.gap = Some(gap);
        }
        let is_first_in_queue = self.front.is_none();
        if is_first_in_queue {
            self.wants_bell |=
                next.as_ref().is_some_and(|next| next.attendance == Attendance::Awaited);
        }
        if self.field == Some(Field::Filter) {
            self.is_holding_back = next.is_some() && (is_first_in_queue || self.is_holding_back);
        } else if is_first_in_queue || self.tab == Tab::Approvals {
            self.open(Tab::Approvals);
        }
        self.front = next;
    }

    /// The pause that is needed before `next` replaces what is on screen, if any.
    fn gap_before(&self, next: Option<&Question>, now: Instant) -> Option<Gap> {
        let gone = |shown: &Question| Gap {
            until: now + GAP_AFTER_WITHDRAWAL,
            reason: GapReason::Gone(shown.id),
        };
        let before_prompt = Gap { until: now + QUIET_BEFORE, reason: GapReason::PromptIsNext };
        let prompt_is_next = next.is_some_and(|next| next.kind.is_prompt());
        match self.question().map(|shown| &shown.kind) {
            Some(Kind::Notice) => None,
            Some(Kind::Approval(_) | Kind::Confirm | Kind::FirstUse) if prompt_is_next => {
                Some(before_prompt)
            }
            Some(Kind::Approval(_) | Kind::Confirm | Kind::FirstUse | Kind::Secret) => {
                self.question().map(gone)
            }
            None if self.field == Some(Field::Filter) => None,
            None if prompt_is_next && self.arming.is_typing(now) => Some(before_prompt),
            None => None,
        }
    }

    /// Shows a tab from its top, and forgets whatever was typed or pressed.
    pub fn open(&mut self, tab: Tab) {
        self.tab = tab;
        self.cursor = Cursor::default();
        self.filter = Filter::default();
        self.is_holding_back = false;
        self.show(View::Usual);
    }

    /// Like [`Self::open`], but the tab keeps its selection and its filter.
    pub fn show(&mut self, view: View) {
        self.view = view;
        self.position = 0;
        self.field = None;
        self.pending_approval = None;
        self.input.clear();
        self.arming.disarm();
    }

    pub fn end_filter(&mut self, now: Instant) {
        self.field = None;
        if self.is_holding_back || (self.tab == Tab::Approvals && self.front.is_some()) {
            self.open(Tab::Approvals);
            self.gap = Some(Gap { until: now + QUIET_BEFORE, reason: GapReason::FilterEnded });
        }
    }

    /// A key shows that the person is reading the request, so it must stay if it is parked meanwhile.
    pub fn keep_in_front(&mut self, shown: Option<u64>) {
        let is_being_read = self.question().is_some_and(|question| {
            Some(question.id) == shown && question.attendance == Attendance::Awaited
        });
        if is_being_read && self.approval().is_some() && self.kept != shown {
            self.kept = shown;
            self.outbox.push(FromWindow::Choose { question: shown });
        }
    }

    /// Leaves the parked question on screen unanswered.
    pub fn go_back(&mut self) {
        self.is_going_back = true;
        self.arming.disarm();
        self.outbox.push(FromWindow::Choose { question: None });
    }

    pub fn next_reading(&mut self, now: Instant) -> Option<Reading> {
        let filter =
            if self.tab == Tab::Activity { self.filter.clone() } else { Filter::default() };
        self.history.next_reading(filter, &self.overview, now)
    }

    pub fn reply(&mut self, reply: Reply) {
        if let Some(question) = self.front.take() {
            self.answered = Some((question.id, question.attendance));
            self.outbox.push(FromWindow::Reply { question: question.id, reply });
        }
        self.open(Tab::Approvals);
    }

    /// Notes what the last frame showed. It is `None` if the terminal was too small.
    pub fn was_drawn(&mut self, drawn: Option<Drawn>, now: Instant) {
        let was_too_small = drawn.is_none();
        let Drawn { extent, rows } = drawn.unwrap_or_default();
        (self.extent, self.cursor.rows) = (extent, rows);
        self.position = self.position.min(self.extent.last_offset());
        if was_too_small {
            self.arming.disarm();
            return;
        }
        let is_complete = self.question().is_some_and(|question| !question.preview.loading);
        if is_complete && self.position == self.extent.last_offset() {
            self.arming.note_end_shown(now);
        }
    }

    /// Ends a gap and sends a pending approval, each if its time has come.
    pub fn tick(&mut self, now: Instant) {
        if self.gap.is_some_and(|gap| now >= gap.until) {
            self.gap = None;
        }
        if let Some(pending) = &self.pending_approval
            && now >= pending.due_at()
        {
            self.reply(pending.reply.clone());
        }
    }

    /// How long until the screen changes without a key or a message. `None` if it never does.
    pub fn next_change(&self, now: Instant) -> Option<Duration> {
        let mut changes = Vec::from_iter(self.history.due_at());
        if let Some(gap) = self.gap {
            changes.push(gap.until);
        }
        if let Some(pending) = &self.pending_approval {
            changes.push(pending.due_at());
        }
        if let Some(armed_at) = self.arming.armed_at()
            && armed_at + REDRAW_MARGIN > now
        {
            changes.push(armed_at);
        }
        if self.shows_a_clock() {
            changes.push(now + Duration::from_secs(1));
        }
        let earliest = changes.into_iter().min()?;
        Some(earliest.saturating_duration_since(now))
    }

    /// Whether the screen shows an age or a time left, which must be redrawn each second.
    fn shows_a_clock(&self) -> bool {
        match self.tab {
            Tab::Approvals => self.question().is_some(),
            Tab::Grants => !self.overview.grants.is_empty(),
            Tab::Jobs => !self.overview.jobs.is_empty(),
            Tab::Activity | Tab::Hosts | Tab::Rules => false,
        }
    }
}
