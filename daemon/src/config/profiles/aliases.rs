//! Listing the `Host` names of an ssh config that are not patterns. Only ssh resolves them.

use std::collections::HashSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use ssh_mcp_protocol::paths::expand_home;
use ssh_mcp_protocol::text::read_text;

use super::include_path;
use super::sources::Sources;

pub const USER_CONFIG: &str = "~/.ssh/config";
const SYSTEM_CONFIG: &str = "/etc/ssh/ssh_config";

/// What an ssh config and the files that it includes hold.
#[derive(Default)]
pub struct SshConfig {
    /// In order.
    pub names: Vec<String>,
    /// A digest of all the text that was read.
    pub digest: u64,
    /// Each `Include` that could not be followed, with the reason.
    pub unread: Vec<String>,
    /// If false, no host is behind a jump host or a proxy command.
    pub may_name_proxy: bool,
    /// If false, every login that names no port goes to port 22.
    pub may_name_port: bool,
}

impl SshConfig {
    /// The person's config as it is now. The system's counts only for what it may name.
    pub fn read() -> Self {
        let mut config = read(&expand_home(Path::new(USER_CONFIG)), &mut Sources::default());
        let system = read(Path::new(SYSTEM_CONFIG), &mut Sources::default());
        config.may_name_proxy |= system.may_name_proxy;
        config.may_name_port |= system.may_name_port;
        config
    }
}

pub fn read(config: &Path, sources: &mut Sources) -> SshConfig {
    let mut reader = Reader {
        base: config.parent().unwrap_or(config),
        sources,
        visited: HashSet::new(),
        found: SshConfig::default(),
        digest: DefaultHasher::new(),
    };
    reader.read(config);
    SshConfig { digest: reader.digest.finish(), ..reader.found }
}

struct Reader<'a> {
    /// The directory that a relative `Include` starts from, whichever file it is in.
    base: &'a Path,
    sources: &'a mut Sources,
    /// The files read so far, so that files which include each other are read only once.
    visited: HashSet<PathBuf>,
    found: SshConfig,
    digest: DefaultHasher,
}

impl Reader<'_> {
    fn read(&mut self, file: &Path) {
        let real_path = fs::canonicalize(file).unwrap_or_else(|_| file.to_owned());
        let is_new = self.visited.insert(real_path);
        if !is_new {
            return;
        }
        self.sources.watch(file);
        // Reading a FIFO or a device could block forever.
        if !file.is_file() {
            return;
        }
        let Ok(bytes) = fs::read(file) else { return };
        bytes.hash(&mut self.digest);
        // ssh takes any bytes, such as a comment in Latin-1.
        let text = read_text(&*bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
        for line in text.lines() {
            self.read_line(line);
        }
    }

    fn read_line(&mut self, line: &str) {
        const SEPARATORS: [char; 3] = [' ', '\t', '='];
        let Some((keyword, rest)) = line.trim().split_once(SEPARATORS) else { return };
        let words = shlex::split(rest.trim_start_matches(SEPARATORS)).unwrap_or_default();
        match keyword.to_lowercase().as_str() {
            "host" => self.found.names.extend(words.into_iter().filter(|word| is_concrete(word))),
            "proxyjump" | "proxycommand" => self.found.may_name_proxy = true,
            "port" => self.found.may_name_port = true,
            "include" => {
                for pattern in &words {
                    self.include(pattern);
                }
            }
            _ => {}
        }
    }

    fn include(&mut self, pattern: &str) {
        let pattern = match include_path::expand(pattern) {
            Ok(expanded) => self.base.join(expand_home(Path::new(&expanded))),
            Err(reason) => {
                self.found.unread.push(format!("`Include {pattern}`, because {reason}"));
                self.found.may_name_proxy = true;
                self.found.may_name_port = true;
                return;
            }
        };
        // A matching file may be created later. That changes the directory above the first
        // wildcard, so the directory is watched too.
        if let Some(fixed_part) = pattern.ancestors().find(|path| !has_wildcard(path)) {
            self.sources.watch(fixed_part);
        }
        let Ok(files) = glob::glob(&pattern.to_string_lossy()) else { return };
        for file in files.flatten() {
            self.read(&file);
        }
    }
}

fn has_wildcard(path: &Path) -> bool {
    path.to_string_lossy().contains(['*', '?', '['])
}

/// Whether the name stands for one host, rather than being a pattern or a negation.
fn is_concrete(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphanumeric() || first == '_')
        && !name.contains(['*', '?', ',', ' '])
}

#[cfg(test)]
mod tests {
    use std::process::Command;
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    #[test]
    fn concrete_names_are_found_through_includes_and_patterns_are_not() {
        let directory = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| fs::write(directory.path().join(name), text).unwrap();
        fs::create_dir(directory.path().join("d")).unwrap();
        write(
            "config",
            "\u{feff}Host a b *.x !c d? # e\r\n#Host f\n\tHOST=\"g\"\nhost = h\n HostName i\nMatch host j\nInclude d/*.conf absent\nHost *",
        );
        write("d/1.conf", "Host k\nInclude config d/../d/1.conf");
        let mut sources = Sources::default();
        let names = read(&directory.path().join("config"), &mut sources).names;
        assert_eq!(names, ["a", "b", "g", "h", "k"]);
        assert!(!sources.have_changed());
        write("absent", "Host l");
        assert!(sources.have_changed());
    }

    #[test]
    fn a_fifo_is_skipped_as_the_config_and_as_an_include() {
        let directory = tempfile::tempdir().unwrap();
        let fifo = directory.path().join("fifo");
        assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
        fs::write(directory.path().join("target"), "Host b").unwrap();
        std::os::unix::fs::symlink("target", directory.path().join("link")).unwrap();
        let config = directory.path().join("config");
        fs::write(&config, "Host a\nInclude fifo link\nHost c").unwrap();

        // The read runs on its own thread, so that a blocked one fails the test and does not hang
        // it.
        let names_in = |file: PathBuf| {
            let (sender, receiver) = mpsc::channel();
            std::thread::spawn(move || sender.send(read(&file, &mut Sources::default())));
            receiver.recv_timeout(Duration::from_secs(10)).unwrap().names
        };
        assert!(names_in(fifo).is_empty());
        assert_eq!(names_in(config), ["a", "b", "c"]);
    }
}
