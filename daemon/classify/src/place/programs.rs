//! What a program may change when no rule names its files, going by the kind of program that it is.

use crate::{
    Class, Part,
    part::Grade,
    paths::basename,
    pattern::matches,
    rules::{Domain, domain_of},
};

/// A mild change whose reason starts with one of these leaves nothing to put back.
const LEAVES_NOTHING: &str = "\
    reloads starts checks* tests shows fetches builds* examines describes probes prints lists \
    waits connects has forgets signs captures";

/// These subcommands of `systemctl` change links or files under `/etc`.
const UNIT_SETTINGS: &str =
    "enable disable reenable mask unmask link revert edit preset* set-default set-property add-*";

/// What a part may do beyond the places that its rule names.
#[derive(Default)]
pub enum Reach {
    #[default]
    Nothing,
    /// A mild build or test. It may change files, and none of them are worth saving.
    Builds,
    /// It changes this, which is no file on this host.
    Elsewhere(String),
    /// It changes the host's settings, and this if it is given.
    Settings(Option<String>),
    /// The named program may change any file.
    Anything(String),
}

pub fn reach(part: &Part) -> Reach {
    if part.class == Class::Read {
        return Reach::Nothing;
    }
    if let Some((name, _)) = part.programs().find(|(name, _)| matches("chroot nsenter", name)) {
        return Reach::Elsewhere(format!("what it changes behind {name}"));
    }
    match (own_reach(part), &part.system) {
        (Reach::Settings(_) | Reach::Anything(_), Some(system)) => {
            Reach::Elsewhere(format!("files {system}"))
        }
        (Reach::Builds, Some(_)) => Reach::Nothing,
        (reach, _) => reach,
    }
}

fn own_reach(part: &Part) -> Reach {
    if part.names_its_places {
        return Reach::Nothing;
    }
    let Some((name, words)) = part.programs().last() else {
        let is_unseen = part.class == Class::Opaque;
        return if is_unseen { Reach::Anything("it".into()) } else { Reach::Nothing };
    };
    let reason = part.reason.as_deref().unwrap_or_default();
    let verb = reason.split(' ').next().unwrap_or_default();
    let is_mild = !part.is_risky();
    let is_vague = is_mild && part.grade == Grade::Vague;
    let is_harmless = is_vague || (is_mild && matches(LEAVES_NOTHING, verb));
    let has = |operands: &str| part.operands.iter().take(3).any(|word| matches(operands, word));
    let anything = || Reach::Anything(script_name(part).unwrap_or(name).to_owned());
    let changes = || format!("what {name} changes");
    match domain_of(name) {
        Domain::Project if is_mild && part.privileged && has("install") => {
            Reach::Settings(Some(format!("the files that {name} installs")))
        }
        Domain::Project if is_mild => Reach::Builds,
        // A script that it runs is a part of its own.
        Domain::Interpreter if is_mild && !reason.contains("inline") => Reach::Nothing,
        Domain::Interpreter if is_mild => Reach::Builds,
        Domain::Shell if name == "crontab" => Reach::Elsewhere("the crontab".into()),
        Domain::Shell if matches("at batch atrm", name) => {
            Reach::Elsewhere("the jobs that it schedules or removes".into())
        }
        Domain::Shell if verb == "ends" => Reach::Elsewhere("the processes that it kills".into()),
        Domain::Shell if is_mild && (matches(". source", name) || script_name(part).is_none()) => {
            Reach::Nothing
        }
        Domain::Shell | Domain::Unknown if is_mild => {
            let is_build =
                matches("*test* *build* *check* *lint*", script_name(part).unwrap_or(name));
            if is_build || verb == "has" { Reach::Builds } else { anything() }
        }
        Domain::Databases if is_mild && matches("*dump* *backup* *export", name) => Reach::Nothing,
        Domain::Databases if is_mild && matches("saves tidies checks examines starts", verb) => {
            Reach::Nothing
        }
        Domain::Databases => Reach::Elsewhere(database_contents(name, words, &part.operands)),
        Domain::Containers => container_reach(part, words, is_harmless),
        Domain::Other if name.ends_with("awk") && reason.starts_with("may") => anything(),
        _ if is_harmless => Reach::Nothing,
        Domain::Services | Domain::Processes if matches("restarts reloads", verb) => Reach::Nothing,
        Domain::Services | Domain::Processes | Domain::System
            if part.operands.last().is_some_and(|last| matches("reload restart", last)) =>
        {
            Reach::Nothing
        }
        Domain::Processes if name.contains("kill") && is_mild => Reach::Nothing,
        Domain::Processes if name.contains("kill") => {
            Reach::Elsewhere("the processes that it kills".into())
        }
        Domain::Services if name == "systemctl" && has(UNIT_SETTINGS) => {
            let stops = words.iter().any(|word| word == "--now") && !is_mild;
            let is_own = words.iter().any(|word| word == "--user");
            match is_own {
                true => Reach::Elsewhere("the settings of the user's units".into()),
                false => Reach::Settings(stops.then(|| "the processes that it stops".into())),
            }
        }
        Domain::Services | Domain::Processes if matches("stops shuts suspends ends", verb) => {
            Reach::Elsewhere("the processes that it stops".into())
        }
        Domain::Services if name == "journalctl" => match is_mild {
            true => Reach::Nothing,
            false => Reach::Elsewhere("the logs that it deletes".into()),
        },
        Domain::Services
            if matches("a2* phpenmod update-rc.d rc-update chkconfig postconf", name) =>
        {
            Reach::Settings(None)
        }
        Domain::Packages if is_mild && verb == "renews" => Reach::Nothing,
        Domain::Packages => Reach::Settings(Some(package_files(&part.operands))),
        Domain::System
            if matches("group* addgroup gpasswd passwd chpasswd chage chsh visudo", name) =>
        {
            Reach::Settings(None)
        }
        Domain::System if reason == "changes the firewall" => {
            Reach::Settings(Some("the firewall's running rules".into()))
        }
        Domain::Services | Domain::System => Reach::Settings(Some(changes())),
        Domain::Disks => {
            Reach::Settings(Some(format!("the disks and volumes that {name} changes")))
        }
        Domain::Processes | Domain::Remote => Reach::Elsewhere(changes()),
        _ => anything(),
    }
}

/// The file that a shell or an interpreter is given to run.
fn script_name(part: &Part) -> Option<&str> {
    let (name, words) = part.programs().last()?;
    let runs_files = domain_of(name) == Domain::Interpreter || matches("*sh . source", name);
    let has_code = words.iter().any(|word| matches("-c -e -r -m -*c", word));
    let file = part.operands.first().filter(|_| runs_files && !has_code)?;
    (domain_of(name) != Domain::Unknown && name != "ssh" && file != "-").then(|| basename(file))
}

fn container_reach(part: &Part, words: &[String], is_harmless: bool) -> Reach {
    let reason = part.reason.as_deref().unwrap_or_default();
    let has = |options: &str| words.iter().any(|word| matches(options, word));
    let what = if reason.starts_with("publishes") {
        "the image that it publishes"
    } else if has("run") && has("-v --volume* --mount*") {
        "the files that the container mounts"
    } else if has("cp") {
        "the files that it copies over"
    } else if is_harmless || matches("restarts* creates* empties*", reason) {
        return Reach::Nothing;
    } else if reason.contains("volumes") {
        "the data in the volumes that it deletes"
    } else if has("stop kill pause") {
        "the processes in the containers that it stops"
    } else if has("rmi image") {
        "the images that it deletes"
    } else if has("rm remove down up prune") {
        "the containers that it removes or replaces"
    } else {
        "what it changes in the container engine"
    };
    Reach::Elsewhere(what.into())
}

fn database_contents(name: &str, words: &[String], operands: &[String]) -> String {
    let option = if matches("mysql* maria* mycli", name) { "-D|--database" } else { "-d|--dbname" };
    let by_option = words.iter().enumerate().find_map(|(index, word)| match word.split_once('=') {
        Some((given, value)) => matches(option, given).then_some(value),
        None => words.get(index + 1).filter(|_| matches(option, word)).map(String::as_str),
    });
    let by_operand = operands.first().filter(|_| matches("psql mysql mariadb dropdb mongo*", name));
    // An address may hold a password.
    let is_plain = |text: &&str| text.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    let has_long_option = words.iter().any(|word| matches("--user* --host --port --pass*", word));
    let by_operand = by_operand.filter(|_| !has_long_option).map(String::as_str);
    let contents = if name.starts_with("mongo") { "documents" } else { "rows" };
    match by_option.or(by_operand).filter(is_plain) {
        _ if name.ends_with("-cli") => "keys in Redis".into(),
        Some(database) if name == "dropdb" => format!("the database {database}"),
        Some(database) => format!("{contents} in the database {database}"),
        None => format!("what {name} changes in its database"),
    }
}

fn package_files(operands: &[String]) -> String {
    let names = match operands {
        [verb, names @ ..]
            if matches("install reinstall remove purge erase add del upgrade update", verb) =>
        {
            names
        }
        _ => &[],
    };
    match names {
        [only] => format!("the files of the package {only}"),
        [others @ .., last] if others.len() < 4 => {
            format!("the files of the packages {} and {last}", others.join(", "))
        }
        _ => "the files of the packages that it changes".into(),
    }
}
