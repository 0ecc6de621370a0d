//! Compares `vivarium map` with Tiled's own renderer, on the examples of Debian's package `tiled`.

use crate::live::Data;
use crate::live::program::run;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use vivarium_map::{Image, TiledMap};

const EXAMPLES: &str = "/usr/share/doc/tiled/examples";

/// One empty tile in each encoding. Tiled saves a whole map in the encoding of the last layer that it has read.
const ENCODINGS: [&str; 6] = [
    "<data><tile/>",
    "<data encoding=\"csv\">0",
    "<data encoding=\"base64\">AAAAAA==",
    "<data encoding=\"base64\" compression=\"zlib\">eJxjYGBgAAAABAAB",
    "<data encoding=\"base64\" compression=\"gzip\">H4sIAAAAAAAAA2NgYGAAABzfRCEEAAAA",
    "<data encoding=\"base64\" compression=\"zstd\">KLUv/SAEIQAAAAAAAA==",
];

#[track_caller]
fn execute(data: &Data, program: &str, arguments: &[&str]) {
    let mut command = Command::new(program);
    command.args(arguments).env("QT_QPA_PLATFORM", "offscreen").env("HOME", data.0.path());
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

/// A scratch copy of the examples, as Debian compresses the larger ones.
fn unpack() -> Data {
    let data = Data::new();
    execute(&data, "cp", &["-rL", EXAMPLES, &data.path("examples")]);
    execute(&data, "gunzip", &["-r", &data.path("examples")]);
    data
}

fn orthogonal_maps(data: &Data) -> Vec<PathBuf> {
    let paths = walkdir::WalkDir::new(data.path("examples")).into_iter().map(|entry| entry.unwrap().into_path());
    let is_map = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "tmx" || extension == "json");
    paths.filter(is_map).filter(|path| fs::read_to_string(path).unwrap().contains("\"orthogonal\"")).collect()
}

/// Tiled outlines the objects that are not tiles, which a game does not show.
fn hide_shapes(map: &Path) {
    let hide = |line: &str| match ["gid=", "template=", "visible="].iter().any(|word| line.contains(word)) {
        true => format!("{line}\n"),
        false => line.replace("<object ", "<object visible=\"0\" ") + "\n",
    };
    fs::write(map, String::from_iter(fs::read_to_string(map).unwrap().lines().map(hide))).unwrap();
}

/// Says how the two programs' pictures of a map differ, if they do.
fn difference(data: &Data, map: &Path) -> Option<String> {
    // The tmxrasterizer of Tiled 1.8 leaves out the objects that have templates.
    let has_templates = fs::read_to_string(map).unwrap().contains("template=");
    let whole = if has_templates { map.with_extension("detached.tmx") } else { map.into() };
    let [map, whole] = [map, &whole].map(|path| path.to_str().unwrap());
    if has_templates {
        execute(data, "tiled", &["--detach-templates", "--export-map", "tmx", map, whole]);
    }
    execute(data, "tmxrasterizer", &["--no-smoothing", whole, &data.path("theirs.png")]);
    let finished = run(&["map", map, "--out", &data.path("ours.png")]);
    assert_eq!(finished.status, 0, "{finished:?}");
    let [ours, theirs] =
        ["ours.png", "theirs.png"].map(|name| Image::from_png(&fs::read(data.path(name)).unwrap()).unwrap());
    if (ours.width, ours.height) != (theirs.width, theirs.height) {
        return Some(format!("{map}: {} by {}, not {} by {}", ours.width, ours.height, theirs.width, theirs.height));
    }
    let wrong = ours.pixels.iter().zip(&theirs.pixels).filter(|(one, other)| one != other && one[3].max(other[3]) > 0);
    Some(wrong.count()).filter(|count| *count > 0).map(|count| format!("{map}: {count} pixels"))
}

#[test]
#[ignore = "needs Debian's tiled"]
fn tileds_examples_are_drawn_as_tmxrasterizer_draws_them() {
    let data = unpack();
    let maps = orthogonal_maps(&data);
    assert!(maps.len() >= 18, "{maps:?}");
    maps.iter().for_each(|map| hide_shapes(map));
    assert_eq!(Vec::from_iter(maps.iter().filter_map(|map| difference(&data, map))), [""; 0]);
}

#[test]
#[ignore = "needs Debian's tiled"]
fn tileds_examples_are_the_same_in_every_form_that_it_saves() {
    let data = unpack();
    for map in orthogonal_maps(&data).iter().filter(|map| !map.to_string_lossy().contains("rule_")) {
        let original = TiledMap::open(map).unwrap();
        let [input, tmx, tmj] = ["in.tmx", "out.tmx", "out.tmj"].map(|name| map.with_file_name(name));
        let export = |flags: &[&str], format, from: &Path, to: &Path| {
            let arguments = ["--export-map", format, from.to_str().unwrap(), to.to_str().unwrap()];
            execute(&data, "tiled", &[flags, &arguments].concat());
            TiledMap::open(to).unwrap()
        };
        let as_xml = export(&[], "tmx", map, &tmx);
        assert_eq!(as_xml.map.walls(), original.map.walls(), "{map:?}");
        let text = fs::read_to_string(&tmx).unwrap();
        let has_tile_layers = text.contains("<data");
        for (index, encoding) in ENCODINGS.iter().enumerate().filter(|(index, _)| has_tile_layers || *index < 2) {
            let last = format!("<layer width=\"1\" height=\"1\">{encoding}</data></layer></map>");
            fs::write(&input, text.replace("</map>", &last)).unwrap();
            let flags: &[&str] = if index % 2 == 0 { &[] } else { &["--embed-tilesets", "--detach-templates"] };
            for saved in [export(flags, "tmx", &input, &tmx), export(flags, "json", &input, &tmj)] {
                assert!(saved.map == as_xml.map && saved.art == as_xml.art, "{map:?} with {encoding}");
            }
            assert!(fs::read_to_string(&tmx).unwrap().contains(encoding.split_inclusive('>').next().unwrap()));
        }
    }
}

#[test]
#[ignore = "needs Debian's tiled"]
fn what_tileds_examples_lack_is_drawn_as_tmxrasterizer_draws_it() {
    let data = unpack();
    let group = |attributes| format!("<group {attributes}><layer ");
    let image = "<imagelayer offsetx=\"5\" opacity=\"0.7\"><image source=\"buch-outdoor.png\"/></imagelayer></map>";
    let changes: [(&str, &[(&str, &str)]); 7] = [
        ("perspective_walls", &[("<map ", "<map renderorder=\"left-up\" ")]),
        ("perspective_walls", &[("<map ", "<map renderorder=\"right-up\" ")]),
        (
            "sewers",
            &[("<layer ", &group("offsetx=\"-7\" offsety=\"3.5\" opacity=\"0.8\"")), ("</layer>", "</layer></group>")],
        ),
        ("desert", &[("<layer ", "<layer tintcolor=\"#ff8040\" ")]),
        ("desert", &[("infinite=\"0\"", ""), ("<map ", "<map infinite=\"1\" ")]),
        ("orthogonal-outside", &[("</map>", image)]),
        ("orthogonal-outside", &[("<tileset ", "<tileset objectalignment=\"top\" ")]),
    ];
    let mut differences = Vec::new();
    for (index, (name, replacements)) in changes.iter().enumerate() {
        let text = fs::read_to_string(data.path(&format!("examples/{name}.tmx"))).unwrap();
        let text = replacements.iter().fold(text, |text, (old, new)| text.replace(old, new));
        let input = data.write("examples/in.tmx", text);
        let saved = data.path(&format!("examples/changed-{index}.tmx"));
        execute(&data, "tiled", &["--export-map", "tmx", &input, &saved]);
        hide_shapes(Path::new(&saved));
        differences.extend(difference(&data, Path::new(&saved)));
    }
    assert_eq!(differences, [""; 0]);
}
