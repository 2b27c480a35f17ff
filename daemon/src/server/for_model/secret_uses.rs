//! Which of a call's uses of secrets the person must agree to.

use std::collections::HashSet;

use anyhow::ensure;
use itertools::Itertools;
use ssh_mcp_classify::fold;

use super::texts::Place;
use crate::inspect::HostAccess;
use crate::inspect::files::text_of;
use crate::plan::{RunAs, Safeguards};
use crate::support::secret::Secret;
use crate::support::threads::off_thread;

#[derive(Default)]
pub struct SecretUses {
    reveals: bool,
    pub(super) put_back: Vec<PutBack>,
    /// Each file whose new text has what looks like one of our notes, and that note.
    pub(super) notes: Vec<(String, String)>,
}

/// One secret, on its way to one place.
pub(super) struct PutBack {
    pub value: Secret,
    pub origin: Origin,
    pub place: Place,
}

pub(super) enum Origin {
    Host {
        login: String,
        files: Vec<String>,
    },
    /// The name of a `new` or `ask` marker that was made for an earlier call.
    Named(String),
}

impl SecretUses {
    pub fn revealing(reveals: bool) -> Self {
        Self { reveals, ..Self::default() }
    }

    /// Fails if a file would get one of our notes in place of its content.
    pub async fn add_to(
        &self,
        safeguards: &mut Safeguards,
        access: &HostAccess,
    ) -> anyhow::Result<()> {
        let mut uses: Vec<String> = Vec::new();
        if self.reveals && access.mask.detects() {
            safeguards.reveals = true;
            uses.push("shows the agent passwords and keys unmasked".to_owned());
        }
        let reader = access.reader(RunAs::Login);
        for (given, note) in &self.notes {
            let content = text_of(&reader, &reader.path(given).await?).await;
            ensure!(
                content.is_some_and(|content| content.contains(note)),
                "nothing was written: the text for {given} holds the note of a cut or of a fold, {note:?}, \
                 which is no part of the file. Use ssh_file_edit, or read what the note stands for"
            );
        }
        for into_one_place in self.put_back.chunk_by(|one, next| one.place == next.place) {
            let strangers = strangers_among(into_one_place, access).await;
            uses.extend(strangers.into_iter().map(PutBack::in_words));
        }
        safeguards.must_ask = uses.into_iter().unique().collect();
        Ok(())
    }
}

/// Leaves out those that go into a file which they came from, or which has them as secrets already.
async fn strangers_among<'a>(all: &'a [PutBack], access: &HostAccess) -> Vec<&'a PutBack> {
    let mut strangers: Vec<&PutBack> = all.iter().collect();
    let reader = access.reader(RunAs::Login);
    let Place::File(given) = &all[0].place else { return strangers };
    let Ok(path) = reader.path(given).await.map(|path| fold(&path)) else { return strangers };
    let here = access.profile.login.to_string();
    strangers.retain(|one| !matches!(&one.origin, Origin::Host { login, files } if *login == here && files.contains(&path)));
    if !strangers.is_empty()
        && let Some(content) = text_of(&reader, &path).await
    {
        let mask = access.mask.clone();
        let find =
            move || mask.secrets_in(&content, &path).into_iter().map(str::to_owned).collect();
        let held: HashSet<String> = off_thread(find).await;
        strangers.retain(|one| !held.contains(one.value.expose()));
    }
    strangers
}

impl PutBack {
    fn in_words(&self) -> String {
        let secret = match &self.origin {
            Origin::Named(name) => format!("the secret `{name}` of an earlier call"),
            Origin::Host { login, files } => match files.first() {
                Some(file) => format!("a secret from {file} on {login}"),
                None => format!("a secret from output of {login}"),
            },
        };
        format!("puts {secret} into {}", self.place.in_words())
    }
}

impl Place {
    pub(super) fn in_words(&self) -> String {
        match self {
            Self::File(path) => path.clone(),
            Self::Shell => "a command".to_owned(),
            Self::Other(name) if name == "text" => "a terminal".to_owned(),
            Self::Other(name) => format!("the call's `{name}`"),
        }
    }
}
