//! Killing a shell and everything that it started. Closing a channel leaves its processes running,
//! so a second shell has to signal them.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use super::framing::Marker;
use super::process::Ready;
use super::{frame, read_to_mark};
use crate::plan::RunAs;
use crate::ssh::connection::channel::ChannelMode;
use crate::ssh::connection::pool::Lease;
use crate::ssh::connection::{CallConnection, Connection};
use crate::ssh::sudo;
use crate::support::wording::and_more;

const KILL_TIME: Duration = Duration::from_secs(5);
/// Signal 0 does nothing, so those rounds give the processes time to clean up.
const GENTLY: &str = "TERM 0 0 0 0 0 0 0 0 0 0 KILL KILL KILL KILL KILL";
const AT_ONCE: &str = "KILL KILL";
const MAX_NAMED_SURVIVORS: usize = 10;

#[derive(Default)]
pub struct Aftermath {
    /// The shell's process session was seen to be empty.
    pub is_session_empty: bool,
    pub survivors: Vec<String>,
}

/// Kills the process session of `target`. Its channel stays open until then, because a hangup
/// would end the parents by which processes in other sessions are found.
pub fn kill_shell(
    connection: &CallConnection,
    target: Lease,
    owner: RunAs,
) -> BoxFuture<'static, Aftermath> {
    kill_with(connection, target, owner, GENTLY)
}

/// Ends a sudo or doas that waits at a prompt. PAM would count a failure if its input ended, or if
/// it got a signal that it can catch.
pub async fn kill_at_prompt(connection: &CallConnection, target: Lease) {
    kill_with(connection, target, RunAs::Login, AT_ONCE).await;
}

fn kill_with(
    connection: &CallConnection,
    target: Lease,
    owner: RunAs,
    signals: &str,
) -> BoxFuture<'static, Aftermath> {
    let session = target.shell.session;
    let script =
        format!("target_session={session} signals='{signals}'\n{}", ssh_mcp_host::shell::KILL.text);
    let connection = CallConnection {
        call: connection.call.uncancellable(),
        mode: ChannelMode::Pipes,
        ..connection.clone()
    };
    async move {
        let outcome = timeout(KILL_TIME, kill_session(connection, &script, owner)).await;
        drop(target);
        outcome.ok().flatten().unwrap_or_default()
    }
    .boxed()
}

async fn kill_session(connection: CallConnection, script: &str, owner: RunAs) -> Option<Aftermath> {
    if owner.is_root() && connection.facts().ok()?.container.is_some() {
        let root = connection.shared.pool.open_fresh(ChannelMode::Pipes, RunAs::Root).await.ok()?;
        return run_kill_script(Ready::new(&connection, root), script).await;
    }
    // The rights are known if the work went through sudo or doas.
    let rights = connection.facts().ok()?.rights.latest();
    let (connection, mut spare) = spare_shell(connection).await?;
    let pool = &connection.shared.pool;
    if owner.is_root()
        && let Some(rights) = rights
    {
        // Without a root shell, the most that can be done is to signal as the login.
        spare = match sudo::root_shell_without_asking(&connection, &rights, spare).await {
            Ok(root) => return run_kill_script(root, script).await,
            Err(Some(unused)) => unused,
            Err(None) => pool.take_reserve().await?,
        };
    }
    // dropbear can crash if a shell ends while a channel opens.
    let _paused = if connection.is_dropbear() { Some(pool.pause_opening().await) } else { None };
    run_kill_script(Ready::new(&connection, spare), script).await
}

/// Returns a shell to kill with, and its connection. That is the shell that the pool keeps in
/// reserve or, if the host has no session to spare, a shell of a second login.
async fn spare_shell(connection: CallConnection) -> Option<(CallConnection, Lease)> {
    let first = &connection.shared;
    if let Some(lease) = first.pool.take_reserve().await {
        return Some((connection, lease));
    }
    let opening = Connection::open(first.launcher.clone(), first.login.clone(), &connection.call);
    let second = Arc::new(opening.await.ok()?);
    let lease = second.pool.take_reserve().await?;
    Some((CallConnection { shared: second, ..connection }, lease))
}

/// This makes no `Process` of it, since one that is dropped would be killed in its turn.
async fn run_kill_script(shell: Ready, script: &str) -> Option<Aftermath> {
    let Ready { mut lease, start_text, .. } = shell;
    let marker = Marker::random().ok()?;
    let piece = format!("( {script}) </dev/null 2>/dev/null");
    let text = start_text + &frame::last(&frame::closed(&piece, &marker, false));
    let channel = &mut lease.shell.channel;
    channel.stdin.write_all(text.as_bytes()).await.ok()?;
    let (output, label) = read_to_mark(&mut channel.stdout, &marker).await?;
    Some(Aftermath { is_session_empty: label == "exit 0", survivors: survivors_in(&output) })
}

/// Reads what `name_survivors` printed.
pub fn survivors_in(output: &str) -> Vec<String> {
    let all = output.lines().filter_map(|line| line.strip_prefix("survivor "));
    let mut named: Vec<String> = all.map(str::to_owned).collect();
    if named.len() > MAX_NAMED_SURVIVORS {
        let others = named.split_off(MAX_NAMED_SURVIVORS).len();
        named.push(and_more(others));
    }
    named
}
