//! Running a command on a host that has no POSIX shell, such as a router.

use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::time::{Instant, timeout};

use super::capture::Capture;
use super::commands::Ran;
use super::framing::{Marker, Piece};
use super::login_shell::{LoginShell, Reply, read_to_end, replaced_error};
use super::state_report::StateReport;
use crate::ssh::connection::CallConnection;
use crate::ssh::connection::channel::Program;
use crate::ssh::error::{Halt, HostError};

/// How long the check waits before it takes the host to be waiting for input.
const CHECK_PATIENCE: Duration = Duration::from_secs(1);
/// A device may never answer the check. It gets this long, and as long again as the command took.
const CHECK_TIME: Duration = Duration::from_secs(5);

/// An exit status does not prove that a command ran, because a startup file or a forced command may
/// have run in its place. The login line shows which it is.
#[derive(Clone, Copy, PartialEq)]
pub enum RawHost {
    /// It is checked after its first command, since some devices take only one for each login.
    Unchecked,
    /// It has a shell after all, and is checked before each command.
    Posix,
    /// It is not checked again, since a device may log each line that it does not know.
    Device,
    RunsNothing,
    /// It passed for a device, but may be a forced command that has been removed since.
    InDoubt,
}

pub async fn run(
    connection: &CallConnection,
    text: &str,
    time_limit: Duration,
) -> Result<Ran, HostError> {
    let known = *connection.shared.raw_host.lock();
    if matches!(known, RawHost::Posix | RawHost::RunsNothing) {
        check(connection, None, CHECK_TIME).await?;
    }
    let started = Instant::now();
    let (ran, _) = send(connection, text, time_limit, &Marker::random()?).await?;
    let Ok(status) = ran.end else { return Ok(ran) };
    let reply = Reply::new(&ran.stdout, &ran.stderr, Some(status));
    if known == RawHost::Unchecked {
        check(connection, Some(&reply), CHECK_TIME + started.elapsed()).await?;
    } else if reply.is_from_device() && status != 0 {
        connection.shared.doubt_device();
    }
    Ok(ran)
}

/// Fails if the host runs no commands. `to_command` is its reply to the one that was just sent.
async fn check(
    connection: &CallConnection,
    to_command: Option<&Reply>,
    time_limit: Duration,
) -> Result<(), HostError> {
    let shared = &connection.shared;
    let detecting = async {
        let mut channel = shared.pool.open_channel(Program::Shell).await.ok()?;
        Some(LoginShell::detect(&mut channel, Some(CHECK_PATIENCE)).await)
    };
    let (found, outcome) = match timeout(time_limit, detecting).await.ok().flatten() {
        Some(LoginShell::Posix | LoginShell::PosixButClosed) => (RawHost::Posix, Ok(())),
        Some(LoginShell::Replaced { label }) => {
            (RawHost::RunsNothing, Err(replaced_error(&shared.login, &label)))
        }
        // The same reply to two different commands shows that neither was looked at.
        Some(LoginShell::Ended { reply, .. })
            if !reply.is_from_device()
                && !reply.is_cut_short()
                && to_command.is_none_or(|earlier| *earlier == reply) =>
        {
            (RawHost::RunsNothing, Err(reply.error(&shared.login)))
        }
        _ if to_command.is_none() => return Ok(()),
        _ => (RawHost::Device, Ok(())),
    };
    *shared.raw_host.lock() = found;
    outcome
}

/// Sends `text` as it is written, on a channel of its own. Without a shell there is no way to kill
/// it, so a timeout or a cancel only closes the channel. It also gives the label of a mark on stdout.
pub(super) async fn send(
    connection: &CallConnection,
    text: &str,
    time_limit: Duration,
    marker: &Marker,
) -> Result<(Ran, Option<String>), HostError> {
    let pool = &connection.shared.pool;
    let _busy = pool.busy_guard();
    let opening = pool.open_channel(Program::Raw(text));
    let mut channel = connection.wait_for_session(opening).await?;
    let mut stdout = Capture::default();
    let mut stderr = Capture::default();
    let mut label = None;
    let running = async {
        let _ = channel.stdin.shutdown().await;
        let read_stdout = async {
            while let Some(piece) = channel.stdout.next(marker).await {
                match piece {
                    Piece::Data(data) => stdout.push(&data),
                    Piece::Mark(found) => label = Some(found),
                }
            }
        };
        tokio::join!(read_stdout, read_to_end(&mut channel.stderr, &mut stderr, marker));
        match channel.exit_status().await {
            Some(status) => Ok(status),
            None => Err(connection.explain_missing_status().await),
        }
    };
    let end = match connection.call.cancel.run_until_cancelled(timeout(time_limit, running)).await {
        Some(Ok(end)) => end,
        Some(Err(_elapsed)) => Err(Halt::TimedOut { killed: false }),
        None => Err(Halt::Cancelled { killed: false }),
    };
    Ok((
        Ran { stdout, stderr, end, entered_directory: true, report: StateReport::default() },
        label,
    ))
}
