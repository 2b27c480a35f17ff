//! Which keys each object of a profiles or secrets file may have, and what the others may mean.

use serde_json::Value;
use ssh_mcp_protocol::names::{is_same, nearest};

use super::fields::Fields;
use super::{SECRETS, databases, phone};
use crate::config::profiles::UnknownKey;
use crate::config::profiles::document::Read;

const TOP: &[&str] =
    &["profiles", "secretsFile", "approval", "approvalWait", "terminal", "notify", "phone"];
const PROFILE: &[&str] = &[
    "host",
    "sshHost",
    "username",
    "port",
    "tags",
    "privateKeyPath",
    "password",
    "passphrase",
    "sudoPassword",
    "secretsFile",
    "strictHostKeyChecking",
    "ignoreUserConfig",
    "shell",
    "extraPath",
    "proxyEnv",
    "approval",
    "readOnly",
    "rules",
    "rootReads",
    "confine",
    "undo",
    "databases",
    "maskSecrets",
    "pathSecurity",
];
/// The objects inside a profile. The keys of `proxyEnv` are data.
const PARTS: &[(&str, &[&str])] = &[
    ("rules", &["allow", "ask", "deny"]),
    ("undo", &["days", "maxBytes"]),
    ("pathSecurity", &["allowedPaths", "deniedPaths", "allowTraversal", "maxPathLength"]),
];
/// What ssh and other programs call our settings, where the spelling would not lead there.
const OTHER_NAMES: &[(&str, &str)] = &[
    ("user", "username"),
    ("login", "username"),
    ("hostname", "host"),
    ("address", "host"),
    ("ip", "host"),
    ("identityFile", "privateKeyPath"),
    ("key", "privateKeyPath"),
    ("keyPath", "privateKeyPath"),
    ("mode", "readOnly"),
];

/// Whether the key is for people or other programs, wherever it stands.
pub fn is_remark(key: &str) -> bool {
    key.to_lowercase().starts_with("x-")
        || ["description", "comment", "$schema"].iter().any(|remark| is_same(key, remark))
}

pub fn of_top_level(top: Fields<'_>) -> Read<Vec<UnknownKey>> {
    // Files of ssh-mcp-server may name a default profile.
    let mut unknown = unknown_in(top, TOP, "")?;
    unknown.retain(|key| !is_same(&key.path, "default"));
    if let Ok(Some(fields)) = top.object("phone") {
        unknown.extend(unknown_in(fields, phone::KEYS, "phone.")?);
    }
    Ok(unknown)
}

pub fn of_profile(name: &str, entry: Fields<'_>) -> Read<Vec<UnknownKey>> {
    let mut unknown = unknown_in(entry, PROFILE, &format!("profiles.{name}."))?;
    for (part, known) in PARTS {
        if let Ok(Some(fields)) = entry.object(part) {
            unknown.extend(unknown_in(fields, known, &format!("profiles.{name}.{part}."))?);
        }
    }
    for database in databases::entries(entry).unwrap_or_default() {
        let prefix = format!("profiles.{name}.databases.");
        unknown.extend(unknown_in(database, databases::KEYS, &prefix)?);
    }
    Ok(unknown)
}

pub fn of_secrets(name: &str, entry: Fields<'_>) -> Read<Vec<UnknownKey>> {
    unknown_in(entry, &SECRETS, &format!("secretsFile.{name}."))
}

/// Fails if two spellings of a known key disagree.
fn unknown_in(fields: Fields<'_>, known: &[&str], prefix: &str) -> Read<Vec<UnknownKey>> {
    fields.reject_disagreement(known)?;
    let mut unknown = Vec::new();
    for (key, value) in fields.others(known).filter(|(key, _)| !is_remark(key)) {
        let path = match value {
            // To ignore one mode is not to ignore every other.
            Value::String(mode) if is_same(key, "mode") => format!("{prefix}{key}={mode}"),
            _ => format!("{prefix}{key}"),
        };
        unknown.push(UnknownKey { path, advice: advice(key, known) });
    }
    Ok(unknown)
}

fn advice(key: &str, known: &[&str]) -> String {
    let has_it = |keys: &[&str]| keys.iter().any(|real| is_same(key, real));
    if let Some((part, _)) = PARTS.iter().find(|(_, keys)| has_it(keys)) {
        return format!("it belongs inside a profile's `{part}`");
    } else if has_it(PROFILE) {
        return "it belongs directly inside a profile".into();
    } else if has_it(TOP) {
        return "it belongs at the top level".into();
    }
    let meant =
        OTHER_NAMES.iter().find(|(other, ours)| is_same(key, other) && known.contains(ours));
    let meant = meant.map(|(_, ours)| *ours).or_else(|| nearest(key, known.iter().copied()));
    meant.map_or("no setting has a similar name".into(), |name| format!("the nearest is `{name}`"))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_keys_are_those_of_the_schema() {
        let text = include_str!("../../../../../packaging/profiles.schema.json");
        let schema: Value = serde_json::from_str(text).unwrap();
        let profile = &schema["definitions"]["profile"];
        let parts = PARTS.iter().map(|(part, keys)| (&profile["properties"][part], *keys));
        for (object, keys) in [(&schema, TOP), (profile, PROFILE)].into_iter().chain(parts) {
            let listed = object["properties"].as_object().unwrap().keys().map(String::as_str);
            let listed = listed.filter(|key| !is_remark(key) && !["mode", "default"].contains(key));
            assert_eq!(BTreeSet::from_iter(listed), keys.iter().copied().collect());
        }
    }
}
