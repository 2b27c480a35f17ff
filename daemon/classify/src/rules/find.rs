//! `find` and `fd`: what they delete, write and run for each path they find.

use super::{
    places::listings,
    table::{Program, judged_by, program},
    wrappers::substitute,
};
use crate::{
    Class, Work,
    args::Args,
    paths,
    pattern::matches,
    stream::Stream,
    walk::{Call, Kind, Names, Outline, WriteMode},
    word::{Certainty, Word, split_leading},
};

/// More starting points than this are not followed one by one.
const MAX_ROOTS: usize = 8;

/// No file has a longer name.
const MAX_NAME_BYTES: usize = 255;

/// Tests that take a value and select only some of the files under a starting point.
const NARROWING_TESTS: &str = "\
    -name -iname -path -ipath -wholename -regex -iregex -lname -mtime -mmin -atime -amin -ctime \
    -cmin -newer* -size -user -group -uid -gid -perm -inum -samefile -links";

const OTHER_VALUE_OPTIONS: &str = "-type -xtype -maxdepth -mindepth -printf -fstype -regextype";

/// The other tests, options and actions that only look.
const PLAIN_WORDS: &str = "\
    -print -print0 -ls -prune -quit -a -and -true -false -depth -xdev -mount -daystart -nogroup \
    -readable -writable -executable -noleaf -ignore_readdir_race";

pub const PROGRAMS: &[Program] = &[
    program("find", &[judged_by("", find)]).options_end_after(0),
    program("fd fdfind", &[judged_by("", fd)]).options_end_after(0),
];

/// What the tests and actions after the starting points say.
#[derive(Default)]
struct Expression<'w> {
    /// The patterns of `-name` and `-iname`.
    names: Vec<&'w str>,
    /// A test selects only some of the files.
    is_narrowed: bool,
    /// With a negation or with links followed, the names and the root say nothing of what is found.
    may_find_anything: bool,
    /// How many times `-o` or `,` is given.
    alternatives: usize,
    deletes: bool,
    has_custom_output: bool,
    /// A command runs in the directory of each file.
    changes_directory: bool,
    /// The commands of `-exec` and the like.
    commands: Vec<&'w [Word]>,
}

fn find(call: &mut Call, _: &Args, words: &[Word]) {
    let (options, words) = split_leading(words, |word| matches("-H|-L|-P|-O*|--", &word.text));
    let (roots, rest) =
        split_leading(words, |word| !word.text.starts_with('-') && !matches("(|!", &word.text));
    let here = [Word::literal(".")];
    let roots = if roots.is_empty() { &here } else { roots };
    if roots.iter().any(|root| root.may_be_option) {
        call.mark_change();
    }
    let mut expression = read_expression(call, rest);
    if options.iter().any(|option| option.text == "-L") {
        expression.may_find_anything = true;
    }

    let found: Vec<Word> = if roots.len() > MAX_ROOTS {
        vec![Word::anything("(what find finds)")]
    } else {
        roots.iter().map(|root| expression.found_under(root)).collect()
    };
    let outlines: Vec<Vec<Outline>> =
        roots.iter().map(|root| listings::found(call, root, rest)).collect();
    for (path, own) in found.iter().zip(&outlines) {
        let own = if roots.len() > MAX_ROOTS { outlines.concat() } else { own.clone() };
        call.with_stand_in(path, own, |call| {
            if expression.deletes {
                call.deletes(path);
            }
            let first_part = call.count_parts();
            for command in &expression.commands {
                call.spawns(&substitute(command, "{}", path), &Stream::Closed);
            }
            // There, a relative path lies beside each file that is found.
            if expression.changes_directory
                && !expression.removes_files()
                && call.changes_since(first_part)
            {
                call.works_at(path, Work::Wide, Names::Existing);
            }
        });
    }
    if expression.commands.is_empty() && !expression.has_custom_output {
        call.prints_paths(outlines.concat());
    } else if expression.commands.is_empty() {
        let paths = outlines.into_iter().flatten().map(|path| path.searched(Kind::Within));
        call.prints_paths(paths.chain([Outline::unknown()]).collect());
    } else if roots.len() > 1 {
        call.prints_paths(Vec::new());
    }
    if expression.removes_files() && !expression.is_narrowed {
        for root in roots {
            judge_emptying(call, root);
        }
    }
    if let [only] = found.as_slice()
        && !expression.has_custom_output
        && expression.commands.is_empty()
    {
        call.output = Stream::Paths(only.clone());
    }
}

/// Judges deleting everything under a starting point.
fn judge_emptying(call: &mut Call, root: &Word) {
    let candidates = call.paths(root);
    if candidates.iter().any(|path| call.is_protected(path) || paths::is_data_store(path)) {
        call.mark_grave(format!("deletes everything under {}", root.text));
    } else if root.is_arbitrary() {
        let reason = format!("deletes everything under {}, whatever that expands to", root.text);
        call.mark(Class::Final, reason);
    }
}

/// Reads the tests and actions, and judges those that write a file or could hide another action.
fn read_expression<'w>(call: &mut Call, mut rest: &'w [Word]) -> Expression<'w> {
    let mut expression = Expression::default();
    while let Some((word, after)) = rest.split_first() {
        let mut values: &[Word] = &[];
        match word.text.as_str() {
            "-delete" => expression.deletes = true,
            "-o" | "-or" | "," => expression.alternatives += 1,
            "!" | "-not" | "-follow" | "-files0-from" => expression.may_find_anything = true,
            "-empty" | "-nouser" => expression.is_narrowed = true,
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                (values, _) = split_leading(after, |word| !matches(";|+", &word.text));
                expression.commands.push(values);
                expression.changes_directory |= word.text.ends_with("dir");
            }
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                if let Some(file) = after.first() {
                    call.writes(file, WriteMode::Replace);
                }
            }
            test if matches(NARROWING_TESTS, test) || matches(OTHER_VALUE_OPTIONS, test) => {
                values = after.get(..1).unwrap_or_default();
                expression.add_test(test, values.first());
            }
            other if other.starts_with('-') && !matches(PLAIN_WORDS, other) => call.mark_change(),
            _ => {}
        }
        let may_hide_action = |value: &Word| {
            value.certainty == Certainty::AnyWords
                || (value.may_be_option && (values.len() > 1 || value.glob))
        };
        if word.may_be_option || values.iter().any(may_hide_action) {
            call.mark_change();
        }
        rest = &after[values.len()..];
    }
    expression
}

impl<'w> Expression<'w> {
    fn add_test(&mut self, test: &str, value: Option<&'w Word>) {
        if test == "-printf" {
            self.has_custom_output = true;
        }
        let Some(value) = value else { return };
        if matches(NARROWING_TESTS, test) && value.text != "*" {
            self.is_narrowed = true;
        }
        if matches("-name|-iname", test) {
            self.names.push(&value.text);
        }
    }

    fn removes_files(&self) -> bool {
        let mut programs = self.commands.iter().filter_map(|command| command.first());
        self.deletes
            || programs.any(|program| matches("rm|shred|unlink", paths::basename(&program.text)))
    }

    /// A word that stands for every path found, such as `/var/log/….gz`.
    fn found_under(&self, root: &Word) -> Word {
        let name = self.typical_name().unwrap_or("…").replace(['*', '?', '['], "…");
        let text = format!("{}/{name}", root.text.trim_end_matches('/'));
        // What may be anywhere must not pass as disposable because the search starts in `/tmp`.
        let certainty = if self.may_find_anything && root.text.contains("tmp") {
            Certainty::AnyWord
        } else {
            root.certainty.max(Certainty::Restricted)
        };
        Word { certainty, is_find_result: !root.is_arbitrary(), ..root.with_text(text) }
    }

    /// A name pattern by which everything that is found can be judged, if there is one.
    fn typical_name(&self) -> Option<&str> {
        let name = self.names.first()?;
        let are_all_disposable = self.names.len() == self.alternatives + 1
            && self.names.iter().all(|name| paths::is_disposable(name));
        let covers_all = !self.may_find_anything && (self.alternatives == 0 || are_all_disposable);
        if covers_all && name.len() <= MAX_NAME_BYTES { Some(name) } else { None }
    }
}

fn fd(call: &mut Call, _: &Args, words: &[Word]) {
    let is_exec_option = |word: &Word| {
        word.text.starts_with("--exec")
            || (matches("-*x*|-*X*", &word.text) && !word.text.starts_with("--"))
    };
    if let Some(index) = words.iter().position(is_exec_option) {
        call.mark_change();
        let mut command = words[index + 1..].to_vec();
        command.push(Word::anything("(what fd finds)"));
        call.spawns(&command, &Stream::Closed);
    } else if words.iter().any(|word| word.may_be_option) {
        call.mark_change();
    }
}

#[test]
fn examples() {
    super::check(
        r"read find /etc -name '*.conf' -exec grep -l root {} +
        read find . -name -delete
        change find . -fprint list.txt
        change find /tmp -mtime +7 -delete
        change find . -name __pycache__ -exec rm -rf {} +
        change find . -name '*.pyc' | xargs rm
        destructive find /srv/app ! -name '*.pyc' -delete
        destructive find /var/log -name '*.log' -exec truncate -s 0 {} \;
        final find / -type f -delete
        final find $DIR -exec rm -rf {} +",
    );
}
