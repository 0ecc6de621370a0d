//! Maps, sprites and commands, on a game that exists only here. What is drawn is checked in the pixels of its PNG.

mod commands;
mod maps;
mod sprites;

use tiny_skia::{ColorU8, Pixmap};
use vivarium_draw::{Art, Colour, Shape, Stage};
use vivarium_picture::Size;
use vivarium_sync::fields::write_block;
use vivarium_sync::{
    ArtId, Body, BodyId, Field, KindStyle, Manifest, PlayerId, Scene, Seat, SeenBy, Type, UNIT, Value, Vec2,
};

const SCREEN: [f32; 2] = [401.0, 301.0];
const ME: PlayerId = PlayerId(1);
const RED: Colour = [255, 0, 0, 255];
const GREEN: Colour = [0, 255, 0, 255];
const BLUE: Colour = [0, 0, 255, 255];
const WHITE: Colour = [255; 4];

/// A PNG file with these pixels, row by row.
fn png(width: u32, colours: &[Colour]) -> Vec<u8> {
    let mut picture = Pixmap::new(width, colours.len() as u32 / width).unwrap();
    for (pixel, &[red, green, blue, opacity]) in picture.pixels_mut().iter_mut().zip(colours) {
        *pixel = ColorU8::from_rgba(red, green, blue, opacity).premultiply();
    }
    picture.encode_png().unwrap()
}

fn art_of(files: &[&[u8]]) -> Art {
    let mut art = Art::default();
    files.iter().for_each(|file| art.add(ArtId::of(file), file).unwrap());
    art
}

fn field(name: &str, type_: Type) -> Field {
    Field { name: name.into(), type_, seen_by: SeenBy::All }
}

/// A world of 16 by 16 units, all in view.
fn manifest() -> Manifest {
    let mut manifest = Manifest::new("new", Vec2::splat(16 * UNIT), 10);
    manifest.kinds = vec![KindStyle::new("hero", vivarium_sync::Shape::Disc, [1, 2, 3])];
    manifest
}

/// `fields` is a JSON object.
fn body(manifest: &Manifest, id: u64, [x, y]: [f64; 2], fields: Value) -> Body {
    let encode = |field: &Field| {
        let mut bytes = Vec::new();
        field.type_.encode(&field.name, fields.get(&field.name)?, &mut bytes).unwrap();
        Some(bytes)
    };
    let values = Vec::from_iter(manifest.body_fields.iter().map(encode));
    let mut body = Body::new(BodyId(id), 0, Vec2::from_units(x, y), UNIT);
    body.data = write_block(values.iter().map(Option::as_deref), None);
    body
}

fn scene(manifest: &Manifest, bodies: Vec<Body>) -> Scene {
    Scene::new(manifest.clone().into(), 0, bodies, [])
}

fn seated(mut scene: Scene) -> Scene {
    let mut seat = Seat::default();
    seat.top_speed = 10 * UNIT;
    scene.me = Some((ME, seat));
    scene
}

/// What a new stage shows.
struct Shot {
    shapes: Vec<Shape>,
    stage: Stage,
    pixels: Pixmap,
}

impl Shot {
    fn of(scene: &Scene, art: &Art) -> Self {
        let mut stage = Stage::default();
        let shapes = stage.frame(scene, art, SCREEN, 0.0);
        let size = Size { width: SCREEN[0] as u16, height: SCREEN[1] as u16 };
        let pixels = Pixmap::decode_png(&vivarium_picture::png(&shapes, size).unwrap()).unwrap();
        Self { shapes, stage, pixels }
    }

    /// The colour at a place in the world, in units.
    fn at(&self, x: f64, y: f64) -> Colour {
        let [x, y] = self.stage.camera().unwrap().to_screen(Vec2::from_units(x, y));
        let pixel = self.pixels.pixel(x as u32, y as u32).unwrap();
        [pixel.red(), pixel.green(), pixel.blue(), pixel.alpha()]
    }

    fn labels(&self) -> Vec<&str> {
        self.shapes
            .iter()
            .filter_map(|shape| if let Shape::Label { text, .. } = shape { Some(&**text) } else { None })
            .collect()
    }
}
