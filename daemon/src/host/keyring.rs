//! Hands out secrets one attempt at a time, so that a wrong one cannot lock an account.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Mutex as Turn, OwnedMutexGuard};
use tokio::time::timeout;

use crate::desk::Desk;
use crate::desk::messages::{Block, Kind, Question, Reply};
use crate::profiles::Login;
use crate::secret::Secret;
use crate::session::Call;

/// sshd gives a login two minutes by default.
pub const TYPING_TIME: Duration = Duration::from_secs(110);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    Login,
    Passphrase,
    Sudo,
}

impl Purpose {
    fn name(self) -> &'static str {
        match self {
            Self::Login => "login password",
            Self::Passphrase => "key passphrase",
            Self::Sudo => "sudo password",
        }
    }
}

pub struct Need<'a> {
    pub purpose: Purpose,
    pub login: &'a Login,
    pub on_file: Option<&'a Secret>,
    /// Who is asking, in our words.
    pub asker: String,
    /// What it asks, in its own.
    pub prompt: &'a str,
}

impl Need<'_> {
    fn key(&self) -> String {
        format!("{:?} {} {}", self.purpose, self.asker, self.prompt)
    }
}

/// One secret's record with one account name.
#[derive(Default)]
struct Record {
    /// Held for an attempt while no host has accepted the secret.
    first_try: Arc<Turn<()>>,
    verdicts: Mutex<Verdicts>,
}

#[derive(Default)]
struct Verdicts {
    proven: bool,
    rejected_by: HashSet<String>,
    /// Held for an attempt on that host, where the secret may have changed since it was proven.
    turns: HashMap<String, Arc<Turn<()>>>,
}

impl Verdicts {
    fn bar(&self, host: &str) -> bool {
        if self.proven { self.rejected_by.contains(host) } else { !self.rejected_by.is_empty() }
    }
}

/// The right to try a secret once. Dropping it without a verdict means that it was not sent.
pub struct Attempt {
    pub secret: Secret,
    host: String,
    record: Arc<Record>,
    _turns: (Option<OwnedMutexGuard<()>>, OwnedMutexGuard<()>),
}

impl Attempt {
    pub fn accepted(self) {
        self.record.verdicts.lock().proven = true;
    }

    pub fn rejected(self) {
        self.record.verdicts.lock().rejected_by.insert(self.host.clone());
    }
}

type Credential = (Purpose, Option<String>, Secret, u64);

pub struct Keyring {
    desk: Arc<Desk>,
    records: Mutex<HashMap<Credential, Arc<Record>>>,
}

impl Keyring {
    pub fn new(desk: Arc<Desk>) -> Self {
        Self { desk, records: Mutex::default() }
    }

    fn record(&self, need: &Need<'_>, secret: &Secret) -> Arc<Record> {
        let credential = (need.purpose, need.login.user.clone(), secret.clone(), secret.edition);
        self.records.lock().entry(credential).or_default().clone()
    }

    async fn attempt(&self, need: &Need<'_>, secret: Secret) -> Option<Attempt> {
        let (record, host) = (self.record(need, &secret), need.asker.clone());
        let first_try = Some(record.first_try.clone().lock_owned().await)
            .filter(|_| !record.verdicts.lock().proven);
        let turn = record.verdicts.lock().turns.entry(host.clone()).or_default().clone();
        let turns = (first_try, turn.lock_owned().await);
        let barred = record.verdicts.lock().bar(&host);
        (!barred).then_some(Attempt { secret, host, record, _turns: turns })
    }

    /// The secret on file, else the one typed earlier, unless it was rejected.
    pub async fn at_hand(&self, need: &Need<'_>) -> Option<Attempt> {
        for secret in [need.on_file.cloned(), self.desk.typed(&need.key())].into_iter().flatten() {
            if let Some(attempt) = self.attempt(need, secret).await {
                return Some(attempt);
            }
        }
        None
    }

    /// A secret at hand, else one that the person types. The error says why there is none.
    pub async fn obtain(&self, need: &Need<'_>, call: &Call) -> Result<Attempt, String> {
        if let Some(attempt) = self.at_hand(need).await {
            return Ok(attempt);
        }
        let lack = Self::lack(need);
        let secret = self.ask(need, call).await.map_err(|reason| format!("{lack}; {reason}"))?;
        self.desk.keep_typed(&need.key(), secret.clone());
        self.attempt(need, secret).await.ok_or(lack)
    }

    /// Why it is pointless even to connect: the secret on file was rejected, and nobody can retype it.
    pub fn dead_end(&self, need: &Need<'_>) -> Option<String> {
        let barred = self.record(need, need.on_file?).verdicts.lock().bar(&need.asker);
        (barred && !self.desk.is_attended()).then(|| format!("{}; {NO_WINDOW}", Self::lack(need)))
    }

    fn lack(need: &Need<'_>) -> String {
        let what = need.purpose.name();
        match need.on_file {
            Some(_) => format!(
                "the {what} on file was rejected and is not tried again until its file changes"
            ),
            None => format!("{} wants a {what} and none is on file", need.asker),
        }
    }

    /// Relays a prompt to the window, and remembers nothing.
    pub async fn ask(&self, need: &Need<'_>, call: &Call) -> Result<Secret, &'static str> {
        let blocks =
            vec![Block::plain("Asked by", &need.asker), Block::code("Prompt", need.prompt)];
        let summary = format!("Type the {}", need.purpose.name());
        let question = Question::new(
            &call.session,
            vec![need.login.to_string()],
            summary,
            Kind::Secret,
            blocks,
        );
        if !self.desk.is_attended() {
            return Err(NO_WINDOW);
        }
        let ticket = self.desk.post(question, Vec::new()).map_err(|_| "sshmcpd is stopping")?;
        call.say("Waiting for the person to answer a prompt in the sshmcpd window");
        tokio::select! {
            biased;
            reply = timeout(TYPING_TIME, ticket.reply()) => match reply {
                Ok(Some(Reply::Text(text))) => Ok(Secret::typed(text)),
                Ok(_) => Err("the person declined to type it"),
                Err(_) => Err("the person did not type it in time"),
            },
            () = self.desk.deserted() => Err(NO_WINDOW),
            () = call.cancel.cancelled() => Err("the call was cancelled"),
        }
    }
}

const NO_WINDOW: &str =
    "have the person put it in the secrets file, or run `sshmcpd` and type it there";
