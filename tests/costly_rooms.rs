//! A room whose ticks take long holds up no other room of its thread.

use crate::live::{Data, until, wait_for};
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use vivarium::prelude::*;
use vivarium_bots::Stopwatch;
use vivarium_client::{Client, Options};
use vivarium_config::Config;
use vivarium_node::Server;

static IS_STUCK: AtomicBool = AtomicBool::new(false);
static MAY_GO_ON: AtomicBool = AtomicBool::new(false);

#[derive(Default, Serialize, Deserialize)]
struct NoRules {}

/// Its ticks take 20 ms of processor time, and its third does not end until the test says so.
struct Glacier;

impl Game for Glacier {
    type Rules = NoRules;
    const NAME: &str = "glacier";
    const DEFAULT_ROOMS: &str = "";

    fn resolve(rules: NoRules) -> Result<NoRules, RuleError> {
        Ok(rules)
    }

    fn manifest(_: &NoRules) -> Manifest {
        Manifest::new(Self::NAME, Vec2::splat(100 * UNIT), 30)
    }

    fn build(_: NoRules, _: u32, app: &mut App) {
        app.add_systems(FixedTick, grind.in_set(Step::Movement));
    }
}

fn grind(now: Res<Now>) {
    let stopwatch = Stopwatch::start();
    while stopwatch.elapsed() < Duration::from_millis(20) {}
    if now.0 == 3 {
        IS_STUCK.store(true, Ordering::Relaxed);
        wait_for(|| MAY_GO_ON.load(Ordering::Relaxed));
    }
}

#[test]
fn a_room_plays_on_beside_a_users_copy_that_is_stuck_in_a_tick() {
    const ROOMS: &str = "scene.threads = 1
        rooms.hall = { game = 'balls', rules = { preset = 'classic', tick_rate = 30 } }
        rooms.glacier = { game = 'glacier', on_demand = true }";
    let (games, data) = (Games::new().with::<vivarium::Balls>().with::<Glacier>(), Data::new());
    let mut config = Config::parse("", ROOMS, &games).unwrap();
    config.data = data.0.path().into();
    config.http.set_port(0);
    let bots = vivarium_snake_tools::in_process_host(config.bots.limits()).unwrap();
    let server = Server::start(&games, config, bots).unwrap();
    let mut client = Client::connect(&format!("http://{}", server.http), Options::default()).unwrap();
    client.join("hall").unwrap();
    let copy = client.open_room("glacier", &[]).unwrap();

    until(&mut [&mut client], |_| IS_STUCK.load(Ordering::Relaxed));
    let end = client.mirror().unwrap().tick() + 30;
    until(&mut [&mut client], |clients| clients[0].mirror().is_some_and(|mirror| mirror.tick() > end));
    MAY_GO_ON.store(true, Ordering::Relaxed);
    client.join(&copy).unwrap();
    until(&mut [&mut client], |clients| clients[0].mirror().is_some_and(|mirror| mirror.tick() > 5));
}
