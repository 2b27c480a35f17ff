//! Pairing a phone: a link that works once, a new passkey, and a code that the person compares.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use jiff::Timestamp;
use tokio::time::timeout;

use super::paired::{Phone, PhoneView};
use super::switch::Phones;
use crate::call::Call;
use crate::config::profiles::ProfileSet;
use crate::inbox::Unanswered;
use crate::inbox::messages::{Block, Kind, Question};

const MAX_PHONES: usize = 16;

impl Phones {
    /// Hands `show` the link, which works for `lifetime`. Gives the new phone's name.
    pub async fn pair(
        self: &Arc<Self>,
        set: &ProfileSet,
        call: &Call,
        lifetime: Duration,
        show: impl FnOnce(String),
    ) -> anyhow::Result<String> {
        ensure!(self.list().len() < MAX_PHONES, "{MAX_PHONES} phones are paired; remove one first");
        let site = self.turn_on(set, call).await?;
        self.inbox.presence.summon(&call.session.info, None);
        ensure!(self.inbox.presence.settled().await, Unanswered::NoWindow);

        let (token, arrival) = site.passkeys.invite()?;
        show(format!("{}#pair={token}", site.setting.url));
        let arrived = call.cancel.run_until_cancelled(timeout(lifetime, arrival)).await;
        let candidate = match arrived {
            Some(Ok(Ok(candidate))) => candidate,
            Some(Ok(Err(_))) => bail!("a newer link has replaced this one"),
            Some(Err(_)) => bail!("the link has expired"),
            None => bail!("cancelled"),
        };

        let name = self.paired.get(|paired| paired.free_name(&candidate.name));
        let blocks = vec![
            Block::code("Say yes only if your own phone shows this code", &candidate.code),
            Block::plain("What it allows", "That phone can read requests, and approve them."),
        ];
        let summary = format!("Pair the phone “{name}”?");
        let hosts = vec![site.setting.url.to_string()];
        let question = Question::new(&call.session, hosts, summary, Kind::Confirm, blocks);
        self.inbox.prompt(question, call).await.context("the phone is not paired")?;

        let view = PhoneView {
            name: name.clone(),
            site: site.passkeys.site.clone(),
            paired_at: Timestamp::now(),
        };
        let phone = Phone { view, passkey: candidate.passkey };
        let saved = self.paired.change(|paired| paired.phones.push(phone)).await;
        self.tell_inbox();
        saved.context("the phone is paired only until the daemon stops")?;
        Ok(name)
    }
}
