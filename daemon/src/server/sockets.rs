//! The lock and the two listening sockets: bound here or handed over by systemd, and made again if deleted.

use std::fs::{self, File, Metadata, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net as blocking;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use listenfd::ListenFd;
use ssh_mcp_protocol::connect::STOP_TIME;
use ssh_mcp_protocol::paths::{self, Paths};
use tokio::net::{UnixListener, UnixStream};
use tokio::time::{Instant, sleep};

/// A client that is checking for a daemon holds the lock for an instant.
const GLANCE_TIME: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub enum Door {
    Tool,
    Window,
}

/// The right to be the one daemon.
pub struct Claim {
    paths: Paths,
    lock: File,
    handed_over: Vec<blocking::UnixListener>,
}

impl Claim {
    pub async fn take(paths: &Paths) -> anyhow::Result<Self> {
        let mut passed = ListenFd::from_env();
        let handed_over: Vec<_> = (0..passed.len())
            .filter_map(|index| passed.take_unix_listener(index).ok().flatten())
            .collect();
        // A daemon whose sockets systemd has replaced is about to leave.
        let patience = if handed_over.is_empty() { GLANCE_TIME } else { STOP_TIME };
        Ok(Self { paths: paths.clone(), lock: lock(paths, patience).await?, handed_over })
    }

    pub async fn listen(mut self) -> anyhow::Result<Sockets> {
        let windows = Listener::open(self.paths.window_socket(), &mut self.handed_over).await?;
        let tools = Listener::open(self.paths.tool_socket(), &mut self.handed_over).await?;
        Ok(Sockets { paths: self.paths, lock: self.lock, tools, windows })
    }
}

async fn lock(paths: &Paths, patience: Duration) -> anyhow::Result<File> {
    paths::claim_directory(&paths.sockets)?;
    let lock = File::create(paths.lock())
        .with_context(|| format!("cannot create {}", paths.lock().display()))?;
    let deadline = Instant::now() + patience;
    loop {
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                sleep(Duration::from_millis(5)).await
            }
            Err(TryLockError::WouldBlock) => {
                bail!("sshmcpd is already running; `sshmcpd stop` stops it")
            }
            outcome => return Ok(outcome.map(|()| lock)?),
        }
    }
}

pub struct Sockets {
    paths: Paths,
    lock: File,
    tools: Listener,
    windows: Listener,
}

impl Sockets {
    pub async fn accept(&self) -> io::Result<(UnixStream, Door)> {
        tokio::select! {
            accepted = self.tools.socket.accept() => Ok((accepted?.0, Door::Tool)),
            accepted = self.windows.socket.accept() => Ok((accepted?.0, Door::Window)),
        }
    }

    /// Makes again what was deleted. An error means that clients can no longer reach this daemon.
    pub async fn mend(&mut self) -> anyhow::Result<()> {
        if !is_at(&self.lock.metadata()?, &self.paths.lock()) {
            let has_home = self.paths.sockets.parent().is_some_and(Path::exists);
            ensure!(has_home, "the directory around {} is gone", self.paths.sockets.display());
            self.lock = lock(&self.paths, GLANCE_TIME).await?;
        }
        for listener in [&mut self.windows, &mut self.tools] {
            if !listener.is_in_place() {
                let path = listener.path.clone();
                ensure!(!is_listened_on(&path).await, "{} has another listener", path.display());
                tracing::warn!("{} was deleted, and is made again", path.display());
                *listener = Listener::bind(path)?;
            }
        }
        Ok(())
    }

    /// Keeps the lock and turns callers away, who then wait for the next daemon.
    pub async fn close(&self) -> ! {
        for listener in [&self.tools, &self.windows] {
            if !listener.belongs_to_systemd && listener.is_in_place() {
                let _ = fs::remove_file(&listener.path);
            }
        }
        while self.accept().await.is_ok() {}
        std::future::pending().await
    }
}

struct Listener {
    socket: UnixListener,
    path: PathBuf,
    file: Metadata,
    belongs_to_systemd: bool,
}

impl Listener {
    async fn open(
        path: PathBuf,
        handed_over: &mut Vec<blocking::UnixListener>,
    ) -> anyhow::Result<Self> {
        let is_ours = |socket: &blocking::UnixListener| {
            socket.local_addr().is_ok_and(|address| address.as_pathname() == Some(&path))
        };
        match handed_over.iter().position(is_ours) {
            // systemd hands over its socket even after the file was deleted.
            Some(index) if is_listened_on(&path).await => {
                let socket = handed_over.swap_remove(index);
                socket.set_nonblocking(true)?;
                let (socket, file) = (UnixListener::from_std(socket)?, fs::metadata(&path)?);
                Ok(Self { socket, path, file, belongs_to_systemd: true })
            }
            _ => Self::bind(path),
        }
    }

    /// With the lock held, a socket that is there is no running daemon's.
    fn bind(path: PathBuf) -> anyhow::Result<Self> {
        let _ = fs::remove_file(&path);
        let socket = UnixListener::bind(&path)
            .with_context(|| format!("cannot listen on {}", path.display()))?;
        fs::set_permissions(&path, Permissions::from_mode(0o600))?;
        Ok(Self { socket, file: fs::metadata(&path)?, path, belongs_to_systemd: false })
    }

    fn is_in_place(&self) -> bool {
        is_at(&self.file, &self.path)
    }
}

fn is_at(file: &Metadata, path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| (found.dev(), found.ino()) == (file.dev(), file.ino()))
}

async fn is_listened_on(path: &Path) -> bool {
    UnixStream::connect(path).await.is_ok()
}
