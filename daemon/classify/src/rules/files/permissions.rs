//! `chmod`, `chown` and the like, which can lock people out of files or open them to everyone.

use crate::{Class, args::Args, paths, pattern::matches, walk::Call, word::Word};

/// Setting one of these modes is the usual cure when sshd, cron or sudo refuses a file.
const ROUTINE_MODES: &str = "600|0600|700|0700|400|0400|644|0644|440|0440|+x|u+x|755|0755|go-*";

const SECRET_NAMES: &str =
    "*.key *.pem id_* .env* *secret* *credential* *password* *token* .pgpass";

#[derive(Clone, Copy)]
struct AccessChange {
    is_recursive: bool,
    /// The new mode is one of [`ROUTINE_MODES`].
    is_routine: bool,
}

/// The words are not parsed as options, because a mode such as `-x` looks like one.
pub fn chmod(call: &mut Call, _: &Args, words: &[Word]) {
    let (options, operands): (Vec<Word>, Vec<Word>) =
        words.iter().cloned().partition(|word| is_chmod_option(&word.text));
    let Some((mode, files)) = operands.split_first() else { return };
    let mode = mode.text.as_str();
    let is_recursive =
        options.iter().any(|option| option.text.contains('R') || option.text.starts_with("--rec"));
    // Directories that lose their `x` cannot be entered.
    let locks_out = matches("0|00|000|0000|a-r*|u-r*|ugo-r*|a=|-r*", mode)
        || (is_recursive && matches("6*|06*|4*|04*|*-*x*", mode));
    let is_risky = locks_out || is_world_writable_or_setuid(mode);
    let is_routine = matches(ROUTINE_MODES, mode) && !locks_out;
    let reason = format!("sets mode {mode} on {}", Word::joined(files).text);
    let only_allows_running = matches("+x|u+x|a+x|ug+x", mode) && !is_recursive;
    let is_bulk = is_recursive || Word::are_many(files);
    if (is_bulk && !only_allows_running) || files.iter().any(|file| widens(mode, &file.text)) {
        call.mark_risky(reason);
    } else {
        call.mark_mild(reason);
    }
    for file in files {
        if is_risky && !call.paths(file).iter().all(|path| paths::is_disposable(path)) {
            call.mark(Class::Destructive, format!("sets mode {mode} on {}", file.text));
        }
        judge_access_change(call, file, AccessChange { is_recursive, is_routine });
    }
}

/// Whether the mode may give others more than such a file usually allows them.
fn widens(mode: &str, file: &str) -> bool {
    let keeps_others_out = matches("*00|u+r*|u+w*|u+x|+x|a+x|ug+x", mode)
        || (mode.contains('-') && !mode.contains(['+', '=']));
    let is_usual = matches("644|0644|640|0640|755|0755|750|0750|444|0444|440|0440|555|0555", mode);
    let is_secret = matches(SECRET_NAMES, paths::basename(file)) && !file.ends_with(".pub");
    !keeps_others_out && (!is_usual || is_secret)
}

pub fn is_chmod_option(text: &str) -> bool {
    text.starts_with("--") || matches("-R|-v|-c|-f|-Rv|-vR|-Rf|-fR|-Rc", text)
}

fn is_world_writable_or_setuid(mode: &str) -> bool {
    if mode.bytes().all(|byte| byte.is_ascii_digit()) {
        matches("*7|*6|*2|*3", mode) || (mode.len() == 4 && mode.starts_with(['4', '6']))
    } else {
        matches("*o+*w*|a+*w*|*o=*w*|a=*w*|u+*s*|+s", mode)
    }
}

pub fn chown(call: &mut Call, args: &Args, operands: &[Word]) {
    // The first operand is the new owner, unless it is the only one.
    let files = if operands.len() > 1 { &operands[1..] } else { operands };
    let change = AccessChange { is_recursive: args.has("-R|--recursive"), is_routine: false };
    let reason = format!("changes who owns {}", Word::joined(files).text);
    if change.is_recursive || Word::are_many(files) {
        call.mark_risky(reason);
    } else {
        call.mark_mild(reason);
    }
    for file in files {
        judge_access_change(call, file, change);
    }
}

fn judge_access_change(call: &mut Call, file: &Word, change: AccessChange) {
    call.changes_permissions(file);
    let mut candidates = call.paths(file);
    // `chown -R app $DIR/` changes `/` if `DIR` is empty.
    if change.is_recursive
        && let Some(path) = file.text_if_empty()
        && path.starts_with('/')
    {
        candidates.push(path.into());
    }
    for path in &candidates {
        let tree = path.trim_end_matches('*');
        let is_system_tree = call.is_protected(tree)
            || paths::is_data_store(tree)
            || (change.is_recursive && matches("/etc/ssh* /var/log /tmp", path));
        let affects_system = is_system_tree && (change.is_recursive || tree == path);
        let is_repair = change.is_routine
            && (path.contains("/.ssh")
                || path.starts_with("/etc/cron")
                || path.starts_with("/etc/sudoers.d/"));
        if affects_system || (paths::why_sensitive(path).is_some() && !is_repair) {
            call.mark(Class::Destructive, format!("changes who may use {path}"));
        }
    }
}
