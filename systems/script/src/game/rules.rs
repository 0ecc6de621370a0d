//! The rules of a room of a game in Luau: its script, its map, and the values of the rules that the script declares.

use crate::names;
use crate::plain::Plain;
use crate::script::{GAME_FILE, Script};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use vivarium_map::{Map, TILE};
use vivarium_sim::dynamic::LUAU_RULE;
use vivarium_sync::{Vec2, Walls};

const MAP_RULE: &str = "map";

/// A clone is cheap.
#[derive(Resource, Clone, Serialize, Deserialize)]
#[serde(try_from = "toml::Table", into = "toml::Table")]
pub struct Rules {
    pub script: Script,
    pub map: Map,
    /// Every rule but the script, with the defaults filled in.
    pub values: Arc<toml::Table>,
}

pub fn to_plain(value: &toml::Value) -> Plain {
    Plain::from_json(&serde_json::to_value(value).unwrap_or_default())
}

fn to_toml(value: &Plain) -> toml::Value {
    match value {
        Plain::Number(number) => value.whole().map_or((*number).into(), toml::Value::Integer),
        Plain::Flag(flag) => (*flag).into(),
        other => other.text().unwrap_or_default().into(),
    }
}

/// A world with no map is one with no walls, so that its edges stop bodies and paths work in it.
fn empty_map(size: Vec2) -> Result<Map, String> {
    let tiles = |length: i32| length.unsigned_abs().div_ceil(TILE as u32) as u16;
    Ok(Map::new(Walls::new(Vec2::splat(TILE), tiles(size.x), tiles(size.y), |_, _| false)?, Vec::new()))
}

impl TryFrom<toml::Table> for Rules {
    type Error = String;

    fn try_from(mut given: toml::Table) -> Result<Self, String> {
        let Some(toml::Value::String(text)) = given.remove(LUAU_RULE) else {
            return Err("the game has no script".into());
        };
        let script = Script::try_from(text)?;
        let program = &script.0;
        if program.entry != GAME_FILE {
            return Err(format!("the script has no {GAME_FILE}"));
        }
        let mut values = toml::Table::new();
        let map = match given.remove(MAP_RULE).or_else(|| program.blueprint.map.as_deref().map(toml::Value::from)) {
            Some(value) => {
                let name = value
                    .as_str()
                    .ok_or("`map` must be the name of a map in the game's folder, such as \"cave.tmx\"")?;
                let map = program
                    .maps
                    .get(name)
                    .ok_or_else(|| names::unknown("map", name, program.maps.keys().map(String::as_str)))?;
                values.insert(MAP_RULE.into(), value);
                map.clone()
            }
            None => empty_map(program.blueprint.size)?,
        };
        for rule in &program.blueprint.rules {
            let value = given.remove(&rule.name).map_or_else(|| rule.default.clone(), |value| to_plain(&value));
            rule.check(&value)?;
            values.insert(rule.name.clone(), to_toml(&value));
        }
        match given.keys().next() {
            Some(stray) => Err(names::unknown(
                "rule",
                stray,
                program.blueprint.rules.iter().map(|rule| rule.name.as_str()).chain([MAP_RULE]),
            )),
            None => Ok(Self { script, map, values: values.into() }),
        }
    }
}

impl From<Rules> for toml::Table {
    fn from(rules: Rules) -> Self {
        let mut table = (*rules.values).clone();
        table.insert(LUAU_RULE.into(), rules.script.text().into());
        table
    }
}
