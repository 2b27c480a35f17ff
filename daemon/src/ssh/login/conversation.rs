//! Answering the prompts of one login.
//!
//! A prompt's text is for the person alone. Errors go to the agent, so none of them includes it.

use secrecy::ExposeSecret;
use ssh_mcp_protocol::{codec, connect};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

use super::askpass::Prompt;
use super::attempt::Attempt;
use super::key_check::KeyCheck;
use super::password_attempts::PasswordAttempts;
use super::prompt_kind::PromptKind;
use super::secret_request::{Purpose, SecretRequest};
use crate::call::Call;
use crate::config::profiles::Login;
use crate::inbox::PendingQuestion;
use crate::inbox::messages::{Block, Kind, Question};
use crate::support::secret::Secret;

const LOCAL_SSH: &str = "ssh on this machine";

#[derive(Clone, Copy, PartialEq)]
pub enum LoginOutcome {
    LoggedIn,
    Refused,
    /// The host checked the credentials, and only then turned the account down.
    AccountExpired,
    /// The link failed, or we ended the login because a prompt had no answer.
    Undecided,
}

/// A password that has been sent, and is not yet known to be right or wrong.
struct SentPassword {
    attempt: Attempt,
    /// The ssh process that asked for it.
    asker_pid: u32,
}

pub struct Conversation<'a> {
    login: &'a Login,
    password_attempts: &'a PasswordAttempts,
    key_check: KeyCheck<'a>,
    call: &'a Call,
    /// The ssh process that talks to the host itself. Any other talks to a jump host.
    ssh_pid: Option<u32>,
    sent_password: Option<SentPassword>,
    /// The [`SecretRequest::key`] of each passphrase that was used.
    passphrase_keys: Vec<String>,
    /// The socket of a prompt that got no answer. It stays open until ssh has been killed, because
    /// ssh would otherwise carry on and send an empty password.
    unanswered_socket: Option<UnixStream>,
    /// What the window shows of the server's or the proxy's words. Dropping it withdraws them.
    shown_words: Option<(String, PendingQuestion)>,
    /// A prompt came that the profile's own secrets do not answer, and that will come again.
    pub needs_person: bool,
}

impl<'a> Conversation<'a> {
    pub fn new(
        login: &'a Login,
        password_attempts: &'a PasswordAttempts,
        key_check: KeyCheck<'a>,
        call: &'a Call,
        ssh_pid: Option<u32>,
    ) -> Self {
        Self {
            login,
            password_attempts,
            key_check,
            call,
            ssh_pid,
            sent_password: None,
            passphrase_keys: Vec::new(),
            unanswered_socket: None,
            shown_words: None,
            needs_person: false,
        }
    }

    /// Answers the prompt that arrives on `socket`. After an error, the caller must kill ssh.
    /// `instructions` is what was printed since the prompt before.
    pub async fn answer(
        &mut self,
        mut socket: UnixStream,
        instructions: &str,
    ) -> Result<(), String> {
        connect::check_peer(&socket).map_err(|error| error.to_string())?;
        let Ok(Some(prompt)) = codec::receive::<Prompt>(&mut socket).await else { return Ok(()) };
        self.confirm_jump_host_password(Some(prompt.asker_pid));
        self.shown_words = None;

        let is_from_target = Some(prompt.asker_pid) == self.ssh_pid;
        let asker = if is_from_target {
            self.login.to_string()
        } else {
            format!("a jump host on the way to {}", self.login)
        };
        let request = SecretRequest {
            purpose: Purpose::Other,
            login: self.login,
            on_file: None,
            asker,
            prompt: prompt.text.trim(),
        };
        let kind = PromptKind::of(&prompt.text, prompt.hint.as_deref());
        self.needs_person |= match kind {
            PromptKind::HostKey | PromptKind::Confirmation => false,
            PromptKind::Passphrase => self.login.passphrase.is_none(),
            PromptKind::Password => !is_from_target || self.login.password.is_none(),
            _ => true,
        };
        let goes_to_target =
            is_from_target && matches!(kind, PromptKind::Password | PromptKind::Other);
        if goes_to_target && let Err(reason) = self.key_check.confirm().await {
            self.unanswered_socket = Some(socket);
            return Err(reason);
        }
        let reply = match kind {
            PromptKind::Notice => {
                self.show_notice(&request, socket);
                return Ok(());
            }
            PromptKind::HostKey if is_from_target && self.login.host_keys.is_none() => {
                self.key_check.accept(request.prompt).await.map(|()| Secret::typed("yes".into()))
            }
            PromptKind::HostKey | PromptKind::Confirmation => self.confirmation(&request).await,
            PromptKind::Passphrase => self.passphrase(request).await,
            PromptKind::Password => {
                // The password on file is the target's, and must never go to a jump host.
                let request = if is_from_target {
                    SecretRequest::login_password(self.login)
                } else {
                    SecretRequest { purpose: Purpose::Login, ..request }
                };
                self.password(&request, prompt.asker_pid).await
            }
            PromptKind::Other => {
                let prompt = format!("{instructions}\n{}", request.prompt);
                self.one_time_answer(&SecretRequest { prompt: prompt.trim(), ..request }).await
            }
        };
        match reply {
            Ok(secret) => {
                let written = socket.write_all(secret.line().expose_secret().as_bytes()).await;
                written.map_err(|error| error.to_string())
            }
            Err(reason) => {
                self.unanswered_socket = Some(socket);
                Err(reason)
            }
        }
    }

    /// Word from a later hop proves that the jump host before it accepted its password. That word
    /// is a prompt by the process `asker_pid`, or with `None` an answer from beyond every jump host.
    pub fn confirm_jump_host_password(&mut self, asker_pid: Option<u32>) {
        let later_hop = asker_pid.or(self.ssh_pid);
        let for_earlier_hop = self.sent_password.take_if(|sent| Some(sent.asker_pid) != later_hop);
        if let Some(sent) = for_earlier_hop {
            sent.attempt.accepted();
        }
    }

    async fn password(
        &mut self,
        request: &SecretRequest<'_>,
        asker_pid: u32,
    ) -> Result<Secret, String> {
        // The same host asks again, so the password that it was sent is wrong.
        if let Some(sent) = self.sent_password.take() {
            sent.attempt.rejected();
            return Err(format!("{} rejected the password", request.asker));
        }
        let mut attempt = self.password_attempts.try_known_or_ask(request, self.call).await?;
        let password = attempt.send().clone();
        self.sent_password = Some(SentPassword { attempt, asker_pid });
        Ok(password)
    }

    /// A passphrase is checked on this machine and cannot lock an account, so no verdict is kept.
    async fn passphrase(&mut self, request: SecretRequest<'_>) -> Result<Secret, String> {
        let request = SecretRequest {
            purpose: Purpose::Passphrase,
            on_file: self.login.passphrase.as_ref(),
            asker: LOCAL_SSH.into(),
            ..request
        };
        self.passphrase_keys.push(request.key());
        let attempt = self.password_attempts.try_known_or_ask(&request, self.call).await?;
        Ok(attempt.secret.clone())
    }

    async fn one_time_answer(&self, request: &SecretRequest<'_>) -> Result<Secret, String> {
        self.password_attempts.ask(request, self.call).await.map_err(|reason| {
            format!("{} asks a question that only the person can answer; {reason}", request.asker)
        })
    }

    async fn confirmation(&self, request: &SecretRequest<'_>) -> Result<Secret, String> {
        let summary = format!("Trust the key of {}?", request.asker);
        let question = request.question(self.call, LOCAL_SSH, summary, Kind::Confirm);
        match self.password_attempts.inbox.prompt(question, self.call).await {
            Ok(_) => Ok(Secret::typed("yes".into())),
            Err(reason) => {
                Err(format!("the host key of {} is not known, and {reason}", request.asker))
            }
        }
    }

    /// Shows the notice until ssh ends the askpass program, which closes `socket`.
    fn show_notice(&self, request: &SecretRequest<'_>, mut socket: UnixStream) {
        let inbox = &self.password_attempts.inbox;
        let summary = "Touch your security key".to_owned();
        let question = request.question(self.call, LOCAL_SSH, summary, Kind::Notice);
        inbox.presence.summon(&self.call.session.info, Some(&self.login.to_string()));
        let pending = inbox.post(question, Vec::new());
        self.call.say("Waiting for the person to touch their security key");
        tokio::spawn(async move {
            let _ = socket.read_u8().await;
            drop(pending);
        });
    }

    /// Shows what was printed by a login that is taking long. Only a link is worth opening a window
    /// for, since the person may have to sign in there.
    pub fn show_words(&mut self, words: String, has_link: bool) {
        if words.is_empty() || self.shown_words.as_ref().is_some_and(|(shown, _)| *shown == words) {
            return;
        }
        let inbox = &self.password_attempts.inbox;
        let host = self.login.to_string();
        if has_link {
            if self.shown_words.is_none() {
                inbox.presence.summon(&self.call.session.info, Some(&host));
            }
            self.call.say("The login may be waiting for the person; see the sshmcpd window");
        }
        let blocks = vec![Block::code("The server or its proxy says", words.clone())];
        let summary = "The login is waiting".to_owned();
        let question = Question::new(&self.call.session, vec![host], summary, Kind::Notice, blocks);
        self.shown_words = inbox.post(question, Vec::new()).ok().map(|pending| (words, pending));
    }

    /// Whether a password has been sent and still awaits its verdict.
    pub fn has_sent_password(&self) -> bool {
        self.sent_password.is_some()
    }

    /// Records what the outcome says about the secrets that were used. Nothing earlier tells for
    /// certain, because a host may ask for a one-time code even after a wrong password.
    pub fn finish(self, outcome: LoginOutcome) -> KeyCheck<'a> {
        if outcome != LoginOutcome::LoggedIn {
            for key in &self.passphrase_keys {
                self.password_attempts.inbox.forget_typed(key);
            }
        }
        if let Some(SentPassword { attempt, .. }) = self.sent_password {
            match outcome {
                LoginOutcome::LoggedIn | LoginOutcome::AccountExpired => attempt.accepted(),
                LoginOutcome::Refused => attempt.rejected(),
                LoginOutcome::Undecided => drop(attempt),
            }
        }
        self.key_check
    }
}
