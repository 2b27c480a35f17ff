//! What the page's script may ask. Reading, denying and pausing take a sign-in. Whatever lets a call
//! run takes a signature of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use ssh_mcp_protocol::text::printable;
use webauthn_rs::prelude::{PublicKeyCredential, RegisterPublicKeyCredential};

use super::http::Refused;
use super::pages;
use super::paired::{Paired, Phone};
use super::passkeys::Passkeys;
use super::shown::{Act, Shown};
use crate::audit::history;
use crate::config::profiles::PhoneSetting;
use crate::inbox::messages::{Time, now};
use crate::inbox::{PhoneHandle, PhoneReply};
use crate::masking::Vault;
use crate::support::digest;
use crate::support::store::Stored;
use crate::support::threads::off_thread;
use crate::support::wording::headline;
use crate::view::summary::Day;

/// For all who have not signed in together, since a proxy hides who they are.
const STRANGERS_PER_SECOND: u32 = 20;
const MAX_NAME_CHARACTERS: usize = 40;

pub struct Site {
    pub setting: PhoneSetting,
    pub passkeys: Passkeys,
    inbox: PhoneHandle,
    vault: Arc<Vault>,
    state: PathBuf,
    /// A second, and how many strangers have asked in it.
    strangers: Mutex<(Time, u32)>,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "kebab-case")]
pub enum Message {
    StartPairing {
        token: String,
        name: String,
    },
    FinishPairing {
        token: String,
        name: String,
        credential: RegisterPublicKeyCredential,
    },
    SignIn,
    /// Asks for the challenge whose signature will carry out the act.
    Begin {
        act: Act,
    },
    Signed {
        challenge: String,
        credential: PublicKeyCredential,
    },
    /// Asks for one request or the summary, unless the script has that `version` already.
    View {
        request: Option<String>,
        version: Option<String>,
    },
    Deny {
        request: String,
        message: String,
    },
    Pause,
}

impl Site {
    pub fn new(
        setting: &PhoneSetting,
        paired: Arc<Stored<Paired>>,
        inbox: PhoneHandle,
        vault: Arc<Vault>,
        state: &Path,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            setting: setting.clone(),
            passkeys: Passkeys::new(&setting.url, paired)?,
            inbox,
            vault,
            state: state.to_owned(),
            strangers: Mutex::default(),
        })
    }

    pub async fn answer(&self, visit: Option<&str>, message: Message) -> Result<Value, Refused> {
        let visitor = visit.and_then(|visit| self.passkeys.visitor(visit));
        if visitor.is_none() {
            self.count_stranger()?;
        }
        match (message, visitor) {
            (Message::StartPairing { token, name }, _) => {
                Ok(json!({"options": self.passkeys.start_pairing(&token, &tidy_name(&name))?}))
            }
            (Message::FinishPairing { token, name, credential }, _) => Ok(
                json!({"code": self.passkeys.finish_pairing(&token, tidy_name(&name), &credential)?}),
            ),
            (Message::SignIn, _) => {
                let (challenge, options) = self.passkeys.challenge_to_sign_in()?;
                Ok(json!({"challenge": challenge, "options": options}))
            }
            (Message::Signed { challenge, credential }, _) => {
                match self.passkeys.check(&challenge, &credential).await? {
                    (phone, None) => Ok(json!({"visit": self.passkeys.start_visit(&phone)?})),
                    (phone, Some(act)) => self.carry_out(&act, &phone),
                }
            }
            (_, None) => Err(Refused::SignedOut),
            (Message::Begin { act }, Some(phone)) => {
                if let Act::Approve(seen) | Act::RunNow(seen) = &act {
                    self.shown(&seen.request)?.allows(&act)?;
                }
                let (challenge, options) = self.passkeys.challenge_for(phone, act)?;
                Ok(json!({"challenge": challenge, "options": options}))
            }
            (Message::View { request, version }, _) => {
                let html = self.view(request.as_deref()).await;
                let current = digest::of(html.as_bytes());
                let news = (version.as_ref() != Some(&current)).then_some(html);
                Ok(json!({"version": current, "html": news}))
            }
            (Message::Deny { request, message }, Some(phone)) => {
                let question = self.inbox.question(&request).ok_or(Refused::Gone)?;
                let message = Some(message.trim().to_owned()).filter(|text| !text.is_empty());
                let counts =
                    self.inbox.reply(&question, PhoneReply::Deny(message), &phone.view.name);
                if counts { Ok(json!({"said": "Denied."})) } else { Err(Refused::Changed) }
            }
            (Message::Pause, _) => {
                self.inbox.set_paused(true);
                Ok(json!({"said": "Paused. Calls that are running go on to their end."}))
            }
        }
    }

    fn carry_out(&self, act: &Act, phone: &Phone) -> Result<Value, Refused> {
        let (seen, reply, said) = match act {
            Act::Approve(seen) => (seen, PhoneReply::Approve, "Approved."),
            Act::RunNow(seen) => (
                seen,
                PhoneReply::RunNow,
                "It is planned afresh, and comes back for your approval.",
            ),
            Act::Resume => {
                self.inbox.set_paused(false);
                return Ok(json!({"said": "Resumed."}));
            }
        };
        let shown = self.shown(&seen.request)?;
        shown.allows(act)?;
        let counts = self.inbox.reply(&shown.original, reply, &phone.view.name);
        if counts { Ok(json!({"said": said})) } else { Err(Refused::Changed) }
    }

    fn shown(&self, key: &str) -> Result<Shown<'_>, Refused> {
        Ok(Shown::new(self.inbox.question(key).ok_or(Refused::Gone)?, &self.vault))
    }

    async fn view(&self, request: Option<&str>) -> String {
        let notice = match request.map(|key| self.shown(key)) {
            Some(Ok(shown)) => return pages::request(&shown).into_string(),
            Some(Err(refused)) => Some(refused.to_string()),
            None => None,
        };
        let (state, open) = (self.state.clone(), self.inbox.open_ids());
        let items = off_thread(move || history::read(&state, &Day::query(now()), &open)).await;
        let day = Day::of(&items, now());
        pages::summary(notice, &self.inbox.questions(), self.inbox.is_paused(), &day, &self.vault)
            .into_string()
    }

    fn count_stranger(&self) -> Result<(), Refused> {
        let mut strangers = self.strangers.lock();
        let (second, count) = *strangers;
        *strangers = (now(), if second == now() { count.saturating_add(1) } else { 1 });
        if strangers.1 > STRANGERS_PER_SECOND { Err(Refused::Busy) } else { Ok(()) }
    }
}

fn tidy_name(typed: &str) -> String {
    let name = headline(&printable(typed.trim()), MAX_NAME_CHARACTERS);
    if name.is_empty() { "Phone".to_owned() } else { name }
}
