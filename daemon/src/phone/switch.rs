//! Serves the page while the profiles file asks for it and the person has confirmed that.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};
use parking_lot::Mutex;
use ssh_mcp_protocol::wire::SessionInfo;
use tokio_util::task::AbortOnDropHandle;

use super::api::Site;
use super::listener::Listener;
use super::paired::{Confirmed, Paired, PhoneView};
use crate::call::{Call, Session};
use crate::config::profiles::{PhoneSetting, ProfileSet};
use crate::inbox::Inbox;
use crate::inbox::messages::{Block, Kind, Question, Reply};
use crate::masking::Vault;
use crate::support::store::Stored;

pub struct Phones {
    pub(super) inbox: Arc<Inbox>,
    pub(super) paired: Arc<Stored<Paired>>,
    vault: Arc<Vault>,
    state: PathBuf,
    page: Mutex<Page>,
    /// The setting that was last put to the person. Dropping the task withdraws the question.
    asked: Mutex<Option<(PhoneSetting, AbortOnDropHandle<()>)>>,
}

enum Page {
    Off,
    Served { site: Arc<Site>, _listener: Listener },
    Failed(String),
}

impl Phones {
    pub fn load(state: &Path, inbox: Arc<Inbox>, vault: Arc<Vault>) -> Arc<Self> {
        let paired = Stored::load(state.join("phones.json"), Paired::none(), "no phone is paired");
        let (page, asked) = (Mutex::new(Page::Off), Mutex::default());
        Arc::new(Self { inbox, paired, vault, state: state.to_owned(), page, asked })
    }

    /// Follows the set's `phone` setting. A new or changed one is put to the person, once.
    pub async fn notice(self: &Arc<Self>, set: &ProfileSet, session: &SessionInfo) {
        let confirmed = self.confirmed();
        match &set.phone {
            // A slip in the file does not mean that the setting is gone.
            _ if set.exists && set.fault.is_some() => {}
            Some(setting) if confirmed.as_ref().is_some_and(|old| old.setting == *setting) => {
                self.serve(setting);
                // The file may have moved, and the one to watch is the one that has the setting.
                if confirmed.is_some_and(|old| old.file != set.path) {
                    self.store(Some(to_confirm(set, setting))).await;
                }
            }
            Some(setting) => self.ask(to_confirm(set, setting), session),
            None if confirmed.is_some_and(|old| old.file == set.path) => self.keep(None).await,
            None => {}
        }
    }

    /// The profiles file to watch, so that taking the setting out stops the page at once.
    pub fn file_in_use(&self) -> Option<PathBuf> {
        let is_off = matches!(*self.page.lock(), Page::Off);
        self.confirmed().filter(|_| !is_off).map(|confirmed| confirmed.file)
    }

    /// Like [`Self::notice`], but it asks again if need be, and waits until the page is served.
    pub(super) async fn turn_on(&self, set: &ProfileSet, call: &Call) -> anyhow::Result<Arc<Site>> {
        if let Some(fault) = &set.fault {
            bail!("{fault}");
        }
        let setting = set.phone.as_ref().with_context(|| {
            let example = r#""phone": {"url": "https://laptop.example.ts.net"}"#;
            format!("the page is off. Add {example} to the top level of {}", set.path.display())
        })?;
        if self.confirmed().is_none_or(|old| old.setting != *setting) {
            *self.asked.lock() = None;
            let new = to_confirm(set, setting);
            let reply = self.inbox.prompt(question(&new, &call.session), call).await;
            reply.context("the `phone` setting is not confirmed")?;
            self.keep(Some(new)).await;
        }
        self.serve(setting);
        match &*self.page.lock() {
            Page::Served { site, .. } => Ok(site.clone()),
            Page::Failed(reason) => bail!("{reason}"),
            Page::Off => bail!("the page is off"),
        }
    }

    pub fn list(&self) -> Vec<PhoneView> {
        self.paired.get(|paired| paired.phones.iter().map(|phone| phone.view.clone()).collect())
    }

    pub async fn remove(&self, name: &str) -> anyhow::Result<()> {
        let index = self.paired.get(|paired| paired.position(name));
        let index = index.with_context(|| format!("no phone is called {name:?}"))?;
        let saved = self.paired.change(|paired| drop(paired.phones.remove(index))).await;
        self.tell_inbox();
        saved.context("the phone is removed only until the daemon stops")
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::from_iter(self.paired.fault.clone());
        if let Page::Failed(reason) = &*self.page.lock() {
            warnings.push(reason.clone());
        }
        warnings
    }

    /// Calls wait with no window only while a phone could answer them.
    pub(super) fn tell_inbox(&self) {
        self.inbox.set_phone_url(match &*self.page.lock() {
            Page::Served { site, .. } if site.passkeys.has_phones() => {
                Some(site.setting.url.to_string())
            }
            _ => None,
        });
    }

    fn confirmed(&self) -> Option<Confirmed> {
        self.paired.get(|paired| paired.confirmed.clone())
    }

    async fn keep(&self, confirmed: Option<Confirmed>) {
        *self.page.lock() = Page::Off;
        if let Some(confirmed) = &confirmed {
            self.serve(&confirmed.setting);
        }
        self.tell_inbox();
        self.store(confirmed).await;
    }

    async fn store(&self, confirmed: Option<Confirmed>) {
        if let Err(error) = self.paired.change(|paired| paired.confirmed = confirmed).await {
            tracing::error!(
                "the `phone` setting is remembered only until the daemon stops: {error}"
            );
        }
    }

    fn serve(&self, setting: &PhoneSetting) {
        if matches!(*self.page.lock(), Page::Served { .. }) {
            return;
        }
        *self.page.lock() = self.start(setting).unwrap_or_else(|error| {
            Page::Failed(format!(
                "the phone's page is not served on port {}: {error}",
                setting.port
            ))
        });
        self.tell_inbox();
    }

    fn start(&self, setting: &PhoneSetting) -> anyhow::Result<Page> {
        let (inbox, vault) = (self.inbox.for_phone(), self.vault.clone());
        let site = Arc::new(Site::new(setting, self.paired.clone(), inbox, vault, &self.state)?);
        Ok(Page::Served { _listener: Listener::start(site.clone())?, site })
    }

    fn ask(self: &Arc<Self>, new: Confirmed, session: &SessionInfo) {
        let mut asked = self.asked.lock();
        if asked.as_ref().is_some_and(|(setting, _)| *setting == new.setting) {
            return;
        }
        let asker = Session::new(0, session.clone(), Default::default());
        let Ok(pending) = self.inbox.post(question(&new, &asker), Vec::new()) else { return };
        self.inbox.presence.summon(session, None);
        let (this, setting) = (self.clone(), new.setting.clone());
        let waiting = tokio::spawn(async move {
            if pending.reply().await == Ok(Reply::Yes) {
                this.keep(Some(new)).await;
                *this.asked.lock() = None;
            }
        });
        *asked = Some((setting, AbortOnDropHandle::new(waiting)));
    }
}

fn to_confirm(set: &ProfileSet, setting: &PhoneSetting) -> Confirmed {
    Confirmed { file: set.path.clone(), setting: setting.clone() }
}

fn question(new: &Confirmed, session: &Session) -> Question {
    let PhoneSetting { url, port } = &new.setting;
    let blocks = vec![Block::plain(
        "What it allows",
        format!(
            "The daemon listens on 127.0.0.1:{port}. A phone that you pair can approve calls there."
        ),
    )];
    let summary = "Let phones answer requests?".to_owned();
    let mut question =
        Question::new(session, vec![url.to_string()], summary, Kind::Confirm, blocks);
    // It is the file that asks, whoever had it read.
    question.client = "the setting `phone`".to_owned();
    question.directory = new.file.display().to_string();
    question
}
