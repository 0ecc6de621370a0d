//! Reads a map, a tileset or a template from either of Tiled's formats. The contents say which it is, and not the name.

use super::xml::{self, Element, MAX_ELEMENTS};
use anyhow::{Context, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

const NUMBERS: [&str; 19] = [
    "duration",
    "firstgid",
    "gid",
    "height",
    "id",
    "margin",
    "offsetx",
    "offsety",
    "opacity",
    "parallaxx",
    "parallaxy",
    "rotation",
    "spacing",
    "tileheight",
    "tileid",
    "tilewidth",
    "width",
    "x",
    "y",
];
/// An old file is held as a tree while it is upgraded, which takes many times its size.
const MAX_LEGACY_BYTES: usize = 4 << 20;
const FLAGS: [&str; 4] = ["infinite", "repeatx", "repeaty", "visible"];

/// `kind` is `map`, `tileset` or `template`.
pub fn parse<T: DeserializeOwned>(file: &[u8], kind: &str) -> anyhow::Result<T> {
    #[derive(Deserialize)]
    struct Head {
        r#type: Option<String>,
        version: Option<Value>,
    }

    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(file);
    match text.trim_start().chars().next() {
        Some('<' | '{') if is_damaged => bail!("it is not UTF-8 text: save it again with Tiled"),
        Some('<') => {
            let root = xml::parse(&text)?;
            ensure!(root.name == kind, "it is a Tiled {kind} that is needed, and this is a <{}>", root.name);
            Ok(serde_json::from_value(convert(&root)?)?)
        }
        Some('{') => {
            ensure!(text.matches('{').count() <= MAX_ELEMENTS, "it has over {MAX_ELEMENTS} elements");
            let head: Head = serde_json::from_str(&text).context("its JSON cannot be read")?;
            let found = head.r#type.as_deref().unwrap_or(kind);
            ensure!(found == kind, "it is a Tiled {kind} that is needed, and this is a {found:?}");
            // Tiled has written its version as a string since 1.6.
            let is_old = head.version.is_none_or(|version| version.as_f64().is_some_and(|version| version < 1.2));
            if is_old && text.len() <= MAX_LEGACY_BYTES {
                let mut value = serde_json::from_str(&text)?;
                super::legacy::upgrade(&mut value);
                return Ok(serde_json::from_value(value)?);
            }
            Ok(serde_json::from_str(&text)?)
        }
        _ => bail!("it is not a Tiled {kind}, which is XML or JSON"),
    }
}

/// An element as Tiled would have written it in JSON.
fn convert(element: &Element) -> anyhow::Result<Value> {
    let mut fields = Map::new();
    for (name, text) in &element.attributes {
        let value = if NUMBERS.contains(&name.as_str()) {
            number(text).with_context(|| format!("the `{name}` of a <{}>", element.name))?
        } else if FLAGS.contains(&name.as_str()) {
            Value::Bool(!matches!(text.trim(), "0" | "false"))
        } else {
            text.as_str().into()
        };
        fields.insert(name.clone(), value);
    }
    for child in &element.children {
        add_child(&mut fields, &element.name, child)?;
    }
    match element.name.as_str() {
        "layer" => fields.insert("type".into(), "tilelayer".into()),
        "objectgroup" | "imagelayer" | "group" => fields.insert("type".into(), element.name.as_str().into()),
        "chunk" => fields.insert("data".into(), element.text.as_str().into()),
        _ => None,
    };
    Ok(fields.into())
}

fn add_child(fields: &mut Map<String, Value>, parent: &str, child: &Element) -> anyhow::Result<()> {
    let mut set = |name: &str, value: Value| drop(fields.insert(name.into(), value));
    let all = |convert: fn(&Element) -> _| child.children.iter().map(convert).collect::<anyhow::Result<Value>>();
    match (parent, child.name.as_str()) {
        ("template", name @ ("tileset" | "object")) | ("tile", name @ "objectgroup") | (_, name @ "tileoffset") => {
            set(name, convert(child)?);
        }
        (_, "properties") => set("properties", all(property)?),
        (_, "animation") => set("animation", all(convert)?),
        (_, "polygon" | "polyline") => set("polygon", points(child.attribute("points").unwrap_or_default())?),
        (_, "image") => {
            ensure!(child.children.is_empty(), "an embedded image is not supported: save it as a PNG file");
            set("image", child.attribute("source").unwrap_or_default().into());
            set("transparentcolor", child.attribute("trans").into());
        }
        (_, "data") => {
            set("encoding", child.attribute("encoding").into());
            set("compression", child.attribute("compression").unwrap_or_default().into());
            set("chunks", all(convert)?);
            set("data", child.children.is_empty().then_some(child.text.as_str()).into());
        }
        (_, "tileset") => push(fields, "tilesets", convert(child)?),
        (_, "tile") => push(fields, "tiles", convert(child)?),
        (_, "object") => push(fields, "objects", convert(child)?),
        (_, "layer" | "objectgroup" | "imagelayer" | "group") => push(fields, "layers", convert(child)?),
        // The rest is for the editor, such as terrains, or is a shape that only has a box here, such as an ellipse.
        _ => {}
    }
    Ok(())
}

fn push(fields: &mut Map<String, Value>, list: &str, value: Value) {
    if let Value::Array(values) = fields.entry(list).or_insert(json!([])) {
        values.push(value);
    }
}

fn number(text: &str) -> anyhow::Result<Value> {
    let text = text.trim();
    let float = || text.parse::<f64>().ok().filter(|number| number.is_finite()).map(Value::from);
    let value = text.parse::<i64>().ok().map(Value::from).or_else(float);
    value.with_context(|| format!("{:?} is not a number", super::shortened(text)))
}

fn points(text: &str) -> anyhow::Result<Value> {
    let point = |pair: &str| {
        let (x, y) = pair.split_once(',').context("a point of a polygon is not written as x,y")?;
        Ok(json!({ "x": number(x)?, "y": number(y)? }))
    };
    ensure!(text.split_whitespace().count() <= super::objects::MAX_POINTS, super::objects::TOO_MANY_POINTS);
    text.split_whitespace().map(point).collect()
}

fn property(element: &Element) -> anyhow::Result<Value> {
    let name = element.attribute("name").unwrap_or_default();
    let kind = element.attribute("type").unwrap_or("string");
    // A text of several lines is the element's content.
    let text = element.attribute("value").unwrap_or(&element.text);
    let value = match kind {
        "bool" => Value::Bool(matches!(text.trim(), "true" | "1")),
        "int" | "float" | "object" => number(text).with_context(|| format!("the property {name:?}"))?,
        "class" => {
            let mut members = Map::new();
            for member in element.children.iter().flat_map(|list| &list.children) {
                members.insert(member.attribute("name").unwrap_or_default().into(), property(member)?["value"].take());
            }
            members.into()
        }
        _ => text.into(),
    };
    Ok(json!({ "name": name, "type": kind, "value": value }))
}
