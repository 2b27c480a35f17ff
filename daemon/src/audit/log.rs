//! The audit files: appending, rotating and verifying.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use ssh_mcp_protocol::paths::{self, Paths};

use super::entry::{Entry, FORMAT};
use super::gap::Gap;
use crate::support::wording::count;

const ROTATE_AT_BYTES: u64 = 16 << 20;
const OLDER_FILES: usize = 9;
/// More than any one entry.
const TAIL_BYTES: u64 = 1 << 20;

pub fn current_file(state: &Path) -> PathBuf {
    file(state, 0)
}

fn file(state: &Path, age: usize) -> PathBuf {
    state.join(if age == 0 { "audit.jsonl".to_owned() } else { format!("audit.{age}.jsonl") })
}

/// Oldest first.
pub fn files(state: &Path) -> Vec<PathBuf> {
    (0..=OLDER_FILES).rev().map(|age| file(state, age)).filter(|file| file.is_file()).collect()
}

/// The lines in which a field has this value, oldest first.
pub fn lines_with(state: &Path, field: &str, value: &str) -> Vec<Entry> {
    let wanted = format!(r#""{field}":"{value}""#);
    let files = files(state).into_iter().filter_map(|path| File::open(path).ok());
    let lines = files.flat_map(|file| io::BufReader::new(file).split(b'\n').map_while(Result::ok));
    let matching = lines.filter(|line| memchr::memmem::find(line, wanted.as_bytes()).is_some());
    matching.filter_map(|line| serde_json::from_slice(&line).ok()).collect()
}

pub struct Log {
    pub(super) state: PathBuf,
    rotate_at: u64,
    end: Mutex<End>,
    /// It has a lock of its own, because `end` is held while the disk is written.
    losses: Mutex<Option<Losses>>,
}

/// What the next entry follows.
struct End {
    seq: u64,
    hash: String,
    gap: Gap,
}

/// The entries that could not be written since the daemon started.
struct Losses {
    count: u64,
    cause: String,
    has_recovered: bool,
}

impl Log {
    pub fn open(paths: &Paths) -> Self {
        let state = &paths.state;
        let (seq, hash) =
            files(state).iter().rev().find_map(|file| last_entry(file)).unwrap_or_default();
        Self {
            state: state.to_owned(),
            rotate_at: ROTATE_AT_BYTES,
            end: Mutex::new(End { seq, hash, gap: Gap::find(paths) }),
            losses: Mutex::default(),
        }
    }

    /// Gives back the file, for a caller that must sync it.
    pub fn append(&self, entry: Entry) -> io::Result<File> {
        let mut end = self.end.lock();
        let written = self.write(entry, &mut end).inspect_err(|_| end.gap.widen());
        drop(end);
        let mut losses = self.losses.lock();
        match (&written, losses.as_mut()) {
            (Ok(_), None) => {}
            (Ok(_), Some(losses)) => losses.has_recovered = true,
            (Err(error), earlier) => {
                let count = earlier.map_or(0, |losses| losses.count) + 1;
                *losses = Some(Losses { count, cause: error.to_string(), has_recovered: false });
            }
        }
        written
    }

    pub fn warning(&self) -> Option<String> {
        let losses = self.losses.lock();
        let Losses { count: lost, cause, has_recovered } = losses.as_ref()?;
        let lines = count(*lost, "line");
        Some(if *has_recovered {
            format!("the audit log works again, but lacks {lines}: {cause}")
        } else {
            let folder = self.state.display();
            format!("the audit log cannot be written, and lacks {lines}: {cause}, in {folder}")
        })
    }

    fn write(&self, entry: Entry, end: &mut End) -> io::Result<File> {
        let entry = Entry {
            v: FORMAT,
            seq: end.seq + 1,
            time: jiff::Timestamp::now(),
            gap: Some(end.gap.lines).filter(|lines| *lines > 0),
            prev: end.hash.clone(),
            ..entry
        };
        let (mut line, hash) = entry.seal()?;
        let (mut file, length) = self.writable_file()?;
        let mut last_byte = [b'\n'];
        file.read_at(&mut last_byte, length.saturating_sub(1))?;
        if last_byte != [b'\n'] {
            // A crash tore the last line.
            line.insert(0, '\n');
        }
        file.write_all(line.as_bytes()).inspect_err(|_| drop(file.set_len(length)))?;
        (end.seq, end.hash) = (entry.seq, hash);
        end.gap.close();
        Ok(file)
    }

    /// Opened for each entry, so that a file which was moved or removed is not written into the void.
    fn writable_file(&self) -> io::Result<(File, u64)> {
        let open = || {
            OpenOptions::new()
                .create(true)
                .read(true)
                .append(true)
                .mode(0o600)
                .open(current_file(&self.state))
        };
        let current =
            open().or_else(|_| paths::create_directory(&self.state).and_then(|()| open()))?;
        let length = current.metadata()?.len();
        if length < self.rotate_at {
            return Ok((current, length));
        }
        for age in (0..OLDER_FILES).rev().filter(|&age| file(&self.state, age).exists()) {
            fs::rename(file(&self.state, age), file(&self.state, age + 1))?;
        }
        Ok((open()?, 0))
    }
}

fn last_entry(path: &Path) -> Option<(u64, String)> {
    let (mut file, mut tail) = (File::open(path).ok()?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL_BYTES))).ok()?;
    file.read_to_end(&mut tail).ok()?;
    String::from_utf8_lossy(&tail)
        .lines()
        .rev()
        .find_map(Entry::unseal)
        .map(|(entry, hash)| (entry.seq, hash))
}

#[derive(Debug, Default)]
pub struct Verification {
    pub entries: u64,
    pub first_seq: Option<u64>,
    pub last_hash: String,
    pub faults: Vec<String>,
    /// Where lines could not be written. The chain around them is sound.
    pub gaps: Vec<String>,
}

pub fn verify(paths: &Paths) -> io::Result<Verification> {
    let mut found = Verification::default();
    let files = files(&paths.state);
    for path in &files {
        for (index, line) in BufReader::new(File::open(path)?).split(b'\n').enumerate() {
            let mut fault = |what: &str| {
                found.faults.push(format!("{}, line {}: {what}", path.display(), index + 1))
            };
            let Some((entry, hash)) = Entry::unseal(&String::from_utf8_lossy(&line?)) else {
                fault("it was altered or cut short");
                continue;
            };
            // Only rotation may have taken the chain's beginning away.
            let is_oldest_kept =
                found.first_seq.is_none() && index == 0 && files.len() > OLDER_FILES;
            if entry.prev != found.last_hash && !is_oldest_kept {
                fault("the entry before it is missing or altered");
            }
            if let Some(lines) = entry.gap {
                found.gaps.push(format!(
                    "a gap of {} before entry {}",
                    count(lines, "line"),
                    entry.seq
                ));
            }
            found.first_seq.get_or_insert(entry.seq);
            (found.entries, found.last_hash) = (found.entries + 1, hash);
        }
    }
    if let lines @ 1.. = Gap::find(paths).lines {
        found.gaps.push(format!("a gap of {} at the end", count(lines, "line")));
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(state: &Path, entries: usize, rotate_at: u64) {
        let log = Log { rotate_at, ..Log::open(&Paths::under(state)) };
        for _ in 0..entries {
            log.append(Entry { summary: r#"tricky ,"hash":"0"}"#.into(), ..Entry::default() })
                .unwrap();
        }
    }

    #[test]
    fn the_chain_runs_across_restarts_and_rotations() {
        let state = tempfile::tempdir().unwrap();
        for _ in 0..4 {
            write(state.path(), 20, 1000);
            assert_eq!(verify(&Paths::under(state.path())).unwrap().faults, [""; 0]);
        }
        let found = verify(&Paths::under(state.path())).unwrap();
        assert_eq!(
            (files(state.path()).len(), found.first_seq.unwrap() + found.entries),
            (OLDER_FILES + 1, 81)
        );
    }

    #[test]
    fn an_edit_a_gap_a_swap_and_a_torn_line_are_found() {
        let tamperings: [fn(&mut Vec<String>); 5] = [
            |lines| lines[1] = lines[1].replace("tricky", "boring"),
            |lines| drop(lines.remove(1)),
            |lines| drop(lines.remove(0)),
            |lines| lines.swap(1, 2),
            |lines| lines[3].truncate(50),
        ];
        for tamper in tamperings {
            let state = tempfile::tempdir().unwrap();
            write(state.path(), 4, ROTATE_AT_BYTES);
            let mut lines = fs::read_to_string(current_file(state.path()))
                .unwrap()
                .lines()
                .map(String::from)
                .collect();
            tamper(&mut lines);
            fs::write(current_file(state.path()), lines.join("\n")).unwrap();
            write(state.path(), 1, ROTATE_AT_BYTES);
            let found = verify(&Paths::under(state.path())).unwrap();
            assert!(!found.faults.is_empty() && found.entries >= 4, "{found:?}");
        }
    }
}
