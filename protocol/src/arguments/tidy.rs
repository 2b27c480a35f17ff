//! Giving a call's arguments the names and types of its tool's schema.
//!
//! An argument that is ignored can turn a call into the opposite of what was meant, as `preview` or
//! `overwrite: false` would. So a name that the tool does not have refuses the call.

use serde_json::Value;

use super::types::convert;
use crate::catalogue::{self, Tool};
use crate::names::{is_same, nearest};
use crate::schema::Object;

/// n8n, Gemini CLI and Cline add these to every call.
const ADDED_BY_CLIENTS: [&str; 6] =
    ["toolCallId", "sessionId", "chatInput", "action", "wait_for_previous", "task_progress"];

/// What other tools call our arguments, where the spelling gives no hint.
const SYNONYMS: [(&str, &[&str]); 4] = [
    ("dry_run", &["preview", "check", "simulate"]),
    ("cwd", &["workdir", "workingdir", "workingdirectory", "directory"]),
    ("user", &["runas"]),
    ("rollback", &["atomic"]),
];

/// Also tidies the calls inside a plan or a fleet, and drops the members that are null.
pub fn tidy(tool: &Tool, arguments: &mut Value) -> Result<(), String> {
    if let Value::Object(members) = arguments {
        let declared = &tool.arguments["properties"];
        members.retain(|name, _| declared.get(name).is_some() || !is_noise(tool, name));
    }
    tidy_value(tool, arguments, &tool.arguments, "")
}

/// Whether a name beside the outermost arguments says nothing about the work.
fn is_noise(tool: &Tool, name: &str) -> bool {
    match (tool.name, name) {
        // ssh-mcp-server takes it and does nothing with it. Inside a fleet it would be a slip.
        ("ssh_upload" | "ssh_download", "concurrency") => true,
        // Models give every tool whose name starts with ssh_ a profile.
        (catalogue::OUTPUT_TOOL, "profile") => true,
        _ => ADDED_BY_CLIENTS.contains(&name),
    }
}

/// The same, at any depth. Files are always written as `atomic` asks.
fn is_harmless(tool: &Tool, name: &str) -> bool {
    let moves_files = matches!(tool.name, "ssh_file_write" | "ssh_upload" | "ssh_download");
    is_same(name, "description") || (moves_files && is_same(name, "atomic"))
}

/// `at` is the way to the value, for messages. It is empty or ends in a dot.
fn tidy_value(tool: &Tool, value: &mut Value, schema: &Object, at: &str) -> Result<(), String> {
    convert(value, schema);
    // The schema of one value or a list of them describes the value under `items`.
    let item_schema = schema.get("items").and_then(Value::as_object);
    match (value, item_schema) {
        (Value::Array(items), Some(item_schema)) => {
            for (index, item) in items.iter_mut().enumerate() {
                tidy_value(
                    tool,
                    item,
                    item_schema,
                    &format!("{}[{index}].", at.trim_end_matches('.')),
                )?;
            }
            Ok(())
        }
        (Value::Object(members), _) => {
            tidy_members(tool, members, item_schema.unwrap_or(schema), at)
        }
        _ => Ok(()),
    }
}

fn tidy_members(
    tool: &Tool,
    members: &mut Object,
    schema: &Object,
    at: &str,
) -> Result<(), String> {
    members.retain(|_, member| !member.is_null());
    let Some(Value::Object(declared)) = schema.get("properties") else {
        // The keys of a map, such as `env`, are data.
        if let Some(Value::Object(member_schema)) = schema.get("additionalProperties") {
            members.values_mut().for_each(|member| convert(member, member_schema));
        }
        return Ok(());
    };
    for (given, mut member) in std::mem::take(members) {
        let Some((name, member_schema)) = declared.iter().find(|(name, _)| is_same(name, &given))
        else {
            if is_harmless(tool, &given) {
                continue;
            }
            return Err(unknown(tool, declared, at, &given));
        };
        if let Value::Object(member_schema) = member_schema {
            tidy_value(tool, &mut member, member_schema, &format!("{at}{name}."))?;
        }
        if members.get(name).is_some_and(|earlier| *earlier != member) {
            return Err(format!(
                "bad argument `{at}{name}`: it is given in two spellings that disagree. Nothing ran"
            ));
        }
        members.insert(name.clone(), member);
    }
    tidy_inner_call(tool, members, at)
}

/// A tool that cannot stand inside `outer` is left for the daemon to refuse.
fn tidy_inner_call(outer: &Tool, members: &mut Object, at: &str) -> Result<(), String> {
    let inner = members.get("tool").and_then(Value::as_str).and_then(catalogue::find);
    match (inner, members.get_mut("arguments")) {
        (Some(inner), Some(arguments)) if inner.is_on_host && inner.name != outer.name => {
            tidy_value(inner, arguments, &inner.arguments, &format!("{at}arguments."))
        }
        _ => Ok(()),
    }
}

fn unknown(tool: &Tool, declared: &Object, at: &str, given: &str) -> String {
    let names: Vec<&str> = declared.keys().map(String::as_str).collect();
    let meant = synonym(given, &names)
        .or_else(|| one_level_down(given, declared))
        .or_else(|| nearest(given, names.iter().copied()).map(str::to_owned));
    let advice = match meant {
        Some(name) => format!("The nearest is `{at}{name}`, and all"),
        None if names.contains(&"arguments") => {
            format!("What is meant for the tool belongs inside `{at}arguments`. All")
        }
        None => "All".to_owned(),
    };
    let given: String = given.chars().take(60).collect();
    let names = names.join(", ");
    format!("{} has no argument `{at}{given}`. Nothing ran. {advice} are: {names}", tool.name)
}

fn synonym(given: &str, names: &[&str]) -> Option<String> {
    let (name, _) =
        SYNONYMS.iter().find(|(_, others)| others.iter().any(|other| is_same(other, given)))?;
    names.contains(name).then(|| (*name).to_owned())
}

/// Finds a name that belongs to the items of a list, as `append` belongs to each of `files`.
fn one_level_down(given: &str, declared: &Object) -> Option<String> {
    declared.iter().find_map(|(list, schema)| {
        let mut names = schema["items"]["properties"].as_object()?.keys();
        names.find(|name| is_same(name, given)).map(|name| format!("{list}[].{name}"))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn tidied(tool: &str, mut arguments: Value) -> Result<Value, String> {
        tidy(catalogue::find(tool).unwrap(), &mut arguments).map(|()| arguments)
    }

    #[test]
    fn other_spellings_match_and_noise_goes() {
        let step = |arguments| json!({"steps": [{"tool": "ssh_exec", "arguments": arguments}]});
        for (tool, given, expected) in [
            ("ssh_exec", json!({"stop_on_failure": "true"}), json!({"stopOnFailure": true})),
            ("ssh_exec", json!({"dryRun": "true", "dry_run": true}), json!({"dry_run": true})),
            (
                "ssh_exec",
                json!({"env": {"a_b": 1, "AB": "2"}}),
                json!({"env": {"a_b": "1", "AB": "2"}}),
            ),
            ("ssh_exec", json!({"toolCallId": "1", "action": "x", "container": null}), json!({})),
            (
                "ssh_tunnel",
                json!({"action": "list", "Description": "x"}),
                json!({"action": "list"}),
            ),
            ("ssh_upload", json!({"atomic": true, "concurrency": 2}), json!({})),
            (
                "ssh_file_write",
                json!({"Files": r#"{"Path": "a", "atomic": true}"#}),
                json!({"files": {"path": "a"}}),
            ),
            ("ssh_plan", step(json!(r#"{"CWD": "/"}"#)), step(json!({"cwd": "/"}))),
        ] {
            assert_eq!(tidied(tool, given), Ok(expected));
        }
    }

    #[test]
    fn an_unknown_name_is_refused_with_the_nearest() {
        let fleet = |arguments| json!({"tool": "ssh_upload", "arguments": arguments});
        for (tool, given, words) in [
            ("ssh_exec", json!({"preview": true}), "nearest is `dry_run`"),
            ("ssh_exec", json!({"comand": "id"}), "nearest is `command`"),
            ("ssh_exec", json!({"dryRun": true, "dry_run": false}), "disagree"),
            ("ssh_fleet", json!({"dry_run": true}), "belongs inside `arguments`"),
            ("ssh_log_tail", json!({"timeout": 1}), "Nothing ran. All are:"),
            ("ssh_job_list", json!({"sudo": true}), "Nothing ran. All are:"),
            ("ssh_plan", json!({"atomic": true}), "nearest is `rollback`"),
            ("ssh_file_write", json!({"append": true}), "nearest is `files[].append`"),
            (
                "ssh_file_write",
                json!({"files": [{}, {"overwrite": false}]}),
                "`files[1].overwrite`",
            ),
            ("ssh_file_write", json!({"files": {"action": "append"}}), "`files.action`"),
            ("ssh_fleet", fleet(json!({"concurrency": 1})), "`arguments.concurrency`"),
            ("execute", json!({"profile": "web"}), "no argument `profile`"),
        ] {
            let error = tidied(tool, given).unwrap_err();
            assert!(error.contains(words), "{error}");
        }
    }
}
