//! Classifying the caller's shell text for one host: first by the text, then by what the host has
//! in the scripts that it runs and at the paths that it deletes or overwrites.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{bail, ensure};
use itertools::Itertools;
use ssh_mcp_classify::{
    Action, AffectedPath, Context, Dialect, FileHistory, Found, GlobCopy, MAX_COMMAND_BYTES, Tilde,
    Verdict, classify_after, classify_for_device, fold,
};

use super::known_scripts::{KnownScripts, add_digests};
use super::resolve::Resolved;
use super::{Elevator, Reader};
use crate::config::profiles::ShellSetting;
use crate::inspect::reader::Look;
use crate::plan::{ClassifiedCommand, ExecOptions, KnownScript, Step};
use crate::ssh::Facts;
use crate::support::threads::off_thread;

const MAX_BATCH: usize = 100;
/// More text than this is classified off the thread that serves other calls.
const QUICK_BYTES: usize = 1 << 10;

pub fn check_limits(texts: &[String]) -> anyhow::Result<()> {
    ensure!(texts.len() <= MAX_BATCH, "a batch holds at most {MAX_BATCH} commands; split it");
    for text in texts {
        ensure!(
            text.len() <= MAX_COMMAND_BYTES,
            "a command holds at most 256 KiB; send large content as a file"
        );
        ensure!(!text.contains('\0'), "a command cannot hold a NUL byte");
    }
    Ok(())
}

impl Reader {
    /// `written` holds the files that the same call writes before the commands run.
    pub async fn classify(
        &self,
        texts: &[String],
        options: &ExecOptions,
        written: Vec<KnownScript>,
    ) -> anyhow::Result<Vec<ClassifiedCommand>> {
        self.classify_list(texts, options, written, false).await
    }

    /// Like [`Self::classify`], for a list that may be one that ends at its first failure.
    pub async fn classify_list(
        &self,
        texts: &[String],
        options: &ExecOptions,
        written: Vec<KnownScript>,
        stops_on_failure: bool,
    ) -> anyhow::Result<Vec<ClassifiedCommand>> {
        check_limits(texts)?;
        let Some(facts) = self.facts_if_posix().await? else {
            return for_device(texts.to_vec(), self.access.profile.login.shell).await;
        };
        ensure!(
            options.user.is_none() || facts.container.is_none() || facts.has_sudo_or_doas,
            "`user` needs sudo, which this container lacks; as its root, run su or runuser in the command"
        );
        let mut scripts = KnownScripts::new(self, written);
        let mut given = Given {
            texts: texts.to_vec(),
            options: options.clone(),
            stops_on_failure,
            facts,
            homes: self.homes_of_other_users(options).await?,
            earlier: self.earlier.clone(),
            scripts: scripts.contents(),
            found_scripts: Vec::new(),
            scratch: Vec::new(),
            temporary: Vec::new(),
            glob_names: BTreeMap::new(),
        };
        let mut verdicts = given.verdicts().await;
        // A script that is new to us may run another one, which is then looked at in its turn.
        while scripts.look_at_host(self, &verdicts).await? {
            given.scripts = scripts.contents();
            given.found_scripts = scripts.fetched();
            verdicts = given.verdicts().await;
        }
        check_judged(&verdicts)?;

        let mut resolved = Resolved::default();
        resolved.look_at_host(self, &verdicts).await?;
        if !resolved.glob_names.is_empty() {
            given.glob_names = resolved.glob_names.clone();
            verdicts = given.verdicts().await;
        }
        given.temporary = resolved.temporary_directories();
        given.scratch = self.scratch_among(&verdicts, &resolved).await;
        if !given.scratch.is_empty() || !given.temporary.is_empty() {
            verdicts = given.verdicts().await;
        }
        check_judged(&verdicts)?;
        resolved.look_at_host(self, &verdicts).await?;

        let mut commands = Vec::new();
        for (text, verdict) in texts.iter().zip(verdicts) {
            let scripts = scripts.read_by(&verdict);
            let mut command =
                ClassifiedCommand { scripts, ..ClassifiedCommand::new(text, verdict) };
            tighten(&mut command, &resolved);
            tighten_by_mounts(&mut command.verdict, &resolved, &given.facts);
            command.watched = self.files_to_watch(&command.verdict, &resolved, &given.facts);
            commands.push(command);
        }
        if self.look == Look::Close {
            add_digests(self, &mut commands).await?;
        }
        Ok(commands)
    }
}

async fn for_device(
    texts: Vec<String>,
    shell: ShellSetting,
) -> anyhow::Result<Vec<ClassifiedCommand>> {
    let dialect = match shell {
        ShellSetting::Auto => Dialect::Unknown,
        ShellSetting::Raw => Dialect::Device,
        ShellSetting::PowerShell => Dialect::PowerShell,
    };
    let classify =
        move |text: &String| ClassifiedCommand::new(text, classify_for_device(text, dialect));
    let commands = off_thread(move || texts.iter().map(classify).collect_vec()).await;
    check_judged(commands.iter().map(|command| &command.verdict))?;
    Ok(commands)
}

fn check_judged<'a>(verdicts: impl IntoIterator<Item = &'a Verdict>) -> anyhow::Result<()> {
    match verdicts.into_iter().find_map(|verdict| verdict.over_limit.as_ref()) {
        Some(limit) => bail!("{limit}"),
        None => Ok(()),
    }
}

/// Tightens the verdict with where its paths really lead.
fn tighten(command: &mut ClassifiedCommand, resolved: &Resolved) {
    let ClassifiedCommand { verdict, real_paths, .. } = command;
    for index in 0..verdict.targets.len() {
        let target = &verdict.targets[index];
        if target.glob {
            continue;
        }
        let found = resolved.found(target);
        if let Found::At { real, .. } = found
            && *real != fold(&target.path)
        {
            real_paths.push(real.clone());
        }
        verdict.resolve(index, found);
    }
}

/// In a container, a mounted path is judged by its path on the host too.
fn tighten_by_mounts(verdict: &mut Verdict, resolved: &Resolved, facts: &Facts) {
    let Some(container) = &facts.container else { return };
    let path_of = |target: &AffectedPath| {
        // To delete all that is in a directory is as bad as to delete it.
        let written = target.path.strip_suffix("/*").unwrap_or(&target.path);
        resolved.real(target).map_or_else(|| fold(written), str::to_owned)
    };
    for index in 0..verdict.targets.len() {
        let target = verdict.targets[index].clone();
        for on_host in facts.on_host(&path_of(&target), target.action == Action::DeleteTree) {
            verdict.resolve_on_host(index, &on_host, resolved.found(&target));
        }
    }
    container.mounts().for_each(|(inside, on_host)| verdict.resolve_mount(inside, on_host));
    verdict.resolve_moves(|target| container.on_host(&path_of(target)).is_some());
}

/// All that the classifier is given.
#[derive(Clone)]
struct Given {
    texts: Vec<String>,
    options: ExecOptions,
    stops_on_failure: bool,
    facts: Arc<Facts>,
    homes: BTreeMap<String, String>,
    earlier: Arc<[Step]>,
    scripts: Arc<BTreeMap<String, String>>,
    found_scripts: Vec<String>,
    scratch: Vec<String>,
    temporary: Vec<String>,
    glob_names: BTreeMap<GlobCopy, Vec<String>>,
}

impl Given {
    async fn verdicts(&self) -> Vec<Verdict> {
        // A short command can run a long script, so the scripts count too.
        let all_text = self.texts.iter().chain(&self.options.stdin).chain(self.scripts.values());
        let variables = self.options.env.iter().map(|(_, value)| value);
        let bytes: usize = all_text.chain(variables).map(String::len).sum();
        if bytes <= QUICK_BYTES && self.earlier.is_empty() {
            return self.classify();
        }
        let this = self.clone();
        off_thread(move || this.classify()).await
    }

    fn classify(&self) -> Vec<Verdict> {
        let mut history = self.history();
        let context = self.context(&self.options);
        let mut verdicts = Vec::new();
        for text in &self.texts {
            verdicts.push(classify_after(&mut history, text, &context));
            if self.stops_on_failure {
                history.record_success();
            }
        }
        verdicts
    }

    /// What the earlier steps of a plan will have done to files.
    fn history(&self) -> FileHistory {
        let mut history = FileHistory::default();
        for step in self.earlier.iter() {
            if let Step::Write(write) = step {
                for file in &write.files {
                    let content = file.content.text(MAX_COMMAND_BYTES).map(str::to_owned);
                    history.record_write(fold(&file.path), content.clone());
                    history.record_write(file.real_path(), content);
                }
            }
            let Some(options) = step.exec_options() else { continue };
            for command in step.commands() {
                let _ = classify_after(&mut history, &command.text, &self.context(options));
                // A plan ends at a command that fails, but does not wait for a job.
                if matches!(step, Step::Exec(_)) {
                    history.record_success();
                }
            }
        }
        history
    }

    fn context<'a>(&'a self, options: &'a ExecOptions) -> Context<'a> {
        let tilde = match &options.user {
            Some(user) => {
                self.homes.get(user).map_or(Tilde::Unknown, |home| Tilde::OtherHome(home))
            }
            None if options.run_as.is_root() && self.facts.elevator != Elevator::AlreadyRoot => {
                Tilde::OtherHome(&self.facts.root_home)
            }
            None => Tilde::Login,
        };
        Context {
            tilde,
            cwd: options.cwd.as_deref(),
            home: Some(&self.facts.home),
            sudo: options.run_as.is_root() || options.user.is_some(),
            user: options.user.as_deref(),
            no_bash: !self.facts.has_bash,
            scripts: Some(&self.scripts),
            found_scripts: &self.found_scripts,
            stdin: options.stdin.as_deref(),
            env: &options.env,
            resolves_paths: true,
            scratch: &self.scratch,
            temporary: &self.temporary,
            glob_names: Some(&self.glob_names),
        }
    }
}
