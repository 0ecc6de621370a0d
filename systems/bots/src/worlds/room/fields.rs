//! Fields as flat lists of paths and values, since WIT has no recursive types.

use super::wit;
use crate::limits::MAX_VIEW_FIELD_BYTES;
use std::fmt::{Display, Write};
use vivarium_sync::fields::as_point;
use vivarium_sync::{Field, Fields, Type, Value};

/// What a field takes in the bot's memory, besides its name and its text.
const FIELD_BYTES: usize = 32;

/// Flattens all the fields of one view, until they reach [`MAX_VIEW_FIELD_BYTES`].
#[derive(Default)]
pub(super) struct Flattener {
    bytes: usize,
}

impl Flattener {
    /// True once a field has been left out.
    pub fn is_over(&self) -> bool {
        self.bytes > MAX_VIEW_FIELD_BYTES
    }

    pub fn flatten(&mut self, declared: &[Field], values: &Fields) -> Vec<wit::Field> {
        let mut flat = Vec::new();
        for field in declared {
            if let Some(value) = values.get(&field.name) {
                self.add(&mut field.name.clone(), &field.type_, value, &mut flat);
            }
        }
        flat
    }

    fn add(&mut self, path: &mut String, type_: &Type, value: &Value, flat: &mut Vec<wit::Field>) {
        if self.is_over() || value.is_null() {
            return;
        }
        if let Some(own) = own_value(type_.required(), value) {
            self.bytes += FIELD_BYTES + path.len() + value.as_str().map_or(0, str::len);
            flat.extend((!self.is_over()).then(|| wit::Field { name: path.clone(), value: own }));
        }
        let mut add_part = |name: &dyn Display, type_, value| {
            let length = path.len();
            let _ = write!(path, ".{name}");
            self.add(path, type_, value, flat);
            path.truncate(length);
        };
        match (type_.required(), value) {
            (Type::List { item, .. }, Value::Array(items)) => {
                items.iter().enumerate().for_each(|(index, value)| add_part(&index, item, value));
            }
            (Type::Record(parts), _) => parts.iter().for_each(|(name, part)| add_part(name, part, &value[name])),
            _ => {}
        }
    }
}

/// What stands at a value's own path. A record has nothing there.
fn own_value(type_: &Type, value: &Value) -> Option<wit::Value> {
    Some(match type_ {
        Type::Int { .. } => wit::Value::Number(value.as_i64()?),
        Type::Marker | Type::Flag => wit::Value::Flag(value.as_bool()?),
        Type::Choice(_) | Type::Text { .. } => wit::Value::Text(value.as_str()?.into()),
        Type::Point => {
            as_point(value).map(|point| point.to_units()).map(|[x, y]| wit::Value::Point(wit::Vector { x, y }))?
        }
        Type::Body => wit::Value::Body(value.as_u64()?),
        Type::Player => wit::Value::Player(value.as_u64()?.try_into().ok()?),
        Type::List { .. } => wit::Value::Number(value.as_array()?.len() as i64),
        _ => return None,
    })
}
