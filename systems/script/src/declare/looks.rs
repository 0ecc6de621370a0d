//! How a kind is drawn.

use super::spec::Spec;
use crate::plain::Plain;
use crate::script::Pictures;
use vivarium_sync::{Animation, Bar, Facing, KindStyle, Shape, Sheet, Sprite};

/// Kinds that name no colour take these in turn.
const COLOURS: [[u8; 3]; 6] =
    [[90, 160, 240], [245, 200, 60], [230, 90, 80], [110, 200, 120], [190, 120, 230], [240, 150, 70]];
const BAR_COLOUR: [u8; 3] = [110, 200, 120];
const MAX_DRAWN_SIZE: f64 = 256.0;

fn colour(spec: Spec) -> Result<[u8; 3], String> {
    let digits = spec.value.text().and_then(|text| text.strip_prefix('#')).filter(|digits| digits.len() == 6);
    match digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()).map(u32::to_be_bytes) {
        Some([_, red, green, blue]) => Ok([red, green, blue]),
        None => spec.wrong("a colour such as \"#ffcc00\""),
    }
}

/// Also gives how many frames are in a row.
pub fn sheet(picture: Spec, frame: Spec, pictures: Pictures) -> Result<(Sheet, u16), String> {
    let name = picture.text()?.trim_start_matches("./");
    let found = pictures(name)?;
    let side = f64::from(found.height.min(found.width));
    let (width, height) = frame.or((side, side), |frame| frame.pair(1.0..=4096.0))?;
    Ok((Sheet::new(name, width as u16, height as u16), (f64::from(found.width) / width.floor()).max(1.0) as u16))
}

fn animation(spec: Spec) -> Result<Animation, String> {
    spec.with_keys(&["first", "count", "rate", "mirrored", "moving", "facing", "has", "is"])?;
    let first = spec.get("first").small()?;
    let mut animation = Animation::new(first..first.saturating_add(spec.get("count").or(1, Spec::small)?));
    animation.frames_a_second = spec.get("rate").or(animation.frames_a_second, Spec::small)?;
    animation.is_mirrored = spec.get("mirrored").or(false, Spec::flag)?;
    if spec.get("moving").or(false, Spec::flag)? {
        animation = animation.when_moving();
    }
    if let Some(facing) = spec.get("facing").given() {
        let ways = [("up", Facing::Up), ("right", Facing::Right), ("down", Facing::Down), ("left", Facing::Left)];
        animation = animation.when_facing(facing.one_of(&ways)?);
    }
    if let Some(field) = spec.get("has").given() {
        animation = animation.when_it_has(field.text()?);
    }
    for condition in spec.get("is").parts()? {
        animation = match condition.value {
            Plain::Text(text) => animation.when_it_is(condition.name, text),
            Plain::Number(_) | Plain::Flag(_) => animation.when_it_is(condition.name, condition.value.description()),
            _ => return condition.wrong("a text, a number or a flag"),
        };
    }
    Ok(animation)
}

fn sprite(spec: Spec, has_speed: bool, pictures: Pictures) -> Result<Sprite, String> {
    let picture = if spec.value.text().is_some() {
        spec
    } else {
        spec.with_keys(&["picture", "frame", "size", "offset", "facing", "animations"])?.get("picture")
    };
    let (sheet, columns) = sheet(picture, spec.get("frame"), pictures)?;
    let mut sprite = Sprite::new(&sheet.picture, sheet.frame_width, sheet.frame_height);
    sprite.size = spec.get("size").or(sprite.size, |size| size.point(0.0..=MAX_DRAWN_SIZE))?;
    sprite.offset = spec.get("offset").or(sprite.offset, |offset| offset.point(-MAX_DRAWN_SIZE..=MAX_DRAWN_SIZE))?;
    sprite.facing = spec.get("facing").optional(Spec::string)?;
    let whole_row = if has_speed { Animation::new(0..columns).when_moving() } else { Animation::new(0..columns) };
    let usual = Vec::from_iter((columns > 1).then_some(whole_row));
    sprite.animations = spec.get("animations").or(usual, |list| list.items()?.into_iter().map(animation).collect())?;
    Ok(sprite)
}

/// `number` is the kind's among all.
pub fn style(name: &str, number: usize, kind: Spec, pictures: Pictures) -> Result<KindStyle, String> {
    let has_speed = kind.get("speed").given().is_some();
    let shape =
        kind.get("shape").or(Shape::Disc, |shape| shape.one_of(&[("disc", Shape::Disc), ("square", Shape::Square)]))?;
    let mut style = KindStyle::new(name, shape, kind.get("colour").or(COLOURS[number % COLOURS.len()], colour)?);
    style.is_solid = kind.get("solid").or(has_speed, Spec::flag)?;
    style.sprite = kind.get("sprite").optional(|spec| sprite(spec, has_speed, pictures))?;
    style.label = kind.get("label").optional(Spec::string)?;
    for bar in kind.get("bars").items()? {
        bar.with_keys(&["field", "out_of", "colour"])?;
        let mut made = Bar::new(bar.get("field").text()?, bar.get("colour").or(BAR_COLOUR, colour)?);
        made.out_of = bar.get("out_of").optional(Spec::string)?;
        style.bars.push(made);
    }
    Ok(style)
}
