//! `sshmcpd hook`: keeps an agent from reaching hosts with its own shell, where no gate is.

use std::io;
use std::process::ExitCode;

use anyhow::Context as _;
use serde_json::Value;
use ssh_mcp_classify::{Context, classify};
use ssh_mcp_protocol::text::read_text;

use crate::support::quote::quote_all;

/// Every client takes this status for a refusal, and gives its model what was printed on stderr.
const BLOCKED: u8 = 2;
const REMOTE_PROGRAMS: [&str; 11] = [
    "ssh",
    "scp",
    "sftp",
    "slogin",
    "autossh",
    "sshfs",
    "ssh-copy-id",
    "mosh",
    "dbclient",
    "pssh",
    "parallel-ssh",
];

pub fn run() -> anyhow::Result<ExitCode> {
    let event = read_text(io::stdin()).context("cannot read the client's event")?;
    let event: Value = serde_json::from_str(&event).context("the client's event is not JSON")?;
    let command = match &event["tool_input"]["command"] {
        Value::String(text) => text.clone(),
        Value::Array(words) => quote_all(words.iter().filter_map(Value::as_str)),
        _ => return Ok(ExitCode::SUCCESS),
    };
    let Some(program) = remote_program(&command) else { return Ok(ExitCode::SUCCESS) };
    eprintln!(
        "Nothing ran: {program} from your own shell would go round the person's approval and audit \
         log. Use the ssh-mcp tools: ssh_exec for commands, ssh_file_read and ssh_file_edit for \
         files, ssh_upload and ssh_download for transfers, ssh_tunnel for ports. ssh_monitor lists \
         the hosts. Do not look for another way to run it."
    );
    Ok(BLOCKED.into())
}

fn remote_program(command: &str) -> Option<String> {
    let verdict = classify(command, &Context::default());
    for part in &verdict.parts {
        for (wrappers, (name, arguments)) in part.programs().enumerate() {
            if reaches_host(name, arguments, wrappers > 0) {
                return Some(name.to_owned());
            }
        }
    }
    None
}

/// A wrapper such as xargs may add arguments that the text does not show.
fn reaches_host(program: &str, arguments: &[String], is_wrapped: bool) -> bool {
    let is_remote = |word: &String| {
        !word.starts_with('-') && word.split('/').next().is_some_and(|start| start.contains(':'))
    };
    match (program, arguments) {
        ("rsync", _) => arguments
            .iter()
            .any(|word| is_remote(word) || word == "-e" || word.starts_with("--rsh")),
        // These only print something about ssh itself.
        ("ssh", [first, ..]) if ["-V", "-G", "-Q"].contains(&first.as_str()) => false,
        ("ssh", _) => match ssh_operands(arguments) {
            // Git is told how to run ssh in this form.
            [] => is_wrapped,
            // A forge's account has no shell, and this is how its key is tested.
            [destination] => !destination.starts_with("git@"),
            _ => true,
        },
        _ => REMOTE_PROGRAMS.contains(&program),
    }
}

fn ssh_operands(mut arguments: &[String]) -> &[String] {
    let takes_value = |letter: char| "BbcDEeFIiJLlmOoPpQRSWw".contains(letter);
    while let [option, rest @ ..] = arguments
        && option.starts_with('-')
    {
        let has_value_next = option.find(takes_value) == Some(option.len() - 1);
        arguments = rest.get(usize::from(has_value_next)..).unwrap_or_default();
    }
    arguments
}

#[test]
fn remote_programs_are_found_however_they_are_wrapped_and_git_passes() {
    for command in [
        "ssh web uptime",
        "/usr/bin/ssh -p 22 web",
        "\\ssh web",
        "cd x && FOO=1 timeout 5 s''sh web id | cat",
        "bash -lc 'ssh web id'",
        "echo $(ssh web id)",
        "for h in a b; do scp f $h:; done",
        "echo web | xargs -I{} ssh {} id",
        "sudo env sshpass -p x sftp web",
        "eval 'ssh web id'",
        "sh <<END\nssh web id\nEND",
        "rsync -az ./ me@web:/srv/",
        "ssh web git@x",
        "rsync -e ssh -a x \"$DEST\"",
        "xargs -n1 ssh <hosts",
        "tmux new -d 'ssh web'",
    ] {
        assert!(remote_program(command).is_some(), "{command}");
    }
    for command in [
        "git push git@example.com:a/b.git",
        "GIT_SSH_COMMAND='ssh -i key' git fetch",
        "git -c core.sshCommand='ssh -i key' pull",
        "git commit -m 'ssh web'",
        "ssh -T git@example.com",
        "ssh -V; ssh-keygen -l -f key; ssh-add -l",
        "rsync -a --chown=a:b src/ ./a:b",
        "grep ssh notes; command -v ssh; man scp",
        "cat >deploy.md <<END\nssh web\nEND",
    ] {
        assert_eq!(remote_program(command), None, "{command}");
    }
}
