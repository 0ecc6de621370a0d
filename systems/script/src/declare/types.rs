//! The types of fields and of commands' arguments, and a script's values as values of those.

use super::spec::Spec;
use crate::api::{Handle, MAX_COORDINATE};
use crate::names;
use crate::plain::Plain;
use vivarium_sync::fields::{MAX_FIELD_BYTES, USUAL_LIST_ITEMS, USUAL_TEXT_BYTES, as_point, json};
use vivarium_sync::{Field, Manifest, SeenBy, Type, Value, Vec2};
use vivarium_world::{Scope, StoredRecord, WorldSchema};

const KEYS: [&str; 10] =
    ["choice", "default", "list", "max", "min", "optional", "record", "saved", "seen_by", "version"];
const NAMES: [&str; 6] = ["int", "flag", "text", "point", "body", "player"];
/// What other languages call them.
const OTHER_NAMES: [(&[&str], &str); 4] = [
    (&["number", "integer", "float"], "int"),
    (&["bool", "boolean"], "flag"),
    (&["string"], "text"),
    (&["vector"], "point"),
];
const MAX_INT: i64 = 1 << 53;

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Field,
    /// A list has no gaps, so its bodies and players are never nil.
    Item,
    /// A command is small, so its texts and lists are short unless the game says otherwise.
    Argument,
}

/// One field of a kind, of the players or of the room.
#[derive(Debug, Clone)]
pub struct Slot {
    pub name: String,
    pub type_: Type,
    /// It is `None` if nobody is sent it.
    pub seen_by: Option<SeenBy>,
    pub default: Vec<u8>,
    /// Whose record it is, if it is kept between visits.
    pub saved: Option<Scope>,
    pub version: u32,
}

/// Splits `{ "int", max = 9 }` into the name and the rest.
fn split(value: &Plain) -> (Option<&str>, Plain) {
    match value {
        Plain::Text(name) => (Some(name), Plain::Nil),
        Plain::Table(pairs) if let [(Plain::Number(1.0), Plain::Text(name)), rest @ ..] = &pairs[..] => {
            (Some(name), Plain::Table(rest.into()))
        }
        other => (None, other.clone()),
    }
}

/// True if this is one type, and not a table of names with a type each.
pub fn is_type(spec: Spec) -> bool {
    split(spec.value).0.is_some() || ["choice", "list", "record"].iter().any(|key| spec.get(key).given().is_some())
}

/// The type of an argument, or of a part of a field.
pub fn read_type(spec: Spec, use_: Use) -> Result<Type, String> {
    match ["default", "seen_by", "saved", "version"].into_iter().find(|key| spec.get(key).given().is_some()) {
        Some(key) => Err(format!("`{}` cannot have a `{key}` of its own: only a whole field can", spec.name)),
        None => read_whole_type(spec, use_),
    }
}

fn read_whole_type(spec: Spec, use_: Use) -> Result<Type, String> {
    if !is_type(spec) {
        return spec.wrong("a type, such as \"int\" or { \"int\", min = 0, max = 9 }");
    }
    let (name, rest) = split(spec.value);
    let rest = Spec { value: &rest, ..spec }.with_keys(&KEYS)?;
    let is_optional = name.is_some_and(|name| name.ends_with('?')) || rest.get("optional").or(false, Spec::flag)?;
    let lengths = |usual: u16, of_argument: u16| {
        let most = rest.get("max").or(if use_ == Use::Argument { of_argument } else { usual }, Spec::small)?;
        Ok::<_, String>((rest.get("min").or(0, Spec::small)?, most))
    };
    let inner = |own| if use_ == Use::Argument { use_ } else { own };
    let type_ = match name.map(|name| name.trim_end_matches('?')) {
        Some("int") => {
            let bound = |key, usual: i32| rest.get(key).or(usual.into(), |bound| bound.whole(-MAX_INT..=MAX_INT));
            Type::Int { least: bound("min", i32::MIN)?, most: bound("max", i32::MAX)? }
        }
        Some("flag") => Type::Flag,
        Some("text") => lengths(USUAL_TEXT_BYTES, 200).map(|(least, most)| Type::Text { least, most })?,
        Some("point") => Type::Point,
        Some("body") => Type::Body,
        Some("player") => Type::Player,
        Some(other) => {
            let meant = OTHER_NAMES
                .iter()
                .find(|(names, _)| names.contains(&other))
                .map(|(_, meant)| format!("there is no type `{other}`; did you mean `{meant}`?"));
            return Err(format!(
                "for `{}`, {}",
                spec.name,
                meant.unwrap_or_else(|| names::unknown("type", other, NAMES))
            ));
        }
        None if let Some(choices) = rest.get("choice").given() => {
            Type::Choice(choices.items()?.into_iter().map(Spec::string).collect::<Result<_, _>>()?)
        }
        None if let Some(item) = rest.get("list").given() => {
            let item = read_type(item, inner(Use::Item))?;
            if matches!(item, Type::Optional(_)) {
                return Err(format!("the items of `{}` cannot be nil", spec.name));
            }
            lengths(USUAL_LIST_ITEMS, 32).map(|(least, most)| Type::List { item: item.into(), least, most })?
        }
        None => record(rest.get("record").parts()?, inner(Use::Field))?,
    };
    let may_be_gone = use_ == Use::Field && matches!(type_, Type::Body | Type::Player);
    Ok(if is_optional || may_be_gone { Type::Optional(type_.into()) } else { type_ })
}

pub fn record(parts: Vec<Spec>, use_: Use) -> Result<Type, String> {
    let parts = parts.into_iter().map(|part| Ok((part.name.into(), read_type(part, use_)?)));
    parts.collect::<Result<_, String>>().map(Type::Record)
}

impl Slot {
    pub fn read(spec: Spec) -> Result<Self, String> {
        let type_ = read_whole_type(spec, Use::Field)?;
        let audiences = [
            ("all", Some(SeenBy::All)),
            ("team", Some(SeenBy::Team)),
            ("owner", Some(SeenBy::Owner)),
            ("nobody", None),
        ];
        let seen_by = spec.get("seen_by").or(Some(SeenBy::All), |seen_by| seen_by.one_of(&audiences))?;
        let scopes = [("character", Scope::Character), ("account", Scope::Account)];
        Ok(Self {
            saved: spec.get("saved").optional(|saved| saved.one_of(&scopes))?,
            version: spec.get("version").or(1, |version| version.whole(1..=u32::MAX.into()))? as u32,
            ..Self::new(spec.name, type_, seen_by, spec.get("default").value)?
        })
    }

    /// Refuses a field that cannot be a record.
    pub fn check_lasting(&self) -> Result<(), String> {
        if self.type_.has(&Type::Body) || self.type_.has(&Type::Player) {
            return Err(format!("`{}` outlasts the room, so it can hold no body and no player", self.name));
        }
        WorldSchema::check_name(&self.name)
    }

    /// The value that these bytes hold. It may name bodies and players that are gone.
    pub fn decode(&self, bytes: &[u8]) -> Plain {
        self.type_.decode(bytes).map(|value| to_plain(&self.type_, &value, &|_| true)).unwrap_or_default()
    }

    /// The record that holds these bytes' value.
    pub fn to_stored(&self, bytes: &[u8]) -> Result<StoredRecord, String> {
        Ok(StoredRecord { version: self.version, json: self.decode(bytes).to_saved()?.to_string() })
    }

    pub fn new(name: &str, type_: Type, seen_by: Option<SeenBy>, default: &Plain) -> Result<Self, String> {
        // The limits of a field that is sent hold for every field.
        let mut manifest = Manifest::new("", Vec2::ZERO, 1);
        manifest.room_fields.push(Field { name: name.into(), type_: type_.clone(), seen_by: SeenBy::All });
        manifest.check()?;
        let mut slot = Self { name: name.into(), type_, seen_by, default: Vec::new(), saved: None, version: 1 };
        let value = if *default == Plain::Nil { Ok(zero(&slot.type_)) } else { to_value(name, &slot.type_, default) };
        slot.default = value
            .and_then(|value| slot.encode_value(&value))
            .map_err(|why| format!("its `default` does not fit: {why}"))?;
        Ok(slot)
    }

    pub fn encode(&self, value: &Plain) -> Result<Vec<u8>, String> {
        self.encode_value(&to_value(&self.name, &self.type_, value)?).map_err(|why| match value {
            Plain::Table(_) => why,
            _ => format!("{why}, not {}", value.description()),
        })
    }

    fn encode_value(&self, value: &Value) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        self.type_.encode(&self.name, value, &mut bytes)?;
        if bytes.len() > MAX_FIELD_BYTES {
            Err(format!("`{}` is over the limit of 64 KiB", self.name))
        } else {
            Ok(bytes)
        }
    }
}

fn zero(type_: &Type) -> Value {
    match type_ {
        Type::Int { least, most } => 0.clamp(*least, *most).into(),
        Type::Flag => false.into(),
        Type::Choice(names) => json!(names.first()),
        Type::Text { .. } => "".into(),
        Type::Point => json!(Vec2::ZERO),
        Type::List { .. } => json!([]),
        Type::Record(parts) => Value::Object(parts.iter().map(|(name, part)| (name.clone(), zero(part))).collect()),
        _ => Value::Null,
    }
}

/// It checks the shape, and leaves ranges to the encoding. A part of a record that is left out is zero.
fn to_value(name: &str, type_: &Type, value: &Plain) -> Result<Value, String> {
    let spec = Spec { name, value };
    Ok(match (type_, value) {
        (Type::Optional(_), Plain::Nil) => Value::Null,
        (Type::Optional(inner), _) => to_value(name, inner, value)?,
        (Type::Int { .. }, _) if let Some(whole) = value.whole() => whole.into(),
        (Type::Flag, Plain::Flag(flag)) => (*flag).into(),
        (Type::Choice(_) | Type::Text { .. }, Plain::Text(text)) => text.as_str().into(),
        (Type::Point, _) => json!(spec.point(-MAX_COORDINATE..=MAX_COORDINATE)?),
        (Type::Body, Plain::Handle(Handle::Body(id))) => id.0.into(),
        (Type::Player, Plain::Handle(Handle::Player(player))) => player.0.into(),
        (Type::Body, _) => return spec.wrong("a body"),
        (Type::Player, _) => return spec.wrong("a player"),
        (Type::List { item, .. }, _) if let Some(items) = value.items() => {
            items.into_iter().map(|value| to_value(name, item, value)).collect::<Result<_, _>>()?
        }
        (Type::Record(parts), Plain::Table(_)) => {
            spec.with_keys(&Vec::from_iter(parts.iter().map(|(name, _)| name.as_str())))?;
            crate::vm::meter::charge(parts.len()).map_err(|error| error.to_string())?;
            let part = |(name, type_): &(String, Type)| {
                Ok((
                    name.clone(),
                    spec.get(name).optional(|part| to_value(name, type_, part.value))?.unwrap_or_else(|| zero(type_)),
                ))
            };
            Value::Object(parts.iter().map(part).collect::<Result<_, String>>()?)
        }
        _ => return spec.wrong(&type_.to_string()),
    })
}

/// A body or a player that is gone becomes nil, where the type allows that.
pub fn to_plain(type_: &Type, value: &Value, exists: &impl Fn(Handle) -> bool) -> Plain {
    match (type_, value) {
        (_, Value::Null) => Plain::Nil,
        (Type::Optional(inner), _) => match to_plain(inner, value, exists) {
            Plain::Handle(handle) if !exists(handle) => Plain::Nil,
            other => other,
        },
        (Type::Point, _) if let Some([x, y]) = as_point(value).map(Vec2::to_units) => Plain::Point(x, y),
        (Type::Body, _) => Plain::Handle(Handle::Body(vivarium_sim::Id(value.as_u64().unwrap_or_default()))),
        (Type::Player, _) => {
            Plain::Handle(Handle::Player(vivarium_sync::PlayerId(value.as_u64().unwrap_or_default() as u32)))
        }
        (Type::List { item, .. }, Value::Array(items)) => {
            Plain::list(items.iter().map(|value| to_plain(item, value, exists)))
        }
        (Type::Record(parts), _) => {
            Plain::record(parts.iter().map(|(name, part)| (name.as_str(), to_plain(part, &value[name], exists))))
        }
        _ => Plain::from_json(value),
    }
}

/// The type in which clients are sent a field that two kinds have.
pub fn merged(one: &Type, other: &Type) -> Option<Type> {
    Some(match (one, other) {
        _ if one == other => one.clone(),
        (Type::Int { least, most }, Type::Int { least: low, most: high }) => {
            Type::Int { least: *least.min(low), most: *most.max(high) }
        }
        (Type::Text { least, most }, Type::Text { least: low, most: high }) => {
            Type::Text { least: *least.min(low), most: *most.max(high) }
        }
        (Type::Choice(names), Type::Choice(more)) => {
            Type::Choice(names.iter().chain(more.iter().filter(|name| !names.contains(name))).cloned().collect())
        }
        _ => return None,
    })
}
