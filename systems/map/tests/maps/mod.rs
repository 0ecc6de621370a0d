//! Reading maps from Tiled. Each test writes its own tiny files.

mod drawing;
mod limits;
mod reading;
mod rules;

use anyhow::Context;
use bytes::Bytes;
use vivarium_map::{Image, Map, TiledMap};

/// Two tiles of 2 by 2 pixels. The second is solid.
const TILESET: &str = r#"<tileset firstgid="1" name="t" tilewidth="2" tileheight="2"><image source="tiles.png"/>
    <tile id="1"><properties><property name="solid" type="bool" value="true"/></properties></tile></tileset>"#;

/// A PNG file in which each pixel's red is the code of its letter.
fn png(rows: &[&str]) -> Vec<u8> {
    let pixels = rows.concat().bytes().map(|letter| [letter, 0, 0, 255]).collect();
    Image { width: rows[0].len() as u32, height: rows.len() as u32, pixels }.to_png().unwrap()
}

/// A map of 3 by 2 tiles with these `attributes` and this `content`.
fn tmx(attributes: &str, content: &str) -> String {
    format!(
        r#"<map orientation="orthogonal" width="3" height="2" tilewidth="2" tileheight="2" {attributes}>{content}</map>"#
    )
}

fn layer(attributes: &str, csv: &str) -> String {
    format!(r#"<layer name="ground" width="3" height="2" {attributes}><data encoding="csv">{csv}</data></layer>"#)
}

fn try_read(map: impl AsRef<[u8]>, others: &[(&str, &[u8])]) -> Result<TiledMap, String> {
    let tiles = png(&["abef", "cdgh"]);
    let files = [others, &[("map", map.as_ref()), ("tiles.png", &tiles)]].concat();
    let find = |path: &str| {
        let (_, file) = files.iter().find(|(name, _)| *name == path).context("there is no such file")?;
        Ok(Bytes::copy_from_slice(file))
    };
    TiledMap::read("map", &find).map_err(|error| format!("{error:#}"))
}

/// The map that has [`TILESET`] and this `content`.
#[track_caller]
fn read(content: &str) -> TiledMap {
    try_read(tmx("", &format!("{TILESET}{content}")), &[]).unwrap()
}

#[track_caller]
fn assert_refused(map: impl AsRef<[u8]>, others: &[(&str, &[u8])], words: &str) {
    let error = try_read(map, others).map(drop).expect_err(words);
    assert!(error.contains(words), "{error}");
}

/// The map's picture in the letters of [`png`], with a dot for a clear pixel.
fn letters(map: &TiledMap) -> Vec<String> {
    let picture = map.picture().unwrap();
    let letter = |pixel: &[u8; 4]| if pixel[3] == 0 { '.' } else { pixel[0].into() };
    picture.pixels.chunks(picture.width as usize).map(|row| row.iter().map(letter).collect()).collect()
}

fn walls(map: &Map) -> Vec<String> {
    let walls = map.walls();
    let row = |row| (0..walls.columns().into()).map(move |column| if walls.is_solid(column, row) { '#' } else { '.' });
    (0..walls.rows().into()).map(|index| row(index).collect()).collect()
}
