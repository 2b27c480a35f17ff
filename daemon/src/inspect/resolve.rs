//! What the host has at the paths that commands delete, move or overwrite.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use ssh_mcp_classify::{AffectedPath, Found, GlobCopy, Verdict, fold, is_temporary};
use ssh_mcp_host::reading;

use super::{ReadScript, Reader};
use crate::ssh::Section;

/// A path, and whether a link at its end is followed.
type Question = (String, bool);

/// The marks of `resolve.sh` that tell something.
#[derive(PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Mark {
    Missing,
    Directory,
    File,
    /// The name of a glob's match. The next section is about its copy.
    Name,
}

/// The host's answers so far, so that judging a text again asks only what is new.
#[derive(Default)]
pub struct Resolved {
    answers: HashMap<Question, Answer>,
    pub glob_names: BTreeMap<GlobCopy, Vec<String>>,
}

struct Answer {
    found: Found,
    /// Where the path leads, even if nothing is there yet.
    real: Option<String>,
}

impl Resolved {
    /// Asks about all that is not known yet, in one round trip.
    pub async fn look_at_host(
        &mut self,
        reader: &Reader,
        verdicts: &[Verdict],
    ) -> anyhow::Result<()> {
        let copies = verdicts.iter().flat_map(|verdict| &verdict.glob_copies);
        let copies =
            copies.filter(|copy| !self.glob_names.contains_key(copy)).unique().collect_vec();
        let targets = verdicts.iter().flat_map(|verdict| &verdict.targets);
        // Any name shows where a directory leads.
        let inside = copies.iter().map(|copy| (format!("{}/-", copy.directory), false));
        // A script may name one path thousands of times, and each look may cost the host a process.
        let questions: Vec<Question> = targets
            .filter(|target| !target.glob)
            .map(question_about)
            .chain(inside)
            .filter(|question| !self.answers.contains_key(question))
            .unique()
            .collect();
        if questions.is_empty() && copies.is_empty() {
            return Ok(());
        }

        let paths = questions.iter().map(|(path, follows)| (path, *follows, ""));
        let globs =
            copies.iter().map(|copy| (&copy.directory, copy.follows_last_link, &*copy.pattern));
        let mut script = ReadScript::new(reading::RESOLVE);
        for (path, follows, pattern) in paths.chain(globs) {
            script = script.record(vec![
                ("path", path.clone()),
                ("follows_last_link", follows.to_string()),
                ("pattern", pattern.to_owned()),
            ]);
        }
        let mut sections = reader.query(&script).await?.sections.into_iter();
        for (question, section) in questions.into_iter().zip(&mut sections) {
            self.answers.insert(question, parse_answer(&section));
        }
        for copy in copies {
            let mut names = Vec::new();
            while let Some(name) =
                sections.next().filter(|section| section.kind().parse() == Ok(Mark::Name))
                && let Some(section) = sections.next()
            {
                let path = format!("{}/{}", copy.directory, name.text());
                self.answers.insert((path, copy.follows_last_link), parse_answer(&section));
                names.push(name.text().into_owned());
            }
            self.glob_names.insert(copy.clone(), names);
        }
        Ok(())
    }

    pub fn found(&self, target: &AffectedPath) -> &Found {
        self.answers
            .get(&question_about(target))
            .map_or(&Found::Unresolvable, |answer| &answer.found)
    }

    pub fn real(&self, target: &AffectedPath) -> Option<&str> {
        self.answers.get(&question_about(target))?.real.as_deref()
    }

    /// The directories that only a link makes temporary.
    pub fn temporary_directories(&self) -> Vec<String> {
        let parent = |path: &str| fold(&format!("{path}/.."));
        let mut directories = Vec::new();
        // A write through a link at the end of a path says nothing of the directory around it.
        for ((path, _), answer) in self.answers.iter().filter(|((_, follows), _)| !follows) {
            let directory = parent(path);
            let leads_there = answer.real.as_ref().is_some_and(|real| is_temporary(&parent(real)));
            if leads_there && !is_temporary(&directory) {
                directories.push(directory);
            }
        }
        directories
    }
}

fn question_about(target: &AffectedPath) -> Question {
    (target.path.clone(), target.follows_last_link())
}

fn parse_answer(section: &Section) -> Answer {
    let real = section.text().into_owned();
    let found = match section.kind().parse() {
        Ok(Mark::Missing) => Found::Missing,
        Ok(Mark::Directory) => Found::At { real: real.clone(), is_dir: true, size: 0 },
        // All that matters is whether it is empty, so the host says 0 or 1.
        Ok(Mark::File) => {
            Found::At { real: real.clone(), is_dir: false, size: section.word(0).unwrap_or(1) }
        }
        _ => Found::Unresolvable,
    };
    Answer { found, real: (!real.is_empty()).then(|| fold(&real)) }
}
