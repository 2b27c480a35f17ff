//! A question as a phone may see it, and what a phone may do about it.
//!
//! The window shows secrets, and a phone does not. But nobody may approve what they could not read,
//! so a request whose masked text could do anything is left to the window.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use ssh_mcp_secrets::{Span, find_in_file, merged};

use super::http::Refused;
use crate::inbox::messages::{Block, BlockStyle, Kind, Question, Reply, Role};
use crate::masking::{Vault, as_shell_word, hidden};
use crate::support::digest;
use crate::support::secret::Secret;

const MAX_BYTES: usize = 512 << 10;
/// What would let a masked value be more than one word to a shell.
const ACTIVE: [char; 11] = [' ', '\t', '\n', ';', '&', '|', '<', '>', '(', ')', '`'];

/// What a signature is for.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Act {
    Approve(Seen),
    RunNow(Seen),
    Resume,
}

/// One question, which stands for one plan's hash, as it was when the page was drawn.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub request: String,
    digest: String,
}

pub struct Shown<'a> {
    pub original: Arc<Question>,
    /// The same, with the secrets in its blocks masked.
    pub question: Question,
    pub seen: Seen,
    /// Why only the window can approve it.
    pub obstacle: Option<&'static str>,
    vault: &'a Vault,
    secrets: Vec<Secret>,
}

impl<'a> Shown<'a> {
    pub fn new(original: Arc<Question>, vault: &'a Vault) -> Self {
        let whole = serde_json::to_vec(&*original).unwrap_or_default();
        let seen = Seen { request: original.key(), digest: digest::of(&whole) };
        let mut question = Question::clone(&original);
        let blocks = original.blocks.iter().chain(&original.preview.blocks);
        let known: Vec<Secret> = blocks.flat_map(|block| block.secrets.clone()).unique().collect();
        let mut obstacle = None;
        if whole.len() > MAX_BYTES {
            (question.blocks, question.preview.blocks) = (Vec::new(), Vec::new());
            obstacle = Some("This request is too large for a phone. Read it in the window.");
        }
        for block in question.blocks.iter_mut().chain(&mut question.preview.blocks) {
            let secrets = secrets_in(block, vault, &known);
            if secrets.iter().any(|secret| hides_code(block, secret)) {
                obstacle =
                    Some("What is masked here might be more than a secret. Read it in the window.");
            }
            block.text = hidden(&block.text, &secrets);
        }
        if !matches!(question.kind, Kind::Approval(_)) {
            obstacle = Some("Only the window can answer this.");
        } else if !question.suits_phone() {
            obstacle = Some("This cannot be put back, so only the window can approve it.");
        }
        Self { original, question, seen, obstacle, vault, secrets: known }
    }

    /// Masks a text that is not part of a block's body.
    pub fn mask(&self, text: &str) -> String {
        self.vault.hide(text, &self.secrets)
    }

    pub fn allows(&self, act: &Act) -> Result<(), Refused> {
        let (seen, is_offered) = match act {
            Act::Approve(seen) => {
                (seen, self.question.accepts(&Reply::Yes) && !self.question.preview.loading)
            }
            Act::RunNow(seen) => (seen, self.question.accepts(&Reply::RunNow)),
            Act::Resume => return Ok(()),
        };
        match self.obstacle {
            Some(obstacle) => Err(Refused::NeedsWindow(obstacle)),
            None if *seen == self.seen && is_offered => Ok(()),
            None => Err(Refused::Changed),
        }
    }
}

fn secrets_in(block: &Block, vault: &Vault, known: &[Secret]) -> Vec<Span> {
    let file = match &block.role {
        Role::ChangeTo(path) | Role::Script(path) => path.as_str(),
        Role::Main | Role::Detail => "",
    };
    let text = &block.text;
    let found = match block.style {
        BlockStyle::Diff => secrets_in_diff(file, text),
        _ if matches!(block.role, Role::ChangeTo(_)) => find_in_file(file, text),
        _ => find_in_file(file, text).into_iter().map(|span| as_shell_word(text, span)).collect(),
    };
    merged([found, vault.find_known(text, known)].concat())
}

/// The detector knows files, so it gets the old and the new lines as they stand in theirs.
fn secrets_in_diff(file: &str, diff: &str) -> Vec<Span> {
    let mut secrets = Vec::new();
    for other_side in ['+', '-'] {
        let mut side = String::new();
        // Each line's place in `side`, and how much further on it is in the diff.
        let mut lines: Vec<(Span, usize)> = Vec::new();
        let mut end = 0;
        for line in diff.split_inclusive('\n') {
            end += line.len();
            if !line.starts_with([other_side, '@']) {
                let start = side.len();
                side += line.strip_prefix(['+', '-', ' ']).unwrap_or(line);
                lines.push((start..side.trim_end_matches('\n').len(), end - side.len()));
            }
        }
        for found in find_in_file(file, &side) {
            let first = lines.partition_point(|(line, _)| line.end <= found.start);
            for (line, shift) in
                lines[first..].iter().take_while(|(line, _)| line.start < found.end)
            {
                secrets.push(found.start.max(line.start) + shift..found.end.min(line.end) + shift);
            }
        }
    }
    secrets.retain(|secret| !secret.is_empty());
    secrets
}

/// A command can make code of any value, so there a mask may cover only what the agent did not choose.
/// In a file that is written or run, it may cover one word.
fn hides_code(block: &Block, secret: &Span) -> bool {
    let value = &block.text[secret.clone()];
    let line_start = block.text[..secret.start].rfind('\n').map_or(0, |newline| newline + 1);
    match (block.style, &block.role) {
        (BlockStyle::Plain, _) => false,
        (BlockStyle::Diff, _) => {
            block.text[line_start..].starts_with('+') && value.contains(ACTIVE)
        }
        (BlockStyle::Code, Role::ChangeTo(_) | Role::Script(_)) => value.contains(ACTIVE),
        (BlockStyle::Code, _) => {
            let value = value.trim_matches(['"', '\'']);
            value != "[[secret]]" && block.secrets.iter().all(|known| known.expose() != value)
        }
    }
}

#[test]
fn secrets_are_masked_and_a_mask_hides_nothing_that_runs() {
    let vault = Vault::new().unwrap();
    let key = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7";
    let old_key =
        format!("------BEGIN PRIVATE KEY-----\n-{key}\n------END PRIVATE KEY-----\n+gone");
    let from_marker =
        |text| Block { secrets: vec![Secret::new("Xy7abc9Qz".into(), 0)], ..Block::code("", text) };
    for (block, expected, is_hiding) in [
        (from_marker("PGPASSWORD=Xy7abc9Qz psql app"), "PGPASSWORD=[[secret]] psql app", false),
        (from_marker("echo 'Xy7abc9Qz' | ./setup"), "echo '[[secret]]' | ./setup", false),
        (Block::code("", "TOKEN=rm,-r,Data9xQ ./run"), "TOKEN=[[secret]] ./run", true),
        (Block::code("", "PASSWORD=\"Xy7abc9Qz`reboot`\" ls"), "PASSWORD=[[secret]] ls", true),
        (
            Block::diff("", "@@ -1 +1 @@\n-TOKEN=Xy7abc9Qz\n+TOKEN=Zz8abc1Qy\n PORT=1"),
            "@@ -1 +1 @@\n-TOKEN=[[secret]]\n+TOKEN=[[secret]]\n PORT=1",
            false,
        ),
        (Block::diff("", "+password: Xy7abc9Qz reboot"), "+password: [[secret]]", true),
        (Block::diff("", "-password: Xy7abc9Qz reboot"), "-password: [[secret]]", false),
        (Block::diff("", old_key), "-[[secret]]\n", false),
    ] {
        let secrets = secrets_in(&block, &vault, &block.secrets);
        let shown = hidden(&block.text, &secrets);
        assert!(shown.contains(expected) && !shown.contains(key), "{shown}");
        assert_eq!(secrets.iter().any(|secret| hides_code(&block, secret)), is_hiding, "{shown}");
    }
}
