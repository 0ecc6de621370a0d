//! A small room of each game, and what gates post to it.

use crate::{join, messages};
use bytes::Bytes;
use std::sync::LazyLock;
use std::time::Duration;
use vivarium::{Balls, Games, Life, Snake};
use vivarium_bots::{Host, Limits};
use vivarium_bus::message::{Applicant, RoomRequest, RoomRequests, seal};
use vivarium_config::Config;
use vivarium_replay::Record;
use vivarium_scene::{LiveRoom, RoomPlan};
use vivarium_world::Membership;

use vivarium_sync::{Input, PlayerId, Role, Run, UserId, Vec2};

const ROOMS: &str = "
    rooms.balls = { game = 'balls', seed = 1, rules = { world = 150, pellet_area = 900, hunters = 1 } }
    rooms.cells = { game = 'life', seed = 1, rules = { layout = 'cell', width = 12, height = 12 } }
    rooms.duel = { game = 'snake', seed = 1, max_players = 2 }
    rooms.tiles = { game = 'life', seed = 1, rules = { layout = 'tile', width = 64, height = 64 } }";
pub const RUN: Run = Run { instance: 1, epoch: 0 };
const STEP: Duration = Duration::from_millis(100);
pub const USER: UserId = UserId(1);

pub static GAMES: LazyLock<Games> =
    LazyLock::new(|| vivarium_script::with_luau(Games::new().with::<Balls>().with::<Snake>().with::<Life>()));
pub static CONFIG: LazyLock<Config> = LazyLock::new(|| Config::parse("", ROOMS, &GAMES).unwrap());
pub static PLANS: LazyLock<Vec<RoomPlan>> = LazyLock::new(|| {
    vivarium_scene::RoomPlan::all(&CONFIG, &GAMES, &Host::in_process(Limits::default()).unwrap()).unwrap()
});
/// For each room, all that it gave when it took its example.
pub static PLAYED: LazyLock<Vec<Vec<Given>>> = LazyLock::new(|| from_gates().iter().map(|posts| play(posts)).collect());

pub struct Given {
    pub records: Vec<Record>,
    pub frames: Vec<Bytes>,
}

/// The first byte chooses a room.
pub fn choose(bytes: &[u8]) -> (usize, &[u8]) {
    bytes.split_first().map_or((0, bytes), |(first, rest)| (usize::from(*first) % PLANS.len(), rest))
}

pub fn inputs() -> Vec<(u64, Input)> {
    let inputs = [
        Input::Steer(Vec2::new(30, -20)),
        Input::Act { action: 0, step: Some(1) },
        Input::Act { action: 1, step: None },
        Input::Look(Vec2::splat(900)),
        Input::Paint { cells: vec![(1, 2), (2, 2), (3, 2)], alive: true },
        Input::Set { setting: 0, value: 5 },
        Input::Saw(1),
        Input::Game(vec![1, 2, 3]),
    ];
    (1..).zip(inputs).collect()
}

fn play(bytes: &[u8]) -> Vec<Given> {
    let (room, bytes) = choose(bytes);
    let (mut live, first) = LiveRoom::open(GAMES.clone(), PLANS[room].clone(), RUN.instance).unwrap();
    let mut batches = vec![first];
    let mut now = Duration::ZERO;
    for (ticks, post) in messages(bytes) {
        live.take_post(now, post);
        for _ in 0..ticks % 4 {
            now += STEP;
            batches.push(live.work(now));
        }
    }
    batches.into_iter().map(|batch| Given { records: batch.records, frames: batch.frames }).collect()
}

pub fn posts(bytes: &[u8]) {
    play(bytes);
}

pub fn from_gates() -> Vec<Vec<u8>> {
    let post = |asks| -> (u8, Bytes) { (3, seal(&RoomRequests { run: Some(RUN), asks })) };
    let enter = |user, role, character| RoomRequest::Join(Applicant { user, name: "ada".into(), role, character });
    let posts = [
        post(vec![enter(USER, Role::Host, None), enter(UserId(2), Role::Player, None), RoomRequest::Keyframe]),
        post([1, 2].map(|id| RoomRequest::Inputs { player: PlayerId(id), inputs: inputs() }).into()),
        post(vec![
            RoomRequest::Present(vec![PlayerId(1)]),
            RoomRequest::Tune("speed = 20".into()),
            RoomRequest::Party { user: USER, membership: Membership { party: None, invited_by: vec!["bob".into()] } },
            RoomRequest::Keyframe,
        ]),
        post(vec![enter(UserId(3), Role::Spectator, Some(1)), RoomRequest::Leave { player: PlayerId(2) }]),
    ];
    (0..PLANS.len() as u8).map(|room| [vec![room], join(posts.clone())].concat()).collect()
}
