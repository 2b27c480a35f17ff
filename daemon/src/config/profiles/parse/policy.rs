//! Reading the settings of a profile that say what may be done on its host.

use serde_json::Value;
use ssh_mcp_classify::{Context, classify};

use super::fields::Fields;
use super::keys::is_remark;
use crate::config::profiles::document::Read;
use crate::config::profiles::{Approval, Login, PathRules, Policy, Rules, UndoLimits};

/// `default_approval` is the level that the file sets for all of its profiles.
pub fn read(entry: Fields<'_>, login: &Login, default_approval: Option<Approval>) -> Read<Policy> {
    Ok(Policy {
        approval: entry.choice("approval")?.or(default_approval),
        read_only: entry.flag("readOnly")?.unwrap_or(false),
        unconfined: !entry.flag("confine")?.unwrap_or(true),
        raw: login.is_raw(),
        rules: command_rules(entry)?,
        paths: path_rules(entry)?,
        root_reads: entry.choice("rootReads")?.unwrap_or_default(),
        undo: undo_limits(entry)?,
        shows_secrets: !entry.flag("maskSecrets")?.unwrap_or(true),
    })
}

fn undo_limits(entry: Fields<'_>) -> Read<Option<UndoLimits>> {
    let default = UndoLimits::default();
    if let Ok(is_on) = entry.flag("undo") {
        return Ok(is_on.map(|is_on| if is_on { default } else { UndoLimits::NOTHING }));
    }
    entry.read(
        "undo",
        r#"true, false or such as {"days": 7, "maxBytes": 1073741824}"#,
        Value::as_object,
    )?;
    let Some(fields) = entry.object("undo")? else { return Ok(None) };
    Ok(Some(UndoLimits {
        days: fields.number("days", 1, 3650)?.unwrap_or(default.days),
        max_bytes: fields.number("maxBytes", 1024, 1 << 50)?.unwrap_or(default.max_bytes),
    }))
}

fn command_rules(entry: Fields<'_>) -> Read<Rules> {
    const EXPECTED: &str = r#"command beginnings without wildcards, such as "systemctl reload""#;
    let Some(fields) = entry.object("rules")? else { return Ok(Rules::default()) };
    let mut rules = Rules {
        ask: fields.list("ask", EXPECTED, rule_words)?,
        deny: fields.list("deny", EXPECTED, rule_words)?,
        ..Rules::default()
    };
    let expected =
        format!(r#"an array of {EXPECTED}, or of {{"exact": "…"}} with one plain command each"#);
    fields.read("allow", &expected, |allowed| {
        for rule in allowed.as_array()? {
            match rule {
                Value::Object(members)
                    if members.keys().filter(|key| !is_remark(key)).count() == 1 =>
                {
                    let text = Fields::new(members).get("exact")?.as_str()?;
                    rules.exact.push(classify(text, &Context::default()).simple?);
                }
                _ => rules.allow.push(rule_words(rule.as_str()?)?),
            }
        }
        Some(())
    })?;
    Ok(rules)
}

fn rule_words(rule: &str) -> Option<Vec<String>> {
    let words = shlex::split(rule)?;
    // A wildcard would be taken literally, and a deny rule would then match nothing.
    if words.is_empty() || words.iter().any(|word| word.ends_with('*')) {
        return None;
    }
    Some(words)
}

fn path_rules(entry: Fields<'_>) -> Read<PathRules> {
    let Some(fields) = entry.object("pathSecurity")? else { return Ok(PathRules::default()) };
    Ok(PathRules {
        allowed: fields.list("allowedPaths", "absolute paths", absolute_path)?,
        denied: fields.list("deniedPaths", "absolute paths", absolute_path)?,
        no_traversal: !fields.flag("allowTraversal")?.unwrap_or(true),
        max_length: fields.number("maxPathLength", 1, u32::MAX.into())?,
    })
}

fn absolute_path(path: &str) -> Option<String> {
    path.starts_with('/').then(|| path.to_owned())
}
