//! Going through a call's arguments, those of the calls inside it included.

use serde_json::Value;

use crate::masking::markers;
use crate::report::first_note;

/// These choose a host or a tool, or are read by the person. No secret is put into them.
const NEVER_SENT: [&str; 7] =
    ["profile", "profiles", "from_profile", "guardProfile", "host", "tool", "description"];

/// What becomes of a text.
#[derive(Clone, PartialEq)]
pub enum Place {
    /// It goes into the file at this path, as the caller wrote the path.
    File(String),
    Shell,
    /// It is passed on as it is, under this argument's name.
    Other(String),
}

/// What one look at the arguments finds.
#[derive(Default)]
pub struct Survey {
    pub reveals: bool,
    pub is_dry: bool,
    /// They hold a marker, or a note about a cut.
    pub has_our_text: bool,
}

impl Survey {
    pub fn of(arguments: &mut Value) -> Self {
        let is_ours = |text: &str| markers(text).next().is_some() || first_note(text).is_some();
        Self {
            reveals: is_set(arguments, "reveal"),
            is_dry: is_set(arguments, "dry_run"),
            has_our_text: texts(arguments).iter().any(|(text, _)| is_ours(text)),
        }
    }
}

/// Whether the call, or one inside it, has this flag.
fn is_set(call: &Value, flag: &str) -> bool {
    let steps = call["steps"].as_array().into_iter().flatten();
    let mut inner_calls = steps.chain([call]).filter_map(|holder| holder.get("arguments"));
    call[flag] == true || inner_calls.any(|inner| is_set(inner, flag))
}

/// Each text that would reach a host.
pub fn texts(arguments: &mut Value) -> Vec<(&mut String, Place)> {
    let mut texts = Vec::new();
    collect(arguments, "", None, &mut texts);
    texts
}

/// `name` is the argument that `value` is, and `path` the nearest `path` beside or above it.
fn collect<'a>(
    value: &'a mut Value,
    name: &str,
    path: Option<&str>,
    texts: &mut Vec<(&'a mut String, Place)>,
) {
    match value {
        Value::String(text) => {
            let place = match (name, path) {
                ("content" | "old" | "new", Some(path)) => Place::File(path.to_owned()),
                ("command" | "validate", _) => Place::Shell,
                _ => Place::Other(name.to_owned()),
            };
            texts.push((text, place));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| collect(item, name, path, texts)),
        Value::Object(members) => {
            let path = members.get("path").and_then(Value::as_str).or(path).map(str::to_owned);
            for (key, member) in members {
                if name == "env" {
                    collect(member, name, None, texts);
                } else if !NEVER_SENT.contains(&key.as_str()) {
                    collect(member, key, path.as_deref(), texts);
                }
            }
        }
        _ => {}
    }
}
