//! Edits the MCP servers in a client's JSON settings, keeping the file's comments and layout.

use anyhow::Context;
use jsonc_parser::cst::{CstObject, CstRootNode};
use serde_json::Value;

use super::{Server, Servers};
use crate::support::jsonc;

struct Json {
    root: CstRootNode,
    servers: CstObject,
}

/// `key` names the top-level object that holds the servers.
pub fn parse(text: &str, key: &str) -> anyhow::Result<Box<dyn Servers>> {
    let (root, top) = jsonc::parse(text)?;
    let servers = top
        .object_value_or_create(key)
        .with_context(|| format!("its `{key}` must be an object"))?;
    Ok(Box::new(Json { root, servers }))
}

impl Servers for Json {
    fn list(&self) -> Vec<Server> {
        let mut servers = Vec::new();
        for property in self.servers.properties() {
            let Some(name) = property.decoded_name() else { continue };
            let Some(value) = property.value() else { continue };
            servers.push(Server { name, entry: value.to_serde_value().unwrap_or_default() });
        }
        servers
    }

    fn add(&mut self, name: &str, entry: Value) -> anyhow::Result<()> {
        self.servers.append(name, jsonc::input(entry));
        Ok(())
    }

    fn set(&mut self, name: &str, key: &str, value: Option<Value>) -> anyhow::Result<()> {
        let entry = self.servers.object_value(name).context("the entry must be an object")?;
        jsonc::set(&entry, key, value);
        Ok(())
    }

    fn remove(&mut self, name: &str) {
        if let Some(entry) = self.servers.get(name) {
            entry.remove();
        }
    }

    fn text(&self) -> String {
        self.root.to_string()
    }
}
