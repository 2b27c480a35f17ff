//! Reaching the daemon: the handshake, and starting or replacing it when needed.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use semver::Version;
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep, timeout};

use crate::paths::{self, Paths};
use crate::wire::{Hello, WIRE};
use crate::{VERSION, ask, codec, service};

pub const HANDSHAKE_TIME: Duration = Duration::from_secs(5);
/// How long a stopping daemon lets its calls run on.
pub const DRAIN_TIME: Duration = Duration::from_secs(30);
pub const STOP_TIME: Duration = Duration::from_secs(DRAIN_TIME.as_secs() + 15);

pub const INSTALL_ADVICE: &str = "sshmcpd was not found beside ssh-mcp or on PATH. \
    Install it from the ssh-mcp checkout: cargo install --locked --path daemon";

pub fn check_peer(socket: &UnixStream) -> io::Result<()> {
    match socket.peer_cred()?.uid() {
        uid if uid == paths::our_uid() => Ok(()),
        uid => Err(io::Error::new(
            ErrorKind::PermissionDenied,
            format!("the socket's other end is another user (uid {uid})"),
        )),
    }
}

/// Exchanges versions. `None` means that no daemon listens.
async fn greet(path: &Path, hello: &Hello) -> io::Result<Option<(UnixStream, Hello)>> {
    let exchange = async {
        let mut socket = UnixStream::connect(path).await?;
        check_peer(&socket)?;
        codec::send(&mut socket, hello).await?;
        Ok(codec::receive(&mut socket).await?.map(|theirs| (socket, theirs)))
    };
    let outcome: io::Result<_> = timeout(HANDSHAKE_TIME, exchange).await.map_err(|_| {
        io::Error::new(
            ErrorKind::TimedOut,
            "sshmcpd does not answer; end its process and try again, or run `sshmcpd doctor`",
        )
    })?;
    use ErrorKind::{BrokenPipe, ConnectionRefused, ConnectionReset, NotFound};
    match outcome {
        Err(error)
            if matches!(
                error.kind(),
                NotFound | ConnectionRefused | ConnectionReset | BrokenPipe
            ) =>
        {
            Ok(None)
        }
        outcome => outcome,
    }
}

fn compatible((socket, theirs): (UnixStream, Hello)) -> io::Result<UnixStream> {
    if theirs.wire == WIRE {
        return Ok(socket);
    }
    Err(io::Error::other(format!(
        "this program is version {VERSION} and cannot talk to the running sshmcpd {}. Install the same \
         version of ssh-mcp and sshmcpd, run `sshmcpd stop`, and restart the MCP client",
        theirs.version
    )))
}

/// Like [`greet`], but leaves alone a socket that systemd holds: connecting would start the daemon.
async fn greet_running(path: &Path, hello: &Hello) -> io::Result<Option<(UnixStream, Hello)>> {
    let standard = paths::standard_sockets();
    if path.starts_with(&standard) && !is_locked(&standard.join(paths::LOCK)) {
        return Ok(None);
    }
    greet(path, hello).await
}

/// Connects if a daemon runs; starts nothing.
pub async fn if_running(socket: &Path) -> io::Result<Option<UnixStream>> {
    greet_running(socket, &Hello::ours()).await?.map(compatible).transpose()
}

/// Stops the daemon and waits until it is gone. False if none was running.
pub async fn stop(paths: &Paths) -> io::Result<bool> {
    let Some((mut socket, _)) =
        greet_running(&paths.tool_socket(), &Hello { stop: true, ..Hello::ours() }).await?
    else {
        return Ok(false);
    };
    // The daemon holds this socket open until it exits.
    match timeout(STOP_TIME, socket.read_u8()).await {
        Ok(_) => Ok(true),
        Err(_) => Err(io::Error::new(
            ErrorKind::TimedOut,
            "sshmcpd did not stop in time; end its process",
        )),
    }
}

/// Connects, first starting the daemon if none runs or replacing an idle one that was upgraded on disk.
pub async fn or_start(paths: &Paths, socket: &Path) -> io::Result<UnixStream> {
    if let Some((stream, theirs)) = greet(socket, &Hello::ours()).await? {
        let outdated = is_newer(VERSION, &theirs.version)
            && installed_version("sshmcpd")
                .await
                .is_some_and(|installed| is_newer(&installed, &theirs.version));
        if !outdated || is_busy(paths).await {
            return compatible((stream, theirs));
        }
        stop(paths).await?;
    }
    paths::claim_directory(&paths.sockets)?;
    let deadline = Instant::now() + STOP_TIME;
    let mut starting: Option<Child> = None;
    let mut service_was_tried = false;
    while Instant::now() < deadline {
        let exited = starting.as_mut().map(Child::try_wait).transpose()?;
        if let Some(greeted) = greet(socket, &Hello::ours()).await? {
            return compatible(greeted);
        }
        // The lock's holder is a daemon that is starting or stopping.
        match exited {
            Some(None) => {}
            _ if is_locked(&paths.lock()) => starting = None,
            None if !service_was_tried => {
                service_was_tried = true;
                if service::start(paths).await {
                    continue;
                }
                starting = Some(spawn(paths)?);
            }
            None => starting = Some(spawn(paths)?),
            Some(Some(status)) => {
                return Err(io::Error::other(format!(
                    "sshmcpd did not start ({status}); run `sshmcpd serve` to see why"
                )));
            }
        }
        sleep(Duration::from_millis(4)).await;
    }
    Err(io::Error::other(format!(
        "sshmcpd did not start in time; see {}",
        paths.daemon_log().display()
    )))
}

/// Whether a stop would cut someone's work short. False if the daemon is too old to be asked.
async fn is_busy(paths: &Paths) -> bool {
    let Ok(Some(mut socket)) = if_running(&paths.tool_socket()).await else { return false };
    ask::status(&mut socket).await.is_ok_and(|status| {
        status.hosts.iter().any(|host| host.busy_shells > 0)
            || !status.waiting.is_empty()
            || !status.tunnels.is_empty()
    })
}

fn is_locked(lock: &Path) -> bool {
    File::open(lock).is_ok_and(|lock| lock.try_lock_shared().is_err())
}

fn is_newer(one: &str, other: &str) -> bool {
    matches!((Version::parse(one), Version::parse(other)), (Ok(one), Ok(other)) if one > other)
}

pub async fn installed_version(name: &str) -> Option<String> {
    let output = Command::new(find_program(name)?)
        .arg("--version")
        .stdin(Stdio::null())
        .output()
        .await
        .ok()?;
    String::from_utf8_lossy(&output.stdout).split_whitespace().next_back().map(str::to_owned)
}

pub fn daemon_program() -> Option<PathBuf> {
    find_program("sshmcpd")
}

/// Beside this program, else on `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let beside =
        std::env::current_exe().ok().and_then(|program| program.parent().map(Path::to_owned));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let directories =
        beside.into_iter().chain(std::env::split_paths(&path).filter(|entry| entry.is_absolute()));
    directories.map(|directory| directory.join(name)).find(|program| program.is_file())
}

fn spawn(paths: &Paths) -> io::Result<Child> {
    let program = daemon_program().ok_or_else(|| io::Error::other(INSTALL_ADVICE))?;
    // A state directory that cannot be written must not keep the daemon from starting.
    let log = paths::create_directory(&paths.state)
        .and_then(|()| {
            OpenOptions::new().create(true).append(true).mode(0o600).open(paths.daemon_log())
        })
        .map_or_else(|_| Stdio::null(), Stdio::from);
    // Each session brings its own profiles file.
    Command::new(program)
        .args(["serve", "--detached"])
        .env_remove("SSH_PROFILES_FILE")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(log)
        .spawn()
}
