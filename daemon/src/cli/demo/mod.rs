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
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::timeout;

use self::agent::{Agent, Reply};
use self::stage::{PROFILE, Stage};

/// How long the tour so far stays in view before the window covers it.
const READING_TIME: Duration = Duration::from_secs(15);
const MAX_LINES: usize = 14;
const JOB: &str =
    "mkdir releases && for n in 1 2 3; do cp -r site releases/v$n && echo built v$n; done";

pub async fn run() -> anyhow::Result<()> {
    let [interrupt, terminate, hangup] =
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(signal);
    let (mut interrupt, mut terminate, mut hangup) = (interrupt?, terminate?, hangup?);
    let mut stage = Stage::new()?;
    let toured = tokio::select! {
        toured = tour(&mut stage) => toured,
        _ = interrupt.recv() => Err(anyhow!("interrupted")),
        _ = terminate.recv() => Err(anyhow!("interrupted")),
        _ = hangup.recv() => Err(anyhow!("interrupted")),
    };
    let _ = terminal::disable_raw_mode();
    stage.clear().await?;
    let closing = "\nThe scratch folder is gone. For real hosts:\n  \
        sshmcpd add NAME USER@HOST   tests a login and saves it\n  \
        sshmcpd setup                registers ssh-mcp with Claude Code\n  \
        sshmcpd                      is the approval window";
    match toured.and_then(|()| Ok(say(closing)?)) {
        Err(error) if is_reader_gone(&error) => Ok(()),
        outcome => outcome,
    }
}

async fn tour(stage: &mut Stage) -> anyhow::Result<()> {
    let shim = super::shim_program()?;
    stage.start_daemon().await?;
    let mut agent = Agent::start(stage.command(&shim)).await?;
    say(&format!(
        "A scripted agent now calls the real ssh-mcp. Its host is a scratch folder:\n{}",
        printable(&stage.home().to_string_lossy())
    ))?;

    say("\n1. It looks at the host. Reads run at once.")?;
    step(&mut agent, "ssh_snapshot", json!({})).await?;

    say("\n2. It writes a file. A change that can be undone runs at once too.")?;
    let page = json!({"path": "site/index.html", "content": "Hello\n"});
    step(&mut agent, "ssh_file_write", json!({"files": [page]})).await?;

    say("\n3. It starts a job, which would outlive the connection, and waits for its end.")?;
    let job = step(&mut agent, "ssh_exec", json!({"command": JOB, "detach": true})).await?;
    step(&mut agent, "ssh_job_status", json!({"id": job.fields["job_id"], "wait": 30000})).await?;

    say("\n4. It deletes something. That waits for you.")?;
    delete(stage, &mut agent).await
}

async fn delete(stage: &mut Stage, agent: &mut Agent) -> anyhow::Result<()> {
    let releases = stage.home().join("releases");
    ensure!(releases.exists(), "the job made no releases");
    let arguments = json!({"command": "rm -r releases", "description": "Clear out old releases"});
    say(&format!("   → ssh_exec {arguments}"))?;
    if !(io::stdin().is_terminal() && io::stdout().is_terminal()) {
        show(&agent.call("ssh_exec", on_demo_host(arguments)).await?)?;
        ensure!(releases.exists(), "the delete ran without an approval");
        return Ok(say(
            "   The delete is held, and releases/ is still there. In a terminal, the approval\n   window would open here.",
        )?);
    }
    say("   Press a key to open the approval window. There, y approves and n denies.")?;
    wait_for_key().await?;
    let window = stage.open_window().await?;
    let reply = tokio::select! {
        reply = agent.call("ssh_exec", on_demo_host(arguments)) => Some(reply?),
        _ = window.wait() => None,
    };
    stage.stop().await?;
    reply.iter().try_for_each(show)?;
    Ok(say(match releases.exists() {
        true => "   You did not approve, so releases/ is still there.",
        false => "   You approved, so releases/ was deleted.",
    })?)
}

async fn step(agent: &mut Agent, tool: &str, arguments: Value) -> anyhow::Result<Reply> {
    say(&format!("   → {tool} {arguments}"))?;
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
    let mut lines = reply.text.lines();
    lines
        .by_ref()
        .take(MAX_LINES)
        .try_for_each(|line| say(&format!("   │ {}", printable(line))))?;
    match lines.count() {
        0 => Ok(()),
        more => say(&format!("   │ … and {more} more lines")),
    }
}

async fn wait_for_key() -> anyhow::Result<()> {
    terminal::enable_raw_mode()?;
    let pressed = timeout(READING_TIME, EventStream::new().next()).await;
    terminal::disable_raw_mode()?;
    let ctrl_c = event::KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL);
    ensure!(!matches!(pressed, Ok(Some(Ok(Event::Key(key)))) if key == ctrl_c), "interrupted");
    Ok(())
}

/// Unlike [`super::print`] it never ends the program, which has a folder to remove.
fn say(text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
}

fn is_reader_gone(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
