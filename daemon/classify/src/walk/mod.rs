//! Walks a text the way a shell would run it, and collects the verdict.

mod braces;
mod call;
mod compound;
mod contents;
mod deletes;
mod expand;
mod history;
mod lists;
mod moves;
mod outline;
mod places;
mod redirects;
mod simple;
mod stakes;
mod state;
mod touches;
mod variables;
mod work;
mod writes;

use std::{collections::HashSet, rc::Rc, sync::Arc};

pub use call::{Call, Content, Shell};
pub use expand::is_temporary_file;
pub use history::FileHistory;
pub use outline::{Kind, Outline};
use state::State;
pub use work::{Names, Transfer, finds_only_files};
pub use writes::WriteMode;

use crate::{
    Class, Context, MAX_COMMAND_BYTES, MAX_NESTING, Part, Tilde, Verdict,
    assets::Hop,
    part::ConfinementNeed,
    stream::Stream,
    syntax::{self, Command, Script},
    word::Word,
};

/// Functions, loops and scripts are walked more than once. This bounds the total, in bytes.
const MAX_WORK: usize = 8 * MAX_COMMAND_BYTES;

/// One walk over one text. The other files of this module add its methods, by subject.
pub struct Walker<'a> {
    context: &'a Context<'a>,
    history: &'a mut FileHistory,
    verdict: Verdict,
    state: State,
    /// The state if the command just walked fails. It is set only by `cd`, where the two differ.
    state_on_failure: Option<State>,
    /// What the command just walked adds to the state's backups if it succeeds.
    backups_on_success: Vec<String>,
    /// Why everything that is walked now is privileged.
    privilege_reason: Option<&'static str>,
    /// The commands run in a container or on another host, which has its own paths and processes.
    is_on_other_system: bool,
    /// Which one that is, as in "in the container web".
    system: Option<Arc<str>>,
    /// The paths that standard input lists. It is empty if they are not known.
    input_paths: Rc<Vec<Outline>>,
    /// The same for what the command just walked prints.
    output_paths: Vec<Outline>,
    /// The text that stands for each path in a command of `find` or `xargs`, and those paths.
    stand_in: Option<Rc<(String, Vec<Outline>)>>,
    first_part_in_loop: Option<usize>,
    has_changed_globbing: bool,
    has_physical_cd: bool,
    /// A variable has told git where its repository is.
    has_moved_git: bool,
    /// Outlines have a bound of their own, so that they cannot change a class.
    outline_work: usize,
    /// Standard input comes from a pipe, rather than from a file or a here-document.
    is_piped: bool,
    /// `HOME` was assigned, so `~` may be anywhere.
    has_changed_home: bool,
    /// Counts uses of variables and functions. A preview runs in another shell, so it cannot repeat
    /// a command that uses one.
    shell_state_uses: usize,
    /// The functions and scripts that are being walked, to notice recursion.
    running: HashSet<String>,
    /// The folded paths at which the text has put a link, or something that it moved.
    new_names: Vec<String>,
    depth: usize,
    /// How much of [`MAX_WORK`] has been used.
    work: usize,
}

/// Judges one text, and adds what it does to files to `history`.
pub fn judge(text: &str, context: &Context, history: &mut FileHistory) -> Verdict {
    let mut walker = Walker {
        context,
        history,
        verdict: Verdict {
            home: context.home.map(String::from),
            opened_as_root: Some(Vec::new()),
            ..Verdict::default()
        },
        state: State::new(context.home.unwrap_or("~")),
        state_on_failure: None,
        backups_on_success: Vec::new(),
        privilege_reason: context.sudo.then_some(if context.user.is_some() {
            "runs as another user"
        } else {
            "runs as root"
        }),
        is_on_other_system: false,
        system: None,
        input_paths: Rc::default(),
        output_paths: Vec::new(),
        stand_in: None,
        first_part_in_loop: None,
        has_changed_globbing: false,
        has_physical_cd: false,
        has_moved_git: false,
        outline_work: 0,
        is_piped: false,
        has_changed_home: context.tilde == Tilde::Unknown,
        shell_state_uses: 0,
        running: HashSet::new(),
        new_names: Vec::new(),
        depth: 0,
        work: 0,
    };
    if text.len() > MAX_COMMAND_BYTES {
        let kibibytes = MAX_COMMAND_BYTES / 1024;
        walker.report_limit(format!("The command is longer than {kibibytes} KiB."));
    } else {
        walker.walk_top_level(text);
        walker.note_unseen_inputs();
    }
    walker.finish()
}

impl<'a> Walker<'a> {
    fn walk_top_level(&mut self, text: &str) {
        if self.context.sudo {
            self.state.add_hop(Hop::User(self.context.user.unwrap_or("root").to_owned()));
        }
        if let Some(cwd) = self.context.cwd {
            self.change_directory(&Word::literal(cwd));
        }
        for (name, value) in self.context.env {
            if !syntax::is_name(name) {
                let reason = format!("sets {name}, which is not a variable's name");
                self.add_finding(Class::Opaque, reason);
            }
            self.assign(name, Some(Word::literal(value)));
            self.state.add_hop(Hop::Export(name.clone()));
        }
        let input = match self.context.stdin {
            Some(stdin) => Stream::Text(Word::literal(stdin)),
            None => Stream::Closed,
        };
        let (script, notes) = self.parse(text);
        self.verdict.confirmed = notes.confirmed;
        if notes.problem.is_none() {
            self.verdict.simple = literal_words(&script);
        }
        self.state.backups = self.history.backups.clone();
        let outcome = self.walk_list(&script, &input);
        self.history.backups_on_success = outcome.on_success.backups.clone();
        self.history.backups = outcome.on_success.merge(&outcome.on_failure).backups;
    }

    fn finish(mut self) -> Verdict {
        if self.verdict.parts.is_empty() {
            self.new_part();
        }
        let parts = &self.verdict.parts;
        let breaks_if_confined =
            parts.iter().any(|part| part.confinement == ConfinementNeed::Unworkable);
        let needs_confinement = parts
            .iter()
            .any(|part| part.class != Class::Read && part.confinement == ConfinementNeed::Required);
        self.verdict.relocates = self.history.has_moved_or_linked;
        self.verdict.runs_free = breaks_if_confined && !needs_confinement;
        self.verdict
    }

    /// Parses text, and adds a finding for whatever makes the tree unreliable.
    fn parse(&mut self, text: &str) -> (Script, syntax::Notes) {
        self.add_work(text.len());
        let text = if self.is_out_of_work() { "" } else { text };
        let (script, notes) = syntax::parse(text, self.depth);
        if notes.too_deep {
            self.report_nesting_limit();
        } else if let Some(problem) = notes.problem {
            self.add_finding(Class::Opaque, format!("cannot be parsed: it has {problem}"));
        }
        if let Some(construct) = notes.bash_syntax
            && !self.is_on_other_system
        {
            self.needs_bash(construct);
        }
        (script, notes)
    }

    /// Walks text that a command hands to a shell.
    fn walk_text(&mut self, text: &str, input: &Stream) {
        self.nested(|walker| {
            let (script, _) = walker.parse(text);
            walker.walk_script(&script, input);
        });
    }

    fn needs_bash(&mut self, construct: &str) {
        if self.context.no_bash {
            self.add_finding(Class::Opaque, format!("uses {construct}, and the host has no bash"));
        }
    }

    /// The home directory, or `~` if it is not known.
    fn home(&self) -> &'a str {
        match self.context.tilde {
            _ if self.is_on_other_system => "~",
            Tilde::Login => self.context.home.unwrap_or("~"),
            Tilde::OtherHome(home) => home,
            Tilde::Unknown => "/?",
        }
    }

    /// Adds a part that is `read` so far, and returns its index.
    fn new_part(&mut self) -> usize {
        self.verdict.parts.push(Part {
            directories: self.state.directories.clone(),
            system: self.system.clone(),
            ..Part::new(self.privilege_reason)
        });
        self.verdict.parts.len() - 1
    }

    /// Adds a part for something other than a command.
    fn add_finding(&mut self, class: Class, reason: impl Into<String>) -> &mut Part {
        let index = self.new_part();
        let part = &mut self.verdict.parts[index];
        part.raise(class, reason);
        part
    }

    fn raise(&mut self, part: usize, class: Class, reason: String) {
        self.verdict.parts[part].raise(class, reason);
    }

    /// Marks a part as `final`, for the loss of a protected path, a disk or a database.
    fn raise_to_grave(&mut self, part: usize, reason: String) {
        self.verdict.parts[part].grave = true;
        self.raise(part, Class::Final, reason);
    }

    /// Runs `walk` one level deeper. At the limit of nesting, it reports the limit instead.
    fn nested<T: Default>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_NESTING {
            self.report_nesting_limit();
            return T::default();
        }
        self.depth += 1;
        let result = walk(self);
        self.depth -= 1;
        result
    }

    /// Walks something whose `cd`, `exit` and assignments do not outlast it.
    fn in_subshell<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let state = self.state.clone();
        let result = walk(self);
        self.state = state;
        self.state_on_failure = None;
        result
    }

    /// Counts work against [`MAX_WORK`]. Past the limit, the verdict is `opaque`.
    fn add_work(&mut self, bytes: usize) {
        self.work = self.work.saturating_add(bytes);
        if self.is_out_of_work() && self.verdict.over_limit.is_none() {
            self.report_limit("The command repeats too much of itself to be judged.".into());
        }
    }

    fn is_out_of_work(&self) -> bool {
        self.work > MAX_WORK
    }

    fn report_nesting_limit(&mut self) {
        self.report_limit(format!("The command nests more than {MAX_NESTING} levels deep."));
    }

    /// Only the first limit that is exceeded is reported.
    fn report_limit(&mut self, sentence: String) {
        if self.verdict.over_limit.is_none() {
            self.add_finding(Class::Opaque, "is too large or too deeply nested to judge");
            self.verdict.over_limit = Some(sentence);
        }
    }
}

/// Returns the words if the script is one simple command in which nothing expands.
fn literal_words(script: &Script) -> Option<Vec<String>> {
    let [step] = script.as_slice() else { return None };
    let Command::Simple(simple) = &step.command else { return None };
    if step.negated
        || step.background
        || !step.redirects.is_empty()
        || !simple.assignments.is_empty()
    {
        return None;
    }
    let mut words = Vec::new();
    for raw in &simple.words {
        let mut word = String::new();
        for piece in raw {
            let expands = !piece.quoted && piece.text.contains(['*', '?', '[', '{', '~']);
            if expands || !piece.is_literal() {
                return None;
            }
            word.push_str(&piece.text);
        }
        words.push(word);
    }
    Some(words)
}
