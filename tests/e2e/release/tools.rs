//! The tools of each release. They may gain arguments and fields, and must lose none.

use ssh_mcp_tests::*;

use super::{elements, json_fixture};

const ALL_TYPES: [&str; 6] = ["null", "boolean", "number", "string", "array", "object"];

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Arguments,
    Result,
}

/// The types that a schema admits. One that names no type admits all.
fn types(schema: &Value) -> Vec<&str> {
    match &schema["type"] {
        Value::String(name) => vec![name],
        Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
        _ if *schema == false => Vec::new(),
        _ => ALL_TYPES.to_vec(),
    }
}

fn admits(schema: &Value, name: &str) -> bool {
    let types = types(schema);
    types.contains(&name) || (name == "integer" && types.contains(&"number"))
}

/// Lists what `old` promises and `new` does not. `at` names the schema in those messages.
fn losses(old: &Value, new: &Value, side: Side, at: &str) -> Vec<String> {
    let mut found = Vec::new();
    let choices = [elements(&new["anyOf"]), elements(&new["oneOf"])].concat();
    if !choices.is_empty() {
        for name in types(old) {
            let mut single = if old.is_object() { old.clone() } else { json!({}) };
            single["type"] = json!(name);
            if !choices.iter().any(|choice| losses(&single, choice, side, at).is_empty()) {
                found.push(format!("{at}: no alternative covers the old {name}"));
            }
        }
        return found;
    }

    for name in types(old) {
        if !admits(new, name) {
            found.push(format!("{at}: the type {name} is gone"));
        }
    }
    if let Some(values) = new["enum"].as_array() {
        if old["enum"].is_null() && side == Side::Arguments {
            found.push(format!("{at}: it now takes only listed values"));
        }
        for value in elements(&old["enum"]) {
            if !values.contains(value) {
                found.push(format!("{at}: the value {value} is gone"));
            }
        }
    }
    if admits(old, "object") {
        found.extend(member_losses(old, new, side, at));
    }
    if admits(old, "array") && (old.get("items").is_some() || new.get("items").is_some()) {
        found.extend(losses(&old["items"], &new["items"], side, &format!("{at}[]")));
    }
    found
}

fn member_losses(old: &Value, new: &Value, side: Side, at: &str) -> Vec<String> {
    let mut found = Vec::new();
    for (name, member) in old["properties"].as_object().into_iter().flatten() {
        let at = format!("{at}.{name}");
        match new["properties"].get(name) {
            Some(current) => found.extend(losses(member, current, side, &at)),
            None => found.push(format!("{at}: it is gone")),
        }
    }
    for name in elements(&new["required"]) {
        if side == Side::Arguments && !elements(&old["required"]).contains(name) {
            found.push(format!("{at}: {name} is now required"));
        }
    }
    let others = "additionalProperties";
    if old.get(others).is_some() || new.get(others).is_some() {
        found.extend(losses(&old[others], &new[others], side, &format!("{at}.*")));
    }
    found
}

/// Clients choose by these hints what to ask about, so none may go or become more alarming.
fn hint_losses(old: &Value, new: &Value, tool: &str) -> Vec<String> {
    let mut found = Vec::new();
    for (hint, harmless) in [
        ("readOnlyHint", true),
        ("destructiveHint", false),
        ("idempotentHint", true),
        ("openWorldHint", false),
    ] {
        let is_gone = old[hint].is_boolean() && !new[hint].is_boolean();
        if is_gone || (old[hint] == harmless && new[hint] != harmless) {
            found.push(format!("{tool}: {hint} was {} and is {}", old[hint], new[hint]));
        }
    }
    found
}

#[tokio::test]
async fn no_tool_argument_or_result_field_is_lost() {
    assert_keeps("0.1.0/tools.json", Rig::with(json!({}))).await;
    assert_keeps("0.2.0/tools.json", Rig::with(json!({}))).await;
    assert_keeps("0.2.0/model-tools.json", Rig::plain(json!({}))).await;
}

async fn assert_keeps(recorded: &str, rig: Rig) {
    let current = json!(rig.client().await.service.list_all_tools().await.unwrap());
    let mut found = Vec::new();
    for old in json_fixture(recorded).as_array().unwrap() {
        let name = old["name"].as_str().unwrap();
        let Some(new) = elements(&current).iter().find(|tool| tool["name"] == name) else {
            found.push(format!("{name}: the tool is gone"));
            continue;
        };
        found.extend(losses(&old["inputSchema"], &new["inputSchema"], Side::Arguments, name));
        if let Some(result) = old.get("outputSchema") {
            let at = format!("{name} result");
            found.extend(losses(result, &new["outputSchema"], Side::Result, &at));
        }
        found.extend(hint_losses(&old["annotations"], &new["annotations"], name));
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn the_comparison_finds_each_kind_of_loss_and_accepts_additions() {
    let object = |members: Value| json!({"type": "object", "properties": members});
    let list = |items: Value| json!({"type": "array", "items": items});
    let text = json!({"type": "string"});
    let one_member = object(json!({"a": text}));
    for (narrow, wide) in [
        (object(json!({})), one_member.clone()),
        (list(object(json!({}))), list(one_member.clone())),
        (merged(one_member.clone(), json!({"required": ["a"]})), one_member.clone()),
        (merged(one_member.clone(), json!({"additionalProperties": false})), one_member.clone()),
        (text.clone(), json!({"type": ["string", "array"]})),
        (json!({"type": "integer"}), json!({"type": "number"})),
        (json!({"enum": ["a"]}), json!({"enum": ["a", "b"]})),
        (json!({"type": "string", "enum": ["a"]}), text.clone()),
        (text.clone(), json!({"anyOf": [text, list(text.clone())]})),
    ] {
        assert_eq!(losses(&narrow, &wide, Side::Arguments, "t"), [""; 0], "{narrow} to {wide}");
        assert_ne!(losses(&wide, &narrow, Side::Arguments, "t"), [""; 0], "{wide} to {narrow}");
    }
}
