//! Running the caller's text as the account that `user` names.

use std::borrow::Cow;

use crate::plan::ExecOptions;
use crate::ssh::Command;
use crate::support::quote::{quote, quote_all};

/// sudo opens no session, so `systemctl --user` and rootless containers would not find the user's own.
const SHELL: &str = r#"set -- "/run/user/$(id -u)"; [ ! -d "$1" ] || export XDG_RUNTIME_DIR="$1" DBUS_SESSION_BUS_ADDRESS="unix:path=$1/bus"; set --; command -v bash >/dev/null && exec bash -c "$0"; eval "$0""#;

/// The same command with the sudo that makes it another user's, if the options name one.
pub fn command(command: Command, options: &ExecOptions) -> Command {
    let Some(user) = &options.user else { return command };
    let words = match command.simple {
        // A rule of sudoers may allow this very program, and no shell.
        Some(simple)
            if options.env.is_empty()
                && simple.first().is_some_and(|program| program.starts_with('/'))
                && !simple.iter().any(|word| word == "--user") =>
        {
            [sudo(user), simple].concat()
        }
        _ => in_shell(user, &command.text, options),
    };
    Command { text: quote_all(&words), calls_sudo: true, simple: Some(words), ..command }
}

/// The words that run `text` as `user`, with its directory and variables.
pub fn in_shell(user: &str, text: &str, options: &ExecOptions) -> Vec<String> {
    let entering = options.cwd.as_ref().map(|cwd| format!("cd {} || exit 1; ", quote(cwd)));
    let text = entering.unwrap_or_default() + &options.invocation(text);
    [sudo(user), ["sh", "-c", SHELL, &text].map(str::to_owned).to_vec()].concat()
}

fn sudo(user: &str) -> Vec<String> {
    ["sudo", "-H", "-u", user].map(str::to_owned).to_vec()
}

/// The other user's shell enters the directory itself, since it may be closed to the login.
pub fn logins_part<'a>(options: &'a ExecOptions, commands: &[Command]) -> Cow<'a, ExecOptions> {
    let has_shell = |command: &Command| command.simple.iter().flatten().any(|word| word == SHELL);
    if commands.iter().all(has_shell) {
        Cow::Owned(ExecOptions { cwd: Some("/".to_owned()), ..options.clone() })
    } else {
        Cow::Borrowed(options)
    }
}
