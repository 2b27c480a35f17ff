//! Getting the person's attention: a window that opens by itself, and a notification.

mod commands;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use ssh_mcp_protocol::connect;
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::wire::{DESKTOP_VARIABLES, SessionInfo, desktop_of_this_process};
use tokio::process::{Child, Command};
use tokio::time::{Instant, timeout};

use self::commands::{Argv, Surroundings};
use crate::config::profiles::{Profiles, Terminal};
use crate::inbox::{Inbox, Summons};
use crate::support::threads::off_thread;

const OPENING_TIME: Duration = Duration::from_secs(20);
/// A terminal that started and has not attached may yet, so no other is opened for this long.
const STRAGGLER_TIME: Duration = Duration::from_secs(120);
const NOTIFY_EVERY: Duration = Duration::from_secs(30);

/// Answers the inbox's summonses for as long as the daemon runs.
pub fn start(inbox: Arc<Inbox>, profiles: Arc<Profiles>) -> std::io::Result<()> {
    let mut summonses = inbox.presence.listen();
    let window = window_command()?;
    tokio::spawn(async move {
        let mut next_notice = Instant::now();
        let mut next_opening = Instant::now();
        while let Some(Summons { session, host, needs_window }) = summonses.recv().await {
            let surroundings = surroundings(&session.desktop);
            if let Some(host) = host
                && Instant::now() >= next_notice
                && let Some(notifier) = commands::notification(&surroundings, &host)
            {
                next_notice = Instant::now() + NOTIFY_EVERY;
                spawn(&notifier, &surroundings);
            }
            if !needs_window {
                continue;
            }
            if Instant::now() >= next_opening {
                let setting = terminal_setting(profiles.clone(), session).await;
                let setting = setting.unwrap_or(Terminal::Any);
                let mut ways = commands::terminals(&setting, &surroundings, &window);
                if commands::IS_MAC && setting != Terminal::Never {
                    let before_tmux = ways.iter().take_while(|way| way[0] != "tmux").count();
                    ways.splice(before_tmux..before_tmux, mac_terminal(window.clone()).await);
                }
                if timeout(OPENING_TIME, open(&inbox, ways, &surroundings)).await.is_err() {
                    tracing::warn!("a terminal was started, but no window attached");
                    next_opening = Instant::now() + STRAGGLER_TIME;
                }
            }
            inbox.presence.give_up();
        }
    });
    Ok(())
}

/// From the session's own profiles file, else from the default one.
async fn terminal_setting(profiles: Arc<Profiles>, session: SessionInfo) -> Option<Terminal> {
    let setting_of = move |session: &SessionInfo| profiles.seen_by(session).terminal.clone();
    off_thread(move || setting_of(&session).or_else(|| setting_of(&SessionInfo::default()))).await
}

/// The command line that has macOS's Terminal run `window`.
async fn mac_terminal(window: Argv) -> Option<Argv> {
    let write = move || -> anyhow::Result<PathBuf> {
        let file = Paths::find()?.sockets.join("window.command");
        fs::write(&file, commands::command_file(&window))?;
        fs::set_permissions(&file, Permissions::from_mode(0o700))?;
        Ok(file)
    };
    let written = off_thread(write).await;
    let file = written.inspect_err(|error| tracing::warn!("cannot open Terminal: {error}")).ok()?;
    Some(vec!["open".into(), "-a".into(), "Terminal".into(), file.display().to_string()])
}

/// The first installed program that would open the window for a client started from here.
pub fn opener(setting: &Terminal) -> Option<String> {
    let here = surroundings(&desktop_of_this_process());
    let ways = commands::terminals(setting, &here, &Argv::new());
    let mut programs = ways.into_iter().filter_map(|way| way.into_iter().next());
    let installed = programs.find(|program| connect::find_program(program).is_some());
    installed.or((commands::IS_MAC && *setting != Terminal::Never).then(|| "Terminal".to_owned()))
}

/// Tries each way until one does not fail, then waits for its window.
async fn open(inbox: &Inbox, ways: Vec<Argv>, surroundings: &Surroundings) {
    for way in ways {
        let Some(mut terminal) = spawn(&way, surroundings) else { continue };
        // Many terminals hand the command to a server and exit at once.
        let failure = async { terminal.wait().await.ok().filter(|status| !status.success()) };
        tokio::select! {
            _ = inbox.presence.settled() => return,
            Some(status) = failure => tracing::info!("{} opened no window ({status})", way[0]),
        }
    }
}

/// A terminal's server has an environment of its own, so ours travels in the command.
fn window_command() -> std::io::Result<Argv> {
    let home = ssh_mcp_protocol::paths::from_environment("SSH_MCP_HOME").unwrap_or_default();
    let program = std::env::current_exe()?.display().to_string();
    Ok(vec!["env".into(), format!("SSH_MCP_HOME={}", home.display()), program])
}

/// The session's display, else the daemon's: clients strip it, and a user service is given one.
fn surroundings(of_session: &[(String, String)]) -> Surroundings {
    let mut variables = Surroundings::from_iter(of_session.iter().cloned());
    let ours = desktop_of_this_process();
    if !commands::has_display(&variables) {
        variables.extend(ours.into_iter().filter(|(name, _)| !name.starts_with("TMUX")));
    }
    variables.retain(|name, _| DESKTOP_VARIABLES.contains(&name.as_str()));
    variables
}

fn spawn(argv: &Argv, surroundings: &Surroundings) -> Option<Child> {
    let (program, arguments) = argv.split_first()?;
    let mut command = Command::new(program);
    // An empty one would keep X from looking in its usual place.
    if std::env::var_os("XAUTHORITY").is_some_and(|file| file.is_empty()) {
        command.env_remove("XAUTHORITY");
    }
    command
        .args(arguments)
        .env_remove("TMUX")
        .envs(surroundings)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()
        .ok()
}
