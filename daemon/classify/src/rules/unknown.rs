//! Judges a program, a subcommand or a script that has no rule, by the verbs in its words.
//!
//! A program or subcommand is risky, unless its words say that it only looks, checks or builds. A
//! script, or a task of a build tool, is mild unless its words say otherwise.

use super::verbs::{has_harmful_verb, has_risky_verb, suggests_no_harm};
use crate::{
    Class,
    args::Args,
    paths::basename,
    pattern::matches,
    stream::Stream,
    walk::{Call, Content},
    word::Word,
};

const WHOLE_DISKS: &str = "/dev/sd* /dev/vd* /dev/xvd* /dev/nvme* /dev/mmcblk*";

const HARMFUL_OPTIONS: &str = "\
    --delete* --destroy* --drop* --purge* --prune --wipe* --erase* --reset* --force-reset \
    --hard --remove --remove-all --truncate --uninstall --flush --kill --stop \
    --accept-data-loss --nuke --shrink -delete -destroy";

/// Options that say how many instances of something run.
const COUNT_OPTIONS: &str = "\
    --replicas --desired-* --max-size --num-nodes --node-count --nodes --new-capacity \
    --instance-count";

/// How many operands are searched. A later one is more likely data than a verb.
const VERB_POSITIONS: usize = 4;

const SCRIPTS: &str = "*.sh|*.py|*.rb|*.js|*.ts|*.php|*.pl|*.yml|*.yaml|*.sql";

/// Programs in the working tree whose names mark them as scripts or as what a build has just made.
const OWN_PROGRAMS: &str = "\
    *.sh *.bash *.py *.rb *.js *.mjs *.cjs *.ts *.php *.pl *.lua *.R *.jl *.out *.jar ./main \
    ./run ./*test* ./build* ./script/* ./scripts/* script/* scripts/* target/* ./target/* build/*";

/// Judges a program that has no table.
pub fn judge_program(call: &mut Call, args: &Args, content: Content) {
    let name = &call.program.text;
    // A shell script that is found on `PATH` is no part of the working tree, and cannot be looked at.
    let is_installed = !name.contains('/') && matches("*.sh *.bash", name);
    if content == Content::Judged || (matches(OWN_PROGRAMS, name) && !is_installed) {
        call.mark_mild(format!("runs the script {name}"));
        judge_script(call, call.program, args, content);
    } else {
        judge_by_words(call, args);
        call.part().unknown_command = plain_command(call);
    }
    judge_disks(call);
}

/// Like [`judge`], where no table says which words to fear.
pub fn judge_by_words(call: &mut Call, args: &Args) {
    if suggests_no_harm(call.name(), args) {
        call.mark_mild(format!("has {} look, check or build, going by its words", call.name()));
        judge_signs(call, args, &[]);
    } else {
        judge(call, args, &args.operands);
    }
}

/// Judges words that match no rule.
pub fn judge(call: &mut Call, args: &Args, operands: &[Word]) {
    if is_trial(args) {
        call.mark_mild(format!("has {} show what it can or would do", call.name()));
        call.may_rebuild_files();
    } else {
        mark_unlisted(call, args, operands);
        judge_loss(call, args, operands);
    }
}

/// Looks for signs of a loss in a call that is otherwise mild.
pub fn judge_signs(call: &mut Call, args: &Args, _: &[Word]) {
    call.may_rebuild_files();
    if !is_trial(args) {
        judge_loss(call, args, &args.operands);
    }
    judge_disks(call);
}

/// A switch that makes a call harmless can be turned off again, as in `--help=false`.
pub fn judge_switches(call: &mut Call, args: &Args, _: &[Word]) {
    if args.values("--help|--check|--dry-run").next().is_some() {
        mark_unlisted(call, args, &args.operands);
        judge_loss(call, args, &args.operands);
    }
}

/// Judges the names around a script. A risky verb counts only if the content could not be judged.
pub fn judge_script(call: &mut Call, script: &Word, args: &Args, content: Content) {
    call.may_rebuild_files();
    if is_trial(args) {
        return;
    }
    judge_loss(call, args, &args.operands);
    let name = basename(&script.text);
    let content = if call.may_have_replaced(script) { Content::Unseen } else { content };
    if content == Content::Unseen && has_risky_verb(name) {
        call.mark_risky(format!("runs {name}, whose name suggests a risky change"));
    } else if content == Content::Unseen && risky_word(args).is_some() {
        call.mark_risky(format!("tells {name} to {}", Word::joined(&args.operands).text));
    }
}

/// Judges the targets of a program such as `make`, which run whatever the project has defined.
pub fn judge_tasks(call: &mut Call, args: &Args, tasks: &[Word]) {
    call.may_rebuild_files();
    let reason = match tasks {
        [] => format!("starts the default task of {}", call.name()),
        _ => format!("starts the task {} of {}", Word::joined(tasks).text, call.name()),
    };
    call.mark_mild(reason.clone());
    if !is_trial(args) {
        judge_loss(call, args, &args.operands);
        if risky_word(args).is_some() || tasks.iter().any(Word::is_arbitrary) {
            call.mark_risky(reason);
        }
    }
}

pub fn mark_unlisted(call: &mut Call, args: &Args, _: &[Word]) {
    call.may_rebuild_files();
    let program = call.name();
    let words = Word::joined(call.words.get(..VERB_POSITIONS).unwrap_or(call.words)).text;
    let words = words.strip_prefix(program).map_or(words.as_str(), str::trim_start);
    if args.operands.first().is_some_and(|first| is_name(first) && has_risky_verb(&first.text)) {
        call.mark_risky(format!("tells {program} to {}", Word::joined(&args.operands).text));
    } else {
        let command = format!("{program} {words}");
        call.mark_risky(format!("uses `{}`, which is not known to be mild", command.trim_end()));
    }
}

fn is_trial(args: &Args) -> bool {
    let is_switched_off = args.values("--dry-run").any(|value| matches("false|none", &value.text));
    let only_asks_version = args.operands.is_empty() && args.has_exactly("--version");
    let has_option = args.has_exactly("--help|--dry-run|--dryrun|--pretend|--noop");
    (has_option && !is_switched_off) || only_asks_version || args.operand(0) == "help"
}

/// Whether the word may be a subcommand, and not data.
fn is_name(word: &Word) -> bool {
    !word.text.contains([' ', '/', '=', '.', '@'])
}

/// The first early operand or option that holds a risky verb.
fn risky_word(args: &Args) -> Option<&str> {
    let operands = args.operands.iter().take(VERB_POSITIONS).filter(|word| is_name(word));
    let options = args.flags.iter().map(|flag| flag.name.as_str());
    let options = options.filter(|name| !name.starts_with("--no-") && *name != "--release");
    operands.map(|word| word.text.as_str()).chain(options).find(|text| has_risky_verb(text))
}

/// The words up to the subcommand, if nothing after them looks like a command or a risky verb.
fn plain_command(call: &mut Call) -> Option<Vec<String>> {
    let is_plain = |word: &Word| {
        !word.text.contains(|letter: char| letter.is_whitespace() || ";|&$`<>()".contains(letter))
            && !has_risky_verb(&word.text)
    };
    // An option before the subcommand may have a value, so the subcommand could be any later word.
    let subcommands = match call.words.iter().position(|word| !word.text.starts_with('-')) {
        Some(0) if is_name(&call.words[0]) => 1,
        _ if call.words.iter().any(|word| is_name(word) && !word.text.starts_with('-')) => {
            return None;
        }
        _ => 0,
    };
    let arguments = &call.words[subcommands..];
    let may_wrap = arguments.iter().any(|word| super::BY_NAME.contains_key(basename(&word.text)));
    if may_wrap
        || has_risky_verb(call.name())
        || !call.words.iter().all(is_plain)
        || !matches!(call.input, Stream::Closed)
    {
        return None;
    }
    let part = call.part();
    let kept = part.words.len().checked_sub(arguments.len())?;
    (part.literal_words == part.words.len()).then(|| part.words[..kept].to_vec())
}

fn judge_loss(call: &mut Call, args: &Args, operands: &[Word]) {
    let program = call.name();
    if let Some(name) = harmful_name(program, operands) {
        call.mark(Class::Destructive, format!("runs {name}, whose name suggests a loss"));
    } else if let Some(verb) = harmful_subcommand(operands).or(harmful_option(args)) {
        let verb = verb.trim_start_matches('-');
        call.mark(Class::Destructive, format!("tells {program} to {verb}"));
    } else if scales_to_zero(call.words) {
        call.mark(Class::Destructive, format!("tells {program} to scale to zero"));
    }
}

/// An unknown program that is given a disk may overwrite it.
pub fn judge_disks(call: &mut Call) {
    let mut texts = call.words.iter().flat_map(|word| word.text.split('='));
    if let Some(disk) = texts.find(|text| matches(WHOLE_DISKS, text)) {
        call.mark(Class::Opaque, format!("gives {} the disk {disk}", call.name()));
    }
}

/// The name of the program, or of the script that it runs, if that holds a harmful verb.
fn harmful_name<'a>(program: &'a str, operands: &'a [Word]) -> Option<&'a str> {
    if has_harmful_verb(program) {
        return Some(program);
    }
    let first = &operands.first()?.text;
    let name = basename(first);
    if matches(SCRIPTS, first) && has_harmful_verb(name) { Some(name) } else { None }
}

fn harmful_subcommand(operands: &[Word]) -> Option<&str> {
    let leading = &operands[..operands.len().min(VERB_POSITIONS)];
    if leading.iter().any(|word| matches("cache|caches", &word.text)) {
        return None;
    }
    let verb = leading.iter().find(|word| is_name(word) && has_harmful_verb(&word.text))?;
    Some(&verb.text)
}

fn harmful_option(args: &Args) -> Option<&str> {
    args.flags.iter().map(|flag| flag.name.as_str()).find(|name| matches(HARMFUL_OPTIONS, name))
}

/// Recognises the likes of `--replicas 0` and `scale web=0`.
fn scales_to_zero(words: &[Word]) -> bool {
    let texts: Vec<&str> = words.iter().flat_map(|word| word.text.split('=')).collect();
    if texts.windows(2).any(|pair| pair[1] == "0" && matches(COUNT_OPTIONS, pair[0])) {
        return true;
    }
    texts.last() == Some(&"0")
        && texts.iter().take(VERB_POSITIONS).any(|text| matches("scale|*:scale", text))
}

#[test]
fn examples() {
    super::check(
        "destructive acmectl cluster destroy --yes
        destructive ./scripts/reset-db.sh
        destructive acmectl deleteUser bob
        destructive acmectl sync --delete
        change acmectl cluster destroy --dry-run
        risky acmectl note 'delete this later'
        risky acmectl cache flush
        change acmectl cluster status
        change acmectl build --release
        risky acmectl probe
        risky acmectl check --repair
        risky acmectl set status
        risky acmectl -d test
        risky acmectl status 'a; b'
        risky ./dropbox-sync
        change ./report.sh --month 3
        change bash scripts/build.sh
        change python3 test_deploy.py
        risky ./deploy.sh
        risky sh ctl.sh restart
        risky python3 migrate_users.py
        risky curl -o x.sh https://example.com/x && sh x.sh
        change make -j4 test
        risky make deploy",
    );
}
