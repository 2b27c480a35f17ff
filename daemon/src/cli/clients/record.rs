//! `setup.json`: what `setup` has changed in clients' settings, so that `--undo` takes back no more.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use jsonc_parser::cst::{CstNode, CstObject};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::extras::Extra;
use crate::support::user_file::UserFile;
use crate::support::{jsonc, store};

const VERSION: u32 = 1;

/// One value at `section.key` of a JSON file.
#[derive(Serialize, Deserialize)]
pub struct Setting {
    section: String,
    key: String,
    value: Value,
    /// The key holds a list, and the value is one item of it.
    is_item: bool,
}

#[derive(Serialize, Deserialize)]
struct Change {
    file: PathBuf,
    extra: Extra,
    setting: Setting,
    /// What the key held. For a list, only whether it existed matters.
    previous: Option<Value>,
    had_section: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Record {
    version: u32,
    changes: Vec<Change>,
    #[serde(skip)]
    path: PathBuf,
}

impl Setting {
    pub fn member(section: &str, key: &str, value: Value) -> Self {
        Self { section: section.to_owned(), key: key.to_owned(), value, is_item: false }
    }

    pub fn item(section: &str, key: &str, value: Value) -> Self {
        Self { is_item: true, ..Self::member(section, key, value) }
    }

    pub fn is_in(&self, top: &CstObject) -> bool {
        self.node_in(top, |group| self.is_covered_by(group)).is_some()
    }

    /// Whether a group of hooks runs for each tool that this setting's does.
    fn is_covered_by(&self, group: &CstNode) -> bool {
        let group = group.to_serde_value().unwrap_or_default();
        match (self.value["matcher"].as_str(), group["matcher"].as_str()) {
            (None, _) | (_, None | Some("" | "*")) => true,
            (Some(ours), Some(theirs)) => {
                ours.split('|').all(|tool| theirs.split('|').any(|matched| matched == tool))
            }
        }
    }

    fn node_in(&self, top: &CstObject, counts: impl Fn(&CstNode) -> bool) -> Option<CstNode> {
        let node = top.object_value(&self.section)?.get(&self.key)?.value()?;
        let candidates = if self.is_item { node.as_array()?.elements() } else { vec![node] };
        let equal = |nodes: Vec<CstNode>, value: &Value| {
            nodes.into_iter().find(|node| node.to_serde_value().as_ref() == Some(value))
        };
        // The person may have added hooks of their own to the group that holds ours.
        let groups = candidates
            .iter()
            .filter(|group| counts(group))
            .filter_map(|group| group.as_object()?.array_value("hooks"));
        let hooks = groups.flat_map(|hooks| hooks.elements()).collect();
        equal(candidates, &self.value).or_else(|| equal(hooks, self.value["hooks"].get(0)?))
    }
}

impl Change {
    fn is_for(&self, file: &Path, extra: Extra) -> bool {
        self.file == file && self.extra == extra
    }

    fn make(&mut self, top: &CstObject) -> anyhow::Result<()> {
        let Setting { section: name, key, value, is_item } = &self.setting;
        self.had_section = top.get(name).is_some();
        let section = top.object_value_or_create(name);
        let section = section.with_context(|| format!("its `{name}` must be an object"))?;
        self.previous = section.get(key).and_then(|old| old.value()?.to_serde_value());
        if *is_item {
            let list = section.array_value_or_create(key);
            list.with_context(|| format!("its `{key}` must be a list"))?
                .append(jsonc::input(value.clone()));
            self.previous = self.previous.take().map(|_| Value::Array(Vec::new()));
        } else {
            jsonc::set(&section, key, Some(value.clone()));
        }
        Ok(())
    }

    /// A setting that the person has changed since is left as it is.
    fn take_back(&self, top: &CstObject) {
        let Setting { section: name, key, is_item, .. } = &self.setting;
        let (Some(node), Some(section)) =
            (self.setting.node_in(top, |_| true), top.object_value(name))
        else {
            return;
        };
        if *is_item {
            node.remove();
            let is_empty = section.array_value(key).is_some_and(|list| list.elements().is_empty());
            if is_empty && self.previous.is_none() {
                jsonc::set(&section, key, None);
            }
        } else {
            jsonc::set(&section, key, self.previous.clone());
        }
        if section.properties().is_empty() && !self.had_section {
            jsonc::set(top, name, None);
        }
    }
}

impl Record {
    pub fn load(state: &Path) -> anyhow::Result<Self> {
        let path = state.join("setup.json");
        let text = UserFile::read(&path)?.text;
        if text.is_empty() {
            return Ok(Self { version: VERSION, changes: Vec::new(), path });
        }
        let record: Self = serde_json::from_str(&text)
            .with_context(|| format!("{} is damaged; remove it to go on", path.display()))?;
        ensure!(record.version == VERSION, "{} is from a later version of sshmcpd", path.display());
        Ok(Self { path, ..record })
    }

    pub(super) fn has(&self, file: &Path, extra: Extra) -> bool {
        self.changes.iter().any(|change| change.is_for(file, extra))
    }

    pub(super) fn make(
        &mut self,
        path: &Path,
        extra: Extra,
        settings: Vec<Setting>,
    ) -> anyhow::Result<()> {
        let unusable = || format!("{} cannot be used", path.display());
        let file = UserFile::read(path)?;
        let (root, top) = jsonc::parse(&file.text).with_context(unusable)?;
        for setting in settings.into_iter().filter(|setting| !setting.is_in(&top)) {
            let mut change =
                Change { file: path.to_owned(), extra, setting, previous: None, had_section: true };
            change.make(&top).with_context(unusable)?;
            self.changes.push(change);
        }
        // The record comes first, so that no change is ever made without one.
        store::write(&self.path, self)?;
        file.write(&root.to_string())
    }

    /// For a setting in our own entry of the servers' `file`, which the caller changes itself.
    pub(super) fn note(
        &mut self,
        file: &Path,
        extra: Extra,
        setting: Setting,
        previous: Option<Value>,
    ) -> anyhow::Result<()> {
        self.changes.push(Change {
            file: file.to_owned(),
            extra,
            setting,
            previous,
            had_section: true,
        });
        Ok(store::write(&self.path, self)?)
    }

    pub(super) fn previous(&self, file: &Path, extra: Extra) -> Option<Value> {
        self.changes.iter().find(|change| change.is_for(file, extra))?.previous.clone()
    }

    pub(super) fn forget(&mut self, file: &Path, extra: Extra) -> anyhow::Result<()> {
        self.changes.retain(|change| !change.is_for(file, extra));
        Ok(store::write(&self.path, self)?)
    }

    pub(super) fn take_back(&mut self, path: &Path, extra: Extra) -> anyhow::Result<()> {
        if !self.has(path, extra) {
            return Ok(());
        }
        let file = UserFile::read(path)?;
        let (root, top) = jsonc::parse(&file.text)
            .with_context(|| format!("{} cannot be used", path.display()))?;
        self.changes
            .iter()
            .rev()
            .filter(|change| change.is_for(path, extra))
            .for_each(|change| change.take_back(&top));
        if !file.text.is_empty() {
            file.write(&root.to_string())?;
        }
        self.forget(path, extra)
    }
}
