//! Having the host carry out an undo's operations, inside a checkpoint of the undo's own.

use anyhow::anyhow;
use itertools::Itertools;
use ssh_mcp_host::changing;
use ssh_mcp_undo::{Action, Checkpoint, LoadError, Operation, path};

use super::{Maker, Saver};
use crate::plan::{SavedChange, key_of};
use crate::run::ChangeScript;
use crate::ssh::{Section, Variable};
use crate::support::quote::{quote_all_bytes, quote_bytes};

/// With more, a script would be too long, and its checkpoint too late.
const NAMES_PER_SCRIPT: usize = 5000;
const OPERATIONS_PER_SCRIPT: usize = 500;

/// The marks of `put_back.sh`.
#[derive(Clone, Copy, PartialEq, strum::AsRefStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Mark {
    Gone,
    /// The undo's own checkpoint could not be made, so nothing was touched.
    Unkept,
    Operation,
    /// A directory that is not empty, a slash, and some of its names.
    Holds,
    Done,
    End,
}

/// How many of the operations go into the next script.
pub fn next_batch(operations: &[Operation]) -> usize {
    let mut names = 0;
    let fits = |operation: &&Operation| {
        names += operation.differences.len();
        names <= NAMES_PER_SCRIPT
    };
    operations.iter().take(OPERATIONS_PER_SCRIPT).take_while(fits).count()
}

/// Gives for each operation what the host said if it failed.
pub async fn carry_out(
    own: &Saver,
    saved: &SavedChange,
    checkpoint: &Checkpoint,
    operations: &[Operation],
) -> anyhow::Result<Vec<Result<(), String>>> {
    let id = own.add_checkpoint(Maker::Undo, saved.run_as, Vec::new());
    let mut script = own
        .with_inputs(ChangeScript::new(changing::PUT_BACK), Some(id))
        .set_optional("undoing", saved.version_of.is_none().then_some(&saved.name));
    for operation in operations {
        script = script.record(record_of(operation, checkpoint));
    }
    let output = own.run_apart(script, saved.run_as).await?;
    own.note(id, &output.sections);
    if output.find(Mark::Gone).is_some() {
        return Err(anyhow::Error::new(LoadError::Gone).context("the undo stopped"));
    } else if output.find(Mark::Unkept).is_some() {
        return Err(anyhow!(
            "~/.ssh-mcp/changes cannot be written, and an undo must keep there what it replaces"
        ));
    } else if output.find("failed").is_some() && output.find(Mark::Operation).is_none() {
        return Err(anyhow!("another undo of this change is under way"));
    } else if output.find(Mark::End).is_none() {
        return Err(output.failure().context("the undo did not reach its end; repeat it"));
    }
    let is = |section: &Section, mark: Mark| section.kind().parse() == Ok(mark);
    let groups = output.sections.chunk_by(|_, next| !is(next, Mark::Operation));
    let result = |group: &[Section]| {
        if group.iter().any(|section| is(section, Mark::Done)) {
            Ok(())
        } else if let Some(holds) = group.iter().find(|section| is(section, Mark::Holds)) {
            Err(format!("it still holds {}", holds.text().split_once('/').unwrap_or_default().1))
        } else {
            Err(group.iter().map(Section::text).join("").lines().unique().take(3).join("; "))
        }
    };
    Ok(groups.filter(|group| is(&group[0], Mark::Operation)).map(result).collect())
}

fn record_of(operation: &Operation, checkpoint: &Checkpoint) -> Vec<Variable> {
    let paths = operation.paths(checkpoint).collect_vec();
    let directory = paths.first().map(|first| path::parent(first)).unwrap_or_default();
    let targets = paths.iter().map(|target| [b"./", path::name(target)].concat());
    let checks = matches!(
        operation.action,
        Action::Replace | Action::Overwrite | Action::Link | Action::Remove | Action::Unlink
    );
    let (stamps, keys) = match checks {
        true => {
            (operation.stamps(checkpoint).join("\n"), paths.iter().map(|one| key_of(one)).join(" "))
        }
        false => Default::default(),
    };
    let attributes = operation.attributes.clone();
    vec![
        ("action", operation.action.as_ref().to_owned()),
        ("directory_word", quote_bytes(directory)),
        ("targets", quote_all_bytes(targets)),
        ("sources", quote_all_bytes(operation.sources(checkpoint))),
        ("stamps", stamps),
        ("keys", keys),
        ("aside_kb", (operation.bytes_now(checkpoint) / 1024).to_string()),
        ("wanted_mode", attributes.mode),
        ("owner", attributes.owner),
        ("acl", attributes.acl),
        ("file_capabilities", attributes.capabilities),
    ]
}
