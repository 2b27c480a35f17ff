//! The approval window. Keys and daemon messages change the [`App`]; drawing only reads it.

mod app;
mod arming;
mod browsing;
mod errand;
mod help;
mod history;
mod keys;
mod legend;
mod lists;
mod page;
mod panes;
mod request;
mod screen;
mod steps;
#[cfg(test)]
mod tests;
mod text;
mod theme;

use std::io::{self, IsTerminal, Write};
use std::time::Instant;

use anyhow::{bail, ensure};
use crossterm::event::{
    DisableBracketedPaste, EnableBracketedPaste, Event, EventStream, KeyEventKind,
};
use futures_util::{Stream, StreamExt, stream};
use ratatui::DefaultTerminal;
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::{codec, connect};
use tokio::net::UnixStream;
use tokio::net::unix::OwnedReadHalf;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;
use tokio::time::sleep;

use self::app::{App, Moment};
use self::errand::Notice;
use self::history::Found;
use crate::inbox::messages::{ToWindow, now};

/// Shows the window until the person closes it or the daemon stops. Starts the daemon if none runs.
pub async fn show(paths: &Paths) -> anyhow::Result<()> {
    ensure!(
        io::stdin().is_terminal() && io::stdout().is_terminal(),
        "the approval window needs a terminal; `sshmcpd serve` runs the daemon without one"
    );
    let mut socket = connect::or_start(paths, &paths.window_socket()).await?;
    let has_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let mut app = App::new(has_colour);
    match codec::receive(&mut socket).await? {
        Some(ToWindow::Occupied) => {
            bail!("another approval window is open; use that one, or close it first")
        }
        Some(message) => app.receive(message, Instant::now()),
        None => bail!("the daemon closed the connection"),
    }
    let mut terminal = set_up_terminal()?;
    let closing_line = run(&mut terminal, &mut app, socket, paths).await;
    restore_terminal(terminal);
    writeln!(io::stdout(), "{}", closing_line?)?;
    Ok(())
}

/// Bracketed paste makes a paste arrive as one event, so that it cannot act as keys.
fn set_up_terminal() -> io::Result<DefaultTerminal> {
    let terminal = ratatui::try_init()?;
    // ratatui's own panic hook restores everything but bracketed paste.
    let ratatui_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let _ = crossterm::execute!(io::stdout(), DisableBracketedPaste);
        ratatui_hook(panic);
    }));
    let _ = crossterm::execute!(io::stdout(), EnableBracketedPaste);
    Ok(terminal)
}

fn restore_terminal(terminal: DefaultTerminal) {
    let _ = crossterm::execute!(io::stdout(), DisableBracketedPaste);
    drop(terminal);
    let _ = ratatui::try_restore();
}

/// The result of work that is done aside, so that the keys never wait for it.
enum Finished {
    Reading(Found),
    Errand(Notice),
}

fn start_work(work: &mut JoinSet<Finished>, app: &mut App, paths: &Paths) {
    if let Some(reading) = app.next_reading(Instant::now()) {
        let state = paths.state.clone();
        work.spawn_blocking(move || Finished::Reading(reading.run(&state)));
    }
    for errand in app.errands.drain(..) {
        work.spawn(async move { Finished::Errand(errand.run().await) });
    }
}

/// The event loop. Returns the line to print once the terminal is restored.
async fn run(
    terminal: &mut DefaultTerminal,
    app: &mut App,
    socket: UnixStream,
    paths: &Paths,
) -> anyhow::Result<&'static str> {
    let (reader, mut writer) = socket.into_split();
    let mut messages = Box::pin(daemon_messages(reader));
    let mut events = EventStream::new();
    let mut terminate = signal(SignalKind::terminate())?;
    let mut work = JoinSet::new();
    while !app.wants_to_quit {
        start_work(&mut work, app, paths);
        draw(terminal, app)?;
        let next_change = app.next_change(Instant::now());
        tokio::select! {
            // Keys come first. A key that is already waiting must cancel a pending approval
            // before the timer sends it.
            biased;
            event = events.next() => match event.transpose()? {
                Some(Event::Key(key)) if key.kind != KeyEventKind::Release => {
                    app.press(key, Instant::now());
                }
                Some(Event::Paste(text)) => app.paste(&text, Instant::now()),
                Some(_) => {}
                None => break,
            },
            _ = terminate.recv() => break,
            () = sleep(next_change.unwrap_or_default()), if next_change.is_some() => {
                app.tick(Instant::now());
            }
            Some(finished) = work.join_next() => match finished? {
                Finished::Reading(found) => app.history.take(found),
                Finished::Errand(notice) => app.notice = Some(notice),
            },
            message = messages.next() => match message {
                Some(message) => app.receive(message, Instant::now()),
                None => return Ok("The daemon has stopped."),
            },
        }
        for message in std::mem::take(&mut app.outbox) {
            codec::send(&mut writer, &message).await?;
        }
    }
    Ok("The window is closed. The daemon runs on; `sshmcpd stop` stops it.")
}

/// `codec::receive` loses a half-read message if `select!` cancels it. A stream keeps the read
/// going from one poll to the next. It ends when the connection closes or fails.
fn daemon_messages(reader: OwnedReadHalf) -> impl Stream<Item = ToWindow> {
    stream::unfold(reader, async |mut reader| match codec::receive(&mut reader).await {
        Ok(Some(message)) => Some((message, reader)),
        Ok(None) | Err(_) => None,
    })
}

fn draw(terminal: &mut DefaultTerminal, app: &mut App) -> io::Result<()> {
    let mut drawn = None;
    terminal.draw(|frame| {
        drawn = screen::draw(frame, app, Moment { instant: Instant::now(), time: now() });
    })?;
    app.was_drawn(drawn, Instant::now());
    if app.wants_bell {
        app.wants_bell = false;
        crossterm::execute!(io::stdout(), crossterm::style::Print('\x07'))?;
    }
    Ok(())
}
