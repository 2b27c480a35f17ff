//! JSON Schemas from types, in the flat dialect that every client accepts.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value};

pub type Object = Map<String, Value>;

fn derive<T: JsonSchema>(settings: SchemaSettings, adjust: fn(&mut Schema)) -> Object {
    let generator = settings
        .with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        })
        .with_transform(RecursiveTransform(move |schema: &mut Schema| {
            for noise in ["title", "format", "minimum", "maximum"] {
                schema.remove(noise);
            }
            if let Some(Value::String(description)) = schema.get_mut("description") {
                *description = description.replace('\n', " ");
            }
            adjust(schema);
        }))
        .into_generator();
    std::mem::take(generator.into_root_schema_for::<T>().ensure_object())
}

/// An argument is given or left out, never null; false and empty defaults go without saying.
pub fn of_arguments<T: JsonSchema>() -> Object {
    derive::<T>(SchemaSettings::draft2020_12(), |schema| {
        if let Some(Value::Array(choices)) = schema.get_mut("enum") {
            choices.retain(|choice| !choice.is_null());
        }
        if let Some(Value::Array(types)) = schema.get_mut("type") {
            types.retain(|name| name != "null");
            if let [only] = &types[..] {
                let only = only.clone();
                schema.insert("type".into(), only);
            }
        }
        if schema.get("default").is_some_and(|value| {
            matches!(value, Value::Null | Value::Bool(false) | Value::Object(_)) || value == 0
        }) {
            schema.remove("default");
        }
    })
}

/// Nothing is required, so that fields can be added and failures can carry a part.
pub fn of_result<T: JsonSchema>() -> Object {
    derive::<T>(SchemaSettings::draft2020_12().for_serialize(), |schema| {
        schema.remove("required");
    })
}
