//! Servers listed in Codex's TOML.

use anyhow::{Context, anyhow};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::{Server, Servers};

const KEY: &str = "mcp_servers";

struct Toml {
    document: DocumentMut,
    /// toml_edit writes plain newlines, whatever it read.
    has_crlf: bool,
}

pub fn parse(text: &str) -> anyhow::Result<Box<dyn Servers>> {
    let document = text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        anyhow!("it is not valid TOML: {} on line {}", error.message(), before.split('\n').count())
    })?;
    Ok(Box::new(Toml { document, has_crlf: text.contains("\r\n") }))
}

impl Toml {
    fn servers(&mut self) -> Option<&mut dyn TableLike> {
        let mut unwritten = Table::new();
        unwritten.set_implicit(true);
        self.document.entry(KEY).or_insert(unwritten.into()).as_table_like_mut()
    }
}

impl Servers for Toml {
    fn list(&self) -> Vec<Server> {
        let server = |(name, entry): (&str, &Item)| Server {
            name: name.to_owned(),
            command: entry.get("command").and_then(Item::as_str).unwrap_or_default().to_owned(),
            has_arguments: entry.get("args").and_then(|arguments| arguments.get(0)).is_some(),
        };
        let servers = self.document.get(KEY).and_then(Item::as_table_like);
        servers.into_iter().flat_map(TableLike::iter).map(server).collect()
    }

    fn add(&mut self, name: &str, entry: Value) -> anyhow::Result<()> {
        let table = toml_edit::ser::to_document(&entry)?.into_table();
        let servers = self.servers().with_context(|| format!("its `{KEY}` must be a table"))?;
        servers.insert(name, Item::Table(table.into_iter().filter_map(as_value).collect()));
        Ok(())
    }

    fn set_command(&mut self, name: &str, command: &str) {
        let old = self.servers().and_then(|servers| servers.get_mut(name)?.get_mut("command"));
        if let Some(old) = old.and_then(Item::as_value_mut) {
            let comments = old.decor().clone();
            *old = command.into();
            *old.decor_mut() = comments;
        }
    }

    fn remove(&mut self, name: &str) {
        if let Some(servers) = self.servers() {
            servers.remove(name);
        }
    }

    fn text(&self) -> String {
        let text = self.document.to_string();
        if self.has_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
    }
}

fn as_value<Key>((key, item): (Key, Item)) -> Option<(Key, toml_edit::Value)> {
    Some((key, item.into_value().ok()?))
}
