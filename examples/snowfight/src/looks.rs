//! How each kind of body is drawn. Its shape and colour stand in wherever its picture is missing.

use crate::TEAM_NAMES;
use vivarium::prelude::*;

const WHITE: [u8; 3] = [245, 250, 255];

/// These are in the order of the kinds' numbers.
pub fn kinds() -> Vec<KindStyle> {
    let splash = Sprite::new("splash.png", 16, 16).with(Animation::new(0..5));
    let shopkeeper = Sprite::new("shopkeeper.png", 16, 16).with(Animation::new(0..4).at_rate(2));
    let yeti = Sprite::new("yeti.png", 24, 24)
        .with_offset(Vec2::new(0, -5 * PIXEL))
        .with(Animation::new(2..6).at_rate(12).when_it_is("mood", "hunting"))
        .with(Animation::new(2..6).at_rate(5).when_moving())
        .with(Animation::new(0..2).at_rate(1));
    vec![
        runner(TEAM_NAMES[0], [232, 86, 79]),
        runner(TEAM_NAMES[1], [74, 144, 232]),
        style("snowball", WHITE, Sprite::new("snowball.png", 8, 12)).solid(),
        style("splash", WHITE, splash).as_effect(10),
        style("trap", [139, 147, 173], Sprite::new("trap.png", 16, 16)),
        style("shopkeeper", [63, 148, 116], shopkeeper).with_label("sign"),
        style("yeti", [124, 195, 232], yeti).solid(),
    ]
}

fn style(name: &str, colour: [u8; 3], sprite: Sprite) -> KindStyle {
    KindStyle::new(name, Shape::Disc, colour).with_tint(Tint::Kind).with_sprite(sprite)
}

/// The sheet has a row of four frames for walking down, up and right, and then two frames in a block of ice.
fn runner(team: &str, colour: [u8; 3]) -> KindStyle {
    let mut sprite = Sprite::new(&format!("{team}.png"), 16, 16)
        .with_offset(Vec2::new(0, -2 * PIXEL))
        .with(Animation::new(12..14).at_rate(3).when_it_is("warmth", 0));
    for (facing, first) in [(Facing::Down, 0), (Facing::Up, 4), (Facing::Right, 8), (Facing::Left, 8)] {
        for animation in [Animation::new(first..first + 4).when_moving(), Animation::new(first..first + 1)] {
            let animation = animation.when_facing(facing);
            sprite = sprite.with(if facing == Facing::Left { animation.mirrored() } else { animation });
        }
    }
    style(team, colour, sprite)
        .solid()
        .with_bar(Bar::new("warmth", [240, 154, 54]))
        .with_bar(Bar::new("snowballs", WHITE))
}
