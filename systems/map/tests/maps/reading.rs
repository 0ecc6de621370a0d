use super::*;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::{GzEncoder, ZlibEncoder};
use serde_json::{Value, json};
use std::io::Read;
use vivarium_map::{Property, TILE};
use vivarium_sync::{Rect, UNIT, Vec2};

const GIDS: [u32; 6] = [1, 2, 0, 0, 0x8000_0002, 1];
const TSJ: &str = r#"{"type": "tileset", "version": "1.10", "tilewidth": 2, "tileheight": 2, "image": "../tiles.png",
    "tiles": [{"id": 1, "properties": [{"name": "solid", "type": "bool", "value": true}]}]}"#;

pub fn packed(gids: &[u32], compression: &str) -> String {
    let plain = Vec::from_iter(gids.iter().flat_map(|gid| gid.to_le_bytes()));
    let mut bytes = Vec::new();
    let mut reader: Box<dyn Read> = match compression {
        "zlib" => Box::new(ZlibEncoder::new(&plain[..], Compression::fast())),
        "gzip" => Box::new(GzEncoder::new(&plain[..], Compression::fast())),
        "zstd" => Box::new(zstd::stream::read::Encoder::new(&plain[..], 1).unwrap()),
        _ => Box::new(&plain[..]),
    };
    reader.read_to_end(&mut bytes).unwrap();
    BASE64_STANDARD.encode(bytes)
}

fn tmj(tileset: Value, layers: Value) -> String {
    let map = json!({
        "type": "map", "version": "1.10", "orientation": "orthogonal", "width": 3, "height": 2, "tilewidth": 2,
        "tileheight": 2, "tilesets": [tileset], "layers": layers,
    });
    map.to_string()
}

#[test]
fn every_encoding_of_both_formats_gives_the_same_map_with_either_kind_of_tileset() {
    let expected = read(&layer("", &GIDS.map(|gid| gid.to_string()).join(",\r\n")));
    assert_eq!(walls(&expected.map), [".#.", ".#."]);
    assert_eq!(letters(&expected), ["abef..", "cdgh..", "..feab", "..hgcd"]);

    let tiles = GIDS.map(|gid| if gid == 0 { "<tile/>".into() } else { format!("\n <tile gid='{gid}'/>") });
    let mut in_xml = vec![format!("<data>{}</data>", tiles.concat())];
    let mut in_json = vec![json!({"type": "tilelayer", "name": "ground", "width": 3, "height": 2, "data": GIDS})];
    for compression in ["", "zlib", "gzip", "zstd"] {
        let data = packed(&GIDS, compression);
        in_xml.push(format!("<data encoding='base64' compression='{compression}'>\n   {data}\n  </data>"));
        in_json.push(json!({
            "type": "tilelayer", "name": "ground", "width": 3, "height": 2, "encoding": "base64",
            "compression": compression, "data": data,
        }));
    }
    let tsx = TILESET.replace("tiles.png", "..\\tiles.png");
    let files = [("sets/t.tsx", tsx.as_bytes()), ("sets/t.json", TSJ.as_bytes())];
    for (source, _) in files {
        let xml = |data: &String| {
            let layer = format!("<layer name='ground' width='3' height='2'>{data}</layer>");
            tmx("", &format!("<tileset firstgid='1' source='./{source}'/>{layer}"))
        };
        let json = |layer: &Value| tmj(json!({"firstgid": 1, "source": source}), json!([layer]));
        for text in in_xml.iter().map(xml).chain(in_json.iter().map(json)) {
            let read = try_read(format!("\u{feff}{text}"), &files).unwrap();
            assert_eq!((&read.map, &read.art), (&expected.map, &expected.art), "{text}");
        }
    }
}

#[test]
fn json_from_before_tiled_1_2_is_read() {
    let tileset = json!({
        "firstgid": 1, "tiles": {"0": {"image": "tiles.png"}}, "tileproperties": {"0": {"collides": true}},
    });
    let layers = json!([
        {"type": "tilelayer", "width": 3, "height": 2, "data": [1, 0, 0, 0, 0, 0]},
        {"type": "objectgroup", "objects": [{"properties": {"rate": 2}, "propertytypes": {"rate": "float"}}]},
    ]);
    let map = try_read(tmj(tileset, layers).replace("\"1.10\"", "1"), &[]).unwrap().map;
    assert_eq!(walls(&map), ["#..", "..."]);
    assert_eq!(map.objects()[0].properties.get("rate"), Some(&Property::Thousandths(2000)));
}

#[test]
fn a_tile_is_solid_by_its_property_its_collision_shapes_or_its_layer() {
    let shapes = "<objectgroup><object width='1' height='1'/></objectgroup>";
    let flag = |name, value| format!("<properties><property name='{name}' type='bool' value='{value}'/></properties>");
    let is_solid = |details: &str| {
        let tileset = TILESET.replace("</tileset>", &format!("<tile id='0'>{details}</tile></tileset>"));
        try_read(tmx("", &(tileset + &layer("", "1,0,0,0,0,0"))), &[]).unwrap().map.walls().is_solid(0, 0)
    };
    assert!(is_solid(&flag("collides", true)) && is_solid(shapes));
    assert!(!is_solid("") && !is_solid(&(flag("solid", false) + shapes)));

    let hidden = layer("offsetx='2'", "1,0,0,0,1,0");
    let map = read(&format!("<group visible='0'>{}{hidden}</group>", flag("solid", true)));
    assert_eq!(walls(&map.map), [".#.", "..#"]);
    assert!(map.scenery.layers.is_empty());
}

#[test]
fn groups_hand_down_their_offset_opacity_and_over() {
    let over = "<properties><property name='over' type='bool' value='true'/></properties>";
    let inner = layer("offsetx='1' opacity='0.5'", "1,0,0,0,0,0");
    let map =
        read(&format!("<group offsetx='2' offsety='-1' opacity='0.5'>{over}<group>{inner}</group></group>{inner}"));
    let styles = Vec::from_iter(map.scenery.layers.iter().map(|layer| (layer.offset, layer.opacity, layer.is_over)));
    assert_eq!(styles, [([3.0, -1.0], 0.25, true), ([1.0, 0.0], 0.5, false)]);
}

#[test]
fn an_infinite_map_begins_at_its_first_chunk_and_its_objects_move_with_it() {
    let chunks =
        "<chunk x='-16' y='-32' width='2' height='1'>0,2</chunk><chunk x='0' y='0' width='1' height='1'>2</chunk>";
    let content = format!(
        "{TILESET}<layer width='3' height='2'><data encoding='csv'>{chunks}</data></layer>
        <layer width='3' height='2'><data encoding='csv'/></layer>
        <objectgroup><object x='0' y='0' width='2' height='2'/></objectgroup>"
    );
    let map = try_read(tmx("infinite='1'", &content), &[]).unwrap().map;
    assert_eq!((map.walls().columns(), map.walls().rows()), (32, 48));
    assert!(map.walls().is_solid(1, 0) && map.walls().is_solid(16, 32));
    assert_eq!(walls(&map).concat().matches('#').count(), 2);
    assert_eq!(map.objects()[0].position, map.walls().centre_of((16, 32)));
}

#[test]
fn objects_have_their_places_in_the_world_and_typed_properties() {
    let map = read(
        r##"<objectgroup name="things" visible="0">
        <object id="4" name="gate &amp; key" class="door" x="2" y="0" width="2" height="4"><properties>
          <property name="to" type="object" value="5"/><property name="locked" type="bool" value="true"/>
          <property name="toll" type="int" value="-3"/><property name="reach" type="float" value="1.5"/>
          <property name="glow" type="color" value="#80ff0000"/><property name="sign">Keep&#10;out</property>
          <property name="loot" type="class"><properties><property name="gold" type="int" value="7"/></properties></property>
        </properties></object>
        <object id="5" type="spawn" x="1" y="3"><point/></object>
        <object id="6" x="4" y="0" rotation="90"><polyline points="0,0 2,0 2,1"/></object></objectgroup>"##,
    )
    .map;
    let door = map.object("gate & key").unwrap();
    assert_eq!(door.area, Rect { min: Vec2::new(TILE, 0), max: Vec2::splat(2 * TILE - 1) });
    assert_eq!((door.position, door.layer.as_str()), (Vec2::new(TILE * 3 / 2, TILE), "things"));
    let properties = &door.properties;
    assert!(properties.flag("locked") && !properties.flag("toll"));
    assert_eq!(
        (properties.int("toll"), properties.int("reach"), properties.int("loot.gold")),
        (Some(-3), None, Some(7))
    );
    assert_eq!((properties.length("reach"), properties.text("sign")), (Some(UNIT * 3 / 2), Some("Keep\nout")));
    assert_eq!(properties.colour("glow"), Some([255, 0, 0, 128]));
    assert_eq!(map.linked(door, "to"), map.objects_of("spawn").next());
    assert_eq!(map.linked(door, "to").unwrap().position, Vec2::new(TILE / 2, TILE * 3 / 2));
    assert_eq!(map.object_at("door", Vec2::splat(TILE)), Some(door));
    assert_eq!(map.object_at("door", Vec2::splat(2 * TILE)), None);
    assert_eq!(
        map.objects()[2].points,
        [Vec2::new(2 * TILE, 0), Vec2::new(2 * TILE, TILE), Vec2::new(TILE * 3 / 2, TILE)]
    );
}

#[test]
fn an_object_has_what_it_leaves_out_from_its_template_and_its_tile() {
    let tsx = TILESET.replace("<tile id=\"1\"", "<tile id='1' type='chest'");
    let tx = "<template><tileset firstgid='7' source='../t.tsx'/><object name='box' gid='8' width='2' height='2'>
        <properties><property name='gold' type='int' value='1'/><property name='key' value='red'/></properties></object></template>";
    let tj = r#"{"type": "template", "tileset": {"firstgid": 7, "source": "../t.tsx"}, "object": {"name": "box", "gid": 8,
        "properties": [{"name": "gold", "type": "int", "value": 1}, {"name": "key", "type": "string", "value": "red"}]}}"#;
    for template in [tx, tj] {
        let content = "<objectgroup><object template='kit/box' x='2' y='4'>
            <properties><property name='gold' type='int' value='9'/></properties></object></objectgroup>";
        let read = try_read(tmx("", content), &[("t.tsx", tsx.as_bytes()), ("kit/box", template.as_bytes())]).unwrap();
        let chest = read.map.object("box").unwrap();
        assert_eq!((chest.class.as_str(), chest.position), ("chest", Vec2::splat(TILE * 3 / 2)));
        assert_eq!((chest.properties.int("gold"), chest.properties.text("key")), (Some(9), Some("red")));
        assert_eq!(letters(&read), ["......", "......", "..ef..", "..gh.."]);
        assert_eq!(read.files, ["kit/box", "map", "t.tsx", "tiles.png"]);
    }
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    let plain = tmx("", &(TILESET.to_owned() + &layer("", "1,0,0,0,0,0")));
    let repeating = "<imagelayer repeatx='1'><image source='tiles.png'/></imagelayer></map>";
    for (old, new, words) in [
        ("orthogonal", "isometric", "\"isometric\" is not supported"),
        ("orthogonal", "hexagonal", "\"hexagonal\" is not supported"),
        ("<layer ", "<layer mode='multiply' ", "the layer \"ground\": the blend mode \"multiply\""),
        ("<tileset ", "<tileset tilerendersize='grid' ", "the tile render size \"grid\""),
        ("\"csv\"", "'hex'", "the encoding \"hex\""),
        ("\"csv\">1,0,0,0,0,0", "'base64' compression='lzma'>AAAA", "the compression \"lzma\""),
        ("</map>", repeating, "an image layer that repeats"),
        ("tiles.png\"/>", "\"><data>AAAA</data></image>", "an embedded image"),
        ("tiles.png", "map", "it is not a PNG file"),
        ("tiles.png", "gone.png", "the picture gone.png: there is no such file"),
        ("1,0,0,0,0,0", "0,0,0,0,3,0", "column 1, row 1: tile 2 of the tileset \"t\": its image has no such tile"),
        ("1,0,0,0,0,0", "1,0", "it has 2 tiles, and its size calls for 6"),
        ("1,0,0,0,0,0", "1,x", "\"x\" is not a tile's number"),
        ("</map>", "", "line 2: the file is cut short"),
    ] {
        assert_refused(plain.replace(old, new), &[], words);
    }
    assert_refused(TILESET, &[], "this is a <tileset>");
    assert_refused(TSJ, &[], "this is a \"tileset\"");
    assert_refused("", &[], "it is not a Tiled map");
    assert!(read(&layer("parallaxx='0.5'", "1,0,0,0,0,0")).warnings[0].contains("parallax"));
}
