//! The caller's shell text, with the classifier's verdict on it.

use std::hash::{Hash, Hasher};

use ssh_mcp_classify::{Context, Language, Verdict, classify};

use super::RunAs;

#[derive(Clone)]
pub struct ClassifiedCommand {
    pub text: String,
    pub verdict: Verdict,
    /// The files that it runs, and whose content went into the verdict.
    pub scripts: Vec<KnownScript>,
    /// The path and SHA-256 of the other files that it runs. They are taken only if the call is held.
    pub digests: Vec<(String, String)>,
    /// Where those of its paths lead that pass through a link.
    pub real_paths: Vec<String>,
    /// The real paths at which it may leave a file that counts as the session's own.
    pub watched: Vec<String>,
}

#[derive(Clone, Hash)]
pub struct KnownScript {
    pub path: String,
    pub content: String,
    pub origin: ScriptOrigin,
}

/// Where a script's content is known from. The window says which, and claims no more.
#[derive(Clone, Copy, PartialEq, Hash)]
pub enum ScriptOrigin {
    /// The session wrote it, and the host still has exactly that.
    Unchanged,
    /// The host has something else than the session wrote. The content is the host's.
    Changed,
    /// The session did not write it. The content is the host's.
    Fetched(Language),
    /// The same call writes it first.
    ThisCall,
    /// It is the best guess, because the file could not be read from the host.
    Unchecked,
}

impl ClassifiedCommand {
    /// The file that it prints, if it does no more than print one file or a part of it.
    pub fn printed_file(&self) -> Option<&str> {
        let is_option = |word: &&str| word.starts_with('-') || word.parse::<u64>().is_ok();
        let words = self.verdict.simple.iter().flatten().map(String::as_str);
        match Vec::from_iter(words.filter(|word| *word != "sudo" && !is_option(word)))[..] {
            ["cat" | "head" | "tail", file] => Some(file),
            _ => None,
        }
    }

    /// Without asking a host where its paths lead.
    pub fn by_text(text: &str, run_as: RunAs) -> Self {
        let verdict = classify(text, &Context { sudo: run_as.is_root(), ..Context::default() });
        Self::new(text, verdict)
    }

    /// With nothing learned from the host yet.
    pub fn new(text: &str, verdict: Verdict) -> Self {
        Self {
            text: text.to_owned(),
            verdict,
            scripts: Vec::new(),
            digests: Vec::new(),
            real_paths: Vec::new(),
            watched: Vec::new(),
        }
    }

    /// Whether the content of each file that it runs is known, at least by its hash.
    pub fn has_seen_all_it_runs(&self) -> bool {
        let has_digest = |path: &String| self.digests.iter().any(|(known, _)| known == path);
        !self.verdict.runs_unlisted_file
            && self.verdict.unseen_scripts.iter().all(|script| has_digest(&script.path))
            && self.scripts.iter().all(|script| script.origin != ScriptOrigin::Unchecked)
    }

    pub(super) fn size(&self) -> usize {
        self.text.len() + self.scripts.iter().map(|script| script.content.len()).sum::<usize>()
    }
}

/// A verdict follows from the text and from what the host has at its paths. Of the host's state,
/// only what the person is told counts, so that a file that merely grew needs no new approval.
impl Hash for ClassifiedCommand {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self { text, verdict, scripts, digests, real_paths, watched: _ } = self;
        text.hash(hasher);
        scripts.hash(hasher);
        digests.hash(hasher);
        real_paths.hash(hasher);
        verdict.class().to_string().hash(hasher);
        verdict.privileged().hash(hasher);
        verdict.reasons().hash(hasher);
        verdict.parts.iter().any(|part| part.grave).hash(hasher);
    }
}
