//! What a `find` acts on, and the trees whose owners or modes change.
//!
//! A text's places may hold more than it changes, while a preview must name no more than that.

use super::{Reason, check_options, patterns};
use crate::{
    Class, Stake, Subject, Tree, TreeWork,
    args::{Args, Syntax},
    pattern::matches,
    walk::Call,
    word::{Word, split_leading},
};

const PLAIN_TESTS: &str = "\
    ( ) ! -not -o -or -a -and -empty -nouser -nogroup -xdev -mount -true -false -prune -depth \
    -daystart";
const TESTS_WITH_VALUE: &str = "\
    -name -iname -path -ipath -wholename -regex -iregex -regextype -lname -type -xtype -mtime \
    -mmin -atime -amin -ctime -cmin -newer -newermt -size -user -group -uid -gid -perm -links \
    -inum -maxdepth -mindepth";
const ACTIONS: &str = "-delete -exec -execdir -ok -okdir";
const FILTERS: &str = "grep egrep sort head tail sed awk cut tr uniq tee";

pub fn find(call: &mut Call) -> Result<Vec<Subject>, Reason> {
    let acts = call.words.iter().any(|word| matches(ACTIONS, &word.text));
    let search = search(call, acts);
    if acts {
        return if call.only_reads() { Ok(Vec::new()) } else { Ok(vec![search?]) };
    }
    let not_checked = |reason| Subject::NotChecked { program: "find".into(), reason };
    let subject = search.unwrap_or_else(not_checked);
    call.walker.verdict.printed_search = Some(Stake { subject, part: call.part });
    Ok(Vec::new())
}

/// It acts on what the last `find` printed, if only filters have run since.
pub fn xargs(call: &mut Call) -> Vec<Subject> {
    let Some(Stake { mut subject, part }) = call.walker.verdict.printed_search.take() else {
        return Vec::new();
    };
    let between = call.walker.verdict.parts.get(part + 1..call.part).unwrap_or_default();
    let mut programs = between.iter().filter_map(|part| part.programs().last());
    if !call.is_piped() || call.only_reads() || !programs.all(|(name, _)| matches(FILTERS, name)) {
        return Vec::new();
    }
    if let Subject::Tree(Tree { work: TreeWork::Search { is_filtered, .. }, .. }) = &mut subject {
        *is_filtered = !between.is_empty();
    }
    vec![subject]
}

fn search(call: &Call, acts: bool) -> Result<Subject, Reason> {
    let (options, words) = split_leading(call.words, |word| matches("-H -L -P", &word.text));
    let (roots, rest) =
        split_leading(words, |word| !word.text.starts_with('-') && !matches("( !", &word.text));
    let work = TreeWork::Search { expression: expression(rest, acts)?, is_filtered: false };
    let here = [Word::literal(".")];
    let links = options.last().map_or("-P", |option| &option.text);
    tree(call, links, if roots.is_empty() { &here } else { roots }, work)
}

/// The same expression, which prints where the caller's would act.
fn expression(words: &[Word], acts: bool) -> Result<Vec<String>, Reason> {
    let mut expression = Vec::new();
    let mut actions = 0;
    let mut rest = words.iter();
    while let Some(Word { text, .. }) = rest.next() {
        if matches(PLAIN_TESTS, text) {
            expression.push(text.clone());
        } else if matches(TESTS_WITH_VALUE, text) {
            let value =
                rest.next().filter(|value| value.is_exact() && !value.text.starts_with('~'));
            let value = value.ok_or_else(|| format!("only the host knows the value of {text}"))?;
            expression.extend([text.clone(), value.text.clone()]);
        } else if acts && matches("-print -print0 -ls", text) {
            expression.push("-true".into());
        } else if matches(ACTIONS, text) || matches("-print -print0", text) {
            if matches("-exec* -ok*", text) {
                rest.find(|word| matches("; +", &word.text));
            }
            actions += 1;
            expression.push("-print0".into());
        } else {
            return Err(format!("the preview does not know {text}"));
        }
    }
    let has = |option| words.iter().any(|word| word.text == option);
    match actions {
        _ if has("-delete") && has("-prune") => Err("-prune has no effect beside -delete".into()),
        0 if expression.is_empty() => Ok(vec!["-print0".into()]),
        0 => Ok([vec!["(".into()], expression, vec![")".into(), "-print0".into()]].concat()),
        1 => Ok(expression),
        _ => Err("one of its actions may depend on another".into()),
    }
}

pub fn attributes(call: &Call) -> Result<Vec<Subject>, Reason> {
    let args = Args::parse(call.words, Syntax::GETOPT);
    // What `find` hands on has the preview of the search.
    if !args.has("-R --recursive") || args.operands.iter().any(|word| word.is_find_result) {
        return Ok(Vec::new());
    }
    let listed = "-R --recursive -v --verbose -c --changes -f --silent --quiet --preserve-root";
    let is_chmod = call.name() == "chmod";
    check_options(&args, &format!("{listed} {}", if is_chmod { "" } else { "-h -P" }))?;
    match args.operands_from(1) {
        [] => Ok(Vec::new()),
        // Only chmod follows a link that it is given.
        roots => {
            Ok(vec![tree(call, if is_chmod { "-H" } else { "-P" }, roots, TreeWork::Attributes)?])
        }
    }
}

fn tree(call: &Call, links: &str, roots: &[Word], work: TreeWork) -> Result<Subject, Reason> {
    let roots = patterns(call, roots)?;
    let directories = if roots.iter().all(|root| root.text.starts_with('/')) {
        vec!["/".to_owned()]
    } else {
        call.walker.host_paths(&Word::literal(".")).ok_or(super::UNKNOWN_DIRECTORY)?
    };
    Ok(Subject::Tree(Tree { directories, links: links.into(), roots, work }))
}

impl Call<'_, '_> {
    /// Whether the program, and all that it has started, changes nothing.
    pub(super) fn only_reads(&self) -> bool {
        self.walker.verdict.parts[self.part..].iter().all(|part| part.class == Class::Read)
    }
}
