//! Reading what `paths.sh` says about each path that a script visits.

use anyhow::ensure;
use ssh_mcp_host::Program;

use crate::inspect::{ReadScript, Reader};
use crate::ssh::{Output, Section};

/// For a program that builds on `paths.sh`.
pub fn visiting(program: Program, reader: &Reader) -> ReadScript {
    ReadScript::new(program).set("guarded", reader.guards_paths())
}

/// Why a path was not read, and what to do about it.
#[derive(Debug, PartialEq, thiserror::Error, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Unreadable {
    #[error("no such file or directory")]
    Missing,
    #[error("permission denied; repeat with sudo: true")]
    Closed,
    #[error("it is a directory; ssh_file_list shows what is in it")]
    Directory,
    #[error("it is a file, not a directory; use ssh_file_read")]
    File,
    #[error("it is a device, pipe or socket; use ssh_exec")]
    Special,
    #[error("no file matches")]
    Unmatched,
}

/// One path, and the sections that follow its introduction.
pub struct Visit<'a> {
    pub path: String,
    /// Known only on a profile with path rules, and only if the host can tell.
    pub real: Option<String>,
    sections: &'a [Section],
}

pub fn visits(output: &Output) -> impl Iterator<Item = Visit<'_>> {
    output.sections.chunk_by(|_, next| next.label != "path").filter_map(|sections| {
        if sections[0].label != "path" {
            return None;
        }
        let introduction = sections[0].text();
        let (path, real) = introduction.split_once('\0')?;
        Some(Visit {
            path: path.to_owned(),
            real: Some(real.to_owned()).filter(|real| !real.is_empty()),
            sections,
        })
    })
}

impl<'a> Visit<'a> {
    pub fn all(&self, kind: impl AsRef<str>) -> impl Iterator<Item = &'a Section> {
        self.sections.iter().filter(move |section| section.kind() == kind.as_ref())
    }

    pub fn find(&self, kind: impl AsRef<str>) -> Option<&'a Section> {
        self.all(kind).next()
    }

    pub fn real_path(&self) -> &str {
        self.real.as_deref().unwrap_or(&self.path)
    }

    /// Checks both its name and where it leads against the profile's rules.
    pub fn check(&self, reader: &Reader) -> anyhow::Result<()> {
        reader.check_path(&self.path, &self.path)?;
        ensure!(
            self.is_traced(reader),
            "the host cannot tell where the link {} leads; name its target",
            self.path
        );
        reader.check_path(&self.path, self.real_path())
    }

    pub fn is_allowed(&self, reader: &Reader) -> bool {
        self.is_traced(reader)
            && reader.allows_path(&self.path)
            && reader.allows_path(self.real_path())
    }

    fn is_traced(&self, reader: &Reader) -> bool {
        self.real.is_some() || !reader.guards_paths()
    }

    pub fn is_closed(&self) -> bool {
        self.find("unreadable").and_then(|section| section.word(0)) == Some(Unreadable::Closed)
    }

    /// Why it was not read, and what to do about it.
    pub fn obstacle(&self) -> Option<String> {
        let section = self.find("unreadable")?;
        let reason = section.word::<Unreadable>(0);
        Some(reason.map_or_else(|| section.text().trim().to_owned(), |reason| reason.to_string()))
    }
}
