//! `vivarium map`: checks a map from Tiled, and draws it.

use anyhow::Context;
use serde_json::{Map, Value, json};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use vivarium_map::{MapObject, Properties, Property, TiledMap};
use vivarium_sync::message::Printable;

pub const HELP: &str = "\
Example:
  vivarium map town.tmx --out town.png

It reads .tmx and .tmj files. Positions are in units, and a tile is 4 units wide.
Exit status: 0 if a game can use the map, and 2 if it cannot.";

/// The text lists no more objects than this. The JSON has them all.
const MAX_LISTED_OBJECTS: usize = 50;

#[derive(clap::Args)]
pub struct Arguments {
    /// The map
    file: PathBuf,
    /// Draw its layers and tile objects into this PNG file, at the map's own scale
    #[arg(long, value_name = "FILE.png")]
    out: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Arguments { file, out, json }: Arguments) -> anyhow::Result<ExitCode> {
    // An error quotes the file, whose text must not drive the terminal.
    let map = TiledMap::open(&file).map_err(|error| anyhow::anyhow!("{}", Printable(&format!("{error:#}"))))?;
    for warning in &map.warnings {
        writeln!(io::stderr(), "warning: {warning}")?;
    }
    if let Some(out) = out {
        let picture = map.picture().with_context(|| format!("cannot draw {}", file.display()))?;
        std::fs::write(&out, picture.to_png()?).with_context(|| format!("cannot write {}", out.display()))?;
    }
    let mut stdout = io::stdout().lock();
    if json {
        writeln!(stdout, "{}", as_json(&map))?;
    } else {
        write_text(&map, &mut stdout)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn solid_tiles(map: &TiledMap) -> usize {
    let walls = map.map.walls();
    let in_row = |row| (0..walls.columns().into()).filter(|column| walls.is_solid(*column, row)).count();
    (0..walls.rows().into()).map(in_row).sum()
}

fn as_json(map: &TiledMap) -> Value {
    let object = |object: &MapObject| {
        let [x, y] = object.position.to_units();
        let [width, height] = object.size().to_units();
        json!({
            "id": object.id, "name": object.name, "class": object.class, "layer": object.layer,
            "x": x, "y": y, "width": width, "height": height, "properties": properties(&object.properties),
        })
    };
    json!({
        "width": map.scenery.columns,
        "height": map.scenery.rows,
        "tile_width": map.scenery.tile_width,
        "tile_height": map.scenery.tile_height,
        "layers": map.layers.len(),
        "solid": solid_tiles(map),
        "objects": map.map.objects().len(),
        "layer_names": map.layers,
        "object_list": Value::from_iter(map.map.objects().iter().map(object)),
        "properties": properties(map.map.properties()),
        "files": map.files,
        "warnings": map.warnings,
    })
}

fn properties(properties: &Properties) -> Map<String, Value> {
    let value = |property: &Property| match property {
        Property::Flag(flag) => json!(flag),
        Property::Int(number) => json!(number),
        Property::Thousandths(number) => json!(*number as f64 / 1000.0),
        Property::Text(text) => json!(text),
        Property::Colour([red, green, blue, opacity]) => {
            json!(format!("#{}", hex::encode([*opacity, *red, *green, *blue])))
        }
        Property::Object(id) => json!({ "object": id }),
        _ => Value::Null,
    };
    properties.iter().map(|(name, property)| (name.into(), value(property))).collect()
}

fn write_text(map: &TiledMap, out: &mut impl Write) -> io::Result<()> {
    let scenery = &map.scenery;
    let [width, height] = map.map.size().to_units();
    let tiles = format!("{} by {} tiles", scenery.columns, scenery.rows);
    let pixels = format!("{} by {} pixels", scenery.tile_width, scenery.tile_height);
    writeln!(out, "size     {tiles} of {pixels}: a world of {width:.0} by {height:.0} units")?;
    writeln!(out, "layers   {}", Printable(&map.layers.join(", ")))?;
    match solid_tiles(map) {
        0 => writeln!(out, "solid    none: give a tile or a layer the bool property `solid` to make walls")?,
        count => writeln!(out, "solid    {count} of its tiles")?,
    }
    writeln!(out, "files    {}", Printable(&map.files.join(", ")))?;
    let objects = map.map.objects();
    writeln!(out, "objects  {}", objects.len())?;
    for object in objects.iter().take(MAX_LISTED_OBJECTS) {
        let [x, y] = object.position.to_units();
        let mut words = vec![if object.class.is_empty() { "(no class)".into() } else { object.class.clone() }];
        words.extend((!object.name.is_empty()).then(|| format!("{:?}", object.name)));
        words.push(format!("at {x:.1}, {y:.1}"));
        words.extend(properties(&object.properties).iter().map(|(name, value)| format!(" {name}={value}")));
        writeln!(out, "  {:>5}  {}", object.id, Printable(&words.join(" ")))?;
    }
    if objects.len() > MAX_LISTED_OBJECTS {
        writeln!(out, "  and {} more, which --json lists", objects.len() - MAX_LISTED_OBJECTS)?;
    }
    Ok(())
}
