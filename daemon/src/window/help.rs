//! The page of all keys.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::text::{TextKind, with_margin, wrap};
use super::theme::{ACCENT, STRONG, Theme};

const KEY_WIDTH: usize = 12;

const KEYS: &[(&str, &[(&str, &str)])] = &[
    (
        "On a request",
        &[
            ("y  a", "Approve once; approve and remember"),
            ("g  G", "Approve and grant for 15 minutes; the same, more widely"),
            ("h  H", "Approve and grant for 1 hour; for 8 hours"),
            ("n  m", "Deny; deny with a message"),
            ("r", "Plan a parked request afresh, to run it now"),
            ("esc", "Go back from a parked request; deny any other"),
            ("k  s  l", "Switch saving; save a further path; switch the lockout guard"),
            ("p", "Fetch the preview as root"),
        ],
    ),
    (
        "In a list",
        &[
            ("enter  /", "Open the row; filter the list. Esc goes back"),
            ("u", "Undo the change"),
            ("t  D  h", "Test the host; disconnect it; show its history"),
            ("r  X", "Refresh the job; stop it"),
            ("r", "Revoke the grant, or forget the answer"),
        ],
    ),
    (
        "Everywhere",
        &[
            ("↑ ↓  j k", "Move. So do space, PgUp, PgDn, Home and End"),
            ("tab  1-6", "Switch between tabs"),
            ("P  q", "Pause or resume every session; close the window"),
        ],
    ),
];

pub fn lines(width: usize, theme: Theme) -> Vec<Line<'static>> {
    let margin = |keys: &str| Span::styled(format!("  {keys:KEY_WIDTH$}"), theme.paint(ACCENT));
    let mut lines = Vec::new();
    for (heading, keys) in KEYS {
        lines.push(Line::styled(*heading, STRONG));
        for (keys, meaning) in *keys {
            let room = width.saturating_sub(KEY_WIDTH + 2);
            let rows = wrap(meaning, room, Style::new(), TextKind::Prose);
            lines.extend(with_margin(margin(keys), margin(""), rows));
        }
    }
    lines
}
