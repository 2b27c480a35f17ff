//! The text that the window shows for a step.

use std::cmp::Reverse;
use std::time::Duration;

use itertools::Itertools;
use ssh_mcp_classify::{Context, Language, Severity, Verdict, classify, fold};
use ssh_mcp_protocol::text::printable;
use ssh_mcp_protocol::tools::files::Edit;

use super::*;
use crate::inbox::messages::{Block, Role};
use crate::support::quote::quote;
use crate::support::wording::headline;

impl Step {
    /// Everything that the person approves. Options are named only where they are not the default.
    pub(super) fn blocks(&self) -> Vec<Block> {
        let mut blocks = Vec::new();
        if let Self::Write(step) = self {
            blocks.push(Block::plain("Write", step.files.iter().map(write_line).join("\n")));
        }
        let title = if matches!(self, Self::Write(_)) { "Validate" } else { "Command" };
        blocks.extend(command_blocks(title, self.commands()));
        if let Some(options) = self.exec_options() {
            blocks.extend(option_blocks(options));
        }
        let scripts = self.commands().iter().flat_map(|command| &command.scripts);
        let scripts =
            scripts.map(KnownScript::block).sorted_by_key(|(severity, _)| Reverse(*severity));
        blocks.extend(scripts.map(|(_, block)| block));
        match self {
            Self::Read(step) => {
                if let ReadSubject::Named(what) = &step.subject {
                    blocks.push(Block::plain("Reads", what));
                }
            }
            Self::Exec(step) => {
                if step.lends_agent {
                    blocks.push(Block::plain(
                        "SSH agent",
                        "the host can use your keys while this runs",
                    ));
                }
                let usual = [DEFAULT_EXEC_TIMEOUT, PLANNED_READ_TIMEOUT, PLANNED_CHANGE_TIMEOUT];
                if !usual.contains(&step.timeout) {
                    blocks.push(time_limit_block(step.timeout));
                }
                let rules = [
                    step.stops_on_failure.then(|| "stops at the first failure".to_owned()),
                    step.goes_on_as_job.then(|| "goes on as a job if it takes long".to_owned()),
                    step.repeats_for
                        .map(|time| format!("is repeated for up to {} s", time.as_secs())),
                ];
                let rules = rules.into_iter().flatten().join(", and ");
                if !rules.is_empty() {
                    blocks.push(Block {
                        role: Role::Detail,
                        ..Block::plain("How it runs", format!("it {rules}"))
                    });
                }
            }
            Self::StartJob(_) => {
                blocks
                    .push(Block::plain("Detached", "runs on after this call, with no time limit"));
            }
            Self::SignalJob(step) => blocks.push(Block::code("Would stop", &step.job)),
            Self::Write(step) => {
                blocks.extend(step.files.iter().flat_map(edit_blocks));
                blocks.extend(checksums(&step.files));
                blocks.extend(step.timeout.map(time_limit_block));
            }
            Self::Download(step) => {
                let check = if step.verify { "" } else { ", with no checksum" };
                blocks.push(Block::plain("Reads", &step.from));
                if !step.exclude.is_empty() {
                    blocks.push(Block::plain("Except", step.exclude.to_string()));
                }
                blocks.push(Block::plain("Saves as", format!("{}{check}", step.to.display())));
                blocks.extend(step.timeout.map(time_limit_block));
            }
            Self::Tunnel(TunnelStep::Open { remote, local_port, users }) => {
                blocks.push(tunnel_block(remote, *local_port, *users))
            }
            Self::Terminal(step) => blocks.extend(step.blocks()),
            Self::DryRun(dry) => blocks.extend(dry.plan.steps.iter().flat_map(Self::blocks)),
            Self::Undo(step) => blocks.extend(step.blocks()),
            Self::Tunnel(TunnelStep::Close { .. } | TunnelStep::List) => {}
        }
        blocks
    }
}

fn command_blocks(title: &str, commands: &[ClassifiedCommand]) -> Vec<Block> {
    if let [only] = commands {
        return vec![Block::code(title, &only.text)];
    }
    let mut blocks = Vec::new();
    for (number, command) in (1..).zip(commands) {
        blocks.push(Block::code(format!("{title} {number} of {}", commands.len()), &command.text));
    }
    blocks
}

fn option_blocks(options: &ExecOptions) -> Vec<Block> {
    // Running as root is in the request's heading.
    let ExecOptions { cwd, run_as: _, user, env, stdin, tty, shell, signals_guard: _ } = options;
    let mut blocks = Vec::from_iter(user.as_ref().map(|user| Block::plain("As the user", user)));
    if let Some(cwd) = cwd {
        blocks.push(Block::plain("Directory", cwd));
    }
    if !env.is_empty() {
        let variables =
            env.iter().map(|(name, value)| format!("{name}={}", quote(value))).join("\n");
        blocks.push(Block::code("Environment", variables));
    }
    if let Some(input) = stdin {
        blocks.push(Block::code("Input", input));
    }
    if *tty {
        blocks.push(Block::plain("Terminal", "runs on a terminal of its own"));
    }
    if let Some(name) = shell {
        blocks.push(Block::plain("Named shell", name));
    }
    blocks
}

impl KnownScript {
    /// What the window shows of it, and how bad it is by itself.
    pub fn block(&self) -> (Severity, Block) {
        let origin = match self.origin {
            ScriptOrigin::Unchanged => "as this session wrote it",
            ScriptOrigin::Changed => "CHANGED on the host, as it is there now",
            ScriptOrigin::Fetched(_) => "as it is on the host now",
            ScriptOrigin::ThisCall => "as this call writes it",
            ScriptOrigin::Unchecked => "as far as is known; NOT CHECKED on the host",
        };
        let title = format!("{}, {origin}", self.path);
        let verdict = classify(&self.content, &Context::default());
        // Nothing that the agent wrote is kept from the person.
        let block = variables_block(&title, &self.content, &verdict)
            .filter(|_| self.origin == ScriptOrigin::Fetched(Language::Shell))
            .unwrap_or_else(|| Block::code(title, &self.content));
        let is_shell =
            !matches!(self.origin, ScriptOrigin::Fetched(Language::Sql | Language::Other));
        let severity = if is_shell { verdict.severity() } else { Severity::RISKY };
        (severity, Block { role: Role::Script(self.path.clone()), ..block })
    }
}

/// For a file that only sets variables. Its values are often secrets, and are left out.
pub fn variables_block(title: &str, content: &str, verdict: &Verdict) -> Option<Block> {
    let may_be_other_language = content.starts_with("#!") && !headline(content, 80).ends_with("sh");
    let names = || format!("only sets {}", verdict.variables_set.iter().join(", "));
    (verdict.only_sets_variables() && !may_be_other_language).then(|| Block::plain(title, names()))
}

fn time_limit_block(limit: Duration) -> Block {
    Block::plain("Time limit", format!("{} s", limit.as_secs_f64()))
}

fn write_line(file: &FileWrite) -> String {
    let WriteOptions { mode, owner, holds_secret, run_as, verify, overwrite, merges, exclude } =
        &file.options;
    let mut details = Vec::new();
    if file.real_path() != fold(&file.path) {
        details.push(format!("which is {}", file.real_path()));
    }
    match &file.content {
        Content::Local(listing) => details.push(listing.to_string()),
        Content::Remote(source) => details.push(format!("from {source} ({} bytes)", source.bytes)),
        Content::Bytes(_) | Content::Edits(_) | Content::Append(_) => {}
    }
    if let Some(mode) = mode {
        details.push(format!("mode {mode}"));
    } else if *holds_secret {
        details.push("mode 600 if it is new".to_owned());
    }
    if let Some(owner) = owner {
        details.push(format!("owner {owner}"));
    }
    if run_as.is_root() {
        details.push("as root".to_owned());
    }
    if *merges {
        details.push("keeping what else is there".to_owned());
    }
    if !exclude.is_empty() {
        details.push(format!("except {exclude}"));
    }
    if !overwrite {
        details.push("only if nothing is there".to_owned());
    }
    if !verify {
        details.push("with no checksum".to_owned());
    }
    let line = [vec![file.path.clone()], details].concat().join(", ");
    printable(&line).to_string()
}

/// They show only until the preview has the file's diff.
fn edit_blocks(file: &FileWrite) -> Vec<Block> {
    let blocks = match &file.content {
        Content::Edits(edits) => edits.iter().map(edit_block).collect(),
        Content::Append(text) => vec![Block::diff("Append", signed('+', text))],
        _ => Vec::new(),
    };
    let role = || Role::ChangeTo(file.path.clone());
    blocks.into_iter().map(|block| Block { role: role(), ..block }).collect()
}

fn checksums(files: &[FileWrite]) -> Option<Block> {
    let line = |file: &FileWrite| match &file.content {
        Content::Bytes(Blob { bytes, sha256 }) => {
            Some(format!("{}: {} bytes, sha256 {sha256}", printable(&file.path), bytes.len()))
        }
        _ => None,
    };
    let text = files.iter().filter_map(line).join("\n");
    (!text.is_empty()).then(|| Block { role: Role::Detail, ..Block::plain("Checksums", text) })
}

fn signed(sign: char, text: &str) -> String {
    text.split('\n').map(|line| format!("{sign}{line}\n")).collect()
}

fn edit_block(edit: &Edit) -> Block {
    let title = if edit.all { "Replace everywhere" } else { "Replace once" };
    Block::diff(title, signed('-', &edit.old) + &signed('+', &edit.new))
}

fn tunnel_block(remote: &Endpoint, local_port: Option<u16>, users: TunnelUsers) -> Block {
    let near = match local_port {
        Some(port) => format!("port {port}"),
        None => "a free port".to_owned(),
    };
    let text = format!(
        "from {near} of this machine's loopback to {remote}, as the host sees it\n\
         {users} can connect to it until the session ends."
    );
    Block::plain("Tunnel", text)
}
