//! The words with which a package manager can simulate a command.

use super::{Reason, check_options, known_name};
use crate::{
    PackageChange, PackageManager, Subject,
    args::{Args, Syntax},
    pattern::matches,
    walk::Call,
    word::Word,
};

struct Grammar {
    verbs: &'static str,
    value_options: &'static str,
    /// These choose packages, and are passed on.
    choosing: &'static str,
    /// These make no difference to which packages change.
    ignored: &'static str,
    /// With one of these, no package changes.
    trial: &'static str,
    file_ending: &'static str,
}

const APT: Grammar = Grammar {
    verbs: "install reinstall remove purge autoremove autopurge upgrade dist-upgrade full-upgrade",
    value_options: "-o -c -t --option --config-file --target-release",
    choosing: "--no-install-recommends --install-recommends --install-suggests \
               --no-install-suggests --only-upgrade --no-upgrade --reinstall --purge --auto-remove \
               --autoremove -f --fix-broken --with-new-pkgs --no-remove -t --target-release",
    ignored: "-y --yes --assume-yes -q --quiet -V -u --allow-downgrades \
              --allow-change-held-packages --allow-remove-essential --allow-unauthenticated",
    trial: "-s --simulate --dry-run -d --download-only --print-uris",
    file_ending: ".deb",
};

const DNF: Grammar = Grammar {
    verbs: "install reinstall remove erase autoremove upgrade update downgrade distro-sync swap",
    value_options: "-x -c --exclude --enablerepo --disablerepo --setopt --config",
    choosing: "--allowerasing --best --nobest --skip-broken --security --bugfix --noautoremove -x \
               --exclude --enablerepo --disablerepo",
    ignored: "-y --assumeyes -q --quiet",
    trial: "--assumeno --downloadonly",
    file_ending: ".rpm",
};

/// apt's settings that only matter once the packages are chosen. None is ever passed on.
const IGNORED_SETTINGS: &str =
    "dpkg::options::=--force-conf* dpkg::lock::timeout=* dpkg::use-pty=* acquire::retries=*";

pub fn subjects(call: &Call) -> Result<Vec<Subject>, Reason> {
    let (manager, grammar) = match call.name() {
        "apt" | "apt-get" => (PackageManager::Apt, APT),
        "yum" => (PackageManager::Yum, DNF),
        _ => (PackageManager::Dnf, DNF),
    };
    let syntax = Syntax { value_options: grammar.value_options, ..Syntax::GETOPT };
    let mut args = Args::parse(call.words, syntax);
    let verb = args.operand(0).to_owned();
    if !matches(grammar.verbs, &verb) || args.has_exactly(grammar.trial) {
        return Ok(Vec::new());
    }
    args.flags.retain(|flag| {
        let setting = flag.value.as_ref().filter(|_| matches("-o --option", &flag.name));
        !setting.is_some_and(|setting| matches(IGNORED_SETTINGS, &setting.text.to_lowercase()))
    });
    check_options(&args, &format!("{} {}", grammar.choosing, grammar.ignored))?;
    call.walker.check_variables("APT_CONFIG DNF_VAR_*")?;

    let mut words = Vec::new();
    // That is how `apt` differs from `apt-get`, which simulates both.
    if call.name() == "apt" && verb == "upgrade" {
        words.push("--with-new-pkgs".into());
    }
    for flag in args.flags.iter().filter(|flag| matches(grammar.choosing, &flag.name)) {
        match &flag.value {
            Some(value) if flag.name.starts_with("--") => {
                words.push(format!("{}={}", flag.name, known_name(value)?));
            }
            Some(value) => words.extend([flag.name.clone(), known_name(value)?]),
            None if matches(grammar.value_options, &flag.name) => {
                return Err(format!("{} has no value", flag.name));
            }
            None => words.push(flag.name.clone()),
        }
    }
    words.push(verb);
    for word in args.operands_from(1) {
        words.push(package(call, word, grammar.file_ending)?);
    }
    Ok(vec![Subject::Packages(PackageChange { manager, words })])
}

fn package(call: &Call, word: &Word, file_ending: &str) -> Result<String, Reason> {
    if word.text.contains("://") {
        return Err(format!("{} would have to be fetched", word.text));
    }
    if !word.text.ends_with(file_ending) {
        return known_name(word);
    }
    match call.walker.host_paths(word).as_deref() {
        Some([path]) if !word.glob && !call.walker.history.has_written(path) => Ok(path.clone()),
        _ => Err(format!("what {} will hold is not known yet", word.text)),
    }
}
