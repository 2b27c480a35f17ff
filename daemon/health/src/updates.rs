//! Pending upgrades from apt, dnf, yum or apk, according to the host's present package index.

use ssh_mcp_protocol::tools::health::{Findings, Updates};

use crate::probe::{Cause, Measured, Readings};

/// More pending upgrades than this are flagged.
const MANY: usize = 50;
/// The exit status of `dnf check-update` and `yum check-update` when upgrades are pending.
const SOME_PENDING: i32 = 100;

pub fn check(readings: &Readings, findings: &mut Findings) -> Updates {
    let (manager, upgradable) = findings.keep("updates.upgradable", pending(readings)).unzip();
    let reboot_required = findings.keep("updates.reboot_required", needs_reboot(readings));
    let warnings = &mut findings.red_flags.warning;
    if let Some(count) = upgradable
        && count > MANY
    {
        warnings.push(format!("{count} packages can be upgraded"));
    }
    if readings.stdout("updates").is_ok_and(|text| text.starts_with("apt\nstale\n")) {
        warnings.push("apt's index is over a week old, so more upgrades may be pending".into());
    }
    if reboot_required == Some(true) {
        warnings.push("a reboot is required".into());
    }
    Updates { manager: manager.map(str::to_owned), upgradable, reboot_required }
}

/// The package manager's name, and how many packages it could upgrade.
fn pending(readings: &Readings) -> Measured<(&str, usize)> {
    let reading = readings.finished("updates")?;
    let mut lines = reading.stdout.lines();
    let manager = lines.next().unwrap_or_default();
    let count = match (manager, reading.status) {
        ("apt", Some(0)) => lines.filter(|line| line.contains("[upgradable from")).count(),
        ("dnf" | "yum", Some(0 | SOME_PENDING)) => lines
            .take_while(|line| !line.starts_with("Obsoleting"))
            .filter(|line| is_rpm_package(line))
            .count(),
        // Without an index apk only warns, and finds nothing to upgrade.
        ("apk", Some(0)) if !reading.stderr.contains("WARNING") => {
            lines.filter(|line| line.contains(" < ")).count()
        }
        _ => {
            let gap = readings.complaint("updates", reading);
            return Err(gap.advise(Cause::Failed, "refresh the package index first"));
        }
    };
    Ok((manager, count))
}

/// A package is listed as `name.arch version repository`. After a long name, the rest goes on an
/// indented line of its own.
fn is_rpm_package(line: &str) -> bool {
    let words: Vec<&str> = line.split_whitespace().collect();
    !line.starts_with(' ') && matches!(words[..], [name] | [name, _, _] if name.contains('.'))
}

fn needs_reboot(readings: &Readings) -> Measured<bool> {
    let reading = readings.finished("reboot")?;
    // The probe prints yes or no, or passes on what `needs-restarting` says.
    let verdict = reading.stdout.trim();
    if verdict == "yes" || verdict.contains("Reboot is required") {
        return Ok(true);
    }
    if verdict == "no"
        || verdict.contains("Reboot should not be")
        || verdict.contains("Reboot is probably not")
    {
        return Ok(false);
    }
    Err(readings.complaint("reboot", reading))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn upgrades_are_counted_only_where_there_is_an_index() {
        let apt =
            "apt\nListing...\ncurl/stable-security 7.88.1-10 amd64 [upgradable from: 7.88.1-9]\n";
        let dnf = "dnf\n\ncurl.x86_64   7.76.1-29.el9   baseos\na-very-long-name.noarch\n    1.2-3.el9   appstream\n\
                   Security: kernel-5.14.x86_64 is an installed security update\n\
                   Obsoleting Packages\ngrub2-tools.x86_64   1:2.06-80.el9   baseos\n";
        let apk = "apk\nInstalled:      Available:\nmusl-1.2.4-r1      < 1.2.4-r2\n";
        for (status, stdout, stderr, count) in [
            (0, apt, "WARNING: apt does not have a stable CLI interface.", Some(1)),
            (127, "apt\n", "apt has no package index", None),
            (SOME_PENDING, dnf, "", Some(2)),
            (0, "dnf\n", "", Some(0)),
            (1, "dnf\n", "Error: Cache-only enabled but no cache for 'baseos'", None),
            (0, apk, "", Some(1)),
            (0, "apk\nInstalled:  Available:\n", "WARNING: opening from cache: No such file", None),
        ] {
            let readings = Readings::sample(&[("updates", status, stdout, stderr)]);
            assert_eq!(pending(&readings).ok().map(|(_, count)| count), count, "{stdout}");
        }
    }

    #[test]
    fn a_failure_of_needs_restarting_is_not_a_verdict() {
        for (status, stdout, expected) in [
            (0, "yes\n", Some(true)),
            (0, "no\n", Some(false)),
            (
                1,
                "Core libraries or services have been updated\nReboot is required to fully utilize these updates.\n",
                Some(true),
            ),
            (
                0,
                "No core libraries or services have been updated\nReboot should not be necessary.\n",
                Some(false),
            ),
            (1, "", None),
        ] {
            let readings = Readings::sample(&[("reboot", status, stdout, "")]);
            assert_eq!(needs_reboot(&readings).ok(), expected, "{stdout}");
        }
    }

    #[test]
    fn a_backlog_an_old_index_and_a_due_reboot_are_flagged() {
        for (head, packages, reboot, warnings) in
            [("apt\n", 50, "no", 0), ("apt\nstale\n", 51, "yes", 3)]
        {
            let text = head.to_owned() + &"a/stable 2 all [upgradable from: 1]\n".repeat(packages);
            let mut findings = Findings::default();
            check(
                &Readings::sample(&[("updates", 0, &text, ""), ("reboot", 0, reboot, "")]),
                &mut findings,
            );
            assert_eq!(findings.red_flags.warning.len(), warnings);
        }
    }
}
