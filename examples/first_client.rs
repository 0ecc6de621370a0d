//! Chases the nearest pellet for ten seconds. Start a server, then `cargo run --release --example first_client`.

use std::time::{Duration, Instant};
use vivarium_client::{Change, Client, Input, Options};

fn main() -> Result<(), vivarium_client::Error> {
    let url = std::env::args().nth(1).unwrap_or("http://127.0.0.1:7700".into());
    let mut client = Client::connect(&url, Options::default().name("ada"))?;
    client.join("balls")?;
    let (me, began) = (client.mirror().map(|mirror| mirror.player()), Instant::now());
    while began.elapsed() < Duration::from_secs(10) {
        client.update()?;
        client.changes(|change| match change {
            Change::Update { old, new } if new.owner == me && new.size > old.size => {
                println!("grew at {:?}", new.position.to_units())
            }
            _ => {}
        });
        let bodies = client.mirror().map(|mirror| mirror.bodies()).unwrap_or_default();
        if let Some(ball) = bodies.iter().find(|body| body.owner == me) {
            let ways = bodies.iter().filter(|body| body.size < ball.size / 2).map(|food| food.position - ball.position);
            let way = ways.min_by_key(|way| way.length()).unwrap_or_default();
            client.send(Input::Steer(way.scaled(100, 1)))?;
        }
        std::thread::sleep(Duration::from_millis(16));
    }
    client.close();
    Ok(())
}
