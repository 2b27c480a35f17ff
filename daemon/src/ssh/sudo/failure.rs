//! What a handshake has shown about the password, and why it failed.

use super::handshake::{Handshake, Progress};
use super::{Inquiry, SudoError, inquire, messages};
use crate::ssh::connection::CallConnection;
use crate::ssh::connection::channel::ChannelMode;
use crate::ssh::error::HostError;
use crate::ssh::shell::script::Script;

/// Where this cannot tell whether a password that was sent is right, dropping the attempt counts that, and
/// limits how often it recurs.
pub async fn explain(mut handshake: Handshake<'_>, progress: Progress) -> SudoError {
    let program = handshake.goal.program();
    let message = handshake.message();
    let said = |what: &str| SudoError::because(format!("{what}. {program} said: {message}"));

    if progress == Progress::NotCached {
        handshake.accept_password();
        return SudoError::NotCached;
    }
    if let Progress::NoSecondFactor(reason) = progress {
        if let Some(attempt) = handshake.attempt.take() {
            attempt.withdrawn();
        }
        return SudoError::because(format!(
            "{program} asks for a second factor after the password, which only the person can \
             give; {reason}"
        ));
    }
    // sudo reveals what sudoers forbids, and what has expired, only after a correct password.
    if messages::is_not_allowed(&message) {
        handshake.accept_password();
        return SudoError::NotAllowed(message);
    }
    if progress == Progress::Renewing {
        handshake.accept_password();
        return SudoError::because("the account's password has expired; have the person renew it");
    }
    if messages::is_expired(&message) {
        handshake.accept_password();
        return said(
            "the account or its password has expired or is disabled; have the person renew it",
        );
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
        return SudoError::PasswordRequired;
    }
    if messages::wants_terminal(&message) {
        return SudoError::TerminalRequired(message);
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
    // This does not queue, because the calls in the queue may be waiting for this answer.
    let Some(lease) = connection.shared.pool.take_reserve().await else { return false };
    let script = Script::<Inquiry>::new(ssh_mcp_host::reading::FAILLOCK);
    let Ok(output) = inquire(&connection, lease, &script).await else { return false };
    output.sections.iter().any(|after| after.label == *before)
}
