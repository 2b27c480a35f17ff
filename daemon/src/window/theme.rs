//! The window's colours. Whatever a colour says is also said in words or bold type, so nothing is
//! lost under `NO_COLOR`.

use ratatui::style::{Color, Style};
use ratatui::text::Span;

use crate::view::Tone;

pub const ACCENT: Color = Color::Cyan;
pub const GOOD: Color = Color::Green;
pub const CAUTION: Color = Color::Yellow;
pub const DANGER: Color = Color::Red;
pub const ROOT: Color = Color::Magenta;

pub const FAINT: Style = Style::new().dim();
pub const STRONG: Style = Style::new().bold();

#[derive(Clone, Copy, Default)]
pub struct Theme {
    pub colour: bool,
}

impl Theme {
    /// The style for text in `colour`, or a plain style if colours are off.
    pub fn paint(self, colour: Color) -> Style {
        if self.colour { Style::new().fg(colour) } else { Style::new() }
    }

    pub fn style(self, tone: Tone) -> Style {
        match tone {
            Tone::Plain => Style::new(),
            Tone::Faint => FAINT,
            Tone::Strong => STRONG,
            Tone::Quoted => Style::new().italic(),
            coloured => self.paint(colour_of(coloured)),
        }
    }

    /// A short label on a coloured background.
    pub fn badge(self, text: &str, colour: Color) -> Span<'static> {
        Span::styled(format!(" {text} "), self.paint(colour).reversed().bold())
    }
}

pub fn colour_of(tone: impl Into<Tone>) -> Color {
    match tone.into() {
        Tone::Good => GOOD,
        Tone::Accent => ACCENT,
        Tone::Caution => CAUTION,
        Tone::Danger => DANGER,
        Tone::Root => ROOT,
        Tone::Plain | Tone::Faint | Tone::Strong | Tone::Quoted => Color::Reset,
    }
}
