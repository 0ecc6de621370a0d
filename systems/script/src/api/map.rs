//! The room's methods that ask its map.

use super::arguments::Given;
use super::body::point;
use super::{Arguments, Context, MAX_COORDINATE, MAX_SIZE};
use crate::plain::Plain;
use crate::vm::meter;
use mlua::{Lua, Value};
use vivarium_map::{MapObject, Property, TILE};
use vivarium_sync::{Rect, UNIT, Vec2};

const TRIES_FOR_A_SPOT: usize = 1000;

fn to_plain(object: &MapObject) -> Plain {
    let point = |point: Vec2| {
        let [x, y] = point.to_units();
        Plain::Point(x, y)
    };
    let property = |property: &Property| match property {
        Property::Flag(flag) => Plain::Flag(*flag),
        Property::Int(number) => Plain::Number(*number as f64),
        Property::Thousandths(number) => Plain::Number(*number as f64 / 1000.0),
        Property::Text(text) => Plain::Text(text.clone()),
        Property::Colour([red, green, blue, _]) => Plain::Text(format!("#{red:02x}{green:02x}{blue:02x}")),
        Property::Object(id) => Plain::Number((*id).into()),
        _ => Plain::Nil,
    };
    Plain::record([
        ("id", Plain::Number(object.id.into())),
        ("name", object.name.as_str().into()),
        ("class", object.class.as_str().into()),
        ("layer", object.layer.as_str().into()),
        ("position", point(object.position)),
        ("size", point(object.size())),
        ("points", Plain::list(object.points.iter().copied().map(point))),
        ("properties", Plain::record(object.properties.iter().map(|(name, value)| (name, property(value))))),
    ])
}

fn all(context: &Context) -> mlua::Result<std::slice::Iter<'_, MapObject>> {
    let objects = context.rules.map.objects();
    meter::charge(objects.len() / 4).map(|()| objects.iter())
}

pub fn objects(lua: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    let class = arguments.get(1, "class").text()?;
    Plain::list(all(context)?.filter(|object| object.class == *class).map(to_plain)).to_lua(lua)
}

pub fn object(lua: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    let given = arguments.get(1, "name");
    let found = match given.whole(0..=u32::MAX.into()) {
        Ok(id) => all(context)?.find(|object| i64::from(object.id) == id),
        Err(_) => {
            let name = given.text()?;
            all(context)?.find(|object| object.name == *name)
        }
    };
    found.map(to_plain).unwrap_or_default().to_lua(lua)
}

pub fn object_at(lua: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    let class = arguments.get(1, "class").text()?;
    let at = arguments.get(2, "at").place(context)?;
    all(context)?
        .find(|object| object.area.contains(at) && object.class == *class)
        .map(to_plain)
        .unwrap_or_default()
        .to_lua(lua)
}

pub fn is_wall(_: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    Ok(Value::Boolean(context.rules.map.walls().blocks(Rect::around(arguments.get(1, "at").place(context)?, 0))))
}

pub fn can_see(_: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    let from = arguments.get(1, "from").place(context)?;
    let to = arguments.get(2, "to").place(context)?;
    meter::charge(((to - from).length() / i64::from(TILE)) as usize / 2)?;
    Ok(Value::Boolean(context.rules.map.walls().line_of_sight(from, to)))
}

fn area_of(given: Given) -> mlua::Result<Rect> {
    let Some(object) = given.value.as_table() else { return given.wrong("an object of the map") };
    let part = |name| Given::property(name, &object.raw_get(name)?).vector(MAX_COORDINATE);
    let middle = part("position")?;
    let half = part("size")?.scaled(1, 2).max(Vec2::ZERO);
    Ok(Rect { min: middle - half, max: middle + half })
}

pub fn free_spot(_: &Lua, context: &mut Context, (): (), arguments: &Arguments) -> mlua::Result<Value> {
    let size = arguments.get(1, "size").optional(|size| size.length(MAX_SIZE))?.unwrap_or(2 * UNIT);
    let map = context.rules.map.clone();
    let area = arguments.get(2, "within").optional(area_of)?.unwrap_or(Rect { min: Vec2::ZERO, max: map.size() });
    for _ in 0..TRIES_FOR_A_SPOT {
        meter::charge(4)?;
        let spot = context.dice().point_in(area);
        if !map.walls().blocks(Rect::around(spot, size)) {
            return Ok(point(spot));
        }
    }
    fail!("{TRIES_FOR_A_SPOT} tries found no spot that is clear of the walls")
}
