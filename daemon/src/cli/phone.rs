//! `sshmcpd phone`: pairs, lists and removes phones. Only the window can confirm a pairing.

use anyhow::ensure;
use jiff::tz::TimeZone;
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};
use ssh_mcp_protocol::ask::{next_answer, once};
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::text::printable;
use ssh_mcp_protocol::wire::{Answer, PhoneRequest, Request};

use super::{ask, print};
use crate::phone::PhoneView;
use crate::support::wording::span;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Phone {
    /// How long the pairing link works
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u64).range(1..=3600))]
    seconds: u64,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the paired phones
    List,
    /// Unpair a phone, and end its visits at once
    #[command(alias = "rm")]
    Remove { name: String },
}

impl Phone {
    pub async fn run(self, paths: &Paths) -> anyhow::Result<()> {
        let mut socket = ask::open(paths, ask::session("sshmcpd phone")).await?;
        let mut send = async |request| checked(once(&mut socket, Request::Phone(request)).await?);
        match self.action {
            Some(Action::List) => list(&send(PhoneRequest::List).await?)?,
            Some(Action::Remove { name }) => {
                print(&printable(&send(PhoneRequest::Remove { name }).await?.text));
            }
            None => {
                let link = send(PhoneRequest::Pair { seconds: self.seconds }).await?.text;
                print_code(&link)?;
                let lifetime = span(self.seconds as i64);
                print(&format!(
                    "Scan this with your phone. It works once, for {lifetime}.\n{link}"
                ));
                print(&printable(&checked(next_answer(&mut socket).await?)?.text));
            }
        }
        Ok(())
    }
}

fn checked(answer: Answer) -> anyhow::Result<Answer> {
    ensure!(!answer.is_error, answer.text);
    Ok(answer)
}

fn print_code(link: &str) -> anyhow::Result<()> {
    // A camera needs dark on light, whatever the terminal's theme.
    const BLACK_ON_WHITE: &str = "\x1b[38;5;16;48;5;231m";
    let code = QrCode::with_error_correction_level(link, EcLevel::L).map_err(anyhow::Error::msg)?;
    for row in code.render::<Dense1x2>().build().lines() {
        anstream::println!("{BLACK_ON_WHITE}{row}\x1b[0m");
    }
    Ok(())
}

fn list(answer: &Answer) -> anyhow::Result<()> {
    for warning in answer.text.lines() {
        eprintln!("sshmcpd: {}", printable(warning));
    }
    let phones: Vec<PhoneView> =
        serde_json::from_str(answer.fields.as_deref().unwrap_or_default())?;
    if phones.is_empty() {
        print("No phone is paired. `sshmcpd phone` pairs one.");
    }
    for PhoneView { name, site, paired_at } in phones {
        let day = paired_at.to_zoned_datetime(TimeZone::system()).strftime("%F").to_string();
        print(&printable(&format!("{name}  paired on {day} for {site}")));
    }
    Ok(())
}
