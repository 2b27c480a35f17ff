//! The shell text that surrounds a piece of work. Nothing here does I/O.
//!
//! A frame is one piece of work followed by a closing mark on each output stream. The marks tell
//! the reader that it has all of the work's output, although the shell stays open.

use super::framing::Marker;
use crate::plan::RunAs;
use crate::ssh::connection::facts::Facts;
use crate::support::quote::quote;

/// The label of the closing mark on stdout starts with this. The exit status follows.
pub const EXIT: &str = "exit ";

/// It follows the exit status if the work has left no process behind.
pub const ALONE: &str = " alone";
/// The label of the marks that [`through_sudo`] prints once sudo has let the work start.
pub const BEGUN: &str = "begun";

/// The label of the mark after which a terminal carries the work's stderr.
pub const ERRORS: &str = "error-stream";

/// Keeps alive what the work has left in the background. Once we close the channel, such a process
/// would die of SIGPIPE at its next output. So the shell opens its own output pipes for reading,
/// waits for that moment, and leaves a reader on each. A reader ends with its pipe's last writer,
/// and usually at once. Only Linux allows this.
pub const DRAIN: &str = "[ -p /proc/self/fd/1 ] && [ -r /proc/self/fd/1 ] && { read -r _; \
    exec >/dev/null 2>&1; (read -r _ && exec cat) <&6 & (read -r _ && exec cat) <&7 & exit; \
    } 6</proc/self/fd/1 7</proc/self/fd/2";

pub const DASH: &str = "/bin/dash";
pub const DASH_IN_NEW_SESSION: &str = "/usr/bin/setsid /bin/dash";

/// Runs the script that [`loaded`] has stored.
pub const RUN_LOADED: &str = r#"eval "$ssh_mcp_script""#;

/// Runs `work`, then prints the closing marks.
pub fn closed(work: &str, marker: &Marker) -> String {
    let close_stdout = marker.print(&format!("{EXIT}%d"));
    let close_stderr = marker.print("end");
    format!("{work}; {close_stdout} $?; {close_stderr} >&2")
}

/// Like [`closed`], and the mark also tells whether the shell is [`ALONE`] again.
pub fn closed_and_checked(work: &str, marker: &Marker) -> String {
    let close_stdout = marker.print(&format!("{EXIT}%d %s"));
    let close_stderr = marker.print("end");
    format!(
        "read -r _ _ _ _ ssh_mcp_pid </proc/loadavg; {work}; ssh_mcp_status=$?; ssh_mcp_look; \
         {close_stdout} $ssh_mcp_status \"$ssh_mcp_alone\"; {close_stderr} >&2"
    )
}

/// What a shell must be told once before it can run [`closed_and_checked`].
pub fn checking_functions() -> &'static str {
    ssh_mcp_host::shell::ALONE.text
}

/// Runs `work` as root where sudo wants no password, with no handshake before it. The text goes
/// through a pipe, because an argument would show in `ps` and in sudo's log.
pub fn through_sudo(work: &str, marker: &Marker, facts: &Facts) -> String {
    let begun = marker.print(BEGUN);
    let text = in_bulk(
        format!("{{ {begun}; {begun} >&2; {work}; exit; }}\n"),
        facts.reads_in_bulk(RunAs::Root),
    );
    format!(
        "printf %s {} | LANGUAGE=C sudo -k -H -n -- sh -c 'exec {}'",
        quote(&text),
        facts.shell()
    )
}

/// Has long `text` [`loaded`] and run, if the shell `can` do that. Nothing of it stays in the shell.
pub fn in_bulk(text: String, can: bool) -> String {
    const WORTHWHILE_BYTES: usize = 300;
    match loaded(&text).filter(|_| can && text.len() > WORTHWHILE_BYTES) {
        Some(loading) => format!("{loading}{RUN_LOADED}; unset ssh_mcp_script\n"),
        None => text,
    }
}

/// Like [`closed`], on a terminal that the work should not notice. Its stdout is a pipe. Its stderr
/// is kept in a file without a name, and follows after a mark.
pub fn closed_off_terminal(work: &str, marker: &Marker) -> String {
    let start_errors = marker.print(ERRORS);
    let separated = format!(
        "if ssh_mcp_file=$(mktemp 2>/dev/null || mktemp /dev/shm/tmp.XXXXXX 2>&1); then \
         {{ rm -f \"$ssh_mcp_file\"; {{ {work}; }} 2>&8 8>&- 9<&-; set -- $?; \
         {start_errors}; cat <&9; (exit \"$1\"); }} 8>\"$ssh_mcp_file\" 9<\"$ssh_mcp_file\"; \
         else {start_errors}; echo \"$ssh_mcp_file\"; false; fi"
    );
    format!("{{ {}; }} 2>&1 | cat", closed(&separated, marker))
}

/// Makes `work` the last thing that the shell runs. A shell parses a whole brace group before it
/// runs any of it, and this group ends with `exit`. So what is sent after it, such as a password or
/// a file, can never run as commands.
pub fn last(work: &str) -> String {
    format!("{{ {work}; exit; }}\n")
}

/// Runs `work` in a subshell with no input, so that an `exit` in it cannot end the warm shell and a
/// `cat` cannot read that shell's input.
pub fn isolated(work: &str) -> String {
    format!("( {work} ) </dev/null")
}

/// Makes bash read all of `script` into a variable at once. bash otherwise reads its input one byte
/// at a time, which takes longer than most scripts take to run.
///
/// `None` unless the script is ASCII, because `read -N` counts characters in the host's locale.
pub fn loaded(script: &str) -> Option<String> {
    if !script.is_ascii() {
        return None;
    }
    Some(format!("read -rN {} ssh_mcp_script || exit\n{script}", script.len()))
}

/// Runs `work` in a new `shell` in which no setuid program gains privileges, so sudo cannot work.
/// The text goes through a pipe, because an argument would show in `ps`.
pub fn confined(work: &str, input: &str, shell: &str) -> String {
    let text = format!("{{ {work}; }} <{input}");
    format!("printf %s {} | setpriv --no-new-privs {shell}", quote(&text))
}

/// Runs `text` under `dash`, and then `$ssh_mcp_script` if the caller puts that in the environment.
/// dash reads a long script and starts programs in about two thirds of the time that bash takes.
///
/// The text travels in the environment, which other users cannot see. `None` if it is too long for that.
pub fn under_dash(dash: &str, text: &str) -> Option<String> {
    const MAX_VARIABLE_BYTES: usize = 100 << 10;
    let run = r#"eval "unset ssh_mcp_text ssh_mcp_script; $ssh_mcp_text$ssh_mcp_script""#;
    (text.len() <= MAX_VARIABLE_BYTES)
        .then(|| format!("ssh_mcp_text={} {dash} -c '{run}'", quote(text)))
}
