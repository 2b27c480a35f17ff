//! Many clients send numbers, booleans, arrays and objects as strings of JSON.

use serde_json::{Number, Value};

use crate::schema::Object;

/// Converts a value to the type that `schema` asks for. One that cannot be converted is left alone,
/// so that parsing reports it.
pub fn convert(value: &mut Value, schema: &Object) {
    if let Value::String(text) = value
        && let Some(converted) = convert_string(text, schema)
    {
        *value = converted;
    }
    if let Value::Number(number) = value
        && let Some(converted) = convert_number(number, schema)
    {
        *value = converted;
    }
}

/// The value that a string was meant to be, or `None` if it should stay a string.
fn convert_string(text: &str, schema: &Object) -> Option<Value> {
    if let Ok(parsed) = serde_json::from_str(text)
        && can_replace_string(&parsed, schema)
    {
        return Some(parsed);
    }
    // A lone string stands for an array of one, unless it looks like a malformed array.
    let needs_array =
        allows(schema, "array") && !allows(schema, "string") && !allows(schema, "object");
    if needs_array && !text.starts_with('[') {
        return Some(Value::Array(vec![text.into()]));
    }
    None
}

fn can_replace_string(parsed: &Value, schema: &Object) -> bool {
    match parsed {
        Value::Bool(_) => allows(schema, "boolean"),
        Value::Number(_) => allows(schema, "integer"),
        Value::Object(_) => allows(schema, "object"),
        // `[[ 1 ]]` is both valid JSON and a shell test. So where a string is allowed too, only an
        // array of strings is taken for an array.
        Value::Array(items) => {
            allows(schema, "array")
                && (!allows(schema, "string") || items.iter().all(Value::is_string))
        }
        Value::Null | Value::String(_) => false,
    }
}

/// Turns a number into a string where one is wanted, and `5000.0` into `5000`.
fn convert_number(number: &Number, schema: &Object) -> Option<Value> {
    if allows(schema, "string") && !allows(schema, "array") {
        return Some(number.to_string().into());
    }
    let float = number.as_f64()?;
    if number.is_f64() && float.fract() == 0.0 {
        return Some((float as i64).into());
    }
    None
}

/// Whether the schema's `type`, which is one name or a list of names, includes `type_name`.
fn allows(schema: &Object, type_name: &str) -> bool {
    match schema.get("type") {
        Some(Value::Array(names)) => names.iter().any(|name| name == type_name),
        Some(name) => name == type_name,
        None => false,
    }
}
