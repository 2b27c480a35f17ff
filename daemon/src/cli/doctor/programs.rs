//! Checks that ssh, the shim, the clients and the daemon are installed and fit together.

use std::path::Path;

use clap::ValueEnum;
use ssh_mcp_protocol::paths::Paths;
use ssh_mcp_protocol::status::Status;
use ssh_mcp_protocol::wire::{AUDIENCE_VARIABLE, Audience};
use ssh_mcp_protocol::{VERSION, connect};

use super::{Finding, broken, warning};
use crate::cli::clients::Client;
use crate::cli::{ask, shim_program};
use crate::ssh;

/// The first release whose prompts name the host that is asking.
const OLDEST_OPENSSH: (u32, u32) = (8, 5);

pub async fn openssh() -> Finding {
    let (major, minor) = OLDEST_OPENSSH;
    let fix = format!("install the OpenSSH client, {major}.{minor} or later");
    let banner = match ssh::ssh_version().await {
        Ok(banner) => banner,
        Err(reason) => return broken(reason, fix + ", where only you and root can change it"),
    };
    match release(&banner) {
        Some(release) if release >= OLDEST_OPENSSH => Finding::Fine(banner),
        Some(_) => broken(format!("{banner} is too old"), fix),
        None => broken(format!("ssh is not OpenSSH: {banner}"), fix),
    }
}

/// The major and minor version in what `ssh -V` prints.
fn release(banner: &str) -> Option<(u32, u32)> {
    let (_, version) = banner.split_once("OpenSSH_")?;
    let mut numbers = version.split(|character: char| !character.is_ascii_digit());
    let major = numbers.next()?.parse().ok()?;
    let minor = numbers.next()?.parse().ok()?;
    Some((major, minor))
}

pub async fn shim() -> Finding {
    let fix = "install both programs from one checkout: packaging/quickstart.sh";
    let Ok(program) = shim_program() else {
        return broken("it is neither beside sshmcpd nor on PATH", fix);
    };
    let program = program.display();
    match connect::installed_version("ssh-mcp").await {
        Some(version) if version == VERSION => Finding::Fine(format!("{program}, {version}")),
        Some(version) => broken(format!("{program} is {version}, and sshmcpd is {VERSION}"), fix),
        None => broken(format!("{program} does not run"), fix),
    }
}

pub fn clients() -> Vec<Finding> {
    let findings: Vec<_> = Client::value_variants().iter().copied().filter_map(client).collect();
    if findings.is_empty() {
        return vec![warning("no client's user settings name ssh-mcp", "sshmcpd setup")];
    }
    findings
}

/// `None` if the client has no entry for ssh-mcp.
fn client(client: Client) -> Option<Finding> {
    let title = client.title();
    let settings = match client.open() {
        Ok(settings) => settings,
        Err(error) => return Some(warning(format!("{title}: {error:#}"), "correct that file")),
    };
    let command = settings.command()?;
    let fix = format!("sshmcpd setup --client {}", client.to_possible_value()?.get_name());
    Some(if connect::find_program(&command).is_none() {
        broken(format!("{title} starts {command}, which is not there"), fix)
    } else if let Some(audience) = settings.audience()
        && !audience.is_empty()
        && audience.parse() != Ok(Audience::Model)
    {
        warning(
            format!("{title} has {AUDIENCE_VARIABLE}={audience}, which does not suit its model"),
            format!("remove that variable from {}", settings.path.display()),
        )
    } else {
        Finding::Fine(format!("{title} starts {command}"))
    })
}

pub async fn daemon(paths: &Paths) -> Finding {
    let status = match ask::status(paths).await {
        Ok(Some(status)) => status,
        Ok(None) => return Finding::Fine("not running; the first call starts it".into()),
        Err(error) => {
            let log = paths.daemon_log();
            let fix = format!("sshmcpd stop, or end its process; see {}", log.display());
            return broken(format!("{error:#}"), fix);
        }
    };
    if status.version != VERSION {
        let what = format!("version {} runs, and {VERSION} is installed", status.version);
        return warning(what, "sshmcpd stop");
    }
    if !uses(&status, &paths.profiles()) || !uses(&status, &paths.notes()) {
        return warning(
            "it was started with another XDG_CONFIG_HOME or XDG_STATE_HOME, and uses other files",
            "sshmcpd setup --undo && sshmcpd stop && sshmcpd setup",
        );
    }
    let window = if status.window { "a window" } else { "no window" };
    Finding::Fine(format!("running as pid {}, with {window} attached", status.pid))
}

fn uses(status: &Status, path: &Path) -> bool {
    status.files.iter().any(|file| Path::new(&file.path) == path)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_release_is_read_from_the_banner() {
        for (banner, release) in [
            ("OpenSSH_9.2p1 Debian-2, OpenSSL 3.0.17", Some((9, 2))),
            ("OpenSSH_10.0p2, LibreSSL 3.3.6", Some((10, 0))),
            ("Dropbear v2022.83", None),
        ] {
            assert_eq!(super::release(banner), release);
        }
    }
}
