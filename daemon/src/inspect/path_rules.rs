//! A profile's `pathSecurity`, applied to the paths that a tool is given and to where they lead.

use anyhow::{anyhow, ensure};
use ssh_mcp_classify::fold;

use super::Reader;
use crate::audit::{DecidedBy, Decision};
use crate::config::profiles::PathRules;
use crate::plan::FileWrite;

const MAX_PATHS: usize = 100;

impl Reader {
    fn path_rules(&self) -> impl Iterator<Item = &PathRules> {
        self.access.policies.iter().map(|policy| &policy.paths)
    }

    /// Whether it matters where a path really leads.
    pub fn guards_paths(&self) -> bool {
        self.path_rules().any(|rules| !rules.allowed.is_empty() || !rules.denied.is_empty())
    }

    pub fn allows_path(&self, path: &str) -> bool {
        // The saved changes may hold a copy of any file.
        let is_saved_copy = self.guards_paths() && fold(path).contains("/.ssh-mcp/changes");
        let on_host = self.on_host(path, false).pop();
        !is_saved_copy
            && self.path_rules().all(|rules| rules.allow(on_host.as_deref().unwrap_or(path)))
    }

    /// The rules are about the host, whose paths a container may have mounted.
    fn on_host(&self, path: &str, is_tree: bool) -> Vec<String> {
        let facts = self.access.host.known_facts().filter(|_| self.guards_paths());
        facts.map(|facts| facts.on_host(&fold(path), is_tree)).unwrap_or_default()
    }

    /// The absolute form of a path argument, if its name passes the rules. `..` is left in.
    pub async fn path(&self, given: &str) -> anyhow::Result<String> {
        let absolute = self.facts().await?.absolute(given).map_err(|reason| anyhow!(reason))?;
        if let Some(fault) = self.path_rules().find_map(|rules| rules.fault_in_spelling(given)) {
            return Err(self.refuse_path(format!("{given} {fault}")));
        }
        self.check_path(&absolute, &absolute)?;
        Ok(absolute)
    }

    pub async fn paths(&self, given: &[String]) -> anyhow::Result<Vec<String>> {
        ensure!(given.len() <= MAX_PATHS, "one call takes at most {MAX_PATHS} paths; split it");
        let mut paths = Vec::new();
        for path in given {
            paths.push(self.path(path).await?);
        }
        Ok(paths)
    }

    /// Checks `real`, which is where `path` leads.
    pub fn check_path(&self, path: &str, real: &str) -> anyhow::Result<()> {
        if self.allows_path(real) {
            Ok(())
        } else if path == real {
            Err(self.refuse_path(format!("{path} is off limits")))
        } else {
            Err(self.refuse_path(format!("{path} leads to a place that is off limits")))
        }
    }

    /// The same for a directory with all that is in it.
    pub fn check_tree(&self, path: &str, real: &str) -> anyhow::Result<()> {
        self.check_path(path, real)?;
        let mounted = self.on_host(real, true);
        let denies_part = |rules: &PathRules| {
            rules.deny_part_of(real)
                || rules.deny_part_of(path)
                || mounted.iter().any(|path| !rules.allow(path) || rules.deny_part_of(path))
        };
        if self.path_rules().any(denies_part) {
            return Err(self.refuse_path(format!("part of {path} is off limits")));
        }
        Ok(())
    }

    pub fn check_write(&self, file: &FileWrite) -> anyhow::Result<()> {
        match file.content.tree() {
            Some(_) => self.check_tree(&file.path, &file.expected.real),
            None => self.check_path(&file.path, &file.expected.real),
        }
    }

    fn refuse_path(&self, fault: String) -> anyhow::Error {
        self.access.record.set_decision(Decision::Refused, DecidedBy::Policy);
        anyhow!("{fault} on {}. If it is needed, ask the person", self.profile_name())
    }
}
