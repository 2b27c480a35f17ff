//! The shell text that surrounds a piece of work. Nothing here does I/O.
//!
//! A frame is one piece of work followed by a closing mark on each output stream. The marks tell
//! the reader that it has all of the work's output, although the shell stays open. The functions
//! that a frame calls are those of `programs/shell/functions.sh`.

use std::time::Duration;

use super::framing::Marker;
use crate::plan::RunAs;
use crate::ssh::connection::channel::ChannelMode;
use crate::ssh::connection::facts::Facts;
use crate::support::quote::quote;

pub const DASH: &str = "/bin/dash";
pub const DASH_IN_NEW_SESSION: &str = "/usr/bin/setsid /bin/dash";

/// What is sent to a shell in one go: the caller's commands, or one of our scripts.
pub struct Work {
    /// Each gets a frame, and must run in a subshell, so that it can neither end nor alter the shell.
    pub pieces: Vec<String>,
    pub marker: Marker,
    pub input: Input,
    pub reuse: Reuse,
    /// Who can kill it.
    pub owner: RunAs,
    /// The limit applies to each piece separately.
    pub time_limit: Option<Duration>,
}

/// What the work reads while it runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    Nothing,
    /// What we write to its process.
    Stream,
    /// Its terminal. Other work is kept from noticing a terminal, where the host demands one.
    Keys,
}

/// Whether the shell is fit for other work afterwards.
#[derive(Clone, Copy, PartialEq)]
pub enum Reuse {
    Yes,
    /// Only if every frame reports that the work has left no process behind.
    IfAlone,
    No,
}

/// The marks of a frame itself.
#[derive(Clone, Copy, PartialEq, strum::AsRefStr, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Mark {
    /// sudo has let the work of [`through_sudo`] start.
    Begun,
    /// What follows on a terminal is the work's stderr.
    ErrorStream,
    /// The closing mark. The status follows, and then a further word if the shell is alone again.
    Exit,
}

impl Work {
    /// All that a shell of `user` is sent.
    pub fn text(&self, mode: ChannelMode, facts: &Facts, user: RunAs) -> String {
        let has_pipes = mode == ChannelMode::Pipes;
        // A shell on a terminal does not notice when we close its input, so it is told to exit.
        let is_last = !has_pipes || self.input == Input::Stream;
        let hides_terminal = !has_pipes && self.input != Input::Keys;
        let mut text = String::new();
        for piece in &self.pieces {
            if self.reuse == Reuse::IfAlone && facts.counts_pids && !is_last {
                text += "ssh_mcp_watch; ";
            }
            text += &closed(piece, &self.marker, hides_terminal);
        }
        if is_last {
            text = last(&text);
        } else if self.reuse != Reuse::Yes {
            text += "ssh_mcp_drain\n";
        }
        in_bulk(text, has_pipes && facts.reads_in_bulk(user))
    }
}

/// A line that runs `work`, then prints the closing marks.
pub fn closed(work: &str, marker: &Marker, hides_terminal: bool) -> String {
    let close = format!("ssh_mcp_close {marker} $?");
    if !hides_terminal {
        return format!("{work}; {close}\n");
    }
    format!(
        "ssh_mcp_work() {{ {work}; }}; {{ ssh_mcp_errors_last {marker}; {close}; }} 2>&1 | cat\n"
    )
}

/// Makes `lines` the last thing that the shell runs. A shell parses a whole brace group before it
/// runs any of it, and this group ends with `exit`. So what is sent after it, such as a password or
/// a file, can never run as commands.
pub fn last(lines: &str) -> String {
    format!("{{ {lines}exit; }}\n")
}

/// Has bash read long `lines` at once, if it `can`. It otherwise reads its input one byte at a time,
/// which takes longer than most scripts take to run. Nothing of them stays in the shell.
pub fn in_bulk(lines: String, can: bool) -> String {
    const WORTHWHILE_BYTES: usize = 300;
    // bash uses these two bytes for its own quoting, so `read` is not trusted with them.
    if !can || lines.len() <= WORTHWHILE_BYTES || lines.contains(['\x01', '\x7f']) {
        return lines;
    }
    // `read` counts characters. Going back to a locale that is not installed prints a warning.
    let locale = if lines.is_ascii() { "" } else { "LC_ALL=C " };
    format!(
        "{{ {locale}read -rN {} ssh_mcp_script; }} 2>/dev/null || exit\n\
         {lines}eval \"$ssh_mcp_script\"; unset ssh_mcp_script\n",
        lines.len()
    )
}

/// Runs `work` as root where sudo wants no password, with no handshake before it. The text goes
/// through a pipe, because an argument would show in `ps` and in sudo's log.
pub fn through_sudo(work: &str, marker: &Marker, facts: &Facts) -> String {
    let begun = marker.print(Mark::Begun.as_ref());
    let text = last(&format!("{begun}; {begun} >&2; {work}\n"));
    let text = quote(&in_bulk(text, facts.reads_in_bulk(RunAs::Root)));
    format!("printf %s {text} | LANGUAGE=C sudo -k -H -n -- sh -c 'exec {}'", facts.shell())
}

/// Runs `work` in a new `shell` in which no setuid program gains privileges, so sudo cannot work.
/// The text goes through a pipe, because an argument would show in `ps`.
pub fn confined(work: &str, input: &str, shell: &str) -> String {
    let text = format!("{{ {work}; }} <{input}");
    format!("printf %s {} | setpriv --no-new-privs {shell}", quote(&text))
}

/// Runs `text` under `dash`, which reads a long script and starts programs in about two thirds of the
/// time that bash takes.
///
/// The text travels in the environment, which other users cannot see. `None` if it is too long for that.
pub fn under_dash(dash: &str, text: &str) -> Option<String> {
    const MAX_VARIABLE_BYTES: usize = 127 << 10;
    let run = r#"eval "unset ssh_mcp_text; $ssh_mcp_text""#;
    (text.len() <= MAX_VARIABLE_BYTES)
        .then(|| format!("ssh_mcp_text={} {dash} -c '{run}'", quote(text)))
}
