//! `sshmcpd demo`: a scripted agent drives the real shim, daemon and window.

mod agent;
pub mod stage;

use std::io::{self, IsTerminal, Write};
use std::pin::pin;
use std::slice;
use std::time::Instant;

use anyhow::{anyhow, ensure};
use crossterm::event::{self, EventStream, KeyCode, KeyModifiers};
use crossterm::execute;
use crossterm::style::Print;
use crossterm::terminal::{self, Clear, ClearType};
use futures_util::TryStreamExt;
use serde_json::{Value, json};
use ssh_mcp_protocol::text::printable;
use ssh_mcp_protocol::wire::AUDIENCE_VARIABLE;
use ssh_mcp_protocol::wording::{first_lines, headline};
use tokio::signal::unix::{SignalKind, signal};

use self::agent::{Agent, Reply};
use self::stage::{PROFILE, Scratch};

/// With these, each step fits on a screen of 80 by 24.
const MAX_LINES: usize = 11;
const MAX_COLUMNS: usize = 72;
const BUILD: &str = "mkdir releases; for n in 1 2 3; do cp -r site releases/v$n; done";

pub async fn run() -> anyhow::Result<()> {
    // These signals are caught so that the scratch folder is removed however the demo ends.
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let mut scratch = Scratch::new()?;
    let toured = tokio::select! {
        toured = tour(&mut scratch) => toured,
        _ = interrupt.recv() => Err(anyhow!("interrupted")),
        _ = terminate.recv() => Err(anyhow!("interrupted")),
        _ = hangup.recv() => Err(anyhow!("interrupted")),
    };
    let _ = terminal::disable_raw_mode();
    scratch.remove().await?;
    let closing = "\nThe scratch folder is gone. For real hosts:\n  \
        sshmcpd add NAME USER@HOST   tests a login and saves it\n  \
        sshmcpd setup                registers ssh-mcp with Claude Code\n  \
        sshmcpd                      is the approval window";
    match toured.and_then(|()| Ok(say(closing)?)) {
        Err(error) if is_reader_gone(&error) => Ok(()),
        outcome => outcome,
    }
}

async fn tour(scratch: &mut Scratch) -> anyhow::Result<()> {
    let mut shim = scratch.command(&super::shim_program()?);
    shim.env_remove(AUDIENCE_VARIABLE);
    scratch.start_daemon().await?;
    let mut agent = Agent::start(shim).await?;
    say(&format!(
        "A scripted agent now calls the real ssh-mcp. Its host is a scratch folder:\n{}",
        printable(&scratch.home().to_string_lossy())
    ))?;

    say("\n1. It looks at the host. Reads run at once.")?;
    step(&mut agent, "ssh_snapshot", json!({})).await?;

    turn_to("2. It sets up a site. It has a password made, which it will never see.").await?;
    let settings = json!({"path": ".env", "content": "PORT=80\nDB_PASSWORD=[[secret:new:db]]\n"});
    let page = json!({"path": "site/index.html", "content": "Hello\n"});
    step(&mut agent, "ssh_file_write", json!({"files": [settings, page]})).await?;
    step(&mut agent, "ssh_exec", json!({"command": BUILD})).await?;

    turn_to("3. It reads the settings. The password is masked.").await?;
    step(&mut agent, "ssh_file_read", json!({"path": ".env"})).await?;

    turn_to("4. It makes a wrong edit, and undoes it.").await?;
    let edit = json!({"path": "site/index.html", "edits": {"old": "Hello", "new": "Oops"}});
    match step(&mut agent, "ssh_file_edit", edit).await?.change_id() {
        Some(id) => drop(step(&mut agent, "ssh_undo", json!({"id": id})).await?),
        None => say("   Nothing could be saved here, so there is nothing to undo.")?,
    }

    turn_to("5. It means to delete old releases, but names the live one too. That waits.").await?;
    delete(scratch, &mut agent).await
}

async fn delete(scratch: &mut Scratch, agent: &mut Agent) -> anyhow::Result<()> {
    let releases = scratch.home().join("releases");
    ensure!(releases.exists(), "the plan made no releases");
    let arguments = json!({"command": "rm -r releases", "description": "Clear out old releases"});
    show_call("ssh_exec", &arguments)?;
    if !has_reader() {
        show(&agent.call("ssh_exec", on_demo_host(arguments)).await?)?;
        ensure!(releases.exists(), "the delete ran without an approval");
        say("   The delete is held, and releases/ is still there. In a terminal, the approval")?;
        say("   window would open here.")?;
        return Ok(());
    }
    say("   In the approval window, n denies. Press y there to let the accident happen.")?;
    wait_for_key("Press a key to open the window.").await?;
    let window = scratch.open_window().await?;
    let reply = tokio::select! {
        reply = agent.call("ssh_exec", on_demo_host(arguments)) => Some(reply?),
        _ = window.wait() => None,
    };
    let was_deleted = !releases.exists();
    // Stopping the daemon is what gives the terminal back, so the undo comes before that.
    let mut undo = None;
    if let Some(id) = reply.as_ref().and_then(Reply::change_id) {
        let arguments = json!({"id": id});
        undo = Some((agent.call("ssh_undo", on_demo_host(arguments.clone())).await?, arguments));
    }
    scratch.stop().await?;
    reply.iter().try_for_each(show)?;
    if was_deleted {
        say("   You approved, so every release was deleted.")?;
    } else {
        say("   You did not approve, so releases/ is still there.")?;
    }
    if let Some((reply, arguments)) = undo {
        turn_to("6. A wrong yes can be taken back.").await?;
        show_call("ssh_undo", &arguments)?;
        show(&reply)?;
        ensure!(releases.exists(), "the undo did not bring releases/ back");
        say("   releases/ is back.")?;
    }
    Ok(())
}

/// Makes one call that must succeed, and shows it with its answer and how long it took.
async fn step(agent: &mut Agent, tool: &str, arguments: Value) -> anyhow::Result<Reply> {
    show_call(tool, &arguments)?;
    let started = Instant::now();
    let reply = agent.call(tool, on_demo_host(arguments)).await?;
    show(&reply)?;
    ensure!(!reply.is_error, "{tool} failed");
    say(&format!("   ({} ms)", started.elapsed().as_millis()))?;
    Ok(reply)
}

fn on_demo_host(mut arguments: Value) -> Value {
    arguments["profile"] = PROFILE.into();
    arguments
}

/// Each argument has a line, and so does each item of a list.
fn show_call(tool: &str, arguments: &Value) -> io::Result<()> {
    say(&format!("   → {tool}"))?;
    for (name, value) in arguments.as_object().into_iter().flatten() {
        for item in value.as_array().map_or(slice::from_ref(value), Vec::as_slice) {
            say(&format!("     {}", headline(&format!("{name}: {item}"), MAX_COLUMNS)))?;
        }
    }
    Ok(())
}

fn show(reply: &Reply) -> io::Result<()> {
    for line in first_lines(reply.text.lines(), MAX_LINES).lines() {
        say(&format!("   {}", headline(&format!("│ {}", printable(line)), MAX_COLUMNS)))?;
    }
    Ok(())
}

fn has_reader() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// Starts the next step once the reader is ready.
async fn turn_to(heading: &str) -> anyhow::Result<()> {
    if has_reader() {
        wait_for_key("Press a key to go on.").await?;
    }
    Ok(say(&format!("\n{heading}"))?)
}

async fn wait_for_key(prompt: &str) -> anyhow::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(io::stdout(), Print(format!("   {prompt}")))?;
    let keys = EventStream::new().try_filter_map(async |event| Ok(event.as_key_press_event()));
    let pressed = pin!(keys).try_next().await?;
    execute!(io::stdout(), Print('\r'), Clear(ClearType::CurrentLine))?;
    terminal::disable_raw_mode()?;
    // In raw mode Ctrl-C arrives as a key, not as a signal.
    let ctrl_c = event::KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL);
    ensure!(pressed.is_some_and(|key| key != ctrl_c), "interrupted");
    Ok(())
}

/// Unlike [`super::print`], this never ends the program, which still has a folder to remove.
fn say(text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
}

fn is_reader_gone(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
