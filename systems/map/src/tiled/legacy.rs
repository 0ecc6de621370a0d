//! Before version 1.2, Tiled's JSON had objects by name or by id where it now has lists.

use serde_json::{Map, Value, json};

/// Rewrites a map, a tileset, or any part of one, in today's form.
pub fn upgrade(part: &mut Value) {
    let Value::Object(fields) = part else { return };
    let types = fields.remove("propertytypes").unwrap_or_default();
    if let Some(Value::Object(properties)) = fields.get("properties") {
        let entry = |(name, value)| json!({ "name": name, "value": value, "type": types[name].as_str().unwrap_or("") });
        fields["properties"] = properties.iter().map(entry).collect();
    }
    if fields.get("tiles").is_some_and(Value::is_object) || fields.contains_key("tileproperties") {
        let tiles = listed_tiles(fields);
        fields.insert("tiles".into(), tiles);
    }
    for (name, inner) in fields {
        match (name.as_str(), inner) {
            ("layers" | "objects" | "tiles" | "tilesets", Value::Array(parts)) => parts.iter_mut().for_each(upgrade),
            ("object" | "objectgroup", part) => upgrade(part),
            _ => {}
        }
    }
}

fn listed_tiles(tileset: &mut Map<String, Value>) -> Value {
    let mut take = |name| match tileset.remove(name) {
        Some(Value::Object(by_id)) => by_id,
        _ => Map::new(),
    };
    let mut tiles = take("tiles");
    for (old_name, name) in [("tileproperties", "properties"), ("tilepropertytypes", "propertytypes")] {
        for (id, value) in take(old_name) {
            if let Value::Object(tile) = tiles.entry(id).or_insert(json!({})) {
                tile.insert(name.into(), value);
            }
        }
    }
    let with_id = |(id, mut tile): (String, Value)| {
        if let Value::Object(fields) = &mut tile {
            fields.insert("id".into(), id.parse::<u32>().ok().into());
        }
        tile
    };
    tiles.into_iter().map(with_id).collect()
}
