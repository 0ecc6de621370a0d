//! A game's fields as a fixed row of numbers, each with a name such as `health.now`.
//!
//! A choice has a column for each option, a point has two, and a text has none. A list has its length, and then its first items.
//! What is absent or secret is zeros.

use anyhow::ensure;
use vivarium_sync::fields::as_point;
use vivarium_sync::{Field, Fields, Panel, Type, Value};

const MAX_COLUMNS: usize = 4096;
const MAX_LIST_ITEMS: u16 = 8;
/// A choice with more options than this has one column, for the option's place from 1.
const MAX_SPREAD_OPTIONS: usize = 32;

pub struct Columns {
    fields: Vec<Field>,
    pub names: Vec<String>,
}

/// A list within a list has only its length.
fn shown_items(most: u16, is_in_list: bool) -> usize {
    if is_in_list { 0 } else { most.min(MAX_LIST_ITEMS).into() }
}

fn name(path: &str, type_: &Type, is_in_list: bool, names: &mut Vec<String>) {
    match type_ {
        _ if names.len() > MAX_COLUMNS => {}
        Type::Text { .. } => {}
        Type::Point => names.extend([format!("{path}.x"), format!("{path}.y")]),
        Type::Choice(options) if options.len() <= MAX_SPREAD_OPTIONS => {
            names.extend(options.iter().map(|option| format!("{path}={option}")));
        }
        Type::Optional(inner) => {
            names.push(format!("{path}?"));
            name(path, inner, is_in_list, names);
        }
        Type::List { item, most, .. } => {
            names.push(format!("{path}.length"));
            (0..shown_items(*most, is_in_list)).for_each(|place| name(&format!("{path}.{place}"), item, true, names));
        }
        Type::Record(parts) => {
            parts.iter().for_each(|(key, part)| name(&format!("{path}.{key}"), part, is_in_list, names))
        }
        _ => names.push(path.into()),
    }
}

/// It follows [`name`], case by case.
fn write(type_: &Type, value: &Value, is_in_list: bool, put: &mut impl FnMut(f64)) {
    match type_ {
        Type::Text { .. } => {}
        Type::Point => as_point(value).unwrap_or_default().to_units().into_iter().for_each(put),
        Type::Choice(options) if options.len() <= MAX_SPREAD_OPTIONS => {
            options.iter().for_each(|option| put((value == option).into()));
        }
        Type::Choice(options) => {
            put(options.iter().position(|option| value == option).map_or(0, |place| place + 1) as f64)
        }
        Type::Optional(inner) => {
            put((!value.is_null()).into());
            write(inner, value, is_in_list, put);
        }
        Type::List { item, most, .. } => {
            put(value.as_array().map_or(0, Vec::len) as f64);
            (0..shown_items(*most, is_in_list)).for_each(|place| write(item, &value[place], true, put));
        }
        Type::Record(parts) => parts.iter().for_each(|(key, part)| write(part, &value[key], is_in_list, put)),
        _ => put(value.as_f64().or(value.as_bool().map(f64::from)).unwrap_or_default()),
    }
}

impl Columns {
    /// Each name begins with `prefix`.
    pub fn of(declared: &[Field], prefix: &str) -> anyhow::Result<Self> {
        let fields = Vec::from_iter(declared.iter().filter(|field| field.name != Panel::FIELD).cloned());
        let mut names = Vec::new();
        fields.iter().for_each(|field| name(&format!("{prefix}{}", field.name), &field.type_, false, &mut names));
        ensure!(names.len() <= MAX_COLUMNS, "the game's fields take more than {MAX_COLUMNS} columns");
        Ok(Self { fields, names })
    }

    pub fn write(&self, values: &Fields, mut put: impl FnMut(f64)) {
        for field in &self.fields {
            write(&field.type_, values.get(&field.name).unwrap_or(&Value::Null), false, &mut put);
        }
    }
}
