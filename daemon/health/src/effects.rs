//! Two looks at a host's units, ports, containers and packages, and their differences in words.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;

const MAX_EFFECTS: usize = 20;
/// These come and go by themselves, so only their failures count.
const PASSING_UNITS: [&str; 9] = [
    "user@",
    "user-runtime-dir@",
    "ssh@",
    "sshd@",
    "run-",
    "ssh-mcp",
    "systemd-",
    "packagekit",
    "polkit",
];

/// What `effects.sh` has printed at one moment.
#[derive(Default)]
pub struct Snapshot {
    /// The states of each subject that was measured, by name.
    states: BTreeMap<Subject, BTreeMap<String, String>>,
    pub packages: Option<Packages>,
    /// Root has looked, who has other pods and user units than the login.
    pub is_roots: bool,
}

/// A line for each package, with its name and version.
#[derive(Clone, Debug)]
pub struct Packages {
    /// Starts with the manager's name, and differs whenever the list may.
    pub stamp: String,
    lines: Arc<str>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
enum Subject {
    Unit,
    UserUnit,
    Port,
    Docker,
    Podman,
    Package,
}

/// From the worst.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Failure,
    Loss,
    Other,
}

pub struct Comparison {
    pub effects: Vec<String>,
    pub has_changed_packages: bool,
    /// A sentence with the command that would install the old versions.
    pub reinstall: Option<String>,
}

impl Snapshot {
    /// The host has left out its packages if they are still the `known` ones.
    pub fn parse(marks: &[String], known: Option<&Packages>) -> Self {
        let pairs = || marks.iter().filter_map(|mark| mark.split_once(' '));
        let said =
            |word: &'static str| pairs().filter(move |pair| pair.0 == word).map(|pair| pair.1);
        let mut snapshot = Self { is_roots: said("viewer").contains(&"0"), ..Self::default() };
        for (word, subject) in said("measured").filter_map(|word| Some((word, word.parse().ok()?)))
        {
            let lines = pairs().filter(|pair| pair.0 == word).map(|pair| pair.1);
            if subject == Subject::Package {
                let lines = lines.sorted().join("\n").into();
                snapshot.packages =
                    said("stamp").next().map(|stamp| Packages { stamp: stamp.into(), lines });
            } else {
                snapshot
                    .states
                    .insert(subject, lines.filter_map(|line| state_in(subject, line)).collect());
            }
        }
        let unchanged = known.filter(|known| said("stamp").any(|stamp| stamp == known.stamp));
        Self { packages: snapshot.packages.or(unchanged.cloned()), ..snapshot }
    }

    /// With `has_restarts`, a port may only be late.
    pub fn compare(&self, after: &Self, has_restarts: bool) -> Comparison {
        let mut found = Vec::new();
        for (subject, old) in &self.states {
            let is_shared = self.is_roots == after.is_roots || *subject != Subject::Podman;
            let Some(new) = after.states.get(subject).filter(|_| is_shared) else { continue };
            for (name, old, new) in differences(old, new) {
                found.extend(match subject {
                    Subject::Unit | Subject::UserUnit => of_unit(name, old, new),
                    Subject::Port if new.is_some() => {
                        Some((Weight::Other, format!("{name} now listens")))
                    }
                    Subject::Port if has_restarts => {
                        Some((Weight::Loss, format!("{name} no longer listens, or not yet")))
                    }
                    Subject::Port => Some((Weight::Loss, format!("{name} no longer listens"))),
                    _ => Some(of_container(name, old, new)),
                });
            }
        }
        found.sort();
        let mut effects = found.into_iter().map(|(_, words)| words).collect_vec();
        let others = effects.len();
        let mut reinstall = None;
        if let Some((old, new)) = self.packages.as_ref().zip(after.packages.as_ref()) {
            reinstall = old.compare(new, &mut effects);
        }
        let has_changed_packages = effects.len() > others;
        if effects.len() > MAX_EFFECTS {
            let more = effects.len() - MAX_EFFECTS + 1;
            effects.truncate(MAX_EFFECTS - 1);
            effects.push(format!("and {more} more"));
        }
        Comparison { effects, has_changed_packages, reinstall }
    }
}

/// The name, and as much of the state as does not change by itself.
fn state_in(subject: Subject, line: &str) -> Option<(String, String)> {
    let words = line.split(' ').collect_vec();
    let (name, state) = match (subject, &words[..]) {
        (Subject::Port, [port, "udp"]) => (format!("UDP port {port}"), ""),
        (Subject::Port, [port, _]) => (format!("port {port}"), ""),
        (Subject::Unit | Subject::UserUnit, [name, active, sub]) => match (*active, *sub) {
            ("failed", _) => (name.to_string(), "failed"),
            (_, "auto-restart" | "auto-restart-queued") => (name.to_string(), "crashing"),
            ("active" | "reloading", _) => (name.to_string(), "running"),
            ("activating" | "deactivating", _) => (name.to_string(), "changing"),
            _ => return None,
        },
        (_, [name, image, id, status @ ..]) => {
            let status = status.join(" ");
            let state = match status.split_inclusive(')').next().unwrap_or_default() {
                _ if status.contains("(unhealthy)") => "is unhealthy".to_owned(),
                _ if status.contains("Paused") => "is paused".to_owned(),
                start if start.starts_with("Up") => "runs".to_owned(),
                start if start.starts_with("Restarting") => "keeps restarting".to_owned(),
                start if start.starts_with("Exited") => format!("has {}", start.to_lowercase()),
                _ => "has not started".to_owned(),
            };
            return Some((name.to_string(), format!("{id} {image} {state}")));
        }
        _ => return None,
    };
    Some((name, state.to_owned()))
}

type Difference<'a> = (&'a str, Option<&'a str>, Option<&'a str>);

fn differences<'a>(
    old: &'a BTreeMap<String, String>,
    new: &'a BTreeMap<String, String>,
) -> Vec<Difference<'a>> {
    let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    let all = names.into_iter().map(|name| {
        (name.as_str(), old.get(name).map(String::as_str), new.get(name).map(String::as_str))
    });
    all.filter(|(_, old, new)| old != new).collect()
}

fn of_unit(name: &str, old: Option<&str>, new: Option<&str>) -> Option<(Weight, String)> {
    let (weight, words) = match (old, new) {
        (_, Some("failed")) => (Weight::Failure, "failed"),
        (_, Some("crashing")) => (Weight::Failure, "has crashed, and waits to restart"),
        _ if PASSING_UNITS.iter().any(|start| name.starts_with(start))
            && !name.ends_with("networkd.service") =>
        {
            return None;
        }
        (Some("running" | "crashing"), None) => (Weight::Loss, "stopped"),
        (Some("running"), Some("changing")) => (Weight::Other, "is still starting or stopping"),
        (None | Some("failed"), Some("running")) => (Weight::Other, "started"),
        _ => return None,
    };
    Some((weight, format!("{name} {words}")))
}

fn of_container(name: &str, old: Option<&str>, new: Option<&str>) -> (Weight, String) {
    let parts = |state: Option<&'_ str>| {
        state?.splitn(3, ' ').map(str::to_owned).collect_tuple::<(_, _, _)>()
    };
    let Some((id, image, state)) = parts(new) else {
        return (Weight::Loss, format!("the container {name} was removed"));
    };
    let history = match parts(old) {
        None => "is new, and ".to_owned(),
        Some((_, old_image, _)) if old_image != image => {
            format!("went from {old_image} to {image}, and ")
        }
        Some((old_id, ..)) if old_id != id => "was replaced, and ".to_owned(),
        Some(_) => String::new(),
    };
    let weight = if state == "runs" { Weight::Other } else { Weight::Failure };
    (weight, format!("the container {name} {history}{state}"))
}

impl Packages {
    /// rpm keeps several versions of a kernel.
    fn versions(&self) -> BTreeMap<String, String> {
        let grouped = self.lines.lines().filter_map(|line| line.split_once(' ')).into_group_map();
        grouped.into_iter().map(|(name, versions)| (name.to_owned(), versions.join(", "))).collect()
    }

    /// Adds the differences to `effects`, and gives the way back.
    fn compare(&self, after: &Self, effects: &mut Vec<String>) -> Option<String> {
        if self.lines == after.lines {
            return None;
        }
        let (old, new) = (self.versions(), after.versions());
        let (start, joint) = match self.stamp.split('-').next().unwrap_or_default() {
            "apt" => ("apt-get install --allow-downgrades", "="),
            "apk" => ("apk add", "="),
            "zypper" => ("zypper install --oldpackage", "="),
            "dnf" => ("dnf install", "-"),
            "yum" => ("yum downgrade", "-"),
            _ => ("", ""),
        };
        let mut wanted = Vec::new();
        for (name, old, new) in differences(&old, &new) {
            effects.push(match (old, new) {
                (Some(old), Some(new)) => format!("{name} {old} → {new}"),
                (Some(old), None) => format!("{name} {old} was removed"),
                (None, new) => format!("{name} {} was installed", new.unwrap_or_default()),
            });
            wanted.extend(
                old.filter(|old| !old.contains(',')).map(|old| format!("{name}{joint}{old}")),
            );
        }
        (!wanted.is_empty() && !start.is_empty()).then(|| {
            format!("No undo takes packages back. If the old versions can still be had, this installs them: {start} {}", wanted.join(" "))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn snapshot(marks: &str, known: Option<&Packages>) -> Snapshot {
        Snapshot::parse(&marks.split('|').map(str::to_owned).collect_vec(), known)
    }

    #[test]
    fn differences_are_worded_the_worst_first() {
        for (subject, before, after, expected) in [
            ("unit", "a.service active running", "a.service failed failed", "a.service failed"),
            (
                "unit",
                "a.service active running",
                "b.socket active listening",
                "a.service stopped; b.socket started",
            ),
            ("unit", "a.timer active waiting", "a.timer active running", ""),
            ("unit", "user@5.service active running", "job.service activating start", ""),
            (
                "unit",
                "a.service active running",
                "a.service activating auto-restart",
                "a.service has crashed, and waits to restart",
            ),
            ("port", "443 tcp", "53 udp", "port 443 no longer listens; UDP port 53 now listens"),
            ("docker", "db pg:15 1 Up 2 hours", "db pg:15 1 Up 3 hours (healthy)", ""),
            (
                "docker",
                "db pg:15 1 Up 2 hours",
                "db pg:15 1 Exited (1) 2 seconds ago",
                "the container db has exited (1)",
            ),
            (
                "docker",
                "db pg:15 1 Up 2 hours",
                "db pg:16 2 Up 1 second",
                "the container db went from pg:15 to pg:16, and runs",
            ),
        ] {
            let [before, after] = [before, after]
                .map(|line| snapshot(&format!("{subject} {line}|measured {subject}"), None));
            assert_eq!(before.compare(&after, false).effects.join("; "), expected);
        }
    }

    #[test]
    fn what_one_look_could_not_measure_is_no_effect() {
        let before = snapshot("docker db pg 1 Up 2 hours|measured docker", None);
        assert!(before.compare(&snapshot("measured port", None), false).effects.is_empty());
    }

    #[test]
    fn packages_are_remembered_by_their_stamp() {
        let first = snapshot("stamp apt-get-1|package a 1.0|package b 2|measured package", None);
        let before = snapshot("stamp apt-get-1", first.packages.as_ref());
        let after = snapshot("stamp apt-get-2|package a 2.0|package c 3|measured package", None);
        let Comparison { effects, reinstall, .. } = before.compare(&after, false);
        assert_eq!(effects, ["a 1.0 → 2.0", "b 2 was removed", "c 3 was installed"]);
        assert!(reinstall.unwrap().ends_with("apt-get install --allow-downgrades a=1.0 b=2"));
    }
}
