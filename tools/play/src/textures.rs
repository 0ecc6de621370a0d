//! The pictures that the graphics card has been given.

use eframe::egui::{self, Color32, Pos2, Rect, TextureHandle, TextureId};
use std::collections::BTreeMap;
use vivarium_draw::{Picture, Sprite};
use vivarium_sync::ArtId;

#[derive(Default)]
pub struct Textures(BTreeMap<ArtId, TextureHandle>);

impl Textures {
    /// It is `None` if the picture is too large for the graphics card.
    pub fn of(&mut self, context: &egui::Context, picture: &Picture) -> Option<TextureId> {
        if let Some(texture) = self.0.get(&picture.id) {
            return Some(texture.id());
        }
        let size = [picture.width as usize, picture.height as usize];
        if size[0].max(size[1]) > context.input(|input| input.max_texture_side) {
            return None;
        }
        let image = egui::ColorImage::from_rgba_unmultiplied(size, picture.pixels.as_flattened());
        let texture = context.load_texture(picture.id.to_string(), image, egui::TextureOptions::NEAREST);
        Some(self.0.entry(picture.id).or_insert(texture).id())
    }
}

/// A box of a picture in shares of its size. It is a hair smaller, so that no pixel of a neighbouring frame shows.
pub fn share_of(picture: &Picture, source: [u32; 4]) -> Rect {
    let [left, top, width, height] = source.map(|pixels| pixels as f32);
    let pixels = Rect::from_min_size(egui::pos2(left, top), egui::vec2(width, height)).shrink(0.01);
    let share = |at: Pos2| egui::pos2(at.x / picture.width as f32, at.y / picture.height as f32);
    Rect::from_min_max(share(pixels.min), share(pixels.max))
}

/// `origin` is where the top left corner of the canvas is.
pub fn add_sprite(mesh: &mut egui::Mesh, sprite: &Sprite, origin: Pos2) {
    let source = share_of(&sprite.picture, sprite.source);
    let sources = [source.left_top(), source.right_top(), source.left_bottom(), source.right_bottom()];
    let first = mesh.vertices.len() as u32;
    let color = Color32::from_white_alpha(sprite.opacity);
    for (corner, uv) in sprite.corners.into_iter().chain([sprite.last_corner()]).zip(sources) {
        mesh.vertices.push(egui::epaint::Vertex { pos: origin + corner.into(), uv, color });
    }
    mesh.add_triangle(first, first + 1, first + 2);
    mesh.add_triangle(first + 1, first + 2, first + 3);
}
