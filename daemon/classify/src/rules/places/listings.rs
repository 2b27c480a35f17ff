//! Follows lists of paths from the programs that print them to those that act on them.

use std::rc::Rc;

use crate::{
    args::{Args, Syntax},
    pattern::matches,
    walk::{Call, Kind, Outline, finds_only_files},
    word::Word,
};

/// The options and tests of `find` that only look, and that mean the same wherever it starts.
const GLOBAL_OPTIONS: &str = "-maxdepth -mindepth -xdev -mount";
const PLAIN_TESTS: &str = "( ) ! -not -o -or -a -and -empty -nouser -nogroup -xdev -mount -true";
const TESTS_WITH_VALUE: &str = "\
    -name -iname -type -mtime -mmin -atime -amin -ctime -cmin -size -user -group -uid -gid -perm \
    -links -newermt -maxdepth -mindepth";
const ACTIONS: &str = "-delete -print -print0 -prune -ls -printf -exec -execdir -ok -okdir";

/// Notes what the program does to lists of paths, and to how the shell reads a path.
pub fn follow(call: &mut Call) {
    let has = |words: &str| call.words.iter().any(|word| matches(words, &word.text));
    match call.name() {
        "ls" => list(call),
        "grep" | "egrep" | "fgrep" | "rg" => search(call),
        "sort" | "head" | "tail" | "uniq" | "tac" | "shuf" | "tee" if call.has_input_paths() => {
            call.prints_paths(call.input_paths());
        }
        // These most often pick the path out of each line, but may make any other.
        "cut" | "awk" | "sed" | "tr" if call.has_input_paths() => {
            let paths = call.input_paths().into_iter().map(|path| path.searched(Kind::Within));
            call.prints_paths(paths.chain([Outline::unknown()]).collect());
        }
        "git" if has("ls-files") && !has("-C|--full-name|..*|/*") => {
            call.prints_paths(vec![Outline::new("", Kind::Within)]);
        }
        "read" if call.has_input_paths() => {
            let syntax = Syntax { value_options: "-a -d -i -n -N -p -t -u", ..Syntax::GETOPT };
            if let [name] = &Args::parse(call.words, syntax).operands[..] {
                call.reads_line_into(name);
            }
        }
        "shopt"
            if has("-s|-u")
                && !call.words[1..].iter().all(|w| matches("nullglob|failglob", &w.text)) =>
        {
            call.changes_globbing();
        }
        "cd" | "set" if has("-P|physical") => call.makes_cd_physical(),
        "set" => {
            if has("noglob") || call.words.iter().any(|word| matches("-*f*", &word.text)) {
                call.changes_globbing();
            }
            call.sets_arguments(&[]);
        }
        _ => {}
    }
}

fn list(call: &mut Call) {
    let args = Args::parse(call.words, Syntax::GETOPT);
    if !args.has_only("-1|-a|-A|-d|-t|-r|-S|-U|-v|-c|-u|-p|--sort|--color|--reverse") {
        return;
    }
    // Of a directory, it prints the names without the way to them.
    let names = Outline::new("", Kind::Within);
    let mut paths = Vec::from_iter(args.operands.is_empty().then(|| names.clone()));
    for operand in &args.operands {
        if operand.glob || args.has("-d") {
            paths.extend(call.outlines(operand));
        } else {
            paths.extend(call.paths_within(operand, &Kind::Within));
            paths.push(names.clone());
        }
    }
    call.prints_paths(paths);
}

fn search(call: &mut Call) {
    let may_list = call.words.iter().any(|word| matches("-*l*|-*L*", &word.text));
    if !may_list && !call.has_input_paths() {
        return;
    }
    let value_options = "-e -f -m -A -B -C -g -t --include --exclude --exclude-dir --regexp --glob";
    let args = Args::parse(call.words, Syntax { value_options, ..Syntax::GETOPT });
    let files = args.operands_from(usize::from(!args.has_exactly("-e|-f|--regexp|--files")));
    let is_recursive = call.name() == "rg" || args.has("-r|-R|--recursive");
    let mut paths = Vec::new();
    if !args.has_exactly("-l|-L|--files*") {
        if files.is_empty() && args.has_only("-v|-E|-F|-i|-e|-x|-w|-z|-P") && call.has_input_paths()
        {
            paths = call.input_paths();
        }
    } else if files.is_empty() && is_recursive {
        paths.push(Outline::new("", Kind::Within));
    } else {
        for file in files {
            match is_recursive {
                true => paths.extend(call.paths_within(file, &Kind::Within)),
                false => paths.extend(call.outlines(file)),
            }
        }
    }
    call.prints_paths(paths);
}

/// What `find` finds from one starting point. `words` are its options and its expression.
pub fn found(call: &mut Call, root: &Word, expression: &[Word]) -> Vec<Outline> {
    let has = |words: &str| call.words.iter().any(|word| matches(words, &word.text));
    let may_leave = has("-L|-follow|-files0-from");
    let tests = tests(expression).filter(|_| !may_leave);
    let mut paths = call.paths_within(root, &Kind::Found(tests.map(Rc::new)));
    if may_leave {
        paths.push(Outline::unknown());
    }
    paths
}

/// The options and tests, if they are all known and come before every action.
fn tests(expression: &[Word]) -> Option<Vec<String>> {
    let (mut options, mut tests) = (Vec::new(), Vec::new());
    let mut words = expression.iter();
    let mut has_acted = false;
    while let Some(word) = words.next() {
        let text = word.text.as_str();
        if matches(ACTIONS, text) {
            has_acted = true;
            if matches("-exec* -ok*", text) {
                words.find(|word| matches(";|+", &word.text));
            } else if text == "-printf" {
                words.next();
            }
            continue;
        }
        let value = if matches(TESTS_WITH_VALUE, text) { Some(words.next()?) } else { None };
        let is_listed = value.map_or(matches(PLAIN_TESTS, text), Word::is_exact);
        if has_acted || !is_listed {
            return None;
        }
        let list = if matches(GLOBAL_OPTIONS, text) { &mut options } else { &mut tests };
        list.push(if text == "-mount" { "-xdev".into() } else { word.text.clone() });
        list.extend(value.map(|value| value.text.clone()));
    }
    // Deleting what is empty may empty the directory above it.
    let may_spread = tests.iter().any(|test| test == "-empty") && !finds_only_files(&tests);
    let count = |sign: &str| tests.iter().filter(|test| *test == sign).count();
    let is_open = tests.last().is_some_and(|last| matches("! -not -o -or -a -and", last));
    if may_spread || is_open || count("(") != count(")") || options.len() + tests.len() == 0 {
        return None;
    }
    if tests.is_empty() {
        tests.push("-true".into());
    }
    Some([options, tests].concat())
}
