//! Edits the MCP servers in Codex's TOML settings, keeping the file's comments and layout.

use anyhow::{Context, anyhow};
use serde::Serialize;
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::{Server, Servers};

const KEY: &str = "mcp_servers";

struct Toml {
    document: DocumentMut,
    /// toml_edit writes plain newlines whatever it read, so Windows line ends must be put back.
    has_crlf: bool,
}

pub fn parse(text: &str) -> anyhow::Result<Box<dyn Servers>> {
    let document = text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let line = before.split('\n').count();
        anyhow!("it is not valid TOML: {} on line {line}", error.message())
    })?;
    Ok(Box::new(Toml { document, has_crlf: text.contains("\r\n") }))
}

impl Toml {
    /// The table of servers, which is added if it is missing. `None` if the key holds something
    /// else.
    fn servers(&mut self) -> Option<&mut dyn TableLike> {
        // An implicit table gets no `[mcp_servers]` heading of its own.
        let mut empty = Table::new();
        empty.set_implicit(true);
        self.document.entry(KEY).or_insert(empty.into()).as_table_like_mut()
    }
}

impl Servers for Toml {
    fn list(&self) -> Vec<Server> {
        let mut whole: Value =
            toml_edit::de::from_document(self.document.clone()).unwrap_or_default();
        let Value::Object(servers) = whole[KEY].take() else { return Vec::new() };
        servers.into_iter().map(|(name, entry)| Server { name, entry }).collect()
    }

    fn add(&mut self, name: &str, entry: Value) -> anyhow::Result<()> {
        // Nested tables such as `env` are written inline, so the entry stays under one heading.
        let mut table = Table::new();
        for (key, item) in toml_edit::ser::to_document(&entry)?.into_table() {
            if let Ok(value) = item.into_value() {
                table.insert(&key, Item::Value(value));
            }
        }
        let servers = self.servers().with_context(|| format!("its `{KEY}` must be a table"))?;
        servers.insert(name, Item::Table(table));
        Ok(())
    }

    fn set(&mut self, name: &str, key: &str, value: Option<Value>) -> anyhow::Result<()> {
        let entry = self.servers().and_then(|servers| servers.get_mut(name)?.as_table_like_mut());
        let entry = entry.context("the entry must be a table")?;
        let Some(value) = value else {
            entry.remove(key);
            return Ok(());
        };
        let mut value = value.serialize(toml_edit::ser::ValueSerializer::new())?;
        let item = entry.entry(key).or_insert(Item::None);
        // The comments around the old value stay.
        if let Some(old) = item.as_value() {
            *value.decor_mut() = old.decor().clone();
        }
        *item = Item::Value(value);
        Ok(())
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
