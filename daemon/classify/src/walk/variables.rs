//! Judges assignments: most are harmless, but some change what later programs do.

use super::{Walker, expand::Splitting};
use crate::{
    Class,
    assets::Hop,
    pattern::matches,
    stream::Stream,
    syntax::{Piece, PieceKind, Simple, is_name},
    word::Word,
};

/// Variables that make a program load, run or write something else.
const BEHAVIOUR_VARIABLES: &str = "\
    *PATH *HOME LD_* DYLD_* BASH* ENV IFS PS4 SHELL SHELLOPTS GLOBIGNORE EXECIGNORE \
    PROMPT_COMMAND POSIXLY_CORRECT *PAGER *EDITOR VISUAL BROWSER LESS* MORE MAN* GIT_* SSH_* \
    SUDO_* SYSTEMD_* XDG_* DOCKER_* KUBE* HELM_* CONTAINER* APT_* DPKG_* RPM_* PYTHON* PERL* \
    RUBY* NODE_O* OPENSSL_* GLIBC_* MALLOC_* *_OPTIONS *OPTS *_OPT *CONFIG* *_CONF *_COMMAND \
    *_PLUGIN* *LOGFILE *RC TMPDIR TAPE GZIP BZIP BZIP2 XZ_* ZIPINFO* UNZIP* GREP DIFF CMP MAGIC \
    USER LOGNAME HOSTNAME ZDOTDIR GAWK_* LVM_* BLKID_* ZPOOL_* GNUTLS_* QLOGDIR *_TRACE *_RSH \
    *ASKPASS";

/// Variables whose value the shell runs, or reads as the name of a file to run.
const SHELL_CODE_VARIABLES: &str =
    "PS4 PROMPT_COMMAND BASH_ENV ENV BASH_FUNC_* BASH_CMDS BASH_ALIASES";

/// Variables that programs run as a command, as in `GIT_SSH_COMMAND='…' git fetch`.
const COMMAND_VARIABLES: &str = "*PAGER *EDITOR VISUAL *_COMMAND";

/// The shell changes these by itself, so an assigned value cannot be relied on.
const SET_BY_THE_SHELL: &str = "_ REPLY OPTARG MAPFILE PWD OLDPWD RANDOM SECONDS";

/// Values that switch a pager off.
const NO_PAGER: [&str; 2] = ["", "cat"];

impl Walker<'_> {
    /// Judges an assignment and remembers the value. `None` is a value that is not known.
    pub(super) fn assign(&mut self, name: &str, value: Option<Word>) {
        self.judge_assignment(name, value.as_ref());
        self.verdict.variables_set.insert(name.to_owned());
        self.state.add_hop(Hop::Assign(name.to_owned(), value.clone()));
        let outlines =
            value.as_ref().filter(|value| !value.is_known()).map(|value| self.outlines(value));
        // An unknown value is worth keeping only if a preview can run the command that prints it.
        let value = value.filter(|value| !value.is_arbitrary() || value.printed_by.is_some());
        self.state.set_variable(name, value.filter(|_| !matches(SET_BY_THE_SHELL, name)));
        self.state.set_outlines(name, outlines.unwrap_or_default());
    }

    fn judge_assignment(&mut self, name: &str, value: Option<&Word>) {
        let text = value.map(|value| value.text.as_str());
        let is_pager_off =
            name.ends_with("PAGER") && text.is_some_and(|text| NO_PAGER.contains(&text));
        if matches(BEHAVIOUR_VARIABLES, name) && !is_pager_off {
            self.add_finding(Class::Change, format!("sets {name}, which changes what programs do"));
        }
        let may_be_code = text.is_none_or(|text| text.contains(['(', '`', '/']));
        if matches(SHELL_CODE_VARIABLES, name) && may_be_code {
            self.add_finding(Class::Opaque, format!("sets {name}, which the shell runs as code"));
        }
        if name == "CDPATH" && text != Some("") {
            self.add_finding(Class::Opaque, "sets CDPATH, which changes where cd leads");
        }
        self.has_changed_globbing |= name == "GLOBIGNORE";
        self.has_moved_git |= matches!(name, "GIT_DIR" | "GIT_WORK_TREE");
        if name == "HOME" {
            self.has_changed_home = true;
        }
        let Some(value) = value else { return };
        self.check_for_hidden_code(value);
        if matches(COMMAND_VARIABLES, name) && !is_pager_off && value.is_known() {
            self.in_subshell(|walker| walker.walk_text(&value.text, &Stream::Closed));
        }
    }

    /// Judges `NAME=value`, `NAME+=value` or `NAME[index]=value`, and returns the name.
    pub(super) fn assign_word<'w>(&mut self, word: &'w Word) -> &'w str {
        let (left, text) = word.text.split_once('=').unwrap_or((&word.text, ""));
        let name = left.split(['+', '[']).next().unwrap_or(left);
        self.check_for_hidden_code(word);
        if !is_name(name) {
            self.add_finding(Class::Change, format!("sets a variable named by {left}"));
            self.state.forget_variables();
        }
        if name == left {
            let printed_by = word.printed_by.clone();
            self.assign(name, Some(Word { printed_by, glob: false, ..word.with_text(text) }));
        } else {
            // Appending, or setting one element, leaves the whole value unknown.
            self.assign(name, None);
        }
        name
    }

    /// Arithmetic and `${name:=value}` can assign to any name that they mention.
    pub(super) fn assign_within(&mut self, expansion: &Piece) {
        let text = &expansion.text;
        if !text.contains('=') && !text.contains("++") && !text.contains("--") {
            return;
        }
        let is_arithmetic = matches!(expansion.kind, PieceKind::Arithmetic(_));
        for name in text.split(|character| !is_identifier_character(character)) {
            if !is_name(name) {
                continue;
            }
            let some_number = Word::restricted(format!("${name}"));
            let was_number = self
                .state
                .variable(name)
                .is_some_and(|value| value.text.parse::<u64>().is_ok() || *value == some_number);
            let value = if is_arithmetic && was_number { Some(some_number) } else { None };
            self.assign(name, value);
        }
    }

    /// Bash runs the substitution in `a[$(…)]` when such text reaches arithmetic or a name.
    pub(super) fn check_for_hidden_code(&mut self, word: &Word) {
        let Some((name, subscript)) = word.text.split_once('[') else { return };
        let has_command = subscript.contains("$(") || subscript.contains('`');
        if has_command && name.ends_with(is_identifier_character) && !word.is_arbitrary() {
            self.add_finding(Class::Opaque, "holds a command inside an array subscript");
        }
    }

    /// Walks words that are expanded but not run, such as those of `[[ … ]]`.
    pub(super) fn walk_test(&mut self, test: &Simple) {
        for raw in &test.words {
            let word = self.expand(raw, Splitting::Off);
            self.check_for_hidden_code(&word);
        }
    }
}

fn is_identifier_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
