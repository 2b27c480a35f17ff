//! Reading a JSON object field by field, so that each error names its field.

use std::str::FromStr;

use serde_json::{Map, Value};
use ssh_mcp_protocol::names::is_same;
use strum::VariantNames;

use crate::config::profiles::document::Read;

/// An object's fields. A key matches whatever its letter case, `_` or `-`. A field whose value is
/// null counts as left out.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    map: &'a Map<String, Value>,
    /// The key that holds this object, if errors should mention it.
    parent: Option<&'a str>,
}

impl<'a> Fields<'a> {
    pub fn new(map: &'a Map<String, Value>) -> Self {
        Self { map, parent: None }
    }

    pub fn get(&self, key: &str) -> Option<&'a Value> {
        self.spellings(key).next().map(|(_, value)| value)
    }

    fn spellings(&self, key: &str) -> impl Iterator<Item = (&'a String, &'a Value)> {
        self.map.iter().filter(move |(written, value)| is_same(written, key) && !value.is_null())
    }

    /// The fields that are none of `known`.
    pub fn others(&self, known: &[&str]) -> impl Iterator<Item = (&'a String, &'a Value)> {
        self.map.iter().filter(|(written, _)| !known.iter().any(|key| is_same(written, key)))
    }

    fn full_name(&self, key: &str) -> String {
        match self.parent {
            Some(parent) => format!("{parent}.{key}"),
            None => key.to_owned(),
        }
    }

    /// Reads a field with `convert`. If that fails, the error says that it must be `expected`.
    pub fn read<T>(
        &self,
        key: &str,
        expected: &str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Read<Option<T>> {
        let Some(value) = self.get(key) else { return Ok(None) };
        match convert(value) {
            Some(converted) => Ok(Some(converted)),
            None => Err(format!("`{}` is {value}, but must be {expected}", self.full_name(key))),
        }
    }

    /// The text is trimmed, and blank text counts as left out.
    pub fn text(&self, key: &str) -> Read<Option<&'a str>> {
        let text = self.read(key, "text in quotes", Value::as_str)?;
        Ok(text.map(str::trim).filter(|text| !text.is_empty()))
    }

    /// Like [`Self::text`], but nothing is trimmed, and an error never shows the value.
    pub fn secret(&self, key: &str) -> Read<Option<&'a str>> {
        let Some(value) = self.get(key) else { return Ok(None) };
        match value.as_str() {
            Some("") => Ok(None),
            Some(text) if !text.contains(['\n', '\r', '\0']) => Ok(Some(text)),
            _ => Err(format!("`{}` must be one line of text in quotes", self.full_name(key))),
        }
    }

    /// The value may also be written in quotes.
    pub fn flag(&self, key: &str) -> Read<Option<bool>> {
        self.read(key, "true or false", |value| match value {
            Value::String(text) => text.trim().to_lowercase().parse().ok(),
            _ => value.as_bool(),
        })
    }

    /// The value may also be written in quotes.
    pub fn number(&self, key: &str, min: u64, max: u64) -> Read<Option<u64>> {
        self.read(key, &format!("a whole number from {min} to {max}"), |value| {
            let number: f64 = match value {
                Value::String(text) => text.trim().parse().ok()?,
                _ => value.as_f64()?,
            };
            let is_valid = number.fract() == 0.0 && (min as f64..=max as f64).contains(&number);
            is_valid.then_some(number as u64)
        })
    }

    /// Reads the name of one of an enum's variants.
    pub fn choice<T: FromStr + VariantNames>(&self, key: &str) -> Read<Option<T>> {
        let expected = format!("one of {}", T::VARIANTS.join(", "));
        self.read(key, &expected, |value| value.as_str()?.trim().parse().ok())
    }

    /// Reads an array of strings, each with `convert`. A field that is left out is an empty list.
    pub fn list<T>(
        &self,
        key: &str,
        expected_items: &str,
        convert: impl Fn(&'a str) -> Option<T>,
    ) -> Read<Vec<T>> {
        let list = self.read(key, &format!("an array of {expected_items}"), |value| {
            let mut items = Vec::new();
            for item in value.as_array()? {
                items.push(convert(item.as_str()?.trim())?);
            }
            Some(items)
        })?;
        Ok(list.unwrap_or_default())
    }

    pub fn object(&self, key: &'a str) -> Read<Option<Self>> {
        let map = self.read(key, "an object", Value::as_object)?;
        Ok(map.map(|map| Self { map, parent: Some(key) }))
    }

    /// The error shows no value, since it may be a password.
    pub fn reject_disagreement(&self, known: &[&str]) -> Read<()> {
        // A number or a flag may be written in quotes.
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        for key in known {
            let mut spellings = self.spellings(key);
            let Some((first, value)) = spellings.next() else { continue };
            if let Some((other, _)) = spellings.find(|(_, other)| text(other) != text(value)) {
                let [first, other] = [first, other].map(|key| self.full_name(key));
                return Err(format!("`{first}` and `{other}` disagree; keep one"));
            }
        }
        Ok(())
    }
}
