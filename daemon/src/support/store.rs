//! Small JSON files of the daemon's own.

use std::fmt::Display;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::threads::off_thread;
use super::user_file::{UserFile, read_trusted};

/// A value in memory that is saved to its file after each change.
pub struct Stored<T> {
    path: PathBuf,
    value: Mutex<T>,
    /// Held during a write, so that an older value never lands after a newer one.
    writing: Mutex<()>,
    /// Why the file could not be loaded, and what follows from that.
    pub fault: Option<String>,
    /// Set if the file may not be read. It is then not written either.
    refusal: Option<String>,
}

impl<T: Serialize + DeserializeOwned + Send + 'static> Stored<T> {
    /// Starts from `empty` if there is no usable file. A fault is logged with its `consequence`.
    pub fn load(path: PathBuf, empty: T, consequence: &str) -> Arc<Self> {
        let mut refusal = None;
        let (value, fault) = match read(&path) {
            Ok(value) => (value, None),
            Err(error) if error.kind() == io::ErrorKind::NotFound => (empty, None),
            Err(error) => {
                if error.kind() == io::ErrorKind::PermissionDenied {
                    let file = path.display();
                    refusal = Some(format!("{file} is refused: {error}, and then `sshmcpd stop`"));
                }
                let error = refusal.clone().unwrap_or_else(|| error.to_string());
                tracing::error!("{consequence}: {error}");
                (empty, Some(format!("{consequence}: {error}")))
            }
        };
        Arc::new(Self { path, value: Mutex::new(value), writing: Mutex::default(), fault, refusal })
    }

    /// For a file whose absence would permit more, so that starting from nothing will not do.
    pub fn refusal(&self) -> Option<&str> {
        self.refusal.as_deref()
    }

    pub fn get<Part>(&self, pick: impl FnOnce(&T) -> Part) -> Part {
        pick(&self.value.lock())
    }

    /// The change holds in memory even if it cannot be saved.
    pub async fn change(self: &Arc<Self>, edit: impl FnOnce(&mut T)) -> io::Result<()> {
        edit(&mut self.value.lock());
        if let Some(reason) = self.refusal() {
            return Err(io::Error::other(reason));
        }
        let this = self.clone();
        off_thread(move || {
            let _writing = this.writing.lock();
            let text = serde_json::to_string_pretty(&*this.value.lock())?;
            write_text(&this.path, &text)
        })
        .await
    }
}

/// A file that cannot be parsed is moved aside, so that the next write does not destroy it.
fn read<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    let fault = match read_trusted(path).map(|text| serde_json::from_str(&text)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => error.to_string(),
        Err(error) => return Err(error),
    };
    Err(io::Error::other(set_aside(path, fault)?))
}

/// Moves a corrupt file out of the way, and says where to.
pub fn set_aside(path: &Path, fault: impl Display) -> io::Result<String> {
    let stamp = jiff::Timestamp::now().as_millisecond();
    let aside = path.with_added_extension(format!("corrupt-{stamp}"));
    fs::rename(path, &aside)?;
    Ok(format!("{} was corrupt ({fault}) and is kept as {}", path.display(), aside.display()))
}

pub fn write(path: &Path, value: &impl Serialize) -> io::Result<()> {
    write_text(path, &serde_json::to_string_pretty(value)?)
}

pub fn write_text(path: &Path, text: &str) -> io::Result<()> {
    let written = UserFile::read(path).and_then(|file| file.write(text));
    written.map_err(|error| io::Error::other(format!("{error:#}")))
}
