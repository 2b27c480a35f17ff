//! Finding out what a host does with the login line, and wording it when that is a fault.

use std::sync::LazyLock;
use std::time::Duration;

use itertools::Itertools;
use regex_lite::Regex;
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio::time::{sleep, timeout};

use super::capture::Capture;
use super::framing::{MarkedStream, Marker, Piece};
use super::{POSIX_MARKER, START_TIME};
use crate::config::profiles::Login;
use crate::ssh::connection::channel::Channel;
use crate::ssh::error::HostError;
use crate::ssh::login::messages::last_words;

/// A shell that reads commands from its input answers this with a mark. The label names what may
/// have started that shell. Like the login line, it means the same to sh, fish and tcsh.
const INPUT_LINE: &str = "sh -c 'echo ssh-mcp\"\"-posix input ${SSH_ORIGINAL_COMMAND:+forced} \
    $(grep -lsE \"^[^#]*(exec +[^0-9<>]|(z|fi|ba|tc)sh *$)\" ~/.bashrc ~/.bash_aliases ~/.zshenv \
    ~/.cshrc ~/.tcshrc ~/.config/fish/config.fish /etc/bash.bashrc /etc/zsh/zshenv)'\n";
const RAW_HINT: &str = "A device with its own command line needs \"shell\": \"raw\" in its profile";

/// What the host did with the login line.
pub enum LoginShell {
    /// It ran the line, and a POSIX shell now waits for input.
    Posix,
    /// It ran the line, but only after the channel's input had been closed.
    PosixButClosed,
    /// Another shell took the login shell's place, and read commands from its input instead.
    Replaced { label: String },
    /// It closed the channel without running the line.
    Ended { reply: Reply, was_input_closed: bool },
    /// It did none of these in time.
    Silent { words: String },
}

impl LoginShell {
    /// Send no script before this says `Posix`, or it could land in a device's own command line.
    ///
    /// A host that has not answered after `patience` may be waiting for input. It is then sent
    /// [`INPUT_LINE`], which changes nothing, and its input is closed.
    pub async fn detect(channel: &mut Channel, patience: Option<Duration>) -> Self {
        let marker = Marker::fixed(POSIX_MARKER);
        let mut stdout = Capture::default();
        let mut stderr = Capture::default();
        let mut input_label = None;
        let mut was_input_closed = false;

        let reading = async {
            let stderr_read = read_to_end(&mut channel.stderr, &mut stderr, &marker);
            // Both streams share one SSH flow-control window, so unread stderr would hold up the
            // mark. An early error from `try_join` is what ends the reading at the mark.
            let stdout_read = async {
                loop {
                    match channel.stdout.next(&marker).await {
                        Some(Piece::Data(data)) => stdout.push(&data),
                        Some(Piece::Mark(label)) if label.starts_with("input") => {
                            input_label = Some(label);
                        }
                        Some(Piece::Mark(_)) => return Err(()),
                        None => return Ok(()),
                    }
                }
            };
            let found_mark = tokio::try_join!(stdout_read, async {
                stderr_read.await;
                Ok(())
            });
            found_mark.is_err()
        };
        let closing_input = async {
            if let Some(patience) = patience {
                sleep(patience).await;
                was_input_closed = true;
                let _ = channel.stdin.write_all(INPUT_LINE.as_bytes()).await;
                let _ = channel.stdin.shutdown().await;
            }
            std::future::pending().await
        };
        let ran_line = tokio::select! {
            ran_line = timeout(START_TIME, reading) => ran_line.ok(),
            never = closing_input => never,
        };

        match (ran_line, input_label) {
            (Some(true), _) if was_input_closed => Self::PosixButClosed,
            (Some(true), _) => Self::Posix,
            (_, Some(label)) => Self::Replaced { label },
            (Some(false), None) => {
                let status = timeout(START_TIME, channel.exit_status()).await.ok().flatten();
                Self::Ended { reply: Reply::new(&stdout, &stderr, status), was_input_closed }
            }
            (None, None) => Self::Silent { words: Reply::new(&stdout, &stderr, None).words() },
        }
    }
}

pub async fn read_to_end(
    stream: &mut MarkedStream<UnixStream>,
    into: &mut Capture,
    marker: &Marker,
) {
    while let Some(piece) = stream.next(marker).await {
        if let Piece::Data(data) = piece {
            into.push(&data);
        }
    }
}

/// All that a host answered to one command.
#[derive(PartialEq)]
pub struct Reply {
    text: String,
    status: Option<i32>,
}

/// Why a host did not run the login line.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Cause {
    ExpiredPassword,
    NoSh,
    NoLoginShell,
    SftpOnly,
    /// A POSIX shell, or one of its startup files, reported an error.
    ShellError,
    /// It complained about the line as a command line of its own would.
    Device,
    /// What it said has nothing to do with the line.
    ForcedCommand,
}

/// The first that matches applies. Devices come last, since shells complain in similar words.
static SIGNS: LazyLock<Vec<(Cause, Regex)>> = LazyLock::new(|| {
    [
        (Cause::ExpiredPassword, "password has expired|password change required"),
        (
            Cause::NoSh,
            r"(^|\s)sh: ((command )?not found|no such file)|(not found|unknown command): '?sh'?\s*$",
        ),
        (Cause::NoLoginShell, "account is currently not available"),
        (Cause::SftpOnly, "allows sftp connections only"),
        (Cause::ShellError, r"^(\S*/)?(-?(r?ba|z|k|da)sh|fish|\.\w+(rc|env)):"),
        (
            Cause::Device,
            r"^\s*(%|\^\s*$)|unknown|unrecogni[sz]ed|not recogni[sz]ed|invalid|bad command|no such command|(syntax|parse|parsing) error|not (found|supported|understood)|unsupported|authorization failed|incomplete|ambiguous",
        ),
        (Cause::ForcedCommand, "denied|rejected|refus|not (allowed|permitted)|forbidden"),
        (Cause::Device, r"\bexec\b|^\s*error\b"),
    ]
    .into_iter()
    .filter_map(|(cause, sign)| Some((cause, Regex::new(&format!("(?im){sign}")).ok()?)))
    .collect()
});

impl Reply {
    pub fn new(stdout: &Capture, stderr: &Capture, status: Option<i32>) -> Self {
        const KEPT_BYTES: usize = 8 << 10;
        let (stdout, _) = stdout.clipped(KEPT_BYTES);
        let (stderr, _) = stderr.clipped(KEPT_BYTES);
        Self { text: format!("{stdout}\n{stderr}"), status }
    }

    fn words(&self) -> String {
        last_words(self.text.lines())
    }

    fn cause(&self) -> Cause {
        match SIGNS.iter().find(|(_, sign)| sign.is_match(&self.text)) {
            Some((cause, _)) => *cause,
            None => Cause::ForcedCommand,
        }
    }

    pub fn is_cut_short(&self) -> bool {
        self.status.is_none()
    }

    pub fn is_from_device(&self) -> bool {
        self.cause() == Cause::Device
    }

    pub fn error(&self, login: &Login) -> HostError {
        let advice = match self.cause() {
            Cause::ExpiredPassword => "Have the person log in once with ssh, and set a new one",
            Cause::NoSh => {
                "Its PATH has no sh. Have the person correct PATH in the login's startup file, such \
                 as ~/.bashrc, or in the host's sshd or PAM settings"
            }
            Cause::NoLoginShell => "The account has no login shell. Root can give it one with chsh",
            Cause::SftpOnly => {
                "The account is held to SFTP. Use another, or have its ForceCommand removed from \
                 sshd_config"
            }
            Cause::ShellError => {
                "Its login shell is restricted, or fails in a startup file such as ~/.bashrc or in \
                 a forced command. Have the person correct that"
            }
            Cause::Device | Cause::ForcedCommand => {
                "Something runs in the command's place: a forced command (command= in \
                 authorized_keys, or ForceCommand in sshd_config), a login shell such as \
                 /bin/false, or a startup file such as ~/.bashrc that ends the shell. Have the \
                 person remove it, or use another login"
            }
        };
        let status = match self.status {
            Some(status) => format!(" (exit {status})"),
            None => String::new(),
        };
        let said = match self.words().as_str() {
            "" => format!("It said nothing{status}"),
            words => format!("It said: \"{words}\"{status}"),
        };
        let mut message =
            format!("{login} accepts the login but does not run our command. {said}. {advice}.");
        if self.cause() == Cause::ForcedCommand && !login.is_raw() {
            message += &format!(" {RAW_HINT}.");
        }
        HostError::Rejected(message)
    }
}

/// `label` is the answer to [`INPUT_LINE`].
pub fn replaced_error(login: &Login, label: &str) -> HostError {
    let found: Vec<&str> = label.split_whitespace().skip(1).collect();
    let cause = if found.contains(&"forced") {
        "a forced command starts a shell in its place. Have the person remove command= from \
         authorized_keys, or ForceCommand from sshd_config"
            .to_owned()
    } else {
        let file = match found.as_slice() {
            [] => "such as ~/.bashrc, or one that it includes,".to_owned(),
            files => last_words([files.iter().join(" or ").as_str()]),
        };
        format!(
            "the startup file {file} starts another shell in its place, as `exec zsh` does. Have \
             the person keep that line to interactive logins, like `case $- in *i*) exec zsh;; \
             esac`, or change shells with chsh instead"
        )
    };
    HostError::Rejected(format!("{login} accepts the login but never runs our command: {cause}."))
}

pub fn silent_error(login: &Login, words: &str) -> HostError {
    let said = if words.is_empty() { String::new() } else { format!(" after saying \"{words}\"") };
    HostError::Other(format!(
        "the shell on {login} does not answer{said}. A startup file such as ~/.bashrc, or a forced \
         command, may be waiting for something. {RAW_HINT}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_is_told_from_a_broken_login() {
        for (text, cause) in [
            ("WARNING: Your password has expired.", Cause::ExpiredPassword),
            ("bash: line 1: exec: sh: not found", Cause::NoSh),
            ("zsh:1: command not found: sh\n", Cause::NoSh),
            ("sh: Command not found.", Cause::NoSh),
            ("This account is currently not available.", Cause::NoLoginShell),
            ("This service allows sftp connections only.", Cause::SftpOnly),
            ("rbash: line 1: exec: restricted", Cause::ShellError),
            ("/home/u/.bashrc: line 9: syntax error near `fi'", Cause::ShellError),
            ("", Cause::ForcedCommand),
            ("Please login as the user \"ubuntu\" rather than \"root\".", Cause::ForcedCommand),
            ("Command not allowed: exec sh -c 'echo'", Cause::ForcedCommand),
            ("% Unknown command: exec sh -c 'echo'", Cause::Device),
            ("Line has invalid autocommand \"exec sh -c\"", Cause::Device),
            ("bad command name exec (line 1 column 1)", Cause::Device),
            ("command parse error before 'sh'", Cause::Device),
            ("'exec' is not recognized as an internal or external command,", Cause::Device),
            ("SSH command execution is not supported.", Cause::Device),
            ("exec: what?", Cause::Device),
        ] {
            assert_eq!(Reply { text: text.into(), status: Some(1) }.cause(), cause, "{text}");
        }
    }

    #[test]
    fn the_input_line_holds_nothing_that_shells_disagree_on() {
        assert!(!INPUT_LINE.trim_end().contains(['\\', '!', '\n']));
        assert_eq!(INPUT_LINE.matches('\'').count(), 2);
    }
}
