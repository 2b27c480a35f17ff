//! Lays out one question as lines.
//!
//! Text from the agent or the host is always indented or follows a bar, so that it cannot imitate
//! the window's own headings.

use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

use super::text::{TextKind, with_margin, wrap};
use super::theme::{ACCENT, CAUTION, DANGER, FAINT, GOOD, ROOT, STRONG, Theme, colour_of};
use crate::inbox::messages::{Block, BlockStyle, Kind, Protection, Protections, Question, Time};
use crate::support::wording::span;

const LABEL_WIDTH: usize = 12;

pub fn colour(question: &Question) -> Color {
    match &question.kind {
        Kind::Approval(approval) => colour_of(approval.class),
        Kind::Confirm | Kind::FirstUse => CAUTION,
        Kind::Secret | Kind::Notice => ROOT,
    }
}

pub fn title(question: &Question, theme: Theme) -> Line<'static> {
    let label = match &question.kind {
        Kind::Approval(approval) => approval.class.to_string().to_uppercase(),
        Kind::Confirm | Kind::FirstUse => "CONFIRM".into(),
        Kind::Secret | Kind::Notice => "PROMPT".into(),
    };
    let mut title = Line::from_iter([Span::raw("─"), theme.badge(&label, colour(question))]);
    if let Kind::Approval(approval) = &question.kind
        && approval.privileged
    {
        let who = approval.other_user.as_ref().map_or("ROOT".into(), |user| format!("AS {user}"));
        title.extend([Span::raw("─"), theme.badge(&who, ROOT)]);
    }
    title
}

pub fn lines(question: &Question, width: usize, theme: Theme, now: Time) -> Vec<Line<'static>> {
    let mut page = Page { lines: Vec::new(), width, theme };
    if !matches!(question.kind, Kind::Approval(_)) {
        for row in wrap(&question.summary, width, STRONG, TextKind::Prose) {
            page.lines.push(Line::from(row));
        }
        page.lines.push(Line::default());
    }
    let hosts_label = if question.hosts.len() > 1 { "Hosts" } else { "Host" };
    page.field(hosts_label, [question.hosts.join(", ")], STRONG);
    page.field("From", [format!("{} in {}", question.client, question.directory)], Style::new());
    if let Kind::Approval(approval) = &question.kind {
        page.field("Because", &approval.reasons, theme.paint(colour(question)));
        page.field(
            "Agent claims",
            approval.agent_note.iter().map(|note| format!("“{note}”")),
            Style::new().italic(),
        );
        page.protections(question);
        if let Some(time) = approval.last_ran {
            page.field("Last ran", [format!("{} ago", span(now - time))], theme.paint(CAUTION));
        }
    }
    for block in question.blocks_to_show() {
        page.block(block);
    }
    if question.preview.loading {
        page.lines.extend([Line::default(), Line::styled("Looking at what it would hit…", FAINT)]);
    }
    page.lines
}

fn phrases(all: &[String]) -> String {
    const MAX_SHOWN: usize = 5;
    let mut shown: Vec<String> = all.iter().take(MAX_SHOWN).cloned().collect();
    shown.extend(
        (all.len() > MAX_SHOWN).then(|| crate::support::wording::and_more(all.len() - MAX_SHOWN)),
    );
    shown.join("; ")
}

fn switch_hint(protection: &Protection, key: &str, name: &str) -> String {
    match protection {
        Protection { can_be_switched: false, .. } => String::new(),
        Protection { is_on: true, .. } => format!("  ({key}: {name} off)"),
        Protection { is_on: false, .. } => format!("  ({key}: {name} on)"),
    }
}

struct Page {
    lines: Vec<Line<'static>>,
    width: usize,
    theme: Theme,
}

impl Page {
    /// Adds a label with its values beside it, each starting a line. With no values it adds
    /// nothing.
    fn field(
        &mut self,
        label: &str,
        values: impl IntoIterator<Item = impl AsRef<str>>,
        style: Style,
    ) {
        let width = self.width.saturating_sub(LABEL_WIDTH + 2);
        let mut rows = Vec::new();
        for value in values {
            rows.extend(wrap(value.as_ref(), width, style, TextKind::Prose));
        }
        let margin = |label: &str| Span::styled(format!("{label:LABEL_WIDTH$}  "), FAINT);
        self.lines.extend(with_margin(margin(label), margin(""), rows));
    }

    fn protections(&mut self, question: &Question) {
        let Protections { undo, guard, .. } = &question.protections;
        let style = |protection: &Protection, theme: Theme| {
            theme.paint(if protection.is_in_force() { GOOD } else { CAUTION })
        };
        if let Some(undo) = undo {
            self.stakes(question, undo);
        }
        if let Some(guard) = guard {
            let text = match &guard.obstacle {
                Some(obstacle) => format!("NOT guarded: {obstacle}"),
                None if !guard.is_on => "NOT guarded against a lockout".to_owned(),
                None => "Guarded: reverted unless a new login works".to_owned(),
            };
            self.field(
                "Login",
                [text + &switch_hint(guard, "l", "guard")],
                style(guard, self.theme),
            );
        }
    }

    /// What is not saved comes first, since that is what the person must weigh.
    fn stakes(&mut self, question: &Question, undo: &Protection) {
        let Protections { stakes, .. } = &question.protections;
        let mut not_saved = stakes.not_saved();
        let mut lines = Vec::new();
        if let Some(obstacle) = &undo.obstacle {
            not_saved.insert(0, format!("its files, since {obstacle}"));
        } else if !undo.is_on {
            not_saved.insert(0, "its files, since saving is off".to_owned());
        }
        if !not_saved.is_empty() {
            lines.push((format!("Not saved: {}.", phrases(&not_saved)), CAUTION));
        }
        if undo.is_in_force() && !stakes.saved.is_empty() {
            let saved = format!("Saved: {}.", phrases(&stakes.saved));
            lines.push((if question.preview.loading { "…".to_owned() } else { saved }, GOOD));
        }
        let mut keys = Vec::new();
        keys.extend(undo.can_be_switched.then_some(if undo.is_on {
            "k: don't save"
        } else {
            "k: save"
        }));
        keys.extend(question.protections.can_save_more().then_some("s: save a path"));
        if let Some((last, _)) = lines.last_mut().filter(|_| !keys.is_empty()) {
            *last += &format!("  ({})", keys.join(", "));
        }
        for (index, (text, colour)) in lines.into_iter().enumerate() {
            self.field(if index == 0 { "Undo" } else { "" }, [text], self.theme.paint(colour));
        }
    }

    fn block(&mut self, block: &Block) {
        self.lines.push(Line::default());
        // A title may hold a path. It is wrapped so that all of it shows, and its later rows are
        // marked so that they cannot pass for titles of their own.
        let title = wrap(&block.title, self.width.saturating_sub(2), FAINT, TextKind::Prose);
        self.lines.extend(with_margin(Span::raw(""), Span::styled("↪ ", FAINT), title));
        let text = block.text.strip_suffix('\n').unwrap_or(&block.text);
        for line in text.split('\n') {
            match block.style {
                BlockStyle::Plain => self.block_line(line, Style::new(), TextKind::Prose),
                BlockStyle::Code => self.block_line(line, STRONG, TextKind::Code),
                BlockStyle::Diff => self.block_line(line, self.diff_style(line), TextKind::Code),
            }
        }
    }

    fn block_line(&mut self, line: &str, style: Style, kind: TextKind) {
        let margin = |text| Span::styled(text, self.theme.paint(ACCENT));
        let [first_margin, later_margin] = match kind {
            TextKind::Prose => [margin("  "), margin("    ")],
            TextKind::Code => [margin("┃ "), margin("↪ ")],
        };
        let rows = wrap(line, self.width.saturating_sub(later_margin.width()), style, kind);
        self.lines.extend(with_margin(first_margin, later_margin, rows));
    }

    fn diff_style(&self, line: &str) -> Style {
        match line.chars().next() {
            Some('+') => self.theme.paint(GOOD),
            Some('-') => self.theme.paint(DANGER),
            Some('@') => FAINT,
            _ => Style::new(),
        }
    }
}
