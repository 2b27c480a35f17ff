//! Finding the checkpoints in a host's stores. `store.sh` describes their format.

use anyhow::{bail, ensure};
use itertools::Itertools;
use ssh_mcp_classify::Kind;
use ssh_mcp_host::reading;

use crate::audit::entry::{Entry, SavedBy};
use crate::inspect::{Elevator, ReadScript, Reader};
use crate::plan::{OLD_VERSIONS, RunAs, SavedChange, key_of};
use crate::support::wording::count;

const LATEST_FORMAT: u32 = 2;

/// The marks of `changes.sh`.
#[derive(Clone, Copy, strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
enum Mark {
    Checkpoints,
    /// The newest old version of a path.
    Version,
    Versions,
    End,
}

#[derive(Clone, Copy)]
enum Wanted<'a> {
    All,
    Change(&'a str),
    /// Those that may have changed this path.
    Path(&'a str),
}

impl Reader {
    /// The login's changes, and with `sudo` root's too, the latest first.
    pub async fn all_changes(&self, sudo: bool) -> anyhow::Result<Vec<SavedChange>> {
        let checkpoints = self.checkpoints(Wanted::All, sudo).await?;
        let changes =
            checkpoints.into_iter().into_grouping_map_by(|one| (one.id.clone(), one.run_as));
        let joined = changes.reduce(|latest, _, earlier| SavedChange {
            bytes: latest.bytes + earlier.bytes,
            is_undone: latest.is_undone && earlier.is_undone,
            ..latest
        });
        Ok(joined
            .into_values()
            .sorted_by_key(|change| (-change.made_at_ms, change.id.clone()))
            .collect())
    }

    /// The checkpoints of a change that are not yet undone, the latest first. There are none if the
    /// audit log shows that the change was made on other hosts only.
    pub async fn change_to_undo(&self, id: &str, sudo: bool) -> anyhow::Result<Vec<SavedChange>> {
        let logged = self.access.record.lines_of_change(id).await;
        let login = &self.access.profile.login;
        let host = Some(login.to_string());
        let is_here = |entry: &&Entry| entry.host == host && entry.container == login.container;
        let here: Vec<&Entry> = logged.iter().filter(is_here).collect();
        if let Some(line) = logged.iter().find(|line| line.host == host && here.is_empty()) {
            match &line.container {
                Some(name) => {
                    bail!("change {id} was made in a container; repeat with container: {name}")
                }
                None => bail!("change {id} was made on the host; repeat without `container`"),
            }
        }
        if let Some(container) = &self.facts().await?.container {
            let mounts = container.digest_of_mounts();
            ensure!(
                here.iter().filter_map(|line| line.mounts.as_ref()).all(|then| *then == mounts),
                "the container was recreated with other mounts since change {id}, so its paths may \
                 lead to other data. Nothing was touched"
            );
        }
        let was_saved_by = |who: SavedBy| here.iter().any(|entry| entry.saved_by == Some(who));
        ensure!(
            sudo || !was_saved_by(SavedBy::Root),
            "change {id} was made as root; repeat with sudo: true. Nothing was touched"
        );
        let mut parts = self.checkpoints(Wanted::Change(id), sudo).await?;
        if parts.is_empty() && logged.is_empty() {
            let advice = if sudo { "" } else { ", and with sudo: true also root's" };
            bail!("change {id} is unknown here; with no id, ssh_undo lists the changes{advice}");
        } else if parts.is_empty() && was_saved_by(SavedBy::Nobody) {
            bail!("change {id} ran on this host without being saved, so it cannot be undone here");
        } else if parts.is_empty() && !here.is_empty() {
            let recreated = if login.container.is_some() {
                ", or its container was restarted or recreated"
            } else {
                ""
            };
            bail!("change {id} has expired or was purged{recreated}, so it cannot be undone");
        }
        let was_saved = !parts.is_empty();
        parts.retain(|part| !part.is_undone);
        ensure!(!was_saved || !parts.is_empty(), "change {id} has already been undone");
        for part in &parts {
            ensure!(
                part.format <= LATEST_FORMAT,
                "change {id} was saved by a later version of ssh-mcp; undo it with that one"
            );
            ensure!(
                part.format > 0,
                "what was saved of change {id} is damaged, so nothing was touched"
            );
        }
        Ok(parts)
    }

    /// What the audit log says about the packages that a change has replaced on this host.
    pub async fn about_packages(&self, id: &str) -> Option<String> {
        let host = Some(self.access.profile.login.to_string());
        let logged = self.access.record.lines_of_change(id).await.into_iter();
        logged.filter(|entry| entry.host == host).find_map(|entry| entry.reinstall)
    }

    /// The latest checkpoint that changed the path, or else its newest old version. What an undo did
    /// does not count, so that each restore goes one change further back.
    pub async fn last_change_of(
        &self,
        path: &str,
        sudo: bool,
    ) -> anyhow::Result<Option<SavedChange>> {
        for candidate in self.checkpoints(Wanted::Path(path), sudo).await? {
            if candidate.version_of.is_some() {
                return Ok(Some(candidate));
            } else if candidate.is_undone
                || candidate.is_of_undo
                || candidate.kind.is_some()
                || candidate.format != LATEST_FORMAT
            {
                continue;
            }
            let checkpoint = self.for_store_of(&candidate).load(&candidate).await?;
            let mut differences = checkpoint.differences.iter().enumerate();
            if differences
                .any(|(index, one)| *one.path == *path.as_bytes() && !checkpoint.is_done(index))
            {
                return Ok(Some(candidate));
            }
        }
        Ok(None)
    }

    /// This is the one look as root that needs no approval first: the person could not be told what
    /// an undo does without it. It reads root's own store and the paths that are listed there.
    pub(super) fn for_store_of(&self, change: &SavedChange) -> Self {
        self.access.reader(change.run_as)
    }

    async fn checkpoints(
        &self,
        wanted: Wanted<'_>,
        sudo: bool,
    ) -> anyhow::Result<Vec<SavedChange>> {
        let mut all = self.as_login().in_own_store(wanted).await?;
        if sudo && self.facts().await?.elevator != Elevator::AlreadyRoot {
            let is_read_only = self.access.policies.iter().any(|policy| policy.read_only);
            ensure!(!is_read_only || self.run_as.is_root(), "this profile is read-only");
            all.extend(self.access.reader(RunAs::Root).in_own_store(wanted).await?);
        }
        // Of two old versions, root's is the one that a call with sudo means.
        all.sort_by_key(|checkpoint| (-checkpoint.made_at_ms, !checkpoint.run_as.is_root()));
        Ok(all)
    }

    async fn in_own_store(&self, wanted: Wanted<'_>) -> anyhow::Result<Vec<SavedChange>> {
        let (id, path) = match wanted {
            Wanted::All => (None, None),
            Wanted::Change(id) => (Some(id), None),
            Wanted::Path(path) => (None, Some(path)),
        };
        let script = ReadScript::new(reading::CHANGES)
            .set_optional("id", id)
            .set_optional("part_of_path", path.and_then(|path| path.split(['\n', '\'']).next()))
            .set_optional("key", path.map(|path| key_of(path.as_bytes())));
        let output = self.query(&script).await?;
        let (Some(lines), Some(_)) = (output.find(Mark::Checkpoints), output.find(Mark::End))
        else {
            return Err(output.failure());
        };
        let mut found =
            lines.text().lines().filter_map(|line| parse_line(line, self.run_as)).collect_vec();
        let old = SavedChange {
            id: OLD_VERSIONS.to_owned(),
            run_as: self.run_as,
            format: 1,
            ..SavedChange::default()
        };
        if let Some(version) = output.find(Mark::Version) {
            let (name, summary) = (version.text().into_owned(), "the last old version".to_owned());
            found.push(SavedChange { name, summary, version_of: path.map(str::to_owned), ..old });
        } else if let Some(versions) = output.find(Mark::Versions) {
            let number = count(versions.word(0).unwrap_or(0), "old version");
            let summary = format!("{number} of files, for ssh_file_restore");
            found.push(SavedChange {
                summary,
                bytes: versions.word::<u64>(1).unwrap_or(0) * 1024,
                ..old
            });
        }
        Ok(found)
    }
}

fn parse_line(line: &str, run_as: RunAs) -> Option<SavedChange> {
    let (words, summary) = line.split_once('\t')?;
    let mut words = words.split(' ').peekable();
    let (name, kibibytes) = words.next()?.rsplit_once('.')?;
    let (id, made_at_ms) = name.split_once('.')?;
    let is_undone = words.next()? == "undone";
    let mut format = words.next().and_then(|format| format.parse().ok()).unwrap_or(0);
    let is_of_undo = words.next_if_eq(&"undo").is_some();
    let kind = words.next().map(Kind::named);
    if kind == Some(None) {
        format = LATEST_FORMAT + 1;
    }
    Some(SavedChange {
        id: id.to_owned(),
        name: name.to_owned(),
        run_as,
        made_at_ms: made_at_ms.parse().ok()?,
        summary: summary.to_owned(),
        bytes: kibibytes.parse::<u64>().ok()?.saturating_mul(1024),
        is_undone,
        format,
        is_of_undo,
        kind: kind.flatten(),
        version_of: None,
    })
}
