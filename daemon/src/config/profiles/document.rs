//! JSON as people save it: with comments or trailing commas.

use std::collections::HashSet;

use jsonc_parser::errors::ParseError;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_json::{Map, Value};

/// A value read from a file, or a message for the person that says what is wrong with it.
pub type Read<T> = Result<T, String>;

pub struct Document {
    pub root: Map<String, Value>,
    /// The path from the root to each key that appears twice in one object. Only the last value
    /// would count, so a repeated key could silently undo a safety setting.
    pub repeated: Vec<Vec<String>>,
}

impl Document {
    pub fn parse(text: &str) -> Read<Self> {
        let parsed =
            jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default())
                .map_err(|error| syntax_fault(text, &error))?;
        let root = parsed.value.ok_or("it is empty")?;
        let mut repeated = Vec::new();
        find_repeats(&root, &mut Vec::new(), &mut repeated);
        match root.into() {
            Value::Object(root) => Ok(Self { root, repeated }),
            _ => Err("it must hold one JSON object".into()),
        }
    }
}

/// Names what pasting leaves in a file, since the parser's words would not.
fn syntax_fault(text: &str, error: &ParseError) -> String {
    let line = text.lines().nth(error.line_display().saturating_sub(1)).unwrap_or_default();
    let advice = if line.contains(['“', '”', '„', '‘', '’']) {
        r#"; write " in place of its curly quotes"#
    } else if line.trim_start().starts_with("```") {
        "; remove the lines that start with ```"
    } else {
        ""
    };
    format!("not valid JSON: {error}{advice}")
}

fn find_repeats(value: &ast::Value<'_>, path: &mut Vec<String>, repeated: &mut Vec<Vec<String>>) {
    let ast::Value::Object(object) = value else { return };
    let mut seen = HashSet::new();
    for property in &object.properties {
        path.push(property.name.as_str().to_owned());
        let is_new = seen.insert(property.name.as_str());
        if !is_new {
            repeated.push(path.clone());
        }
        find_repeats(&property.value, path, repeated);
        path.pop();
    }
}
