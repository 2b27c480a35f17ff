//! What a handshake has shown about the password, and why it failed.

use super::handshake::{Handshake, Progress};
use super::{Inquiry, Refusal, inquire, messages};
use crate::ssh::connection::CallConnection;
use crate::ssh::connection::channel::ChannelMode;
use crate::ssh::error::HostError;
use crate::ssh::shell::script::Script;

/// Shell text that tests whether pam_faillock holds failures of this login, which may read them.
pub const HAS_TALLY: &str = r#"[ -s "/run/faillock/$USER" ]"#;
pub const SUM_TALLY: &str = r#"cksum 2>/dev/null <"/run/faillock/$USER""#;

/// Notes that the password is right. Nothing is learned if it was never asked for.
pub fn accept(handshake: &mut Handshake<'_>) {
    if let Some(attempt) = handshake.attempt.take()
        && handshake.answers > 0
    {
        attempt.accepted();
    }
}

/// Where this gives no verdict on a password that was sent, dropping the attempt counts that, and
/// limits how often it recurs.
pub async fn refusal(mut handshake: Handshake<'_>, progress: Progress) -> Refusal {
    let program = handshake.goal.program();
    let message = handshake.message();
    let said = |what: &str| Refusal::because(format!("{what}. {program} said: {message}"));

    if progress == Progress::NotCached {
        accept(&mut handshake);
        return Refusal::NotCached;
    }
    if let Progress::NoSecondFactor(reason) = progress {
        if let Some(attempt) = handshake.attempt.take() {
            attempt.withdrawn();
        }
        return Refusal::because(format!(
            "{program} asks for a second factor after the password, which only the person can \
             give; {reason}"
        ));
    }
    // sudo reveals what sudoers forbids, and what has expired, only after a correct password.
    if messages::is_not_allowed(&message) {
        accept(&mut handshake);
        return Refusal::NotAllowed(message);
    }
    if messages::is_expired(&message) {
        accept(&mut handshake);
        return said("the account or its password has expired; have the person renew it");
    }
    if progress == Progress::Complained || messages::is_wrong_password(&message) {
        if handshake.answers == 0 || messages::is_locked(&message) || was_locked(&handshake).await {
            return said(
                "the account seems to be locked after earlier failures, so the password was not \
                 checked. Repeat the call once the lock has run out, or once root has run \
                 `faillock --user NAME --reset`",
            );
        }
        if handshake.answers > 1 {
            return said("the password or the second factor was not accepted; repeat the call");
        }
        if let Some(attempt) = handshake.attempt.take() {
            attempt.rejected();
        }
        return said(&format!(
            "{program} did not accept the password, which is not tried again until its file \
             changes or the person retypes it"
        ));
    }
    if messages::wants_password(&message) {
        return Refusal::PasswordRequired;
    }
    if messages::wants_terminal(&message) {
        return Refusal::TerminalRequired(message);
    }
    if !handshake.connection.shared.pool.link.check_alive().await {
        return HostError::LinkLost.into();
    }
    match progress {
        Progress::Silent => said(&format!("{program} went silent, and did not start the command")),
        _ => said(&format!("{program} did not start the command")),
    }
}

/// sudo hides PAM's notice that an account is locked. But pam_faillock then counts no failure.
async fn was_locked(handshake: &Handshake<'_>) -> bool {
    let Some(before) = &handshake.tally else { return false };
    let connection = CallConnection { mode: ChannelMode::Pipes, ..handshake.connection.clone() };
    // This does not queue, because the calls in the queue may be waiting for this verdict.
    let Some(lease) = connection.shared.pool.take_reserve().await else { return false };
    let script = Script::<Inquiry>::new(ssh_mcp_host::reading::FAILLOCK);
    let Ok(output) = inquire(&connection, lease, &script).await else { return false };
    !before.is_empty() && output.find("tally").is_some_and(|after| after.text().trim() == before)
}
