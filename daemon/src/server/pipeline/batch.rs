//! What one call asks of the pipeline: a tool, and the hosts to run it on.

use std::sync::Arc;

use anyhow::ensure;
use itertools::Itertools;
use ssh_mcp_protocol::tools::fleet::Fleet;
use ssh_mcp_protocol::tools::undo::SafeguardArguments;

use crate::config::profiles::{Origin, Profile, ProfileSet};
use crate::gate::Refusal;
use crate::inspect::Reader;
use crate::plan::RemoteFile;
use crate::report::Report;
use crate::server::for_model::SecretUses;
use crate::server::route::InnerCall;
use crate::tools::Calls;

const MAX_HOSTS: usize = 1000;
const DEFAULT_CONCURRENCY: usize = 32;
const DEFAULT_READ_CONCURRENCY: usize = 128;

pub struct Batch {
    /// In the order given, each once.
    pub profiles: Vec<Arc<Profile>>,
    pub calls: Arc<Calls>,
    pub form: Form,
    pub concurrency: usize,
    /// It holds in place of `concurrency` if all that the hosts do is read.
    pub read_concurrency: usize,
    pub stops_on_failure: bool,
    pub safeguards: SafeguardArguments,
    /// The profile that `safeguards` names.
    pub guard_profile: Option<Arc<Profile>>,
    pub copy_sources: Arc<[(RemoteFile, Reader)]>,
    pub secrets: SecretUses,
}

/// How the call is answered and logged. It makes no difference to what runs.
#[derive(Clone, Copy)]
pub enum Form {
    /// The host's answer is the call's.
    Single,
    /// Equal answers are folded, and each host gets an audit line under this tool's name.
    Fleet { tool: &'static str },
}

impl Batch {
    pub fn single(profile: Arc<Profile>, calls: Calls) -> Self {
        Self::new(vec![profile], calls)
    }

    fn new(profiles: Vec<Arc<Profile>>, calls: Calls) -> Self {
        Self {
            profiles,
            calls: Arc::new(calls),
            form: Form::Single,
            concurrency: 1,
            read_concurrency: 1,
            stops_on_failure: false,
            safeguards: SafeguardArguments::default(),
            guard_profile: None,
            copy_sources: Arc::default(),
            secrets: SecretUses::default(),
        }
    }

    pub fn with(self, safeguards: SafeguardArguments, set: &ProfileSet) -> anyhow::Result<Self> {
        let name = safeguards.guard_profile.as_deref();
        let guard_profile = name.map(|name| set.get(Some(name))).transpose()?;
        // Any other host would first have to be agreed to.
        ensure!(
            guard_profile.as_ref().is_none_or(|profile| profile.origin == Origin::File),
            "bad argument `guardProfile`: it must be a profile in the profiles file"
        );
        Ok(Self { safeguards, guard_profile, ..self })
    }

    pub fn of_fleet(call: Fleet, set: &ProfileSet) -> anyhow::Result<Self> {
        ensure!(
            !call.arguments.contains_key("profile"),
            "bad argument `arguments`: leave out `profile`, since `profiles` names the hosts"
        );
        ensure!(call.concurrency != Some(0), "bad argument `concurrency`: it must be 1 or more");
        let profiles = select(&call.profiles, set)?;
        let InnerCall { entry, calls, safeguards, container } =
            InnerCall::parse(&call.tool, call.arguments)?;
        let profiles = profiles.into_iter().map(|one| one.entering(container.as_deref())).collect();
        ensure!(
            safeguards.guard_profile.is_none(),
            "bad argument `guardProfile`: it names one host, so a fleet cannot use it"
        );
        // A failure can only spare the hosts that have not started.
        let (changes, reads) = match call.stop_on_failure {
            true => (1, DEFAULT_CONCURRENCY),
            false => (DEFAULT_CONCURRENCY, DEFAULT_READ_CONCURRENCY),
        };
        Ok(Self {
            form: Form::Fleet { tool: entry.name },
            concurrency: call.concurrency.unwrap_or(changes),
            read_concurrency: call.concurrency.unwrap_or(reads),
            stops_on_failure: call.stop_on_failure,
            safeguards,
            ..Self::new(profiles, calls)
        })
    }

    /// The answer when the call as a whole is refused.
    pub fn refused(&self, refusal: &Refusal) -> Report {
        match self.form {
            Form::Single => self.calls.refused(refusal),
            // The tool's own fields would not fit the schema of ssh_fleet.
            Form::Fleet { .. } => refusal.report(),
        }
    }
}

/// `names` are profiles, or tags with an `@` in front.
fn select(names: &[String], set: &ProfileSet) -> anyhow::Result<Vec<Arc<Profile>>> {
    let too_many = || format!("a fleet call takes at most {MAX_HOSTS} hosts; split it");
    ensure!(names.len() <= MAX_HOSTS, too_many());
    let mut profiles = Vec::new();
    for name in names {
        match name.strip_prefix('@') {
            Some(tag) => profiles.extend(set.tagged(tag)?),
            None => profiles.push(set.get(Some(name))?),
        }
    }
    let profiles: Vec<Arc<Profile>> =
        profiles.into_iter().unique_by(|profile| profile.name.clone()).collect();
    ensure!(profiles.len() <= MAX_HOSTS, too_many());
    Ok(profiles)
}
