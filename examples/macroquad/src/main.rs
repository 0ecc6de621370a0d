//! Balls on a game engine. Start a server, then: `cargo run --release -p vivarium-macroquad -- [URL]`

use macroquad::prelude::*;
use vivarium_client::{Client, Error, Input, Options, to_units};

const PIXELS_A_UNIT: f32 = 6.0;

fn pixels(at: vivarium_client::Vec2) -> Vec2 {
    Vec2::from(at.to_units().map(|length| length as f32)) * PIXELS_A_UNIT
}

async fn play(url: &str) -> Result<(), Error> {
    let mut client = Client::connect(url, Options::default().name("macroquad"))?;
    client.join("balls")?;
    let (mut camera, mut steered) = (Vec2::ZERO, Vec2::ZERO);
    loop {
        let middle = vec2(screen_width(), screen_height()) / 2.0;
        let steer = (Vec2::from(mouse_position()) - middle) / PIXELS_A_UNIT;
        if std::mem::replace(&mut steered, steer) != steer {
            client.send(Input::Steer(vivarium_client::Vec2::from_units(steer.x.into(), steer.y.into())))?;
        }
        if is_key_pressed(KeyCode::Space) {
            client.send(Input::Act { action: 0, step: None })?;
        }
        client.update()?;

        clear_background(Color::from_hex(0x141a25));
        if let Some(scene) = client.scene() {
            camera = scene.own_bodies().next().map_or(camera, |body| pixels(body.position));
            for body in &scene.bodies {
                let at = pixels(body.position) - camera + middle;
                let [red, green, blue] =
                    scene.manifest.kinds.get(usize::from(body.kind)).map_or([255; 3], |it| it.colour);
                draw_circle(
                    at.x,
                    at.y,
                    to_units(body.size) as f32 * PIXELS_A_UNIT,
                    Color::from_rgba(red, green, blue, 255),
                );
                if let Some(name) = body.owner.and_then(|owner| scene.names.get(&owner)) {
                    draw_text(name, at.x + 16.0, at.y - 16.0, 20.0, WHITE);
                }
            }
        }
        next_frame().await;
    }
}

#[macroquad::main("Vivarium on macroquad")]
async fn main() {
    if let Err(error) = play(&std::env::args().nth(1).unwrap_or("127.0.0.1:7700".into())).await {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}
