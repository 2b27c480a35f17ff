//! `ssh_exec`.

mod report;

use std::time::Duration;

use anyhow::{anyhow, ensure};
use ssh_mcp_protocol::tools::exec::Exec;

use self::report::Report;
use super::Work;
use crate::audit::summarise;
use crate::gate::{self, Plan, Target};
use crate::host::Setting;

const DEFAULT_TIMEOUT_MS: u64 = 30_000;

pub async fn plan(target: &Target, call: Exec) -> anyhow::Result<(Plan, Work)> {
    gate::check_limits(&call.command)?;
    let cwd = call.cwd.filter(|cwd| !cwd.is_empty());
    let cwd = match target.facts_if_posix().await? {
        Some(facts) => cwd
            .map(|cwd| facts.absolute(&cwd))
            .transpose()
            .map_err(|reason| anyhow!("bad argument `cwd`: {reason}"))?,
        None => {
            ensure!(
                cwd.is_none() && !call.sudo,
                "this host has no POSIX shell, so it takes a bare command: no cwd and no sudo"
            );
            None
        }
    };
    let setting = Setting { cwd, sudo: call.sudo };
    let texts = call.command.into_vec();
    let commands = gate::judge(target, texts.clone(), &setting).await?;
    let limit =
        Duration::from_millis(call.timeout.filter(|&ms| ms > 0).unwrap_or(DEFAULT_TIMEOUT_MS));
    let plan = Plan {
        summary: summarise(&texts[0], texts.len()),
        previewer: gate::previewer(&commands, setting.cwd.clone()),
        commands: commands.clone(),
        setting,
        ask: call.ask,
        claim: call.description,
        ..Plan::default()
    };
    let work = Work::new(async move |permit| {
        let batch = permit.run_commands(limit).await;
        permit.target.memory(|memory| {
            memory.commands += batch.ran.len() as u64;
            for (path, content) in commands
                .iter()
                .take(batch.ran.len())
                .flat_map(|command| &command.verdict.written_scripts)
            {
                memory.remember_script(path.clone(), content.clone());
            }
        });
        Ok(Report { commands: &commands, permit: &permit, limit }.of(batch))
    });
    Ok((plan, work.if_refused(move |refusal| report::refused(texts, &refusal))))
}
