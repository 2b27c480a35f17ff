//! Reading a tool's arguments as clients really send them.

use std::borrow::Cow;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::schema::Object;

/// Reads typed arguments; an error names the argument at fault.
pub fn parse<T: DeserializeOwned>(arguments: &Value) -> Result<T, String> {
    serde_path_to_error::deserialize(arguments).map_err(|error| {
        match error.path().to_string().as_str() {
            "." => format!("bad arguments: {}", error.inner()),
            path => format!("bad argument `{path}`: {}", error.inner()),
        }
    })
}

/// Unwraps numbers, booleans, arrays and objects that arrived as strings, and drops nulls.
pub fn coerce(value: &mut Value, schema: &Object) {
    let allows = |name: &str| match schema.get("type") {
        Some(Value::Array(types)) => types.iter().any(|allowed| allowed == name),
        single => single.is_some_and(|allowed| allowed == name),
    };
    if let Value::String(text) = value {
        let wanted = |parsed: &Value| match parsed {
            Value::Bool(_) => allows("boolean"),
            Value::Number(_) => allows("integer"),
            Value::Object(_) => allows("object"),
            // `[[ 1 ]]` is valid JSON, and a shell test too.
            Value::Array(items) => {
                allows("array") && (!allows("string") || items.iter().all(Value::is_string))
            }
            Value::Null | Value::String(_) => false,
        };
        match serde_json::from_str(text).ok().filter(wanted) {
            Some(parsed) => *value = parsed,
            None if allows("array")
                && !allows("string")
                && !allows("object")
                && !text.starts_with('[') =>
            {
                *value = Value::Array(vec![value.take()]);
            }
            None => {}
        }
    }
    match value {
        Value::Number(number) if allows("string") && !allows("array") => {
            *value = number.to_string().into()
        }
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|float| float.fract() == 0.0) {
                *value = (whole as i64).into();
            }
        }
        Value::Array(items) => {
            if let Some(Value::Object(each)) = schema.get("items") {
                items.iter_mut().for_each(|item| coerce(item, each));
            }
        }
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            let shape = schema.get("items").and_then(Value::as_object).unwrap_or(schema);
            for (name, member) in members {
                let declared = shape.get("properties").and_then(|properties| properties.get(name));
                if let Some(Value::Object(declared)) =
                    declared.or(shape.get("additionalProperties"))
                {
                    coerce(member, declared);
                }
            }
        }
        _ => {}
    }
}

/// One value or a non-empty array of them.
#[derive(Clone, Debug, PartialEq)]
pub struct OneOrMore<T>(Vec<T>);

impl<T> OneOrMore<T> {
    pub fn into_vec(self) -> Vec<T> {
        self.0
    }
}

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
        items
            .into_iter()
            .map(serde_json::from_value)
            .collect::<Result<_, _>>()
            .map(Self)
            .map_err(D::Error::custom)
    }
}

impl<T: JsonSchema> JsonSchema for OneOrMore<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("OneOrMore{}", T::schema_name()).into()
    }

    // A list of types, because some clients mangle `anyOf`.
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
        coerce(&mut arguments, &crate::schema::of_arguments::<Exec>());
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
