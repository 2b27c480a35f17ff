//! Makes one daemon's writes to a file queue here, instead of at the lock on the host.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use tokio::sync::{Mutex, OwnedMutexGuard};

const LOCK_COUNT: usize = 16;

/// A fixed number of locks. The hash of a file's path decides which one guards it.
#[derive(Default)]
pub struct WriteLocks {
    files: [Arc<Mutex<()>>; LOCK_COUNT],
    /// Held for all of a guarded change, which may take the others meanwhile.
    pub guarded_change: Mutex<()>,
    /// Held for all of an undo, and while one is planned.
    pub undo: Mutex<()>,
}

impl WriteLocks {
    pub async fn lock(&self, paths: &[String]) -> Vec<OwnedMutexGuard<()>> {
        // Every caller takes each lock once and in ascending order, which rules out a deadlock.
        let indexes: BTreeSet<usize> = paths.iter().map(|path| lock_index(path)).collect();
        let mut guards = Vec::new();
        for index in indexes {
            guards.push(self.files[index].clone().lock_owned().await);
        }
        guards
    }
}

fn lock_index(path: &str) -> usize {
    let mut hasher = DefaultHasher::new();
    path.hash(&mut hasher);
    hasher.finish() as usize % LOCK_COUNT
}
