//! The commands and flags of each release, hidden ones included.

use ssh_mcp_tests::*;

use super::{RELEASES, elements, json_fixture};

fn words(array: &Value) -> Vec<&str> {
    elements(array).iter().map(|word| word.as_str().unwrap()).collect()
}

/// The usage line, if the program accepts these words. It checks them before it comes to the
/// `--help` at their end, so no command runs.
async fn usage(rig: &Rig, command: &[&str], more: &[&str]) -> Option<String> {
    let arguments = [&command[1..], more, &["--help"]].concat();
    let (code, text) = rig.run(command[0], &arguments).await;
    if code != 0 {
        return None;
    }
    if matches!(more, ["--version" | "-V"]) {
        return Some(text);
    }
    text.lines().find_map(|line| line.strip_prefix("Usage: ")).map(str::to_owned)
}

/// How many values a usage line demands.
fn required_values(usage: &str) -> usize {
    usage.split(' ').filter(|word| word.starts_with(['<', '-'])).count()
}

/// How many values a usage line has room for.
fn possible_values(usage: &str) -> usize {
    usage.split(' ').filter(|word| word.starts_with(['<', '[']) && *word != "[OPTIONS]").count()
}

/// Each spelling of a command's flags with each value, and each choice for its own value.
fn uses(command: &Value) -> Vec<Vec<&str>> {
    let mut uses = Vec::new();
    for flag in elements(&command["flags"]) {
        for name in words(&flag["names"]) {
            if flag["values"].is_null() {
                uses.push(vec![name]);
            }
            for value in words(&flag["values"]) {
                uses.push(vec![name, value]);
            }
        }
    }
    for value in words(&command["values"]) {
        uses.push(vec![value]);
    }
    uses
}

#[tokio::test]
async fn no_command_flag_or_value_is_lost() {
    let rig = Rig::new(json!({}));
    let mut found = Vec::new();
    let lists = RELEASES.map(|release| json_fixture(&format!("{release}/commands.json")));
    for recorded in lists.iter().flat_map(elements) {
        let command = words(&recorded["command"]);
        let old = recorded["usage"].as_str().unwrap();
        let Some(new) = usage(&rig, &command, &[]).await else {
            found.push(format!("`{old}` is gone"));
            continue;
        };
        if required_values(&new) > required_values(old)
            || possible_values(&new) < possible_values(old)
            || (old.ends_with("...") && !new.ends_with("..."))
        {
            found.push(format!("`{old}` has become `{new}`"));
        }
        for more in uses(recorded) {
            if usage(&rig, &command, &more).await.is_none() {
                found.push(format!("`{} {}` is refused", command.join(" "), more.join(" ")));
            }
        }
        assert_eq!(usage(&rig, &command, &["--no-such-flag"]).await, None, "{old}");
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
    assert_eq!(usage(&rig, &["sshmcpd", "log"], &["--decision", "no-such-value"]).await, None);
}
