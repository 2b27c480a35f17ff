//! The form in which rules are written, and how one is matched.
//!
//! A rule's pattern is a list of terms, and a term is a list of alternatives with `*` wildcards:
//!
//! | Term | Holds when |
//! |---|---|
//! | `stop\|kill` | the next operand is one of these |
//! | `..` | any operands are skipped to find the next term |
//! | `$` | no operand is left |
//! | `-f\|--force` | one of these options is given, anywhere |
//! | `-X\|--request=DELETE` | and its value is this |
//! | `!-n\|--dry-run` | none of these options is given |
//! | `?-l\|-u` | no option is given but these and those that other terms ask for |
//! | `?-` | no option is given but those that other terms ask for |
//!
//! A rule matches when all of its terms hold, so the empty pattern matches everything. For example,
//! `destructive("push -f|--force", …)` matches `git push origin --force`, and leaves `origin` over.
//!
//! A `read` holds only with options that are listed: by its own `?` term, or else by the program's
//! [`Program::reads_with`]. Any other option makes the call a change.

use crate::{
    Class,
    args::{Args, Syntax},
    part::{ConfinementNeed, Grade},
    pattern::matches,
    walk::Call,
    word::Word,
};

/// Judges what a pattern cannot express. It gets the operands that the pattern left over.
pub type Judge = fn(&mut Call, &Args, &[Word]);

/// The table of one program, or of several that behave alike.
pub struct Program {
    /// The programs' names, separated by white space.
    pub names: &'static str,
    pub syntax: Syntax,
    /// Options with no value that may stand before the subcommand.
    pub switches: &'static str,
    /// Options whose value is a file that the program overwrites.
    pub output_options: &'static str,
    pub confinement: ConfinementNeed,
    /// The first rule that matches decides. If none does, the program is judged as an unknown one.
    pub rules: &'static [Rule],
}

pub const fn program(names: &'static str, rules: &'static [Rule]) -> Program {
    Program {
        names,
        syntax: Syntax::GETOPT,
        switches: "",
        output_options: "",
        confinement: ConfinementNeed::Required,
        rules,
    }
}

/// A program that only looks, as long as it is given these options. See [`Program::reads_with`].
pub const fn reader(names: &'static str, switches: &'static str, values: &'static str) -> Program {
    const ALWAYS: &[Rule] = &[read("")];
    program(names, ALWAYS).reads_with(switches, values)
}

/// In place of a list, for a program whose manual shows no option that writes or runs anything.
pub const ANY: &str = "*";

impl Program {
    /// Lists the options that leave a read a read: those with no value, and those that take one.
    /// A `$` among the first says that a word of unknown value, such as `$id`, does so too.
    pub const fn reads_with(mut self, switches: &'static str, values: &'static str) -> Self {
        self.syntax.read_switches = switches;
        self.syntax.read_values = values;
        self
    }

    pub const fn reads_with_any_option(self) -> Self {
        self.reads_with(ANY, "")
    }

    pub fn lists_options(&self) -> bool {
        !self.syntax.read_switches.is_empty() || !self.syntax.read_values.is_empty()
    }

    /// Whether each option is listed for this `read`. With no list, the rule's judge decides.
    pub fn allows_options(&self, rule: &Rule, args: &Args) -> bool {
        let has_own_list = rule.has_term(&['?']);
        let is_left_to_judge = rule.judge.is_some() && !self.lists_options();
        if !has_own_list && (is_left_to_judge || self.syntax.read_switches == ANY) {
            return true;
        }
        let is_listed = |option: &str| {
            // A number such as `-5`, or a piece of an attached value.
            !option.contains(char::is_alphabetic)
                || rule.names_option(option)
                || (!has_own_list && self.syntax.is_read_option(option))
        };
        let takes_unknown_words = self.syntax.read_switches.starts_with('$');
        args.flags.iter().chain(&args.doubtful_flags).all(|flag| is_listed(&flag.name))
            && (takes_unknown_words || !args.may_hide_option())
    }

    pub const fn value_options(mut self, options: &'static str) -> Self {
        self.syntax.value_options = options;
        self
    }

    pub const fn single_dash(mut self) -> Self {
        self.syntax.single_dash = true;
        self
    }

    pub const fn options_end_after(mut self, operands: usize) -> Self {
        self.syntax.options_end_after = operands;
        self
    }

    pub const fn switches(self, switches: &'static str) -> Self {
        Self { switches, ..self }
    }

    pub const fn output_options(self, output_options: &'static str) -> Self {
        Self { output_options, ..self }
    }

    /// The program needs a setuid helper or starts a lasting daemon.
    pub const fn runs_unconfined(self) -> Self {
        Self { confinement: ConfinementNeed::Unworkable, ..self }
    }

    /// The program never runs another one.
    pub const fn runs_nothing_else(self) -> Self {
        Self { confinement: ConfinementNeed::Optional, ..self }
    }

    pub fn first_match(&self, args: &Args) -> Option<Match> {
        for rule in self.rules {
            if let Some(operands_taken) = rule.match_pattern(args) {
                return Some(Match { rule, operands_taken });
            }
        }
        None
    }
}

/// A rule that matches a call.
#[derive(Clone, Copy)]
pub struct Match {
    pub rule: &'static Rule,
    /// How many operands the pattern took. The others are left over.
    pub operands_taken: usize,
}

#[derive(Clone, Copy)]
pub struct Rule {
    pub pattern: &'static str,
    pub class: Class,
    pub grade: Grade,
    /// `{}` stands for the operands that the pattern left over, and `{program}` for its name.
    pub reason: &'static str,
    /// The loss is a disk, a volume or a database.
    pub grave: bool,
    pub judge: Option<Judge>,
}

const fn rule(pattern: &'static str, class: Class, reason: &'static str) -> Rule {
    Rule { pattern, class, grade: Grade::Mild, reason, grave: false, judge: None }
}

pub const fn read(pattern: &'static str) -> Rule {
    rule(pattern, Class::Read, "")
}

/// A change that is known to be mild. The reason says what happens.
pub const fn mild(pattern: &'static str, reason: &'static str) -> Rule {
    rule(pattern, Class::Change, reason)
}

/// A call that only shows what the program would do.
pub const fn dry_run(pattern: &'static str) -> Rule {
    mild(pattern, "shows what {program} would do")
}

/// A change that is mild unless its words suggest a loss or name a disk.
pub const fn routine(pattern: &'static str, reason: &'static str) -> Rule {
    mild(pattern, reason).and_judge(super::unknown::judge_signs)
}

pub const fn risky(pattern: &'static str, reason: &'static str) -> Rule {
    Rule { grade: Grade::Risky, ..mild(pattern, reason) }
}

/// A change that is mild unless `judge` finds more, and for which `judge` gives the reason.
pub const fn change(pattern: &'static str, judge: Judge) -> Rule {
    Rule { grade: Grade::Vague, ..mild(pattern, "") }.and_judge(judge)
}

/// A change that is not known to be mild, and whose words are not searched for signs of a loss.
pub const fn unlisted(pattern: &'static str) -> Rule {
    change(pattern, super::unknown::mark_unlisted)
}

/// For a program whose subcommands are ordinary verbs, which [`super::verbs`] judges. A verb alone
/// never makes a `read`.
pub const BY_VERB: Rule = change("", super::verbs::judge);

/// For a program to which a project adds subcommands. They are judged as an unknown program's are.
pub const AS_UNKNOWN: Rule = change("", |call, args, _| {
    super::unknown::judge_by_words(call, args);
});

pub const fn opaque(pattern: &'static str, reason: &'static str) -> Rule {
    rule(pattern, Class::Opaque, reason)
}

pub const fn destructive(pattern: &'static str, reason: &'static str) -> Rule {
    rule(pattern, Class::Destructive, reason)
}

/// A `final` rule. The function has another name because `final` is a reserved word.
pub const fn refuse(pattern: &'static str, reason: &'static str) -> Rule {
    rule(pattern, Class::Final, reason)
}

/// A `final` rule for the loss of a disk, a volume or a database.
pub const fn grave(pattern: &'static str, reason: &'static str) -> Rule {
    Rule { grave: true, ..refuse(pattern, reason) }
}

/// A rule that is `read` unless `judge` marks the call as something stricter.
pub const fn judged_by(pattern: &'static str, judge: Judge) -> Rule {
    read(pattern).and_judge(judge)
}

impl Rule {
    /// Has `judge` look at the call as well, after the rule's own class is applied.
    pub const fn and_judge(self, judge: Judge) -> Self {
        Self { judge: Some(judge), ..self }
    }

    /// If the pattern matches, returns how many operands it took.
    fn match_pattern(&self, args: &Args) -> Option<usize> {
        let mut taken = 0;
        let mut may_skip = false;
        for term in self.pattern.split_ascii_whitespace() {
            let remaining = args.operands_from(taken);
            if term == ".." {
                may_skip = true;
            } else if term.starts_with('$') {
                if !remaining.is_empty() {
                    return None;
                }
            } else if term.starts_with(['!', '?', '-']) {
                if !self.option_term_holds(term, args) {
                    return None;
                }
            } else {
                let reach = if may_skip { remaining.len() } else { 1 };
                let mut candidates = remaining.iter().take(reach);
                let skipped = candidates.position(|operand| matches(term, &operand.text))?;
                taken += skipped + 1;
                may_skip = false;
            }
        }
        Some(taken)
    }

    /// An abbreviated option counts only where that makes the verdict stricter.
    fn option_term_holds(&self, term: &str, args: &Args) -> bool {
        if let Some(names) = term.strip_prefix('!') {
            let is_mild = self.class <= Class::Change;
            return if is_mild { !args.has(names) } else { !args.has_exactly(names) };
        }
        if term.starts_with('?') {
            return args.flags.iter().all(|flag| self.names_option(&flag.name));
        }
        if let Some((names, values)) = term.split_once('=') {
            return args.values(names).any(|value| matches(values, &value.text));
        }
        let is_plain_read = self.class == Class::Read && self.judge.is_none();
        if is_plain_read { args.has_exactly(term) } else { args.has(term) }
    }

    /// Whether a term such as `-f|--force`, `?-l` or `-X=DELETE` names this option in full.
    fn names_option(&self, option: &str) -> bool {
        let terms = self.pattern.split_ascii_whitespace().map(|term| term.trim_start_matches('?'));
        let mut terms = terms.filter(|term| term.starts_with('-'));
        terms.any(|term| matches(term.split_once('=').map_or(term, |(names, _)| names), option))
    }

    /// Whether a word of unknown value could turn this `read` into something else.
    pub fn may_be_more_than_a_read(&self, args: &Args, operands_taken: usize) -> bool {
        let may_have_more_operands =
            self.has_term(&['$']) && args.operands.iter().any(Word::may_be_several);
        let is_subcommand_unsure =
            args.operands[..operands_taken].iter().any(|operand| operand.may_be_option);
        let may_hide_option = match args.hidden_option_at {
            Some(position) => position < operands_taken || self.has_term(&['!', '?', '-', '$']),
            None => false,
        };
        may_have_more_operands || is_subcommand_unsure || may_hide_option
    }

    /// Whether any term of the pattern starts with one of these signs.
    fn has_term(&self, signs: &[char]) -> bool {
        self.pattern.split_ascii_whitespace().any(|term| term.starts_with(signs))
    }
}
