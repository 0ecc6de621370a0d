//! A game's fields, commands and panels as JSON and as text.

use super::{NameOf, rounded, units};
use serde_json::{Value, json};
use vivarium_sync::fields::as_point;
use vivarium_sync::message::Printable;
use vivarium_sync::{Button, Field, Fields, Input, Manifest, Panel, Type};

/// Only a point's coordinates have fractions.
pub fn round_points(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(round_points),
        Value::Object(parts) => parts.values_mut().for_each(round_points),
        _ if value.is_f64() => *value = json!(value.as_f64().map(rounded)),
        _ => {}
    }
}

/// A point is `[x, y]` in units.
pub fn field_json(type_: &Type, value: &Value) -> Value {
    let mut json = type_.in_units(value);
    round_points(&mut json);
    json
}

pub fn fields_json(declared: &[Field], fields: &Fields) -> Value {
    let entry = |field: &Field| Some((field.name.clone(), field_json(&field.type_, fields.get(&field.name)?)));
    Value::Object(declared.iter().filter_map(entry).collect())
}

/// Such as `gold 5`, or `gold none` if the holder lacks that field.
pub fn field_text(field: &Field, value: Option<&Value>, name_of: NameOf) -> String {
    format!("{} {}", field.name, field.type_.text(value.unwrap_or(&Value::Null), name_of))
}

/// Such as `health {now 3, most 5}, facing left`.
pub fn fields_text(declared: &[Field], fields: &Fields, name_of: NameOf) -> String {
    let present = declared.iter().filter(|field| fields.contains_key(&field.name));
    Vec::from_iter(present.map(|field| field_text(field, fields.get(&field.name), name_of))).join(", ")
}

/// The command as a player would type it, if the input is a valid one.
pub fn command_text(input: &Input, manifest: &Manifest) -> Option<String> {
    let Input::Game(bytes) = input else { return None };
    let (index, arguments) = manifest.read_command(bytes).ok()?;
    let command = &manifest.controls.commands[index];
    let mut words = vec![command.name.clone()];
    for (name, type_) in command.parameters() {
        let value = if matches!(command.arguments, Type::Record(_)) { &arguments[name] } else { &arguments };
        words.push(match (type_.required(), value) {
            (_, Value::Null) => "none".into(),
            (Type::Choice(_), Value::String(choice)) => choice.clone(),
            (Type::Point, _) => as_point(value).map(|point| format!("{} {}", units(point.x), units(point.y)))?,
            _ => field_json(type_, value).to_string(),
        });
    }
    Some(words.join(" "))
}

/// Each button has the `number` by which the text client presses it.
pub fn panel_json(panel: &Panel) -> Value {
    let mut numbers = 1..;
    let mut buttons = |buttons: &[Button]| {
        let numbered = buttons.iter().zip(&mut numbers);
        Value::from_iter(
            numbered
                .map(|(button, number)| json!({"number": number, "label": button.label, "command": button.command})),
        )
    };
    let rows = Value::from_iter(panel.rows.iter().map(
        |row| json!({"icon": row.icon, "label": row.label, "number": row.number, "buttons": buttons(&row.buttons)}),
    ));
    json!({"title": panel.title, "text": panel.text, "rows": rows, "buttons": buttons(&panel.buttons)})
}

/// The whole panel. Each line has a margin, so that a game's text cannot pass for one of the client's own lines.
pub fn panel_lines(panel: &Panel) -> Vec<String> {
    let mut numbers = 1..;
    let mut buttons = |buttons: &[Button]| {
        String::from_iter(buttons.iter().zip(&mut numbers).map(|(button, number)| match button.command {
            Some(_) => format!("  [{number}] {}", button.label),
            None => format!("  [-] {}", button.label),
        }))
    };
    let mut lines = vec![format!("+- {}", panel.title)];
    lines.extend(panel.text.lines().map(|line| format!("| {line}")));
    let width = panel.rows.iter().map(|row| row.label.chars().count()).max().unwrap_or(0).min(40);
    for row in &panel.rows {
        let number = row.number.map(|number| number.to_string()).unwrap_or_default();
        lines.push(format!("|   {:width$} {number:>5}{}", row.label, buttons(&row.buttons)));
    }
    lines.push(format!("+-{}", buttons(&panel.buttons).replacen(' ', "", 1)));
    lines.iter().map(|line| Printable(line.trim_end()).to_string()).collect()
}
