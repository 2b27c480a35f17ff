//! Answering ssh's prompts. ssh runs this very program, which asks the daemon over a socket, so
//! that no secret passes through arguments, the environment or a file.

use std::io::Write;
use std::path::Path;

use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use ssh_mcp_protocol::{codec, connect};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

use super::keyring::{Attempt, Keyring, Need, Purpose};
use crate::profiles::Login;
use crate::session::Call;

/// Names the socket; its presence makes `sshmcpd` act as the askpass program.
pub const SOCKET_VARIABLE: &str = "SSH_MCP_ASKPASS";

#[derive(Serialize, Deserialize)]
struct Prompt {
    text: String,
    /// `SSH_ASKPASS_PROMPT`.
    hint: Option<String>,
    /// The ssh process that asks: ours, or its child for a jump host.
    asker_pid: u32,
}

/// The askpass program.
pub async fn relay(socket: &Path, text: String) -> anyhow::Result<()> {
    let mut daemon = UnixStream::connect(socket).await?;
    let hint = std::env::var("SSH_ASKPASS_PROMPT").ok();
    codec::send(
        &mut daemon,
        &Prompt { text, hint, asker_pid: std::os::unix::process::parent_id() },
    )
    .await?;
    let mut line = Vec::new();
    daemon.read_to_end(&mut line).await?;
    // To ssh, silence and success together mean yes.
    anyhow::ensure!(!line.is_empty(), "the prompt was not answered");
    Ok(std::io::stdout().write_all(&line)?)
}

#[derive(Debug, PartialEq)]
enum Wanted {
    Password,
    Passphrase,
    /// A one-time code, a PIN: anything that is never kept.
    Other,
    Consent,
    /// Nothing to answer: "touch your security key".
    Notice,
}

fn recognise(text: &str, hint: Option<&str>) -> Wanted {
    // After the `(user@host) ` that ssh puts first, the server chooses the text and can imitate any prompt.
    if let Some((_, servers_text)) = text.strip_prefix('(').and_then(|rest| rest.split_once(") ")) {
        let words = servers_text.trim().to_lowercase();
        let plain =
            words == "password:" || (words.starts_with("password for ") && !words.contains('\n'));
        return if plain { Wanted::Password } else { Wanted::Other };
    }
    match hint {
        Some("none") => Wanted::Notice,
        Some("confirm") => Wanted::Consent,
        _ if text.starts_with("Enter passphrase") => Wanted::Passphrase,
        _ if text.contains("(yes/no") => Wanted::Consent,
        _ if text.trim_end().ends_with("'s password:") => Wanted::Password,
        _ => Wanted::Other,
    }
}

pub fn password_need(login: &Login) -> Need<'_> {
    Need {
        purpose: Purpose::Login,
        login,
        on_file: login.password.as_ref(),
        asker: login.to_string(),
        prompt: "Password:",
    }
}

/// The prompts of one login.
pub struct Conversation<'a> {
    login: &'a Login,
    keyring: &'a Keyring,
    call: &'a Call,
    ssh_pid: Option<u32>,
    /// The secret last sent, and the prompt that it answered.
    pending: Option<(Attempt, (Purpose, u32, String))>,
}

impl<'a> Conversation<'a> {
    pub fn new(
        login: &'a Login,
        keyring: &'a Keyring,
        call: &'a Call,
        ssh_pid: Option<u32>,
    ) -> Self {
        Self { login, keyring, call, ssh_pid, pending: None }
    }

    /// An error ends the login. `socket` must outlive ssh then, or ssh would try an empty password.
    pub async fn answer(&mut self, socket: &mut UnixStream) -> Result<(), String> {
        connect::check_peer(socket).map_err(|error| error.to_string())?;
        let Ok(Some(prompt)) = codec::receive::<Prompt>(socket).await else { return Ok(()) };
        let is_target = Some(prompt.asker_pid) == self.ssh_pid;
        let asker = if is_target {
            self.login.to_string()
        } else {
            format!("a jump host on the way to {}", self.login)
        };
        let relayed = Need {
            purpose: Purpose::Login,
            login: self.login,
            on_file: None,
            asker,
            prompt: prompt.text.trim(),
        };
        let wanted = recognise(&prompt.text, prompt.hint.as_deref());
        let need = match wanted {
            Wanted::Password if is_target => password_need(self.login),
            Wanted::Passphrase => Need {
                purpose: Purpose::Passphrase,
                on_file: self.login.passphrase.as_ref(),
                asker: "ssh on this machine".into(),
                ..relayed
            },
            Wanted::Password | Wanted::Other => relayed,
            Wanted::Notice => return Ok(()),
            Wanted::Consent => {
                return Err(format!("ssh needs the person's consent: {}", prompt.text));
            }
        };

        let topic = (need.purpose, prompt.asker_pid, need.prompt.to_owned());
        match self.pending.take() {
            Some((attempt, earlier)) if earlier == topic && wanted != Wanted::Other => {
                attempt.rejected();
                return Err(format!("{} rejected the password", need.asker));
            }
            // A passphrase is tried on this machine alone, so it cannot lock anything.
            Some((attempt, (Purpose::Login, ..))) => attempt.accepted(),
            _ => {}
        }
        let secret = if wanted == Wanted::Other {
            let asked = self.keyring.ask(&need, self.call).await;
            asked.map_err(|reason| {
                format!("{} asks a question that only the person can answer; {reason}", need.asker)
            })?
        } else {
            let attempt = self.keyring.obtain(&need, self.call).await?;
            self.pending.insert((attempt, topic)).0.secret.clone()
        };
        socket
            .write_all(secret.line().expose_secret().as_bytes())
            .await
            .map_err(|error| error.to_string())
    }

    /// Records how the login ended, and says whether a secret took the blame.
    /// One that was sent and not accepted counts as rejected, since the host may have counted it so.
    pub fn finish(self, logged_in: bool) -> bool {
        match self.pending {
            Some((attempt, _)) if logged_in => attempt.accepted(),
            Some((attempt, (Purpose::Login, ..))) => {
                attempt.rejected();
                return true;
            }
            _ => {}
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompts_are_told_apart() {
        for (text, hint, wanted) in [
            ("u@h's password: ", None, Wanted::Password),
            ("(u@h) Password: ", None, Wanted::Password),
            ("(u@h) Password for u@h:", None, Wanted::Password),
            ("(u@h) Verification code: ", None, Wanted::Other),
            ("(u@h) One-time password (OATH) for `u': ", None, Wanted::Other),
            ("(u@h) New password: ", None, Wanted::Other),
            ("(u@h) Enter passphrase for key '/k': ", None, Wanted::Other),
            ("Enter passphrase for key '/k': ", None, Wanted::Passphrase),
            ("Enter PIN for ED25519-SK key /k: ", None, Wanted::Other),
            (
                "The authenticity of host…\nAre you sure (yes/no/[fingerprint])? ",
                None,
                Wanted::Consent,
            ),
            ("Confirm user presence for key", Some("none"), Wanted::Notice),
            ("Allow use of key?", Some("confirm"), Wanted::Consent),
        ] {
            assert_eq!(recognise(text, hint), wanted, "{text}");
        }
    }
}
