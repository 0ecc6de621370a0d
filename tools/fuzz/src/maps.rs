//! Maps from Tiled, and what a log and a client get of one.

use crate::{join, messages};
use bytes::Bytes;
use vivarium_map::{Image, Map, TiledMap};
use vivarium_sync::{ArtId, Scenery, codec};

/// The first byte of each message says which of these files it is.
const NAMES: [&str; 4] = ["map", "tileset", "template", "picture"];

const TMX: &str = r##"<map orientation="orthogonal" renderorder="left-up" width="2" height="1" tilewidth="2" tileheight="2">
<tileset firstgid="1" source="tileset"/>
<group offsetx="1" opacity="0.5" tintcolor="#ff8000">
 <layer width="2" height="1"><data encoding="csv">1,2684354562</data></layer>
 <layer width="2" height="1"><data><tile gid="2"/><tile/></data></layer>
</group>
<imagelayer><image source="picture" trans="ff00ff"/></imagelayer>
<objectgroup>
 <object id="1" template="template" x="1" y="2" rotation="30"/>
 <object id="2" name="a&amp;b"><polygon points="0,0 1,2.5"/>
  <properties><property name="to" type="object" value="1"/></properties></object>
</objectgroup></map>"##;
const TSX: &str = r#"<tileset tilewidth="2" tileheight="2"><tileoffset x="1" y="0"/><image source="picture"/>
<tile id="1"><properties><property name="solid" type="bool" value="true"/></properties>
<animation><frame tileid="0" duration="9"/></animation></tile></tileset>"#;
const TX: &str =
    r#"<template><tileset firstgid="1" source="tileset"/><object gid="2" width="3" height="3"/></template>"#;
const TMJ: &str = r#"{"version": "1.10", "orientation": "orthogonal", "infinite": true, "tilewidth": 2, "tileheight": 2,
"tilesets": [{"firstgid": 1, "source": "tileset"}], "layers": [
{"type": "tilelayer", "chunks": [{"x": -16, "y": 0, "width": 2, "height": 1, "data": [1, 2]}]},
{"type": "tilelayer", "encoding": "base64", "compression": "zlib", "width": 1, "height": 1, "data": "eJxjYGBgAAAABAAB"},
{"type": "objectgroup", "objects": [{"template": "template", "x": -3}]}]}"#;
const TSJ: &str = r#"{"tiles": {"0": {"image": "picture"}, "1": {"image": "picture", "width": 1}},
"tileproperties": {"1": {"solid": true}}}"#;

fn read(bytes: &[u8]) -> Option<TiledMap> {
    let find = |name: &str| {
        let file = messages(bytes).find(|(which, _)| NAMES[usize::from(*which) % NAMES.len()] == name);
        Ok(Bytes::copy_from_slice(file.ok_or(std::fmt::Error)?.1))
    };
    TiledMap::read("map", &find).ok()
}

/// Whatever is read must come back from a log and from a file of art as it was.
pub fn map(bytes: &[u8]) {
    let Some(read) = read(bytes) else { return };
    assert_eq!(codec::decode::<Map, { codec::SMALL }>(&codec::encode(&read.map)).as_ref(), Ok(&read.map));
    assert_eq!(Scenery::from_bytes(&read.scenery.to_bytes()).as_ref(), Ok(&read.scenery));
    assert!(read.map.manifest("fuzz", 30).grid().is_ok());
    // A large picture is within the limits, and only takes long.
    let scenery = &read.scenery;
    let is_near = scenery.layers.iter().flat_map(|layer| layer.offset).all(|offset| offset.abs() < 64.0);
    if is_near
        && [scenery.columns, scenery.rows, scenery.tile_width, scenery.tile_height].iter().all(|side| *side <= 32)
    {
        drop(read.picture());
    }
}

pub fn maps() -> Vec<Vec<u8>> {
    let picture = Image { width: 4, height: 2, pixels: vec![[9, 99, 199, 200]; 8] }.to_png().unwrap();
    let files =
        |(map, tileset): (&str, &str)| join((0..).zip([map.as_bytes(), tileset.as_bytes(), TX.as_bytes(), &picture]));
    let examples = Vec::from([(TMX, TSX), (TMJ, TSJ)].map(files));
    assert!(examples.iter().all(|example| read(example).is_some()), "an example is not a map");
    examples
}

/// As a file of art, and as a rule.
pub fn scenery(bytes: &[u8]) {
    if let Ok(scenery) = Scenery::from_bytes(bytes) {
        let file = scenery.to_bytes();
        assert_eq!(Scenery::from_bytes(&file).map(|again| again.to_bytes()), Ok(file));
    }
    if let Ok(map) = codec::decode::<Map, { codec::SMALL }>(bytes) {
        assert!(map.manifest("fuzz", 30).grid().is_ok());
    }
}

pub fn sceneries() -> Vec<Vec<u8>> {
    let both = |read: TiledMap| [read.scenery.to_bytes(), codec::encode(&read.map)];
    maps().iter().filter_map(|example| read(example)).flat_map(both).collect()
}

/// As a client takes a file that it has fetched: a picture, or a map's scenery.
pub fn art(bytes: &[u8]) {
    drop(vivarium_draw::Art::default().add(ArtId::of(bytes), bytes));
}

pub fn art_files() -> Vec<Vec<u8>> {
    let files = |read: TiledMap| Vec::from_iter(read.art.iter().map(|(_, file)| file.to_vec()));
    maps().iter().filter_map(|example| read(example)).flat_map(files).collect()
}
