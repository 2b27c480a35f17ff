//! Judges assignments: most are harmless, but some change what later programs do.

use super::Walker;
use crate::{
    Class,
    pattern::matches,
    syntax::{Simple, is_name},
    word::{Certainty, Stream, Word},
};

/// Variables that make a program load, run or write something else.
const STEERING: &str = "*PATH *HOME LD_* DYLD_* BASH* ENV IFS PS4 SHELL SHELLOPTS GLOBIGNORE EXECIGNORE PROMPT_COMMAND
    POSIXLY_CORRECT *PAGER *EDITOR VISUAL BROWSER LESS* MORE MAN* GIT_* SSH_* SUDO_* SYSTEMD_* XDG_* DOCKER_* KUBE* HELM_*
    CONTAINER* APT_* DPKG_* RPM_* PYTHON* PERL* RUBY* NODE_O* OPENSSL_* GLIBC_* MALLOC_* *_OPTIONS *OPTS *_OPT *CONFIG*
    *_CONF *_COMMAND *_PLUGIN* *LOGFILE *RC TMPDIR TAPE GZIP BZIP BZIP2 XZ_* ZIPINFO* UNZIP* GREP DIFF CMP MAGIC
    USER LOGNAME HOSTNAME ZDOTDIR GAWK_* LVM_* BLKID_* ZPOOL_* GNUTLS_* QLOGDIR *_TRACE *_RSH *ASKPASS";

/// These change with no assignment in sight.
const SET_BY_THE_SHELL: &str = "_ REPLY OPTARG MAPFILE PWD OLDPWD RANDOM SECONDS";

/// Values that switch a pager off.
const NO_PAGER: [&str; 2] = ["", "cat"];

impl Walker<'_> {
    /// `None` is a value that is not known.
    pub(super) fn assign(&mut self, name: &str, value: Option<Word>) {
        let is_pager_off = name.ends_with("PAGER")
            && value.as_ref().is_some_and(|value| NO_PAGER.contains(&value.text.as_str()));
        if matches(STEERING, name) && !is_pager_off {
            self.note(Class::Change, format!("sets {name}, which changes what programs do"));
        }
        if matches("PS4 PROMPT_COMMAND BASH_ENV ENV BASH_FUNC_* BASH_CMDS BASH_ALIASES", name)
            && value.as_ref().is_none_or(|value| value.text.contains(['(', '`', '/']))
        {
            self.note(Class::Opaque, format!("sets {name}, which the shell runs as code"));
        }
        if name == "CDPATH" && value.as_ref().is_none_or(|value| !value.text.is_empty()) {
            self.note(Class::Opaque, "sets CDPATH, which changes where cd leads");
        }
        self.has_moved_home |= name == "HOME";
        if let Some(value) = &value {
            self.check_for_hidden_code(value);
            // Programs run these as commands: `GIT_SSH_COMMAND='…' git fetch`.
            if matches("*PAGER *EDITOR VISUAL *_COMMAND", name) && !is_pager_off && value.is_known()
            {
                self.isolated(|walker| walker.text(&value.text, &Stream::Closed));
            }
        }
        let value = value.filter(|value| !value.is_wild() || value.source.is_some());
        self.state.set_variable(name, value.filter(|_| !matches(SET_BY_THE_SHELL, name)));
    }

    /// Takes `NAME=value`, `NAME+=value` or `NAME[index]=value`. Returns the name.
    pub(super) fn assign_word<'w>(&mut self, word: &'w Word) -> &'w str {
        let (left, value) = word.text.split_once('=').unwrap_or((&word.text, ""));
        let name = left.split(['+', '[']).next().unwrap_or(left);
        self.check_for_hidden_code(word);
        if !is_name(name) {
            self.note(Class::Change, format!("sets a variable named by {left}"));
            self.state.forget_variables();
        }
        self.assign(
            name,
            (name == left).then(|| Word {
                source: word.source.clone(),
                glob: false,
                ..word.with_text(value)
            }),
        );
        name
    }

    /// Arithmetic and `${name:=value}` can assign to any name they mention.
    pub(super) fn assign_within(&mut self, expression: &str, is_arithmetic: bool) {
        if expression.contains('=') || expression.contains("++") || expression.contains("--") {
            for name in expression
                .split(|character: char| !character.is_alphanumeric() && character != '_')
                .filter(|name| is_name(name))
            {
                let number =
                    Word { certainty: Certainty::Tame, ..Word::literal(format!("${name}")) };
                let was_tame = self
                    .state
                    .variable(name)
                    .is_some_and(|value| value.text.parse::<u64>().is_ok() || *value == number);
                self.assign(name, (is_arithmetic && was_tame).then_some(number));
            }
        }
    }

    /// Bash runs the substitution in `a[$(…)]` when such text reaches arithmetic or a name.
    pub(super) fn check_for_hidden_code(&mut self, word: &Word) {
        let subscript = word
            .text
            .split_once('[')
            .filter(|(name, _)| name.ends_with(|last: char| last.is_alphanumeric() || last == '_'));
        if !word.is_wild()
            && subscript.is_some_and(|(_, inside)| inside.contains("$(") || inside.contains('`'))
        {
            self.note(Class::Opaque, "holds a command inside an array subscript");
        }
    }

    pub(super) fn test(&mut self, test: &Simple) {
        for raw in &test.words {
            let word = self.expand(raw, false);
            self.check_for_hidden_code(&word);
        }
    }
}
