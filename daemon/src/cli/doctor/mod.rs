//! `sshmcpd doctor`: checks the installation. It starts no daemon and logs in to no host.

mod files;
mod machine;
mod policies;
mod programs;
mod ways_round;

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use ssh_mcp_protocol::paths::{self, Paths};
use ssh_mcp_protocol::text::printable;
use ssh_mcp_protocol::wire::SessionInfo;

use super::print;
use crate::config::profiles::Profiles;
use crate::support::quote::quote;

enum Finding {
    Fine(String),
    /// Works, though less well than it could.
    Warning {
        what: String,
        fix: String,
    },
    Broken {
        what: String,
        fix: String,
    },
}

fn warning(what: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding::Warning { what: what.into(), fix: fix.into() }
}

fn broken(what: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding::Broken { what: what.into(), fix: fix.into() }
}

/// Quotes a path for a command that the person will paste into a shell.
fn shell_quoted(path: &Path) -> String {
    quote(&path.to_string_lossy()).to_string()
}

pub async fn run(paths: &Paths) -> ExitCode {
    let file = paths::from_environment("SSH_PROFILES_FILE").unwrap_or_else(|| paths.profiles());
    let profiles = Profiles::new(file, Duration::ZERO, None).reload(&SessionInfo::default());
    let topics = [
        ("OpenSSH", vec![programs::openssh().await]),
        ("ssh-mcp", vec![programs::shim().await]),
        ("clients", programs::clients()),
        ("sockets", vec![files::sockets(paths)]),
        ("daemon", vec![programs::daemon(paths).await]),
        ("units", vec![machine::units(paths).await]),
        ("profiles", files::profiles(&profiles)),
        ("policies", policies::findings(&profiles)),
        ("file modes", files::modes(paths, &profiles)),
        ("state", Vec::from_iter(files::room(paths))),
        ("agent", vec![machine::agent().await]),
        ("terminal", vec![machine::terminal(&profiles)]),
        ("ways round", ways_round::findings(paths)),
    ];
    let mut code = ExitCode::SUCCESS;
    for (topic, findings) in &topics {
        for finding in findings {
            print_finding(topic, finding);
            if matches!(finding, Finding::Broken { .. }) {
                code = ExitCode::FAILURE;
            }
        }
    }
    code
}

fn print_finding(topic: &str, finding: &Finding) {
    let print_line =
        |grade: &str, what: &str| print(&format!("{grade:<5} {topic:<11} {}", printable(what)));
    let print_fix = |fix: &str| print(&format!("{:<17} Fix: {}", "", printable(fix)));
    match finding {
        Finding::Fine(what) => print_line("ok", what),
        Finding::Warning { what, fix } => {
            print_line("warn", what);
            print_fix(fix);
        }
        Finding::Broken { what, fix } => {
            print_line("FAIL", what);
            print_fix(fix);
        }
    }
}
