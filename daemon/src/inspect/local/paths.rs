//! Paths on this machine, and which of them the person is asked about whatever the host's policy.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, ensure};
use ssh_mcp_classify::judge_write;
use ssh_mcp_protocol::paths::{Paths, expand_home};

use crate::inspect::Reader;

const CREDENTIALS: &str = ".ssh .gnupg .aws .azure .kube .docker gcloud .password-store keyrings .netrc .pgpass .my.cnf
    .npmrc .pypirc .git-credentials .vault-token credentials credentials.* .env .env.* *.pem *.key *.p12 *.pfx id_rsa* id_ecdsa* id_ed25519*";
/// Whatever is in these may be run by an editor, an agent, git or a login.
const SELF_STARTING: &str = ".git .gitconfig .husky .envrc .mcp.json .claude .claude.json .codex .cursor .vscode autostart systemd LaunchAgents";

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

#[derive(Clone)]
pub struct Bounds {
    /// Where relative paths start.
    directory: PathBuf,
    /// `None` where the client started in `/`, which is no boundary.
    session: Option<PathBuf>,
    temporary: Vec<PathBuf>,
    /// In lower case.
    own: Vec<PathBuf>,
    credentials: Vec<glob::Pattern>,
}

impl Bounds {
    pub fn of(reader: &Reader) -> Self {
        let real = |path: &PathBuf| fs::canonicalize(path).unwrap_or_else(|_| path.clone());
        let installed =
            Paths::find().into_iter().flat_map(|paths| [paths.config, paths.state, paths.sockets]);
        let programs = std::env::current_exe()
            .into_iter()
            .flat_map(|daemon| [daemon.with_file_name("ssh-mcp"), daemon]);
        let directory = reader.call().session.info.directory.clone();
        Self {
            session: Some(real(&directory)).filter(|directory| directory.parent().is_some()),
            temporary: [std::env::temp_dir(), "/tmp".into()].iter().map(real).collect(),
            own: installed
                .chain(programs)
                .chain(reader.access.own_files.iter().cloned())
                .map(|path| without_case(&real(&path)))
                .collect(),
            credentials: CREDENTIALS
                .split_whitespace()
                .filter_map(|pattern| glob::Pattern::new(pattern).ok())
                .collect(),
            directory,
        }
    }

    /// Absolute, with every link resolved as far as the path exists.
    pub fn resolve(&self, given: &str) -> anyhow::Result<PathBuf> {
        ensure!(!given.is_empty(), "bad argument `local_path`: it is empty");
        ensure!(
            !given.starts_with('~') || Path::new(given).starts_with("~"),
            "bad argument `local_path`: ~user is not supported"
        );
        let path = self.directory.join(expand_home(Path::new(given)));
        let existing = path
            .ancestors()
            .find(|above| above.symlink_metadata().is_ok())
            .context("this session has no directory")?;
        let rest = path.strip_prefix(existing)?;
        ensure!(
            rest.components().all(|part| matches!(part, Component::Normal(_))),
            "{given} goes up from a directory that does not exist"
        );
        let real = fs::canonicalize(existing)
            .with_context(|| format!("cannot resolve {}", existing.display()))?;
        Ok(real.components().chain(rest.components()).collect())
    }

    fn is_in_session(&self, path: &Path) -> bool {
        self.session.as_ref().is_some_and(|directory| path.starts_with(directory))
    }

    /// In the temporary directory, and no part of what the session works on.
    fn is_scratch(&self, path: &Path) -> bool {
        self.temporary.iter().any(|directory| path.starts_with(directory))
            && !self.is_in_session(path)
    }

    /// Whether replacing this directory would take the session's own, or the temporary one, with it.
    pub fn is_vital(&self, directory: &Path) -> bool {
        self.session
            .iter()
            .chain(&self.temporary)
            .chain([&expand_home(Path::new("~"))])
            .any(|vital| vital.starts_with(directory))
    }

    /// Why the person must be asked about a resolved path.
    pub fn concern(&self, path: &Path, access: Access) -> Option<String> {
        // What the session's own directory is called says nothing about the files in it.
        let inner = self
            .session
            .as_ref()
            .and_then(|directory| path.strip_prefix(directory).ok())
            .unwrap_or(path);
        let (folded, inner) = (without_case(path), without_case(inner));
        let names = || inner.iter().map(|name| name.to_string_lossy());
        let starts_itself = || {
            names().any(|name| {
                SELF_STARTING.split_whitespace().any(|known| known.eq_ignore_ascii_case(&name))
            })
        };
        let what = if self.own.iter().any(|own| folded.starts_with(own) || own.starts_with(&folded))
        {
            "which touches ssh-mcp's own files"
        } else if names().any(|name| self.credentials.iter().any(|pattern| pattern.matches(&name)))
        {
            "which may hold keys or credentials"
        } else if judge_write(&path.to_string_lossy(), None).is_some()
            || (folded != path && judge_write(&folded.to_string_lossy(), None).is_some())
            || (access == Access::Write && starts_itself())
        {
            "which is a startup or system file"
        } else if !self.is_in_session(path) && !self.is_scratch(path) {
            "which is outside the session's directory"
        } else {
            return None;
        };
        Some(format!(
            "{} {} on this machine, {what}",
            if access == Access::Read { "reads" } else { "writes" },
            path.display()
        ))
    }
}

/// A mount point at or below a resolved directory, as far as Linux lists them.
pub fn mount_inside(directory: &Path) -> Option<PathBuf> {
    let table = fs::read_to_string("/proc/self/mounts").ok()?;
    let points = table.lines().filter_map(|line| line.split(' ').nth(1));
    points
        .map(|point| PathBuf::from(point.replace(r"\040", " ")))
        .find(|point| point.starts_with(directory))
}

/// For a path on a host.
pub fn may_hold_credentials(path: &Path) -> bool {
    let known =
        CREDENTIALS.split_whitespace().chain(["shadow*", "gshadow*", "ssh_host_*_key", "private"]);
    let patterns: Vec<glob::Pattern> =
        known.filter_map(|name| glob::Pattern::new(name).ok()).collect();
    without_case(path)
        .iter()
        .any(|name| patterns.iter().any(|pattern| pattern.matches(&name.to_string_lossy())))
}

/// Most Mac volumes ignore case, so `.MCP.json` is `.mcp.json` there. Going by way of upper case
/// also folds letters such as the long s.
fn without_case(path: &Path) -> PathBuf {
    path.to_string_lossy().to_uppercase().to_lowercase().into()
}
