//! The handshake, which gives sudo or doas a password in a way that no command can read it.
//!
//! 1. sudo's prompt is set to a random mark. The password is sent only after that mark, and once.
//!    doas has only its own prompt, but nothing else has run on its terminal by then.
//! 2. When the password has been taken, the shell prints a `ready` mark. It then discards its input
//!    up to a start line, which removes a password that sudo did not read.
//! 3. The caller's text is sent after the start line, and no password is ever sent after that.

use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use super::rights::{Program, Rights};
use super::{Goal, SudoError, failure, messages, password_request};
use crate::inbox::Unanswered;
use crate::plan::RunAs;
use crate::ssh::connection::CallConnection;
use crate::ssh::connection::channel::{Channel, ChannelMode};
use crate::ssh::connection::facts::Facts;
use crate::ssh::connection::pool::Lease;
use crate::ssh::error::HostError;
use crate::ssh::login::attempt::Attempt;
use crate::ssh::login::secret_request::{Purpose, SecretRequest};
use crate::ssh::shell::capture::Capture;
use crate::ssh::shell::framing::{Marker, Piece};
use crate::ssh::shell::process::Ready;
use crate::ssh::shell::{HIDE_TERMINAL, RESTORE_TERMINAL, frame, kill};
use crate::support::quote::quote;

const SILENCE_TIME: Duration = Duration::from_secs(30);
const MAX_MESSAGE_BYTES: usize = 1000;
/// The password, and a second and a third factor.
const MAX_ANSWERS: u32 = 3;

#[derive(Clone, Copy, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Mark {
    /// The state of pam_faillock's record follows.
    Tally,
    /// sudo's prompt.
    Ask,
    /// The prompt of the sudo that tests whether the password was cached.
    Uncached,
    Ready,
}

/// How far the shell got.
#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    Ready,
    /// The program or the link ended.
    Ended,
    Silent,
    /// It complained, and then prompted.
    Complained,
    NotCached,
    /// It prompted to change a password that has expired.
    Renewing,
    /// It asked for more than the password, and the person gave nothing.
    NoSecondFactor(Unanswered),
}

pub struct Handshake<'a> {
    pub connection: &'a CallConnection,
    pub goal: Goal<'a>,
    pub attempt: Option<Attempt>,
    pub may_ask_person: bool,
    /// The terminal is there only because sudo demands it.
    pub hides_terminal: bool,
    /// How many prompts were answered.
    pub answers: u32,
    /// The state of pam_faillock's record beforehand, if it held any failure.
    pub tally: Option<String>,
    facts: &'a Facts,
    tests_cache: bool,
    /// It starts sudo's prompt and the ready mark. On a line by itself, it is the start line.
    marker: Marker,
    /// Everything else that was printed.
    output: Capture,
    /// What was printed where prompts go, since the latest answer.
    recent: Capture,
}

impl<'a> Handshake<'a> {
    /// Without an `attempt`, the program is told not to ask for a password.
    pub fn new(
        connection: &'a CallConnection,
        rights: &Rights,
        goal: Goal<'a>,
        attempt: Option<Attempt>,
    ) -> Result<Self, HostError> {
        Ok(Self {
            connection,
            goal,
            attempt,
            may_ask_person: false,
            hides_terminal: false,
            answers: 0,
            tally: None,
            facts: connection.facts()?,
            tests_cache: rights.sudo_caches.is_none(),
            marker: Marker::random()?,
            output: Capture::default(),
            recent: Capture::default(),
        })
    }

    pub async fn run(mut self, mut lease: Lease) -> Result<Ready, SudoError> {
        let progress = self.exchange(&mut lease.shell.channel).await;
        if let Goal::CachedPassword { .. } = self.goal
            && matches!(progress, Progress::Ready | Progress::NotCached)
        {
            self.facts.rights.amend(|known| known.sudo_caches = Some(progress == Progress::Ready));
        }
        match progress {
            Progress::Ready => {
                self.accept_password();
                if let Goal::RootShell(_) = self.goal {
                    lease.shell.user = RunAs::Root;
                }
                let connection = self.connection.clone();
                return Ok(Ready { connection, lease, start_text: self.start_text() });
            }
            Progress::Ended => drop(lease),
            _ => kill::kill_at_prompt(self.connection, lease).await,
        }
        Err(failure::explain(self, progress).await)
    }

    /// Notes that the password is right. Nothing is learned if it was never asked for.
    pub fn accept_password(&mut self) {
        if let Some(attempt) = self.attempt.take().filter(|_| self.answers > 0) {
            attempt.accepted();
        }
    }

    /// Starts the program, answers its prompts, and waits for the ready mark.
    async fn exchange(&mut self, channel: &mut Channel) -> Progress {
        let sent = channel.stdin.write_all(self.shell_text().as_bytes()).await;
        if sent.is_err() {
            return Progress::Ended;
        }
        loop {
            let prompt = match timeout(SILENCE_TIME, self.next_prompt(channel)).await {
                Ok(Ok(prompt)) => prompt,
                Ok(Err(progress)) => return progress,
                Err(_elapsed) => return Progress::Silent,
            };
            let answer = match self.answer(&prompt).await {
                Ok(answer) => answer,
                Err(progress) => return progress,
            };
            self.answers += 1;
            self.recent = Capture::default();
            let sent = channel.stdin.write_all(answer.expose_secret().as_bytes()).await;
            if sent.is_err() {
                return Progress::Ended;
            }
        }
    }

    /// Reads up to the next prompt. The error says what came instead.
    async fn next_prompt(&mut self, channel: &mut Channel) -> Result<String, Progress> {
        loop {
            match self.next_piece(channel).await.ok_or(Progress::Ended)? {
                Piece::Mark(label) => match label.split(' ').next().unwrap_or_default().parse() {
                    Ok(Mark::Ready) => return Err(Progress::Ready),
                    Ok(Mark::Uncached) => return Err(Progress::NotCached),
                    Ok(Mark::Tally) => self.tally = Some(label),
                    Ok(Mark::Ask) | Err(_) => return self.rest_of_prompt(channel).await,
                },
                Piece::Data(data) => {
                    self.output.push(&data);
                    self.recent.push(&data);
                    if self.has_closed_early() {
                        return Err(Progress::Ended);
                    }
                    if self.goal.program() == Program::Doas
                        && let Some(prompt) = messages::doas_prompt(&self.recent.text())
                        && (self.answers > 0 || prompt.to_lowercase().contains("password"))
                    {
                        self.recent = Capture::default();
                        return Ok(prompt.to_owned());
                    }
                }
            }
        }
    }

    /// What sudo is asking for. Only sudo-rs tells, by printing PAM's prompt after ours.
    async fn rest_of_prompt(&mut self, channel: &mut Channel) -> Result<String, Progress> {
        const MORE: &str = "sudo asks for more, such as a one-time code:";
        if !self.recent.text().ends_with(messages::PROMPT_OPENING) {
            return Ok(MORE.into());
        }
        let Some(Piece::Data(rest)) = self.next_piece(channel).await else {
            return Err(Progress::Ended);
        };
        let rest = String::from_utf8_lossy(&rest);
        let prompt = rest.trim_start_matches(']').trim();
        if messages::is_renewal(prompt) {
            return Err(Progress::Renewing);
        }
        Ok(format!("{MORE} {prompt}"))
    }

    /// The next piece of the stream that has the prompts. PAM's notices on the other are kept too.
    async fn next_piece(&mut self, channel: &mut Channel) -> Option<Piece> {
        if self.connection.mode == ChannelMode::Terminal {
            return channel.stdout.next(&self.marker).await;
        }
        loop {
            tokio::select! {
                biased;
                Some(Piece::Data(notice)) = channel.stdout.next(&self.marker) => {
                    self.output.push(&notice);
                }
                piece = channel.stderr.next(&self.marker) => return piece,
            }
        }
    }

    /// The line to send. The first prompt gets the password, and any other is put to the person.
    async fn answer(&mut self, prompt: &str) -> Result<SecretString, Progress> {
        let message = self.message();
        if self.answers == 0 {
            return match &mut self.attempt {
                Some(attempt) if !messages::is_locked(&message) => Ok(attempt.send().line()),
                _ => Err(Progress::Complained),
            };
        }
        if messages::is_complaint(&self.recent.text())
            || messages::is_expired(&message)
            || self.answers >= MAX_ANSWERS
        {
            return Err(Progress::Complained);
        }
        if !self.may_ask_person {
            return Err(Progress::NoSecondFactor(Unanswered::Withdrawn));
        }
        let request = SecretRequest {
            purpose: Purpose::Other,
            on_file: None,
            prompt,
            ..password_request(self.connection)
        };
        let password_attempts = &self.connection.shared.launcher.password_attempts;
        match password_attempts.ask(&request, &self.connection.call).await {
            Ok(code) => Ok(code.line()),
            Err(reason) => Err(Progress::NoSecondFactor(reason)),
        }
    }

    /// The text that runs the program, prints the ready mark and waits for the start line.
    fn shell_text(&self) -> String {
        let marker = &self.marker;
        let print_ready = marker.print(&Mark::Ready.to_string());
        let await_start = format!(
            "{print_ready} >&2; \
             while read -r ssh_mcp_line && [ \"$ssh_mcp_line\" != {marker} ]; do :; done; \
             [ \"$ssh_mcp_line\" = {marker} ] || exit"
        );
        let text = match self.goal {
            Goal::RootShell(program) => {
                let mut as_root = format!("{await_start}; exec {}", self.facts.shell());
                if self.connection.mode == ChannelMode::Terminal {
                    // The program may have changed the terminal, or made another.
                    as_root = format!("stty raw -echo; {as_root} {HIDE_TERMINAL}");
                }
                let elevate = match (program, &self.attempt) {
                    (Program::Sudo, _) => self.sudo("-k -H", Mark::Ask),
                    (Program::Doas, Some(_)) => "LANGUAGE=C doas".into(),
                    (Program::Doas, None) => "doas -n".into(),
                };
                format!("{elevate} -- sh -c {}\n", quote(&as_root))
            }
            Goal::CachedPassword { work, marker: work_marker } => {
                self.with_cached_password(&await_start, work, work_marker)
            }
        };
        frame::last(&format!("ssh_mcp_tally {marker} >&2; {text}"))
    }

    /// sudo caches per parent process, so the work runs in the subshell that ran `sudo -v`.
    fn with_cached_password(&self, await_start: &str, work: &str, marker: &Marker) -> String {
        let mut validate = format!("{} || exit; trap 'sudo -k' EXIT", self.sudo("-v", Mark::Ask));
        if self.tests_cache {
            validate += &format!("; {} || exit", self.sudo("-v", Mark::Uncached));
        }
        let subshell =
            |work: &str| format!("( {validate}; {await_start}; exec </dev/null; {work} )");
        if self.hides_terminal {
            // On a terminal the cache serves every process, so the work may be in a pipe.
            return subshell(&frame::closed(&format!("( {work} )"), marker, true)) + "\n";
        }
        frame::closed(&subshell(work), marker, false) + "ssh_mcp_drain\n"
    }

    /// `LANGUAGE=C` keeps sudo's messages in English, so that they can be recognised.
    fn sudo(&self, options: &str, label: Mark) -> String {
        match self.attempt {
            Some(_) => format!("LANGUAGE=C sudo {options} -S -p '{} {label}\n'", self.marker),
            None => format!("LANGUAGE=C sudo {options} -n"),
        }
    }

    /// The start line, and whatever else the shell needs before the caller's text.
    fn start_text(&self) -> String {
        let functions = ssh_mcp_host::shell::FUNCTIONS.text;
        let set_up = match (self.goal, self.connection.mode) {
            (Goal::RootShell(_), ChannelMode::Terminal) => format!("{RESTORE_TERMINAL}{functions}"),
            (Goal::RootShell(_), ChannelMode::Pipes) => {
                frame::in_bulk(functions.into(), self.facts.reads_in_bulk(RunAs::Root))
            }
            (Goal::CachedPassword { .. }, _) => String::new(),
        };
        format!("{}\n{set_up}", self.marker)
    }

    /// When sudo fails to cache a password, the work's closing marks follow, and the shell waits.
    fn has_closed_early(&self) -> bool {
        let Goal::CachedPassword { marker, .. } = self.goal else { return false };
        self.recent.text().contains(&marker.to_string())
    }

    /// What the program and PAM printed, without those closing marks.
    pub fn message(&self) -> String {
        let (text, _clipped_bytes) = self.output.clipped(MAX_MESSAGE_BYTES);
        let text = text.replace(messages::PROMPT_OPENING, "");
        let mut lines: Vec<&str> = text.trim().lines().map(str::trim).collect();
        if let Goal::CachedPassword { marker, .. } = self.goal {
            lines.retain(|line| !line.contains(&marker.to_string()));
        }
        lines.join("\n")
    }
}
