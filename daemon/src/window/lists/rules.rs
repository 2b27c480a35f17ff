//! The Rules tab: the answers that the person has had remembered.

use super::{Listing, Row, Section, plain};
use crate::inbox::messages::{AnswerView, FromWindow};
use crate::window::app::App;
use crate::window::browsing::Effect;

pub fn listing(app: &App) -> Listing {
    let rows = app.overview.answers.iter().map(row).collect();
    let section = Section::new(&["Uses", "Host", "Allows"], rows)
        .or_else("No remembered answers. Press a on a request to add one.");
    Listing::new("Remembered answers", vec![section])
}

fn row(answer: &AnswerView) -> Row {
    let cells = vec![plain(&answer.uses.to_string()), plain(&answer.host), plain(&answer.covers)];
    Row::new(answer.id, cells)
        .detail("allows", &answer.covers)
        .detail("host", &answer.host)
        .detail("uses", answer.uses)
        .action("r", "forget", Effect::Send(FromWindow::Forget { answer: answer.id }))
}
