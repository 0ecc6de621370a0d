//! JSON as Godot's values, and back. Unlike Godot's own reader of JSON, this keeps whole numbers whole.

use godot::prelude::*;
use vivarium_client::Value;
use vivarium_client::fields::{MAX_DEPTH, json};

/// With `has_points`, a pair of fractional numbers is a `Vector2`. A field has fractions nowhere else.
pub fn to_variant(value: &Value, has_points: bool) -> Variant {
    match value {
        Value::Null => Variant::nil(),
        Value::Bool(flag) => flag.to_variant(),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => whole.to_variant(),
            None => number.as_f64().unwrap_or_default().to_variant(),
        },
        Value::String(text) => text.as_str().to_variant(),
        Value::Array(items) => match &items[..] {
            [x, y] if has_points && x.is_f64() && y.is_f64() => {
                let [x, y] = [x, y].map(|length| length.as_f64().unwrap_or_default() as f32);
                Vector2::new(x, y).to_variant()
            }
            _ => VarArray::from_iter(items.iter().map(|item| to_variant(item, has_points))).to_variant(),
        },
        Value::Object(_) => to_dictionary(value, has_points).to_variant(),
    }
}

pub fn to_dictionary(object: &Value, has_points: bool) -> VarDictionary {
    let mut dictionary = VarDictionary::new();
    for (key, value) in object.as_object().into_iter().flatten() {
        dictionary.set(key.as_str(), &to_variant(value, has_points));
    }
    dictionary
}

/// A vector becomes `[x, y]`.
pub fn to_json(variant: &Variant) -> Result<Value, String> {
    nested(variant, 0)
}

fn nested(variant: &Variant, depth: usize) -> Result<Value, String> {
    // An array can hold itself.
    if depth > 2 * MAX_DEPTH {
        return Err("the value is nested too deeply".into());
    }
    let inner = |variant: Variant| nested(&variant, depth + 1);
    Ok(match variant.get_type() {
        VariantType::NIL => Value::Null,
        VariantType::BOOL => variant.to::<bool>().into(),
        VariantType::INT => variant.to::<i64>().into(),
        VariantType::FLOAT => variant.to::<f64>().into(),
        VariantType::STRING | VariantType::STRING_NAME => variant.to_string().into(),
        VariantType::VECTOR2 => json!(variant.to::<Vector2>().to_array()),
        VariantType::VECTOR2I => json!(variant.to::<Vector2i>().to_array()),
        VariantType::PACKED_BYTE_ARRAY => json!(variant.to::<PackedByteArray>().as_slice()),
        VariantType::ARRAY => variant.to::<AnyArray>().iter_shared().map(inner).collect::<Result<_, _>>()?,
        VariantType::DICTIONARY => {
            let dictionary = variant.to::<AnyDictionary>();
            let parts = dictionary.iter_shared().map(|(key, value)| Ok((key.to_string(), inner(value)?)));
            Value::Object(parts.collect::<Result<_, String>>()?)
        }
        other => return Err(format!("a value of the type {other:?} cannot be sent")),
    })
}
