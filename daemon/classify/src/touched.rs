//! The paths that a text changes, for a caller that saves them before it runs.

use crate::{Class, Part, Verdict, paths, pattern::matches};

/// These change nothing but the paths that their rules name.
pub(crate) const FILE_PROGRAMS: &str =
    "rm unlink rmdir mkdir touch mv cp ln install tee sponge truncate sed";

/// What these print is nothing that is stored elsewhere.
const COPIES_NOTHING: &str = "echo printf date id : true cd touch mkdir chmod";

/// One path that a text changes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Touched {
    pub path: PathPattern,
    pub how: Touch,
    /// If `path` is a directory on the host, what is changed is this file's name inside it.
    pub source: Option<PathPattern>,
    pub privileged: bool,
    /// The index in [`Verdict::parts`] of the part that changes it.
    pub(crate) part: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PathPattern {
    /// An absolute path, with any `..` left in. A source that is no glob may be relative.
    pub text: String,
    /// The text holds `*` or `?` for the host to expand.
    pub glob: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Touch {
    /// The name is removed or is given to something new. A link there is not followed.
    Replaced,
    /// What is there lives on under another name.
    Moved,
    /// The content is written over, through any link.
    Written,
    /// The same, at its end.
    Appended,
    /// It is made if nothing is there.
    Created,
}

impl Verdict {
    /// The changed paths that are worth saving. Those that other programs are guessed to write are
    /// left out.
    pub fn paths_to_save(&self) -> impl Iterator<Item = &Touched> {
        self.touched.iter().filter(|touched| self.parts[touched.part].changes_only_files)
    }

    /// The files and directories that it makes, empty, if nothing is there. It is left empty if any other program
    /// may have put something there first.
    pub fn files_created(&self) -> impl Iterator<Item = String> {
        let is_plain = self.beyond_undo().is_none();
        let created = self.touched.iter().filter(move |touched| {
            let mut programs = self.parts[touched.part].programs();
            is_plain
                && programs.any(|(name, _)| matches("touch mkdir", name))
                && touched.how == Touch::Created
        });
        created.filter(|touched| !touched.path.glob).map(|touched| paths::fold(&touched.path.text))
    }

    /// Whether what it puts at this folded path may be a copy or a dump of something else.
    pub fn may_copy_to(&self, path: &str) -> bool {
        let mut programs = self.parts.iter().flat_map(Part::programs).peekable();
        if programs.peek().is_some() && programs.all(|(name, _)| matches(COPIES_NOTHING, name)) {
            return false;
        }
        let touches = self.touched.iter().filter(|touched| paths::fold(&touched.path.text) == path);
        let fills = touches.clone().filter(|touched| {
            touched.source.is_some() || matches!(touched.how, Touch::Written | Touch::Appended)
        });
        let literal_texts = self.written_scripts.iter().filter(|(written, _)| written == path);
        touches.count() == 0 || fills.count() > literal_texts.count()
    }

    /// Whether anything but the paths that it names may change after its first change.
    pub fn goes_on_changing(&self) -> bool {
        let mut later = self.parts.iter().filter(|part| part.class > Class::Read).skip(1);
        self.unknown_changes.is_some() || later.any(|part| !part.changes_only_files)
    }

    /// Why putting back [`Self::paths_to_save`] would not undo all of the text, as a clause.
    pub fn beyond_undo(&self) -> Option<String> {
        if let Some(reason) = self.unknown_changes {
            return Some(reason.to_owned());
        }
        if self.backgrounds {
            return Some("it leaves a process running".to_owned());
        }
        for part in &self.parts {
            let is_about_files = part.changes_only_files && part.class != Class::Opaque;
            if part.class > Class::Read && !is_about_files {
                let reason = part.reason.as_deref().unwrap_or("may change anything");
                return Some(format!("it {reason}, which saved files cannot bring back"));
            }
            // These change how the shell reads a path.
            let has = |word: &str| part.words.iter().any(|own| own == word);
            if has("shopt") || (has("-P") && (has("cd") || has("set"))) {
                return Some(UNKNOWN_PATHS.to_owned());
            }
        }
        None
    }
}

pub(crate) const UNKNOWN_PATHS: &str = "its paths are not known beforehand";

/// Whether what is at the path belongs to the kernel or a device, and is no stored file.
pub fn is_virtual(path: &str) -> bool {
    matches("/proc/* /sys/* /dev/*", path) && !matches("/dev/shm/*", &paths::fold(path))
}

#[cfg(test)]
mod tests {
    use crate::{Context, classify};

    fn summary(text: &str) -> String {
        let verdict = classify(text, &Context { home: Some("/h"), ..Context::default() });
        let mut words = Vec::new();
        for touched in verdict.paths_to_save() {
            let source = touched.source.as_ref().map(|source| format!("<{}", source.text));
            let source = source.unwrap_or_default();
            words.push(format!("{:?}:{}{source}", touched.how, touched.path.text));
        }
        words.extend(verdict.beyond_undo().map(|_| "beyond".to_owned()));
        words.join(" ")
    }

    #[test]
    fn each_text_names_what_it_changes() {
        for (text, expected) in [
            ("ls >/dev/null 2>&1", ""),
            ("rm -r a /b/*.log", "Replaced:/h/a Replaced:/b/*.log"),
            ("cd /e && sudo sed -i s/a/b/ f", "Replaced:/e/f"),
            ("sed -i.bak s/a/b/ f", "Replaced:/h/f Replaced:/h/f.bak"),
            ("sed -i --follow-symlinks s/a/b/ f", "Written:/h/f"),
            ("echo a >f; echo b | tee -a g", "Written:/h/f Appended:/h/g"),
            ("truncate -s 0 f", "Written:/h/f"),
            ("mv a b", "Replaced:/h/b<a Moved:/h/a"),
            ("cp -r a b", "Written:/h/b<a"),
            ("ln -sfn r/2 now", "Replaced:/h/now"),
            ("ln -s /a", "Replaced:/h/.</a"),
            ("mkdir -p a/b && touch a/b/c", "Created:/h/a/b Created:/h/a/b/c"),
            ("sh -c 'rm a'", "Replaced:/h/a"),
            ("rm a; systemctl restart app", "Replaced:/h/a beyond"),
            ("ln -sn /etc e; rm e/f", "Replaced:/h/e Replaced:/h/e/f beyond"),
            ("mv a e; echo >e", "Replaced:/h/e<a Moved:/h/a Written:/h/e beyond"),
            ("cd a && cd .. && rm ../f", "Replaced:/h/../f"),
            ("cp -a l m; echo >m", "Written:/h/m<l Written:/h/m beyond"),
            ("touch a.c; mv *.c d", "Created:/h/a.c Replaced:/h/d</h/*.c Moved:/h/*.c beyond"),
            ("mkdir d; mv *.c d", "Created:/h/d Replaced:/h/d</h/*.c Moved:/h/*.c"),
            ("install -d -m 700 d", "Created:/h/d beyond"),
            ("rm $X", "beyond"),
            ("rm [ab]", "beyond"),
            ("ls | xargs rm", "beyond"),
            ("find . -delete", "beyond"),
            ("shred -u f", "beyond"),
            ("docker exec c rm /a", "beyond"),
            ("echo 1 >/proc/sys/a", "beyond"),
            ("cp --backup a b", "Written:/h/b<a beyond"),
            ("sed -i -f script f", "Replaced:/h/f beyond"),
            ("shopt -s dotglob; rm *", "Replaced:/h/* beyond"),
        ] {
            assert_eq!(summary(text), expected, "{text}");
        }
    }
}
