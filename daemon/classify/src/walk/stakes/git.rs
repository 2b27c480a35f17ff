//! What a git command would discard.

use super::{
    Reason, UNKNOWN_DIRECTORY, check_options, known_name, known_text, paths_from, patterns,
};
use crate::{
    GitLoss, Subject,
    args::{Args, Syntax},
    walk::Call,
    word::Word,
};

const VARIABLES: &str =
    "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_CONFIG* *_PATHSPECS";
const FORCE: &str = "-f --force --discard-changes";

pub fn subjects(call: &Call) -> Result<Vec<Subject>, Reason> {
    let global =
        Args::parse(call.words, Syntax::leading("-C -c --git-dir --work-tree --namespace"));
    let Some((verb, words)) = global.operands.split_first() else { return Ok(Vec::new()) };
    let losses = match verb.text.as_str() {
        "reset" => reset(words)?,
        "checkout" => checkout(call, words)?,
        "switch" => switch(&parse(words, "-c -C"))?,
        "restore" => restore(call, &parse(words, "-s --source"))?,
        "clean" => clean(call, &parse(words, "-e --exclude"))?,
        "stash" => stash(&parse(words, ""))?,
        _ => Vec::new(),
    };
    if losses.is_empty() {
        return Ok(Vec::new());
    }
    check_options(&global, "-C -P --no-pager --no-optional-locks")?;
    call.walker.check_variables(VARIABLES)?;
    let (mut state, home) = (call.walker.state.clone(), call.walker.home());
    for directory in global.values("-C") {
        state.change_directory(directory, home);
    }
    let directories = paths_from(&state, &Word::literal("."), home).ok_or(UNKNOWN_DIRECTORY)?;
    let subject = |loss| Subject::Git { directories: directories.clone(), loss };
    Ok(losses.into_iter().map(subject).collect())
}

fn parse(words: &[Word], value_options: &'static str) -> Args {
    Args::parse(words, Syntax { value_options, ..Syntax::GETOPT })
}

/// The words before `--`, and those after it if there is one.
fn split_at_dashes(words: &[Word]) -> (&[Word], Option<&[Word]>) {
    match words.iter().position(|word| word.text == "--") {
        Some(index) => (&words[..index], Some(&words[index + 1..])),
        None => (words, None),
    }
}

fn commit(word: Option<&Word>) -> Result<String, Reason> {
    match word {
        None => Ok("HEAD".into()),
        Some(word) if word.text == "-" => Ok("@{-1}".into()),
        Some(word) => known_name(word),
    }
}

fn reset(words: &[Word]) -> Result<Vec<GitLoss>, Reason> {
    let (words, paths) = split_at_dashes(words);
    let args = parse(words, "");
    if args.operands.len() > 1 || paths.is_some_and(|paths| !paths.is_empty()) {
        return Ok(Vec::new());
    }
    check_options(&args, "--hard --soft --mixed --keep -q --quiet")?;
    let target = commit(args.operands.first())?;
    let mut losses = Vec::new();
    if args.has_exactly("--hard") {
        losses.push(GitLoss::Everything { target: target.clone() });
    }
    if target != "HEAD" {
        losses.push(GitLoss::Commits { branch: "HEAD".into(), target });
    }
    Ok(losses)
}

fn checkout(call: &Call, words: &[Word]) -> Result<Vec<GitLoss>, Reason> {
    let (words, after_dashes) = split_at_dashes(words);
    let args = parse(words, "-b -B");
    let has_paths = match after_dashes {
        Some(paths) => !paths.is_empty(),
        None => !args.operands.is_empty() && !args.has_exactly("-b -B -t --track --detach"),
    };
    if !has_paths || (args.operand(0) == "-" && after_dashes.is_none()) {
        return switch(&args);
    }
    check_options(&args, "-f --force -q --quiet")?;
    let first = args.operands.first().map(known_name).transpose()?;
    if let Some(paths) = after_dashes {
        let with_staged = first.is_some();
        return Ok(vec![GitLoss::Paths {
            source: first,
            paths: patterns(call, paths)?,
            with_staged,
        }]);
    }
    let mut losses = if args.operands.len() == 1 { switch(&args)? } else { Vec::new() };
    let paths = patterns(call, &args.operands)?;
    losses.extend(first.map(|first| GitLoss::CommitOrPaths { first, paths }));
    Ok(losses)
}

fn switch(args: &Args) -> Result<Vec<GitLoss>, Reason> {
    if !args.has(FORCE) && !args.has("-B -C --force-create") {
        return Ok(Vec::new());
    }
    check_options(args, &format!("{FORCE} -b -B -c -C -q --quiet -d --detach -t --track"))?;
    let target = commit(args.operands.first())?;
    let mut losses = Vec::new();
    if args.has(FORCE) {
        losses.push(GitLoss::Everything { target: target.clone() });
    }
    if let Some(branch) = args.value("-B -C") {
        let branch = format!("refs/heads/{}", known_name(branch)?);
        losses.push(GitLoss::Commits { branch, target });
    }
    Ok(losses)
}

fn restore(call: &Call, args: &Args) -> Result<Vec<GitLoss>, Reason> {
    check_options(args, "-s --source -S --staged -W --worktree -q --quiet")?;
    let with_staged = args.has_exactly("-S --staged");
    if args.operands.is_empty() || (with_staged && !args.has_exactly("-W --worktree")) {
        return Ok(Vec::new());
    }
    let source = args.value("-s --source").map(known_name).transpose()?;
    Ok(vec![GitLoss::Paths { source, paths: patterns(call, &args.operands)?, with_staged }])
}

fn clean(call: &Call, args: &Args) -> Result<Vec<GitLoss>, Reason> {
    if args.has_exactly("-n --dry-run") {
        return Ok(Vec::new());
    }
    check_options(args, "-d -x -X -f --force -e --exclude -q --quiet")?;
    let mut options = Vec::new();
    for flag in &args.flags {
        match (flag.name.as_str(), &flag.value) {
            ("-e" | "--exclude", Some(pattern)) => {
                options.push(format!("--exclude={}", known_text(pattern)?));
            }
            ("-d" | "-x" | "-X" | "-f" | "--force", None) => options.push(flag.name.clone()),
            _ => {}
        }
    }
    Ok(vec![GitLoss::Untracked { options, paths: patterns(call, &args.operands)? }])
}

fn stash(args: &Args) -> Result<Vec<GitLoss>, Reason> {
    let loss = match (args.operand(0), args.operands.get(1)) {
        ("clear", _) => GitLoss::AllStashes,
        ("drop", None) => GitLoss::Stash { name: "stash@{0}".into() },
        ("drop", Some(number)) if number.text.parse::<u32>().is_ok() => {
            GitLoss::Stash { name: format!("stash@{{{}}}", number.text) }
        }
        ("drop", Some(name)) => GitLoss::Stash { name: known_name(name)? },
        _ => return Ok(Vec::new()),
    };
    check_options(args, "-q --quiet")?;
    Ok(vec![loss])
}
