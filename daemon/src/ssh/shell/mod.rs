//! A warm shell: a channel on which bash or sh waits for scripts.

pub mod around;
pub mod capture;
pub(super) mod commands;
pub(super) mod frame;
pub(super) mod framing;
pub(super) mod invocation;
pub(super) mod kill;
pub(super) mod login_shell;
pub(super) mod output;
pub(super) mod powershell;
pub(super) mod process;
pub(super) mod raw;
mod run;
pub(super) mod script;
mod state_report;

use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio::time::timeout;

use self::capture::Capture;
use self::framing::{MarkedStream, Marker, Piece};
use self::login_shell::LoginShell;
use crate::plan::RunAs;
use crate::ssh::connection::channel::{Channel, ChannelMode};
use crate::support::quote::quote;

/// The only text that the login shell sees. It prints [`POSIX_MARKER`], then starts bash or sh.
///
/// It must mean the same to sh, fish and tcsh, so it has one pair of single quotes and no
/// backslash, `!` or newline. The `""` keeps a device that echoes the line from printing the
/// marker.
///
/// A cancel kills the shell's whole process session, and dropbear puts all channels in the same
/// one. So the line reads its session id into `f`, and runs `setsid` unless it leads that session.
pub const LOGIN_LINE: &str = "exec sh -c 'echo ssh-mcp\"\"-posix; s=sh; command -v bash >/dev/null && s=\"bash --norc\"; \
    test -r /proc/$$/stat && read -r a b c d e f g </proc/$$/stat; \
    test ${f:-$$} = $$ || { command -v setsid >/dev/null && exec setsid $s; }; exec $s'";

/// The login line for a terminal. It makes the terminal pass bytes unchanged and echo nothing, and
/// ends with [`HIDE_TERMINAL`].
pub const TERMINAL_LINE: &str = "exec sh -c 'stty raw -echo || exit; echo ssh-mcp\"\"-posix; s=sh; \
    command -v bash >/dev/null && s=\"bash --norc\"; exec $s 3>&1 >/dev/null 2>&1'";
/// A shell that starts with a terminal as its output becomes interactive. These redirections move
/// the terminal to descriptor 3 while it starts.
pub const HIDE_TERMINAL: &str = "3>&1 >/dev/null 2>&1";
/// The first line for a shell that was started with [`HIDE_TERMINAL`]. A Ctrl-C is for the work, and
/// must not end the shell that reports its exit.
pub const RESTORE_TERMINAL: &str = "exec >&3 2>&3 3>&-; trap : INT QUIT\n";

const POSIX_MARKER: &str = "ssh-mcp-posix";
const START_TIME: Duration = Duration::from_secs(15);

pub struct Shell {
    pub channel: Channel,
    /// The shell's pid, which is also the id of its process session.
    pub session: u32,
    /// A root shell never returns to the pool.
    pub user: RunAs,
}

impl Shell {
    /// Like [`Self::set_up`], for a channel that was opened with [`TERMINAL_LINE`].
    pub async fn set_up_terminal(mut channel: Channel, prelude: &str) -> Option<Self> {
        let login_shell = LoginShell::detect(&mut channel, None).await;
        if !matches!(login_shell, LoginShell::Posix) {
            return None;
        }
        channel.stdin.write_all(RESTORE_TERMINAL.as_bytes()).await.ok()?;
        let (shell, _output) = Self::set_up(channel, prelude, "").await?;
        Some(shell)
    }

    /// Runs `prelude`, which sets the shell's environment, and discards whatever the login printed. It also runs `script`,
    /// and returns its output. `None` if the shell ends or does not answer in time.
    pub async fn set_up(
        mut channel: Channel,
        prelude: &str,
        script: &str,
    ) -> Option<(Self, String)> {
        let marker = Marker::random().ok()?;
        let text = setup_text(prelude, script, &marker, channel.mode);
        let exchange = async {
            channel.stdin.write_all(text.as_bytes()).await.ok()?;
            let skip_stderr = async {
                match channel.mode {
                    ChannelMode::Pipes => channel.stderr.skip_to_mark(&marker).await.is_some(),
                    ChannelMode::Terminal => true,
                }
            };
            let read_stdout = async {
                channel.stdout.skip_to_mark(&marker).await?;
                read_to_mark(&mut channel.stdout, &marker).await
            };
            let (reply, is_stderr_clear) = tokio::join!(read_stdout, skip_stderr);
            if is_stderr_clear { reply } else { None }
        };
        let (output, label) = timeout(START_TIME, exchange).await.ok()??;
        // A cancel signals this pid's session, which must never be that of init or the kernel.
        let session = label.parse().ok().filter(|pid| *pid > 1)?;
        Some((Self { channel, session, user: RunAs::Login }, output))
    }
}

/// Shell text that puts these directories at the front of `PATH`.
pub fn path_prelude(extra_path: &[String]) -> String {
    let mut path_prefix = String::new();
    for directory in extra_path {
        path_prefix += &match directory.strip_prefix('~') {
            Some(rest) => format!("\"$HOME\"{}:", quote(rest)),
            None => format!("{}:", quote(directory)),
        };
    }
    format!("PATH={path_prefix}$PATH")
}

/// On stdout, the text prints a mark, the output of `script`, and a mark with the shell's pid as
/// its label. On stderr, it prints one mark at the end.
fn setup_text(prelude: &str, script: &str, marker: &Marker, mode: ChannelMode) -> String {
    // Without GIT_OPTIONAL_LOCKS=0, `git status` rewrites the index although it counts as a read.
    let environment = format!("{{ :\n{prelude}\n}} </dev/null; export PATH GIT_OPTIONAL_LOCKS=0");
    let start = marker.print("start");
    let end = marker.print("%s");
    let end_stderr = match mode {
        ChannelMode::Pipes => format!("{end} >&2"),
        ChannelMode::Terminal => String::new(),
    };
    let functions = ssh_mcp_host::shell::FUNCTIONS.text;
    format!(
        "{functions}{environment}; {start}; {{ :\n{script}\n}} </dev/null; {end} $$; {end_stderr}\n"
    )
}

/// The text up to the next mark, and that mark's label.
async fn read_to_mark(
    stream: &mut MarkedStream<UnixStream>,
    marker: &Marker,
) -> Option<(String, String)> {
    let mut output = Capture::default();
    loop {
        match stream.next(marker).await? {
            Piece::Data(data) => output.push(&data),
            Piece::Mark(label) => return Some((output.text(), label)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_login_line_holds_nothing_that_shells_disagree_on() {
        for line in [LOGIN_LINE, TERMINAL_LINE] {
            assert!(!line.contains(['\\', '!', '\n']));
            assert_eq!(line.matches('\'').count(), 2);
        }
    }
}
