//! Choosing a plan's safeguards from the call's arguments and its profile.

use anyhow::{bail, ensure};
use itertools::Itertools;
use ssh_mcp_classify::{Class, NamedAsset, fold, is_virtual};
use ssh_mcp_protocol::tools::undo::SafeguardArguments;

use super::changes::{saved_as, survey};
use super::{HostAccess, Reader};
use crate::call::Unsaved;
use crate::config::profiles::UndoLimits;
use crate::plan::{ClassifiedCommand, RunAs, Safeguards, Saving, Step};

impl HostAccess {
    pub async fn safeguards(
        &self,
        steps: &[Step],
        asked: &SafeguardArguments,
    ) -> anyhow::Result<Safeguards> {
        let may_change = |step: &Step| match step {
            Step::Exec(exec) => exec.commands.iter().any(|one| one.verdict.class() > Class::Read),
            Step::Read(_) | Step::Tunnel(_) | Step::Terminal(_) => false,
            _ => true,
        };
        if !steps.iter().any(may_change) {
            return Ok(Safeguards::default());
        }
        let Some(facts) = self.facts_if_posix().await? else {
            return Ok(Safeguards { saving: Saving::Ruled, ..Safeguards::default() });
        };
        let also_saved = self.reader(RunAs::Login).paths_to_save(&asked.save, steps).await?;
        let (saving, databases) = (self.saving(asked), self.profile.databases.clone());
        let mut own = Safeguards { saving, also_saved, databases, ..Safeguards::default() };
        let groups = own.groups_of_places(steps);
        let is_named =
            |one: &&Unsaved| groups.iter().flatten().any(|place| place.path.text == one.place);
        own.unsaved =
            self.memory(|memory| memory.unsaved.iter().filter(is_named).cloned().collect());
        let mut login = self.login_guard(steps, asked, &facts).await?;
        let commands = || steps.iter().flat_map(Step::commands);
        let saves_as_root = own.saving == Saving::On
            && (commands().any(|one| saved_as(&own.places_of(one)).is_root())
                || own.assets_in(steps).iter().any(|asset| asset.privileged));
        let mut lacks_root_shell = false;
        if saves_as_root || login.as_ref().is_some_and(|login| login.run_as.is_root()) {
            let privileged = commands().filter(|command| command.verdict.privileged());
            let words = privileged.filter_map(|command| command.verdict.simple.clone()).collect();
            lacks_root_shell = self.connection().await?.lacks_root_shell_beside(words).await?;
        }
        if let Some(login) =
            login.as_mut().filter(|login| lacks_root_shell && login.run_as.is_root())
        {
            login.obstacle = Some("sudo allows only the command itself");
        }
        // A single call finds this out as it runs, and is planned again. A plan must not stop halfway.
        let overwrites =
            |one: &ClassifiedCommand| own.places_of(one).iter().any(|place| place.overwrites);
        if steps.len() > 1 && own.saving == Saving::On && commands().any(overwrites) {
            own.unsaved = survey(&self.reader(RunAs::Login), &own, steps).await?.unsaved;
        }
        Ok(Safeguards { lacks_root_shell, login, ..own })
    }

    fn saving(&self, asked: &SafeguardArguments) -> Saving {
        // An edit that switches saving off counts only once it is confirmed.
        if self.policies.iter().all(|policy| policy.undo == Some(UndoLimits::NOTHING)) {
            Saving::Ruled
        } else if asked.undo == Some(false) {
            Saving::Off
        } else {
            Saving::On
        }
    }
}

impl Reader {
    /// What `save` names, with its paths made absolute. They start at the commands' directory, if those share one.
    pub async fn paths_to_save(
        &self,
        given: &[String],
        steps: &[Step],
    ) -> anyhow::Result<Vec<String>> {
        let directories = steps.iter().filter_map(Step::exec_options).map(|options| &options.cwd);
        let cwd = directories.dedup().exactly_one().ok().and_then(Option::as_ref);
        let from_cwd = |path: &String| match cwd {
            Some(cwd) if !path.is_empty() && !path.starts_with(['/', '~']) => {
                format!("{cwd}/{path}")
            }
            _ => path.clone(),
        };
        let (assets, given): (Vec<String>, Vec<String>) =
            given.iter().cloned().partition(|text| NamedAsset::parse(text).is_some());
        let paths = self.paths(&given.iter().map(from_cwd).collect_vec()).await?;
        if let Some(path) = paths.iter().find(|path| is_virtual(&format!("{}/", fold(path)))) {
            bail!("bad argument `save`: {path} belongs to the kernel, and holds no stored files");
        }
        for path in paths.iter().filter(|_| self.guards_paths()) {
            ensure!(
                !path.contains(['*', '?']),
                "bad argument `save`: this profile's pathSecurity allows no glob"
            );
            self.check_tree(path, &self.real_path(path).await?)?;
        }
        Ok([paths, assets].concat())
    }
}
