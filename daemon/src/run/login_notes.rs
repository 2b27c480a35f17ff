//! Notes on results that come from how the login was made, and not from the command.

use std::sync::LazyLock;
use std::time::Duration;

use itertools::Itertools;
use regex_lite::Regex;
use ssh_mcp_host::reading;
use tokio::time::timeout;

use crate::config::profiles::Origin;
use crate::inspect::{HostAccess, ReadScript};
use crate::plan::{ClassifiedCommand, RunAs};
use crate::ssh::Ran;

/// The answer is not held up for longer than this on a host that has no shell free.
const GROUPS_TIME: Duration = Duration::from_secs(5);

const OLD_GROUPS: &str = "The account's groups have changed since this connection logged in, and \
    this call still ran with the old ones. The next call logs in afresh and has the new ones.";
const NO_AGENT: &str = "If this needed the person's SSH agent: it is not forwarded, whatever \
    ForwardAgent says in the ssh config. The `execute` tool lends it to one command, with \
    forward_agent: true and privileged: false, once the person approves.";
const SIGNS_OF_NO_AGENT: [&str; 4] = [
    "Permission denied (publickey",
    "Could not open a connection to your authentication agent",
    "Error connecting to agent",
    "SSH_AUTH_SOCK",
];

static CHANGES_GROUPS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"\b(usermod|gpasswd|groupmod|groupmems|(add|del)(user|group)|dseditgroup)\b").ok()
});
static SHOWS_GROUPS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"(?m)(^|[;&|(])\s*(groups|id( +-\w*G\w*| +-n)*)\s*($|[;&|)])").ok()
});

/// A note for a command that failed as it would for lack of an agent.
pub fn missing_agent(access: &HostAccess, ran: &Ran) -> Option<&'static str> {
    if access.profile.login.forward_agent || access.profile.origin == Origin::ThisMachine {
        return None;
    }
    let output = complaints(ran);
    SIGNS_OF_NO_AGENT.iter().any(|sign| output.contains(sign)).then_some(NO_AGENT)
}

/// Releases the connection if its groups are out of date, and then gives a note that says so.
///
/// Asking the host costs a round trip. So it is asked only after a command that changes or shows
/// groups, or that was denied something.
pub async fn renew_if_groups_changed(
    access: &HostAccess,
    commands: &[ClassifiedCommand],
    ran: &[Ran],
) -> Option<&'static str> {
    if !access.host.has_shell() {
        return None;
    }
    let any_command = |pattern: &Option<Regex>| {
        let mut started = commands.iter().take(ran.len());
        pattern
            .as_ref()
            .is_some_and(|pattern| started.any(|command| pattern.is_match(&command.text)))
    };
    let may_have_changed = any_command(&CHANGES_GROUPS);
    let was_denied = || ran.iter().any(|ran| complaints(ran).contains("ermission denied"));
    if !(may_have_changed || any_command(&SHOWS_GROUPS) || was_denied()) {
        return None;
    }
    // On this machine, shells take their groups from the daemon and not from a login.
    if access.profile.origin == Origin::ThisMachine || !access.host.is_connected() {
        return None;
    }
    let script = ReadScript::new(reading::GROUPS);
    let output = timeout(GROUPS_TIME, access.run(&script, RunAs::Login)).await.ok()?.ok()?;
    let groups = |kind: &str| -> Option<Vec<String>> {
        let text = output.find(kind)?.text();
        Some(text.split_whitespace().map(str::to_owned).collect_vec()).filter(|ids| !ids.is_empty())
    };
    let session = groups("session")?;
    let account = groups("account")?;
    let has_gained = account.iter().any(|group| !session.contains(group));
    // PAM may give a session groups that the account lacks, so these alone prove nothing.
    let has_lost = may_have_changed && session.iter().any(|group| !account.contains(group));
    if !(has_gained || has_lost) {
        return None;
    }
    access.host.close();
    Some(OLD_GROUPS)
}

/// The output of a command that succeeded may merely quote an error, as that of a log does.
fn complaints(ran: &Ran) -> String {
    match ran.end {
        Ok(0) => ran.stderr.text(),
        Ok(_) => ran.stderr.text() + &ran.stdout.text(),
        Err(_) => String::new(),
    }
}
