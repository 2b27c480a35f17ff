//! Opening a terminal, typing into it and closing it. A task of its own serves each until it ends.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use ssh_mcp_host::reading;
use tokio::sync::{OwnedSemaphorePermit, mpsc, watch};
use tokio::time::timeout;

use super::exec::{run_commands, to_run};
use crate::call::{COLUMNS, ROWS, Terminal, TerminalState};
use crate::gate::Confinement;
use crate::inspect::{HostAccess, ReadScript};
use crate::plan::{ClassifiedCommand, ExecOptions, RunAs, TerminalStep};
use crate::ssh::{Event, Halt, Process};
use crate::support::quote::quote_all;

const LONGEST_LIFE: Duration = Duration::from_secs(8 * 3600);
const ROOM_TIME: Duration = Duration::from_secs(10);
/// The mark that the program's shell prints once the terminal is set up, as a title that no screen shows.
const READY: &str = "\x1b]0;ssh-mcp\x07";

struct Keyboard(mpsc::Sender<String>);

pub async fn run(
    access: &HostAccess,
    step: TerminalStep,
    confinement: &Confinement,
) -> anyhow::Result<Arc<Terminal>> {
    let find = |id: &str| access.memory(|memory| memory.terminal(id));
    match step {
        TerminalStep::Open { command, options } => {
            open(access, &command, &options, confinement).await
        }
        TerminalStep::Read { id } => find(&id),
        TerminalStep::Send { id, keys, .. } | TerminalStep::Answer { id, keys } => {
            let terminal = find(&id)?;
            let keyboard: &Keyboard =
                terminal.keyboard.downcast_ref().context("internal error: no keyboard")?;
            keyboard.0.try_send(keys).map_err(|_| {
                anyhow!("the program has ended or takes no input, so no key was sent")
            })?;
            Ok(terminal)
        }
        TerminalStep::Close { id } => {
            let terminal = find(&id)?;
            close(&terminal).await;
            access.memory(|memory| memory.terminals.remove(&id));
            Ok(terminal)
        }
    }
}

async fn close(terminal: &Terminal) {
    terminal.stop.cancel();
    let _ = terminal.state.subscribe().wait_for(|state| *state != TerminalState::Running).await;
}

async fn open(
    access: &HostAccess,
    command: &ClassifiedCommand,
    options: &ExecOptions,
    confinement: &Confinement,
) -> anyhow::Result<Arc<Terminal>> {
    let place = access
        .host
        .take_terminal_place()
        .context("this host has as many terminals open as it may; close one")?;
    let words = command.verdict.simple.as_ref().context("internal error: not one program")?;
    // With `exec`, no shell is left behind the program to take keys as commands.
    let text = format!(
        "stty sane rows {ROWS} cols {COLUMNS}; printf '{READY}'; TERM=xterm exec {}",
        quote_all(words)
    );
    let mut start = ClassifiedCommand { text, ..command.clone() };
    start.verdict.simple = None;
    let mut commands = to_run(&[start], options, confinement, 0);
    commands[0].is_read = false;
    commands[0].lasts_up_to = Some(LONGEST_LIFE);
    let mut results = run_commands(access, &commands, options, Duration::ZERO).await;
    let Some(mut process) = results.ran.pop().and_then(|mut ran| ran.report.process.take()) else {
        return Err(results.error.map_or_else(|| anyhow!("the program did not start"), Into::into));
    };
    let stop = access.call.session.ended.child_token();
    process.cancel_with(stop.clone());
    let (keyboard, keys) = mpsc::channel(16);
    let terminal = Arc::new(Terminal {
        id: format!("t{:06x}", getrandom::u32()? >> 8),
        command: access.record.summary(),
        is_root: options.run_as.is_root() || options.user.is_some(),
        is_dialogue: command.is_dialogue(),
        state: watch::Sender::new(TerminalState::Running),
        stop,
        keyboard: Box::new(Keyboard(keyboard.clone())),
        screen: Default::default(),
    });
    let mut output = terminal.state.subscribe();
    tokio::spawn(serve(terminal.clone(), process, (keyboard, keys), place));
    // Until the first output, keys would still reach the shell that starts the program.
    let has_started = timeout(ROOM_TIME, output.changed()).await.is_ok();
    let has_room =
        timeout(ROOM_TIME, access.run(&ReadScript::new(reading::PING), RunAs::Login)).await.is_ok();
    if !has_started || !has_room {
        terminal.stop.cancel();
        bail!(
            "the host is too busy, or allows too few sessions, to keep a terminal open beside other calls; the program is being ended"
        );
    }
    access.memory(|memory| memory.add_terminal(terminal.clone()));
    Ok(terminal)
}

async fn serve(
    terminal: Arc<Terminal>,
    mut process: Process,
    (terminal_keys, mut keys): (mpsc::Sender<String>, mpsc::Receiver<String>),
    _place: OwnedSemaphorePermit,
) {
    let end = loop {
        // A kill must not be broken off by keys that arrive meanwhile.
        let typed = async {
            match keys.recv().await {
                Some(typed) if !terminal.stop.is_cancelled() => typed,
                _ => std::future::pending().await,
            }
        };
        tokio::select! {
            typed = typed => {
                let typed = terminal.screen.lock().as_typed(typed);
                let _ = process.write(typed.as_bytes()).await;
            }
            event = process.next() => match event {
                Ok(Event::Out(data) | Event::Err(data)) => {
                    let answers = terminal.screen.lock().feed(&data);
                    // They wait with the keys, and are dropped if a program asks and never reads.
                    if !answers.is_empty() {
                        let _ = terminal_keys.try_send(answers);
                    }
                    terminal.state.send_replace(TerminalState::Running);
                    // A program that prints without end must not keep the thread to itself.
                    tokio::task::yield_now().await;
                }
                Ok(Event::Mark(_)) => {}
                Ok(Event::Exit(code)) => break TerminalState::Exited(code),
                Err(Halt::Cancelled { killed: true } | Halt::TimedOut { killed: true }) => break TerminalState::Closed,
                Err(_) => break TerminalState::Unknown,
            },
        }
    };
    terminal.state.send_replace(end);
}
