//! The scripts that a command runs, as far as they are judged by their content.
//!
//! One that the session wrote may have changed since, so it is compared with the host before it is
//! used. Under `risky`, any other is fetched, whether it is shell, SQL or an interpreter's code.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::ensure;
use itertools::Itertools;
use ssh_mcp_classify::{Language, MAX_COMMAND_BYTES, Verdict, fold};
use ssh_mcp_host::reading;

use super::{ReadScript, Reader};
use crate::plan::{ClassifiedCommand, KnownScript, ScriptOrigin};
use crate::ssh::Section;

const MAX_FETCHED_BYTES: usize = 64 << 10;
/// Scripts may run each other without end.
const MAX_FETCHED_SCRIPTS: usize = 64;

pub struct KnownScripts {
    /// By absolute path.
    contents: Arc<BTreeMap<String, String>>,
    /// Only for those that need no further comparison.
    origins: HashMap<String, ScriptOrigin>,
    /// How many of them the same call writes.
    written_here: usize,
}

impl KnownScripts {
    pub fn new(reader: &Reader, written_by_this_call: Vec<KnownScript>) -> Self {
        let mut contents = reader.memory(|memory| memory.scripts.clone());
        let mut origins = HashMap::new();
        for script in written_by_this_call {
            let path = fold(&script.path);
            origins.insert(path.clone(), script.origin);
            Arc::make_mut(&mut contents).insert(path, script.content);
        }
        Self { contents, written_here: origins.len(), origins }
    }

    pub fn contents(&self) -> Arc<BTreeMap<String, String>> {
        self.contents.clone()
    }

    /// The paths of those that the session did not write.
    pub fn fetched(&self) -> Vec<String> {
        let fetched =
            self.origins.iter().filter(|(_, origin)| matches!(origin, ScriptOrigin::Fetched(_)));
        fetched.map(|(path, _)| path.clone()).collect()
    }

    /// Fetches the scripts that the verdicts rest on, or should. True if that voids the verdicts.
    pub async fn look_at_host(
        &mut self,
        reader: &Reader,
        verdicts: &[Verdict],
    ) -> anyhow::Result<bool> {
        let used = verdicts.iter().flat_map(|verdict| &verdict.scripts_read).map(|(path, _)| path);
        let unseen = verdicts.iter().flat_map(|verdict| &verdict.unseen_scripts);
        let wanted: BTreeMap<&String, Language> = unseen
            .filter(|_| reader.access.judges_scripts())
            .filter_map(|script| Some((&script.path, script.language?)))
            .collect();
        let paths: Vec<&String> = used
            .chain(wanted.keys().copied())
            .filter(|path| !self.origins.contains_key(*path))
            .unique()
            .collect();
        ensure!(
            !reader.access.judges_scripts()
                || self.origins.len() <= MAX_FETCHED_SCRIPTS + self.written_here,
            "the command runs over {MAX_FETCHED_SCRIPTS} scripts, which is too many to judge"
        );
        if paths.is_empty() {
            return Ok(false);
        }
        let is_any_known = paths.iter().any(|path| self.contents.contains_key(*path));
        let most = if is_any_known { MAX_COMMAND_BYTES } else { MAX_FETCHED_BYTES };
        // One byte more than can be judged shows that a file is too long.
        let script = ReadScript::new(reading::SCRIPTS).set("most", most + 1).list(&paths);
        let output = reader.query(&script).await?;
        // Output that was cut off proves nothing about the last file in it.
        let sections = if output.exit.is_some() { output.sections } else { Vec::new() };
        let mut has_differed = false;
        for (index, path) in paths.into_iter().enumerate() {
            let origin = match sections.get(index).filter(|section| section.kind() != "unreadable")
            {
                Some(section) => self.take_hosts_content(path, section, wanted.get(path).copied()),
                None => ScriptOrigin::Unchecked,
            };
            has_differed |= matches!(origin, ScriptOrigin::Changed | ScriptOrigin::Fetched(_));
            self.origins.insert(path.clone(), origin);
        }
        Ok(has_differed)
    }

    /// A file that is gone has an empty section, and runs nothing just like an empty file.
    fn take_hosts_content(
        &mut self,
        path: &str,
        section: &Section,
        language: Option<Language>,
    ) -> ScriptOrigin {
        if self.contents.get(path).is_some_and(|known| known.as_bytes() == section.data) {
            return ScriptOrigin::Unchanged;
        }
        let contents = Arc::make_mut(&mut self.contents);
        if !contents.contains_key(path) {
            let can_be_judged = section.data.len() <= MAX_FETCHED_BYTES && is_text(&section.data);
            let Some(language) = language.filter(|_| can_be_judged) else {
                return ScriptOrigin::Unchecked;
            };
            contents.insert(path.to_owned(), section.text().into_owned());
            return ScriptOrigin::Fetched(language);
        }
        if section.data.len() <= MAX_COMMAND_BYTES {
            contents.insert(path.to_owned(), section.text().into_owned());
        } else {
            // It is too long to judge, so it counts as any other script on the host.
            contents.remove(path);
        }
        ScriptOrigin::Changed
    }

    pub fn read_by(&self, verdict: &Verdict) -> Vec<KnownScript> {
        let known = |(path, content): &(String, String)| KnownScript {
            path: path.clone(),
            content: content.clone(),
            origin: self.origins.get(path).copied().unwrap_or(ScriptOrigin::Unchecked),
        };
        verdict.scripts_read.iter().map(known).collect()
    }
}

/// A shell runs any text that it is given, so only binary content is ruled out here.
fn is_text(content: &[u8]) -> bool {
    !content.is_empty()
        && !content.iter().take_while(|byte| **byte != b'\n').any(|byte| *byte == 0)
        && !content.starts_with(b"\x7fELF")
}

/// Hashes the files that the commands run and that were not judged, as far as the login can read them.
pub async fn add_digests(
    reader: &Reader,
    commands: &mut [ClassifiedCommand],
) -> anyhow::Result<()> {
    let unseen = commands.iter().flat_map(|command| &command.verdict.unseen_scripts);
    let paths: Vec<String> = unseen.map(|script| script.path.clone()).collect();
    if paths.is_empty() {
        return Ok(());
    }
    let script = ReadScript::new(reading::DIGESTS).list(&paths);
    let mut sections = reader.query(&script).await?.sections.into_iter();
    for ClassifiedCommand { verdict, digests, .. } in commands {
        for (script, section) in verdict.unseen_scripts.iter().zip(&mut sections) {
            let sum = section.text().split_whitespace().next().map(str::to_owned);
            digests.extend(sum.map(|sum| (script.path.clone(), sum)));
        }
    }
    Ok(())
}
