//! What must work in a new login for a change to be kept.

use std::sync::Arc;

use anyhow::{Context, bail};
use ssh_mcp_classify::LoginArea;
use ssh_mcp_host::changing;

use crate::config::profiles::Profile;
use crate::inspect::{HostAccess, TrialLogin};
use crate::plan::{LoginGuard, RunAs};
use crate::run::ChangeScript;

/// What a login of ours does not show by itself. These are the marks of `guard_try.sh`.
#[derive(Clone, Copy, strum::Display, strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
enum Ability {
    Shell,
    Boot,
}

pub struct Proof {
    /// Only what worked before the change is asked for after it.
    abilities: Vec<Ability>,
    needs_sudo: bool,
}

impl Proof {
    pub async fn before_change(access: &HostAccess, guard: &LoginGuard) -> anyhow::Result<Self> {
        let mut at_stake = Vec::new();
        if guard.guards_any(&[LoginArea::Home, LoginArea::Accounts]) && guard.proven_by.is_none() {
            at_stake.push(Ability::Shell);
        }
        if guard.guards_any(&[LoginArea::Sshd]) {
            at_stake.push(Ability::Boot);
        }
        Ok(Self {
            abilities: try_out(access, &at_stake).await?.0,
            needs_sudo: guard.run_as.is_root()
                && guard.guards_any(&[LoginArea::Sudo, LoginArea::Accounts]),
        })
    }

    pub async fn give(
        &self,
        access: &HostAccess,
        profile: &Arc<Profile>,
    ) -> anyhow::Result<TrialLogin> {
        let trial = access.log_in_afresh(profile).await.context("a new login failed")?;
        if trial.access.facts().await.is_err() {
            bail!("a new login failed: it gets no shell");
        }
        if self.needs_sudo {
            trial.try_sudo().await.context("the login works, but sudo does not")?;
        }
        let (_, lost) =
            try_out(&trial.access, &self.abilities).await.context("a new login failed")?;
        match lost.first() {
            Some(Ability::Shell) => {
                bail!("a person's login would end before its shell takes a command")
            }
            Some(Ability::Boot) => bail!("sshd would not start at the next boot"),
            None => Ok(trial),
        }
    }
}

/// Gives those that work, and those that do not.
async fn try_out(
    access: &HostAccess,
    abilities: &[Ability],
) -> anyhow::Result<(Vec<Ability>, Vec<Ability>)> {
    if abilities.is_empty() {
        return Ok(Default::default());
    }
    let script = ChangeScript::new(changing::GUARD_TRY).list(abilities);
    let output = access.run(&script, RunAs::Login).await?;
    Ok(abilities.iter().partition(|ability| output.find(ability).is_some()))
}
