//! A container on a host. Its connection is a login of its own, on which every shell starts behind
//! `docker exec` or `podman exec`. So all that works on a host works there, with the same scripts.

use std::sync::Arc;

use itertools::Itertools;
use serde::Deserialize;
use ssh_mcp_classify::fold;

use super::channel::ChannelMode;
use crate::plan::RunAs;
use crate::ssh::error::HostError;
use crate::support::digest;
use crate::support::quote::quote;
use crate::support::wording::some_of;

/// A shorter start of an id could be meant as a name.
const SHORT_ID: usize = 12;

#[derive(Debug)]
pub struct Container {
    engine: String,
    /// A container that takes over the name may have other mounts and another user.
    id: String,
    /// Where its commands start.
    pub directory: String,
    mounts: Vec<Mount>,
}

/// What `inspect` says, in the fields that both engines share.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct About {
    #[serde(alias = "ID")]
    id: String,
    name: String,
    state: State,
    config: Config,
    mounts: Option<Vec<Mount>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct State {
    status: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Config {
    #[serde(default)]
    working_dir: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Mount {
    /// Empty for a tmpfs.
    #[serde(default)]
    source: String,
    destination: String,
}

impl Container {
    /// Shell text for the host, whose output [`Self::parse`] reads.
    pub fn finding(name: &str) -> String {
        format!("container={}\n{}", quote(name), ssh_mcp_host::shell::FIND_CONTAINER.text)
    }

    pub fn parse(name: &str, output: &str) -> Result<Arc<Self>, HostError> {
        let lines = || output.lines().filter_map(|line| line.split_once('='));
        let all = |key: &str| {
            lines()
                .filter(|line| line.0 == key && !line.1.is_empty())
                .map(|line| line.1)
                .collect_vec()
        };
        let fail = |reason: String| Err(HostError::Other(reason));
        let (Some(engine), Some(about)) = (all("engine").pop(), all("about").pop()) else {
            return fail(why_not_found(name, &all("running"), &all("refusal")));
        };
        let [About { id, name: own_name, state, config, mounts }] = serde_json::from_str(about)
            .map_err(|error| {
                HostError::Other(format!("{engine} inspect cannot be read: {error}"))
            })?;
        let own_name = own_name.trim_start_matches('/');
        if own_name != name && name.len() < SHORT_ID {
            return fail(format!(
                "no container is called {name}, which only starts the id of {own_name}"
            ));
        } else if state.status != "running" {
            return fail(format!(
                "the container {name} is {}. Its output can still be read with ssh_log_tail",
                state.status
            ));
        } else if !all("no_shell").is_empty() {
            return fail(format!(
                "the container {name} has no shell (sh), so nothing can work inside it. Read its output \
                 with ssh_log_tail, and reach its files on the host, through its mounts or docker cp"
            ));
        }
        // These go into the login line, which any login shell must read alike.
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "/._-".contains(letter);
        if !engine.chars().chain(id.chars()).all(is_plain) {
            return fail(format!("the path {engine} has characters that cannot be passed on"));
        }
        let mut mounts = mounts.unwrap_or_default();
        mounts.iter_mut().for_each(|mount| mount.destination = fold(&mount.destination));
        let directory = fold(&config.working_dir);
        Ok(Arc::new(Self { engine: engine.to_owned(), id, directory, mounts }))
    }

    /// Makes a line that starts a shell on the host start it in here.
    pub fn entering(&self, line: &str, mode: ChannelMode, user: RunAs) -> String {
        let Self { engine, id, .. } = self;
        // The usual keys for detaching start with Ctrl-P, which programs have a use for.
        let terminal =
            if mode == ChannelMode::Terminal { " -t --detach-keys ctrl-_,ctrl-_" } else { "" };
        let root = if user.is_root() { " -u 0" } else { "" };
        line.replacen("exec ", &format!("exec {engine} exec -i{terminal}{root} {id} "), 1)
    }

    /// Each mounted path, with its path on the host.
    pub fn mounts(&self) -> impl Iterator<Item = (&str, &str)> {
        let lasting = self.mounts.iter().filter(|mount| mount.source.starts_with('/'));
        lasting.map(|mount| (mount.destination.as_str(), mount.source.as_str()))
    }

    /// It differs if a container that took over the name has other data at the same paths.
    pub fn digest_of_mounts(&self) -> String {
        let lines = self.mounts().sorted().map(|(inside, on_host)| format!("{inside}\0{on_host}"));
        digest::of(lines.collect_vec().join("\n").as_bytes())
    }

    /// Where a folded path is on the host, if it is mounted from there.
    pub fn on_host(&self, path: &str) -> Option<String> {
        let around =
            self.mounts.iter().filter_map(|mount| Some((mount, below(&mount.destination, path)?)));
        let (mount, rest) = around.min_by_key(|(_, rest)| rest.len())?;
        mount.source.starts_with('/').then(|| fold(&format!("{}/{rest}", mount.source)))
    }

    /// The same, and then each path of the host's that is mounted further down.
    pub fn tree_on_host(&self, path: &str) -> Vec<String> {
        let inside = self.mounts.iter().filter(|mount| below(path, &mount.destination).is_some());
        let paths = [path].into_iter().chain(inside.map(|mount| mount.destination.as_str()));
        paths.filter_map(|path| self.on_host(path)).unique().collect()
    }
}

fn below<'a>(directory: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(directory.trim_end_matches('/'))?;
    (rest.is_empty() || rest.starts_with('/')).then_some(rest)
}

fn why_not_found(name: &str, running: &[&str], refusal: &[&str]) -> String {
    let mut reason = format!("this login finds no container {name} with docker or podman");
    if !running.is_empty() {
        reason += &format!(". Running: {}", some_of(running));
    }
    if let Some(words) = refusal.last() {
        reason += &format!(
            ". The engine said: {words}. `container` does not go through the host's sudo, so the login \
             needs the group docker; else use ssh_exec with sudo docker exec"
        );
    }
    reason
}

#[test]
fn a_path_is_on_the_host_by_the_mount_that_is_nearest() {
    let mounts =
        [("/srv/app", "/app"), ("/etc/app", "/app/conf"), ("", "/app/tmp"), ("/", "/host")];
    let mounts = mounts.map(|(source, destination)| Mount {
        source: source.into(),
        destination: destination.into(),
    });
    let container = Container {
        engine: String::new(),
        id: String::new(),
        directory: String::new(),
        mounts: mounts.into(),
    };
    for (path, expected) in [
        ("/app/a", "/srv/app/a"),
        ("/app/conf/a", "/etc/app/a"),
        ("/app/config", "/srv/app/config"),
        ("/app/tmp/a", ""),
        ("/application", ""),
        ("/host/etc", "/etc"),
        ("/app", "/srv/app /etc/app"),
        ("/", "/srv/app /etc/app /"),
    ] {
        assert_eq!(container.tree_on_host(path).join(" "), expected, "{path}");
    }
}
