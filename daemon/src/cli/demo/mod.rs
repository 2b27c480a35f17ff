//! `sshmcpd demo`: a scripted agent drives the real shim, daemon and window.

mod agent;
pub mod stage;

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anyhow::{anyhow, ensure};
use crossterm::event::{self, Event, EventStream, KeyCode, KeyModifiers};
use crossterm::terminal;
use futures_util::StreamExt;
use serde_json::{Value, json};
use ssh_mcp_protocol::text::printable;
use ssh_mcp_protocol::wire::AUDIENCE_VARIABLE;
use ssh_mcp_protocol::wording::first_lines;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::timeout;

use self::agent::{Agent, Reply};
use self::stage::{PROFILE, Scratch};

/// How long the tour so far stays in view before the window covers it.
const READING_TIME: Duration = Duration::from_secs(15);
/// How many lines of each answer are shown.
const MAX_LINES: usize = 14;
const BUILD: &str =
    "mkdir releases && for n in 1 2 3; do cp -r site releases/v$n && echo built v$n; done";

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

    say("\n2. It sets up a site, as one plan. It has a password made, which it will never see.")?;
    let settings = json!({"path": ".env", "content": "PORT=80\nDB_PASSWORD=[[secret:new:db]]\n"});
    let page = json!({"path": "site/index.html", "content": "Hello\n"});
    let steps = json!([
        {"tool": "ssh_file_write", "arguments": {"files": [settings, page]}},
        {"tool": "ssh_exec", "arguments": {"command": BUILD}},
    ]);
    step(&mut agent, "ssh_plan", json!({"steps": steps})).await?;

    say("\n3. It reads the settings. The password is masked.")?;
    step(&mut agent, "ssh_file_read", json!({"path": ".env"})).await?;

    say("\n4. It makes a wrong edit, and undoes it.")?;
    let edit = json!({"path": "site/index.html", "edits": {"old": "Hello", "new": "Oops"}});
    match step(&mut agent, "ssh_file_edit", edit).await?.change_id() {
        Some(id) => drop(step(&mut agent, "ssh_undo", json!({"id": id})).await?),
        None => say("   Nothing could be saved here, so there is nothing to undo.")?,
    }

    say("\n5. It deletes something. That waits for you.")?;
    delete(scratch, &mut agent).await
}

async fn delete(scratch: &mut Scratch, agent: &mut Agent) -> anyhow::Result<()> {
    let releases = scratch.home().join("releases");
    ensure!(releases.exists(), "the plan made no releases");
    let arguments = json!({"command": "rm -r releases", "description": "Clear out old releases"});
    say(&format!("   → ssh_exec {arguments}"))?;
    if !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
        show(&agent.call("ssh_exec", on_demo_host(arguments)).await?)?;
        ensure!(releases.exists(), "the delete ran without an approval");
        say("   The delete is held, and releases/ is still there. In a terminal, the approval")?;
        say("   window would open here.")?;
        return Ok(());
    }
    say("   Press a key to open the approval window. There, y approves and n denies.")?;
    wait_for_key().await?;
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
        say("   You approved, so releases/ was deleted.")?;
    } else {
        say("   You did not approve, so releases/ is still there.")?;
    }
    if let Some((reply, arguments)) = undo {
        say(&format!("\n6. A wrong yes can be taken back.\n   → ssh_undo {arguments}"))?;
        show(&reply)?;
        ensure!(releases.exists(), "the undo did not bring releases/ back");
        say("   releases/ is back.")?;
    }
    Ok(())
}

/// Makes one call that must succeed, and shows it with its answer and how long it took.
async fn step(agent: &mut Agent, tool: &str, arguments: Value) -> anyhow::Result<Reply> {
    say(&format!(
        "   → {tool} {}",
        arguments.to_string().replace(r#"{"tool""#, "\n       {\"tool\"")
    ))?;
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

fn show(reply: &Reply) -> io::Result<()> {
    for line in first_lines(reply.text.lines(), MAX_LINES).lines() {
        say(&format!("   │ {}", printable(line)))?;
    }
    Ok(())
}

async fn wait_for_key() -> anyhow::Result<()> {
    terminal::enable_raw_mode()?;
    let pressed = timeout(READING_TIME, EventStream::new().next()).await;
    terminal::disable_raw_mode()?;
    // In raw mode Ctrl-C arrives as a key, not as a signal.
    let ctrl_c = event::KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL);
    ensure!(!matches!(pressed, Ok(Some(Ok(Event::Key(key)))) if key == ctrl_c), "interrupted");
    Ok(())
}

/// Unlike [`super::print`], this never ends the program, which still has a folder to remove.
fn say(text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
}

fn is_reader_gone(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
