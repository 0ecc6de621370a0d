//! Turns Tiled's custom properties into those that rules can use.

use super::model;
use crate::{Properties, Property};
use anyhow::{Context, bail, ensure};
use serde_json::Value;

const MAX_PROPERTIES: usize = 256;
const MAX_NAME_BYTES: usize = 256;

/// A later property replaces an earlier one of its name.
pub fn convert<'a>(list: impl IntoIterator<Item = &'a model::Property>) -> anyhow::Result<Properties> {
    let mut properties = Properties::default();
    for (index, model::Property { name, kind, value }) in list.into_iter().enumerate() {
        ensure!(index < MAX_PROPERTIES, "it has over {MAX_PROPERTIES} properties");
        add(&mut properties, name, kind, value)
            .with_context(|| format!("the property {:?}", super::shortened(name)))?;
    }
    Ok(properties)
}

fn add(properties: &mut Properties, name: &str, kind: &str, value: &Value) -> anyhow::Result<()> {
    ensure!(name.len() <= MAX_NAME_BYTES, "its name is over the limit of {MAX_NAME_BYTES} bytes");
    let property = match (kind, value) {
        ("list", _) | (_, Value::Array(_)) => bail!("a list is not supported"),
        // The JSON format does not give the types of a class's members, so their values decide in both formats.
        (_, Value::Object(members)) => {
            return members
                .iter()
                .try_for_each(|(member, value)| add(properties, &format!("{name}.{member}"), "", value));
        }
        (_, Value::Bool(flag)) => Property::Flag(*flag),
        ("object", Value::Number(id)) => match id.as_u64().and_then(|id| id.try_into().ok()) {
            Some(0) => return remove(properties, name),
            id => Property::Object(id.context("it is not the number of an object")?),
        },
        (_, Value::Number(number)) => match number.as_i64() {
            Some(whole) if kind != "float" => Property::Int(whole),
            _ => Property::Thousandths((number.as_f64().unwrap_or_default() * 1000.0).round() as i64),
        },
        ("color", Value::String(text)) if text.is_empty() => return remove(properties, name),
        ("color", Value::String(text)) => Property::Colour(colour(text)?),
        (_, Value::String(text)) => Property::Text(text.clone()),
        (_, Value::Null) => return remove(properties, name),
    };
    properties.0.insert(name.into(), property);
    ensure!(properties.0.len() <= MAX_PROPERTIES, "it is one of over {MAX_PROPERTIES} properties");
    Ok(())
}

/// A property that is left unset in the editor is missing, even if a template has it.
fn remove(properties: &mut Properties, name: &str) -> anyhow::Result<()> {
    properties.0.remove(name);
    Ok(())
}

/// What the last property with one of these names says, if there is one. It is an error if that is not a bool.
pub fn switch(list: &[model::Property], names: &[&str]) -> anyhow::Result<Option<bool>> {
    let is_named = |property: &&model::Property| names.iter().any(|name| property.name.eq_ignore_ascii_case(name));
    let Some(property) = list.iter().rfind(is_named) else { return Ok(None) };
    // Maps from before Tiled had types say "true".
    let flag = property.value.as_bool().or_else(|| property.value.as_str()?.parse().ok());
    flag.map(Some).with_context(|| format!("the property {:?} must be a bool", property.name))
}

/// `#RRGGBB` or `#AARRGGBB`, as red, green, blue and opacity. The `#` can be left out.
pub fn colour(text: &str) -> anyhow::Result<[u8; 4]> {
    let digits = text.strip_prefix('#').unwrap_or(text);
    match (digits.len(), u32::from_str_radix(digits, 16)) {
        (6, Ok(number)) => Ok((number << 8 | 255).to_be_bytes()),
        (8, Ok(number)) => Ok(number.rotate_left(8).to_be_bytes()),
        _ => bail!("{:?} is not a colour", super::shortened(text)),
    }
}
