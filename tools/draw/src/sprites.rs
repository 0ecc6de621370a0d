//! Which frame of its sheet a body shows, and where.

use crate::picture::Sprite;
use crate::{Art, Camera};
use std::collections::BTreeMap;
use vivarium_sync::fields::{as_point, at_path};
use vivarium_sync::{Animation, Body, BodyId, Condition, Facing, Fields, KindStyle, Rect, Scene, Value, Vec2};

/// The way that each body with a sprite last moved.
#[derive(Default)]
pub struct Headings(BTreeMap<BodyId, Facing>);

impl Headings {
    pub fn update(&mut self, scene: &Scene) {
        let with_sprites =
            scene.bodies.iter().filter(|body| style_of(body, scene).is_some_and(|style| style.sprite.is_some()));
        let heading = |body: &Body| Some((body.id, Facing::of(body.velocity).or(self.0.get(&body.id).copied())?));
        self.0 = with_sprites.filter_map(heading).collect();
    }

    pub fn of(&self, body: &Body) -> Facing {
        self.0.get(&body.id).copied().unwrap_or_default()
    }
}

pub fn style_of<'a>(body: &Body, scene: &'a Scene) -> Option<&'a KindStyle> {
    scene.manifest.kinds.get(usize::from(body.kind))
}

/// The box of a body's frame in the world, if its kind has a sprite.
pub fn bounds(body: &Body, scene: &Scene) -> Option<Rect> {
    let sprite = style_of(body, scene)?.sprite.as_ref()?;
    let min = body.position + sprite.offset - Vec2::new(sprite.size.x / 2, sprite.size.y / 2);
    Some(Rect { min, max: min + sprite.size })
}

/// If a body is an effect: the share of its life that has passed, from 0 up to 1.
pub fn progress(body: &Body, scene: &Scene) -> Option<f32> {
    let ticks = style_of(body, scene)?.effect_ticks?.max(1);
    let began = body.own_bytes(&scene.manifest).first_chunk().copied().map(u16::from_le_bytes);
    let age = began.map_or(0, |began| (scene.shown_tick as u16).wrapping_sub(began));
    // A player's own effect can arrive before the tick at which the others' bodies are shown.
    let is_early = age > ticks && age.cast_signed() < 0;
    Some(if is_early { 0.0 } else { (f32::from(age.min(ticks - 1)) + 0.5) / f32::from(ticks) })
}

/// It is `None` if the body's kind has no sprite, or its picture is missing.
pub fn sprite(
    body: &Body,
    fields: &Fields,
    heading: Facing,
    scene: &Scene,
    art: &Art,
    camera: &Camera,
) -> Option<Sprite> {
    let style = style_of(body, scene)?.sprite.as_ref()?;
    let facing = style.facing.as_ref().and_then(|path| facing_of(at_path(fields, path)?)).unwrap_or(heading);
    let holds = |condition: &Condition| match condition {
        Condition::Moving => body.velocity != Vec2::ZERO,
        Condition::Facing(wanted) => *wanted == facing,
        Condition::Has(path) => at_path(fields, path).is_some_and(is_something),
        Condition::Is(path, wanted) => at_path(fields, path).is_some_and(|value| is_written_as(value, wanted)),
        _ => false,
    };
    let animation = style.animations.iter().find(|animation| animation.conditions.iter().all(holds));
    let frame = animation.map_or(0, |animation| frame_of(animation, body, scene));
    let (picture, source) = art.frame(&scene.manifest, &style.sheet, frame)?;

    // The place and the size are rounded apart, so that a sprite keeps its size while it moves.
    let centre = camera.to_screen(body.position).map(f32::round);
    let Rect { min, max } = bounds(body, scene)?;
    let [corner, size] = [min - body.position, max - min]
        .map(|lengths| [lengths.x, lengths.y].map(|length| camera.pixels(length).round()));
    let top = centre[1] + corner[1];
    let mut sides = [centre[0] + corner[0], centre[0] + corner[0] + size[0].max(1.0)];
    if animation.is_some_and(|animation| animation.is_mirrored) {
        sides.reverse();
    }
    let corners = [[sides[0], top], [sides[1], top], [sides[0], top + size[1].max(1.0)]];
    Some(Sprite { picture, source, corners, opacity: u8::MAX })
}

fn frame_of(animation: &Animation, body: &Body, scene: &Scene) -> u32 {
    let count = animation.count.max(1);
    let step = match progress(body, scene) {
        Some(share) => (share * f32::from(count)) as u64,
        None => {
            scene.shown_tick.wrapping_mul(animation.frames_a_second.into()) / u64::from(scene.manifest.tick_rate.max(1))
        }
    };
    u32::from(animation.first) + (step % u64::from(count)) as u32
}

fn facing_of(value: &Value) -> Option<Facing> {
    let Some(name) = value.as_str() else { return Facing::of(as_point(value)?) };
    let ways = [("up", Facing::Up), ("right", Facing::Right), ("down", Facing::Down), ("left", Facing::Left)];
    ways.into_iter().find(|(way, _)| way.eq_ignore_ascii_case(name)).map(|(_, facing)| facing)
}

fn is_something(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_i64() != Some(0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(_) => true,
    }
}

fn is_written_as(value: &Value, wanted: &str) -> bool {
    match value {
        Value::String(text) => text == wanted,
        other => wanted.parse::<Value>().is_ok_and(|wanted| wanted == *other),
    }
}
