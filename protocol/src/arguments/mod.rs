//! Reading a tool's arguments as clients really send them.

mod tidy;
mod types;

use std::borrow::Cow;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

pub use self::tidy::tidy;

/// Reads typed arguments; an error names the argument at fault.
pub fn parse<T: DeserializeOwned>(arguments: &Value) -> Result<T, String> {
    serde_path_to_error::deserialize(arguments).map_err(|error| {
        match error.path().to_string().as_str() {
            "." => format!("bad arguments: {}", error.inner()),
            path => format!("bad argument `{path}`: {}", error.inner()),
        }
    })
}

/// One value or a non-empty array of them.
#[derive(Clone, Debug, PartialEq)]
pub struct OneOrMore<T>(Vec<T>);

impl<T> Deref for OneOrMore<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for OneOrMore<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = match Value::deserialize(deserializer)? {
            Value::Array(items) if items.is_empty() => {
                return Err(D::Error::custom("the array is empty"));
            }
            Value::Array(items) => items,
            Value::String(text) if text.starts_with("['") && text.trim_end().ends_with("']") => {
                return Err(D::Error::custom(
                    r#"an array needs JSON's double quotes: ["a", "b"], not ['a', 'b']"#,
                ));
            }
            one => vec![one],
        };
        let mut values = Vec::new();
        for item in items {
            values.push(serde_json::from_value(item).map_err(D::Error::custom)?);
        }
        Ok(Self(values))
    }
}

impl<T: JsonSchema> JsonSchema for OneOrMore<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("OneOrMore{}", T::schema_name()).into()
    }

    // This uses a list of types, because some clients mishandle `anyOf`.
    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let item = generator.subschema_for::<T>();
        json_schema!({ "type": [item.get("type"), "array"], "items": item })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tools::exec::Exec;

    fn exec(mut arguments: Value) -> Result<Exec, String> {
        tidy(crate::catalogue::find("ssh_exec").unwrap(), &mut arguments)?;
        parse(&arguments)
    }

    #[test]
    fn values_sent_as_strings_are_unwrapped() {
        let call = exec(json!({"command": "[\"a\", \"b\"]", "timeout": "30", "sudo": "false", "ask": "true", "cwd": null})).unwrap();
        assert_eq!(
            (&call.command[..], call.timeout),
            (&["a".to_owned(), "b".to_owned()][..], Some(30))
        );
        assert_eq!((call.sudo, call.ask, call.cwd), (false, true, None));
        assert_eq!(exec(json!({"command": "a", "timeout": 5000.0})).unwrap().timeout, Some(5000));
    }

    #[test]
    fn shell_text_that_looks_like_json_stays_text() {
        for command in ["[[ 1 ]]", "[ -f x ]", "[ 1 ]", "true", "42", "{ ls; }", "[[ -d '/' ]]"] {
            assert_eq!(exec(json!({"command": command})).unwrap().command[..], [command]);
        }
    }

    #[test]
    fn errors_name_the_argument() {
        for (arguments, expected) in [
            (json!({}), "missing field `command`"),
            (json!({"command": []}), "`command`: the array is empty"),
            (json!({"command": 7}), "`command`: invalid type"),
            (json!({"command": "['a','b']"}), "double quotes"),
            (json!({"command": "a", "timeout": -1}), "`timeout`"),
            (json!({"command": "a", "sudo": "maybe"}), "`sudo`"),
        ] {
            let error = exec(arguments).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }
}
