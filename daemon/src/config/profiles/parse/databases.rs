//! Reading the `databases` of a profile.

use serde_json::Value;
use ssh_mcp_classify::{Kind, NamedAsset, Role};

use super::fields::Fields;
use crate::config::profiles::document::Read;

pub const KEYS: &[&str] = &["engine", "name", "user", "container"];

pub fn read(profile: Fields<'_>) -> Read<Vec<NamedAsset>> {
    let one = |entry| read_one(entry).map_err(|reason| format!("in `databases`, {reason}"));
    entries(profile)?.into_iter().map(one).collect()
}

pub fn entries(profile: Fields<'_>) -> Read<Vec<Fields<'_>>> {
    let expected = r#"an array of such as {"engine": "postgres", "name": "shop"}"#;
    let entries = profile.read("databases", expected, |list| {
        list.as_array()?.iter().map(|entry| Value::as_object(entry).map(Fields::new)).collect()
    })?;
    Ok(entries.unwrap_or_default())
}

fn read_one(entry: Fields<'_>) -> Read<NamedAsset> {
    let kind = entry.read("engine", "postgres, mysql or mariadb", |engine| {
        let kind = Kind::named(&engine.as_str()?.trim().to_lowercase())?;
        (kind.role == Role::Database).then_some(kind)
    })?;
    Ok(NamedAsset {
        kind: kind.ok_or("an entry has no `engine`")?,
        name: entry.text("name")?.ok_or("an entry has no `name`")?.to_owned(),
        user: entry.text("user")?.map(str::to_owned),
        container: entry.text("container")?.map(str::to_owned),
    })
}
