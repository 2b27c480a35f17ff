//! The Grants tab: what the person has allowed ahead of time, and for how much longer.

use super::{Listing, Row, Section, date_and_time, plain};
use crate::inbox::messages::{FromWindow, GrantView, Time};
use crate::support::wording::span;
use crate::window::app::App;
use crate::window::browsing::Effect;

pub fn listing(app: &App, now: Time) -> Listing {
    let rows = app.overview.grants.iter().map(|grant| row(grant, now)).collect();
    let section = Section::new(&["Left", "Client", "Host", "Covers"], rows)
        .or_else("No grants. Press g on a request to give one.");
    Listing::new("Grants", vec![section])
}

fn row(grant: &GrantView, now: Time) -> Row {
    let left = if grant.until > now { span(grant.until - now) } else { "expired".into() };
    let cells = [&left, &grant.client, &grant.host, &grant.covers].map(|text| plain(text));
    Row::new(grant.id, cells.into())
        .detail("covers", &grant.covers)
        .detail("host", &grant.host)
        .detail("client", &grant.client)
        .detail("until", date_and_time(grant.until))
        .action("r", "revoke", Effect::Send(FromWindow::Revoke { grant: grant.id }))
}
