//! Serves the page while the main profiles file asks for it and the person has confirmed that.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};
use parking_lot::Mutex;
use ssh_mcp_protocol::wire::SessionInfo;
use tokio_util::task::AbortOnDropHandle;

use super::api::Site;
use super::listener::Listener;
use super::paired::{Paired, PhoneView};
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
}

enum Page {
    Off,
    /// The task waits for the person's answer, and dropping it withdraws the question.
    Unconfirmed {
        setting: PhoneSetting,
        _asking: Option<AbortOnDropHandle<()>>,
    },
    Served {
        site: Arc<Site>,
        _listener: Listener,
    },
    Failed(String),
}

impl Phones {
    pub fn load(state: &Path, inbox: Arc<Inbox>, vault: Arc<Vault>) -> Arc<Self> {
        let paired = Stored::load(state.join("phones.json"), Paired::none(), "no phone is paired");
        Arc::new(Self {
            inbox,
            paired,
            vault,
            state: state.to_owned(),
            page: Mutex::new(Page::Off),
        })
    }

    /// Follows the set's `phone` setting. A new or changed one is put to the person, once.
    pub async fn notice(self: &Arc<Self>, set: &ProfileSet, session: &SessionInfo) {
        // A slip in the file does not mean that the setting is gone.
        if set.exists && set.fault.is_some() {
            return;
        }
        match &set.phone {
            Some(setting) if self.is_confirmed(setting) => self.serve(setting),
            Some(setting) => self.ask(setting, &set.path, session),
            None => {
                self.set_page(Page::Off);
                if self.paired.get(|paired| paired.confirmed.is_some()) {
                    self.remember(None).await;
                }
            }
        }
    }

    /// Whether the profiles file must be watched, so that taking the setting out stops the page at once.
    pub fn is_set(&self) -> bool {
        !matches!(*self.page.lock(), Page::Off)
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
        if !self.is_confirmed(setting) {
            self.set_page(Page::Unconfirmed { setting: setting.clone(), _asking: None });
            let reply = self.inbox.prompt(question(setting, &set.path), call).await;
            reply.context("the `phone` setting is not confirmed")?;
            self.remember(Some(setting.clone())).await;
        }
        self.serve(setting);
        match &*self.page.lock() {
            Page::Served { site, .. } => Ok(site.clone()),
            Page::Failed(reason) => bail!("{reason}"),
            Page::Off | Page::Unconfirmed { .. } => bail!("the page is off"),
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
        warnings.extend(match &*self.page.lock() {
            Page::Failed(reason) => Some(reason.clone()),
            Page::Unconfirmed { .. } => Some(
                "The `phone` setting is not confirmed, so its page is off; run `sshmcpd phone`"
                    .into(),
            ),
            Page::Off | Page::Served { .. } => None,
        });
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

    fn set_page(&self, page: Page) {
        *self.page.lock() = page;
        self.tell_inbox();
    }

    fn is_confirmed(&self, setting: &PhoneSetting) -> bool {
        self.paired.get(|paired| paired.confirmed.as_ref() == Some(setting))
    }

    async fn remember(&self, confirmed: Option<PhoneSetting>) {
        if let Err(error) = self.paired.change(|paired| paired.confirmed = confirmed).await {
            tracing::error!(
                "the `phone` setting is remembered only until the daemon stops: {error}"
            );
        }
    }

    fn serve(&self, setting: &PhoneSetting) {
        if matches!(&*self.page.lock(), Page::Served { site, .. } if site.setting == *setting) {
            return;
        }
        // An earlier page may hold the same port.
        self.set_page(Page::Off);
        self.set_page(self.start(setting).unwrap_or_else(|error| {
            Page::Failed(format!(
                "The phone's page is not served on port {}: {error}",
                setting.port
            ))
        }));
    }

    fn start(&self, setting: &PhoneSetting) -> anyhow::Result<Page> {
        let (inbox, vault) = (self.inbox.for_phone(), self.vault.clone());
        let site = Arc::new(Site::new(setting, self.paired.clone(), inbox, vault, &self.state)?);
        Ok(Page::Served { _listener: Listener::start(site.clone())?, site })
    }

    fn ask(self: &Arc<Self>, new: &PhoneSetting, file: &Path, session: &SessionInfo) {
        if matches!(&*self.page.lock(), Page::Unconfirmed { setting, .. } if setting == new) {
            return;
        }
        let pending = self.inbox.post(question(new, file), Vec::new());
        self.inbox.presence.summon(session, None);
        let (this, setting) = (self.clone(), new.clone());
        let asking = tokio::spawn(async move {
            if let Ok(pending) = pending
                && pending.reply().await == Ok(Reply::Yes)
            {
                this.remember(Some(setting.clone())).await;
                this.serve(&setting);
            }
        });
        self.set_page(Page::Unconfirmed {
            setting: new.clone(),
            _asking: Some(AbortOnDropHandle::new(asking)),
        });
    }
}

fn question(PhoneSetting { url, port }: &PhoneSetting, file: &Path) -> Question {
    // It is the file that asks, whoever had it read.
    let asker = SessionInfo {
        client: "the setting `phone`".into(),
        directory: file.to_owned(),
        ..SessionInfo::default()
    };
    let allows = format!(
        "The daemon listens on 127.0.0.1:{port}. A phone that you pair can approve calls there."
    );
    Question::new(
        &Session::new(0, asker, Default::default()),
        vec![url.to_string()],
        "Let phones answer requests?".to_owned(),
        Kind::Confirm,
        vec![Block::plain("What it allows", allows)],
    )
}
