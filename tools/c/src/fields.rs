//! Reads the fields of the scene that C was last given, so that they agree with what it draws.

use crate::{Outcome, VivariumClient, read, with};
use std::ffi::c_char;
use std::ptr;
use vivarium_client::fields::{as_point, type_at};
use vivarium_client::{Field, Fields, PlayerId, Scene, Type, Value, by_name};

/// The fields are those of the body with the given id.
pub const VIVARIUM_OF_BODY: u32 = 0;
/// The fields are those of the seat of the player with the given id.
pub const VIVARIUM_OF_SEAT: u32 = 1;
/// The fields are those of the room. The id is ignored.
pub const VIVARIUM_OF_ROOM: u32 = 2;

/// Gives the fields that a holder can have, and those that it has.
fn fields_of(scene: &Scene, holder: u32, id: u64) -> Outcome<(&[Field], Fields)> {
    let manifest = &*scene.manifest;
    Ok(match holder {
        VIVARIUM_OF_BODY => {
            let place = scene.bodies.binary_search_by_key(&id, |body| body.id.0);
            let place = place.map_err(|_| format!("the scene has no body {id}"))?;
            (&manifest.body_fields[..], scene.bodies[place].fields(manifest))
        }
        VIVARIUM_OF_SEAT => {
            let player = id.try_into().map_err(|_| format!("there is no player {id}"))?;
            (&manifest.seat_fields[..], scene.seat_fields(PlayerId(player)))
        }
        VIVARIUM_OF_ROOM => (&manifest.room_fields[..], scene.room_fields()),
        other => return Err(format!("there is no holder {other}").into()),
    })
}

/// A step of a path is the name of a record's part, or a place in a list.
fn follow<'a, 'b>(declared: &'a [Field], fields: &'b Fields, path: &str) -> Option<(&'a Type, &'b Value)> {
    let mut steps = path.split('.');
    let name = steps.next()?;
    let whole = (type_at(declared, name)?.required(), fields.get(name)?);
    steps.try_fold(whole, |(type_, value), step| match type_ {
        Type::List { item, .. } => Some((item.required(), value.get(step.parse::<usize>().ok()?)?)),
        _ => Some((type_.part(step)?.required(), value.get(step)?)),
    })
}

/// `convert` gives `None` if the value is not of the `wanted` kind.
fn field<T>(
    handle: &VivariumClient,
    holder: u32,
    id: u64,
    path: &str,
    wanted: &str,
    convert: impl FnOnce(&Type, &Value) -> Option<T>,
) -> Outcome<T> {
    let (declared, fields) = fields_of(handle.frame.scene()?, holder, id)?;
    let found = follow(declared, &fields, path).filter(|(_, value)| !value.is_null());
    let (type_, value) = found.ok_or_else(|| format!("there is no value at {path:?}"))?;
    Ok(convert(type_, value).ok_or_else(|| format!("{path:?} is not {wanted}"))?)
}

/// Reads a field of the last scene as a number. `holder` is `VIVARIUM_OF_BODY`, `VIVARIUM_OF_SEAT` or `VIVARIUM_OF_ROOM`.
/// `path` is a field's name, and then any parts and places in lists: "gold", "health.now", "bag.0.count".
///
/// A flag is 0 or 1, a marker 1, a choice its place among the options, a body or a player its id, and a list its length. It
/// fails, and leaves `number` as it was, if the value is absent, secret or of another type.
///
/// # Safety
/// `path` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_field_number(
    client: Option<&mut VivariumClient>,
    holder: u32,
    id: u64,
    path: *const c_char,
    number: Option<&mut i64>,
) -> bool {
    // SAFETY: the caller promises that it is a string.
    let path = unsafe { read(path, "path") };
    let convert = |type_: &Type, value: &Value| match (type_, value) {
        (Type::Choice(names), _) => names.iter().position(|name| value == name).map(|place| place as i64),
        (_, Value::Bool(flag)) => Some(i64::from(*flag)),
        (_, Value::Array(items)) => Some(items.len() as i64),
        _ => value.as_i64(),
    };
    let write = |handle: &mut VivariumClient| {
        let number = number.ok_or("the number is NULL")?;
        *number = field(handle, holder, id, path?, "a number", convert)?;
        Ok(())
    };
    with(client, write).is_some()
}

/// The same for a text, or for the name of a choice. It is valid as long as the scene.
///
/// # Safety
/// `path` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_field_text(
    client: Option<&mut VivariumClient>,
    holder: u32,
    id: u64,
    path: *const c_char,
) -> *const c_char {
    // SAFETY: the caller promises that it is a string.
    let path = unsafe { read(path, "path") };
    let keep = |handle: &mut VivariumClient| {
        let text = field(handle, holder, id, path?, "text", |_, value| value.as_str().map(String::from))?;
        Ok(handle.frame.keep(&text))
    };
    with(client, keep).unwrap_or(ptr::null())
}

/// The same for a point.
///
/// # Safety
/// `path` is a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn vivarium_field_point(
    client: Option<&mut VivariumClient>,
    holder: u32,
    id: u64,
    path: *const c_char,
    x: Option<&mut f64>,
    y: Option<&mut f64>,
) -> bool {
    // SAFETY: the caller promises that it is a string.
    let path = unsafe { read(path, "path") };
    let convert = |type_: &Type, value: &Value| as_point(value).filter(|_| *type_ == Type::Point);
    let write = |handle: &mut VivariumClient| {
        let (x, y) = x.zip(y).ok_or("x or y is NULL")?;
        let point = field(handle, holder, id, path?, "a point", convert)?.to_units();
        *x = point[0];
        *y = point[1];
        Ok(())
    };
    with(client, write).is_some()
}

/// All the fields of a holder in the last scene, as one JSON object. A point is [x, y]. It is valid as long as the scene.
#[unsafe(no_mangle)]
pub extern "C" fn vivarium_fields_json(client: Option<&mut VivariumClient>, holder: u32, id: u64) -> *const c_char {
    let keep = |handle: &mut VivariumClient| {
        let (declared, fields) = fields_of(handle.frame.scene()?, holder, id)?;
        let json = by_name::fields(declared, &fields).to_string();
        Ok(handle.frame.keep(&json))
    };
    with(client, keep).unwrap_or(ptr::null())
}
