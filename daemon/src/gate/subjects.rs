//! What a yes to a plan could be remembered for.
//!
//! A key is the SHA-256 of a JSON array. Stored answers depend on its form, so that never changes.

use serde_json::json;
use ssh_mcp_classify::Class;

use super::answers::Subject;
use super::policy::{ApprovalNeeded, Ruling};
use crate::audit::CallRecord;
use crate::config::profiles::Approval;
use crate::plan::{ClassifiedCommand, ExecOptions, Plan, Step};
use crate::support::digest;
use crate::support::quote::quote_all;
use crate::support::wording::headline;

const MAX_SHOWN_CHARACTERS: usize = 200;

/// One subject, and how the window offers it.
pub struct Offer {
    pub subject: Subject,
    pub words: String,
}

pub fn diagnostics(address: &str) -> Offer {
    let words = "diagnostic reads as root, and files under /var/log".to_owned();
    let subject =
        Subject { address: address.to_owned(), key: "diagnostics".into(), covers: words.clone() };
    Offer { subject, words }
}

/// One for each command that is held. It is empty unless together they cover all that is held.
pub fn of_commands(plan: &Plan, ruling: &Ruling, address: &str, record: &CallRecord) -> Vec<Offer> {
    if ruling.need != ApprovalNeeded::PersonOrGrant || ruling.holds_other_work {
        return Vec::new();
    }
    let mut is_held = ruling.held_commands.iter();
    let mut offers = Vec::new();
    for step in &plan.steps {
        for command in step.commands() {
            if is_held.next() == Some(&true) {
                let Some(offer) = of_command(step, command, ruling, address, record) else {
                    return Vec::new();
                };
                offers.push(offer);
            }
        }
    }
    offers
}

fn of_command(
    step: &Step,
    command: &ClassifiedCommand,
    ruling: &Ruling,
    address: &str,
    record: &CallRecord,
) -> Option<Offer> {
    let verdict = &command.verdict;
    let is_understood =
        verdict.parts.iter().all(|part| !matches!(part.class, Class::Opaque | Class::Final));
    if !is_understood || !command.has_seen_all_it_runs() {
        return None;
    }
    let ExecOptions { cwd, run_as, user, env, stdin, tty, shell: _, signals_guard: _ } =
        step.exec_options()?;
    let judged = command
        .scripts
        .iter()
        .map(|script| (script.path.clone(), digest::of(script.content.as_bytes())));
    let mut files: Vec<(String, String)> = judged.chain(command.digests.iter().cloned()).collect();
    let written = verdict.written_texts_read.iter();
    files.extend(written.map(|content| (String::new(), digest::of(content.as_bytes()))));
    files.sort();

    // The reads beside an unknown program are no part of its key, so they must need no yes.
    let program = verdict.unknown_command().filter(|_| ruling.level != Approval::Always);
    let (what, mut covers, words) = match program {
        Some(words) => {
            let covers = format!("{} with any plain arguments", quote_all(words).replace('\'', ""));
            (json!(words), covers.clone(), covers)
        }
        None => {
            let what = json!([command.text, verdict.class(), command.real_paths]);
            let words = if files.is_empty() { "" } else { ", while its script is unchanged" };
            let is_alone = ruling.held_commands.iter().filter(|is_held| **is_held).count() == 1;
            let which = if is_alone { "this" } else { "each" };
            (what, command.text.clone(), format!("{which} exact command{words}"))
        }
    };
    let is_detached = matches!(step, Step::StartJob(_));
    let mut key = json!([what, files, run_as.is_root(), cwd, env, stdin, tty, is_detached]);
    covers = headline(&record.masked(&covers), MAX_SHOWN_CHARACTERS);
    if let Some(user) = user {
        key = json!([key, user]);
        covers += &format!(", as {user}");
    }
    if run_as.is_root() {
        covers += ", as root";
    }
    if let Some(cwd) = cwd {
        covers += &format!(", in {cwd}");
    }
    let key = digest::of(key.to_string().as_bytes());
    Some(Offer { subject: Subject { address: address.to_owned(), key, covers }, words })
}
