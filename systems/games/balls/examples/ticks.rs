//! The CPU time of a tick, with frames on, in rooms with hunters and without.
//!
//! ```text
//! cargo run --release --example ticks -- sleepers 1000 --cold
//! ```

use bevy_ecs::prelude::*;
use cpu_time::ThreadTime;
use std::hint::black_box;
use std::process::ExitCode;
use vivarium_balls::{Awake, Balls, HUNTER, Hunter, MASS};
use vivarium_sim::vocabulary::{Input, Rect, Role, UNIT, UserId, Vec2};
use vivarium_sim::{Dice, Entry, Games, Owner, Position, Room, Size};
use vivarium_sync::Run;

const USAGE: &str = "usage: ticks ROOM PLAYERS [--cold]

  ROOM is one of
    sleepers  players keep to a corner of a world of 2,000; none, then 10,000 hunters asleep in all the rest of it
    among     the same world, but players and hunters go where they like, so that some are awake
    crowd     the room of a soak, with no hunters
    large     a world of 9,000; none, then ten hunters for each player
  PLAYERS is from 1 to 10000, or to 2000 for `sleepers`. Each turns once a second, and there are ten pellets for each.
  --cold empties the processor's caches before each tick, as the other work of a server does.";

const WARM_UP_TICKS: usize = 900;
const TICKS: usize = 900;
/// Rooms take turns of this many ticks, so that a busy moment of the machine falls on both.
const TURN: usize = 30;
const SLEEPERS: usize = 10_000;
const FLUSH_BYTES: usize = 64 << 20;

struct Trial {
    room: Room,
    dice: Dice,
    /// Where the players are kept.
    pen: Option<Rect>,
    micros: Vec<f64>,
    awake: usize,
}

impl Trial {
    fn new(name: &str, players: u32, with_hunters: bool) -> Self {
        let crowd_side = (30.0 * f64::from(players).sqrt()).max(90.0);
        let (world, hunters) = match name {
            "crowd" => (crowd_side, 0),
            "large" => (9_000.0, 10 * players as usize),
            _ => (2_000.0, SLEEPERS),
        };
        let mut rules = format!("world = {world}\npellet_area = {}\n", world * world / f64::from(10 * players));
        if with_hunters {
            rules += &format!("hunters = {hunters}");
        }
        let games = Games::new().with::<Balls>();
        let spec = games.spec("balls", &rules).expect("the rules are in range");
        let room = Room::new(&games, &spec, Some(Run { instance: 1, epoch: 0 })).expect("the room builds");
        let pen = (name == "sleepers").then(|| Rect { min: Vec2::ZERO, max: Vec2::from_units(crowd_side, crowd_side) });
        let mut trial = Self { room, dice: Dice::new(1), pen, micros: Vec::new(), awake: 0 };
        if let (Some(pen), true) = (pen, with_hunters) {
            trial.lay_sleepers(pen.grown(40 * UNIT));
        }
        let join = |user: u32| Entry::Join { user: UserId(user.into()), name: user.to_string(), role: Role::Player };
        trial.room.step(&(0..players).map(join).collect::<Vec<_>>()).expect("the game does not panic");
        trial
    }

    fn lay_sleepers(&mut self, outside: Rect) {
        let (mut dice, world) = (Dice::new(2), Rect { min: Vec2::ZERO, max: self.room.manifest().world });
        let homes = std::iter::repeat_with(|| dice.point_in(world));
        for home in homes.filter(|&home| !outside.overlaps(Rect::around(home, 0))).take(SLEEPERS) {
            self.room.spawn((HUNTER, Hunter { mass: 40 * MASS, sense: 20 * UNIT }, Position(home), Size(4 * UNIT)));
        }
    }

    /// Puts back the balls that have left the pen, and makes the next tick's inputs.
    fn prepare(&mut self) -> Vec<Entry> {
        if let Some(pen) = self.pen {
            let world = self.room.world_mut();
            for mut position in world.query_filtered::<&mut Position, With<Owner>>().iter_mut(world) {
                if !pen.overlaps(Rect::around(position.0, 0)) {
                    position.0 = self.dice.point_in(pen);
                }
            }
        }
        let number = self.room.tick();
        let turning =
            self.room.players().iter().filter(|(player, _)| (u64::from(player.0) + number).is_multiple_of(30));
        let mut steer = || Input::Steer(self.dice.point_in(Rect::around(Vec2::ZERO, 100 * UNIT)));
        turning.map(|(player, _)| Entry::Input { player, number, input: steer() }).collect()
    }

    fn warm_up(&mut self) {
        for _ in 0..WARM_UP_TICKS {
            let entries = self.prepare();
            self.room.step(&entries).expect("the game does not panic");
        }
    }

    fn measure(&mut self, flush: &mut [u8]) {
        let entries = self.prepare();
        black_box(flush).iter_mut().step_by(64).for_each(|byte| *byte = byte.wrapping_add(1));
        let start = ThreadTime::now();
        measured_step(&mut self.room, &entries);
        self.micros.push(start.elapsed().as_secs_f64() * 1e6);
        self.awake += self.count::<Awake>();
    }

    fn count<T: Component>(&mut self) -> usize {
        let world = self.room.world_mut();
        world.query::<&T>().iter(world).len()
    }

    /// Returns the mean.
    fn report(&mut self) -> f64 {
        self.micros.sort_by(f64::total_cmp);
        let (mean, median, p99) =
            (self.micros.iter().sum::<f64>() / TICKS as f64, self.micros[TICKS / 2], self.micros[TICKS * 99 / 100]);
        let (hunters, awake, hash) = (self.count::<Hunter>(), self.awake as f64 / TICKS as f64, self.room.hash());
        println!("{hunters:>7} {awake:>8.1} {mean:>9.1} {median:>9.1} {p99:>9.1}  {hash:016x}");
        mean
    }
}

/// A function apart, for `valgrind --tool=callgrind --toggle-collect='*measured_step*'`.
#[inline(never)]
fn measured_step(room: &mut Room, entries: &[Entry]) {
    black_box(room.step(entries).expect("the game does not panic"));
}

fn parse<'a>(arguments: &[&'a str]) -> Option<(&'a str, u32, bool)> {
    let (&[name, players] | &[name, players, "--cold"]) = arguments else { return None };
    let most = match name {
        "sleepers" => 2_000,
        "among" | "crowd" | "large" => 10_000,
        _ => return None,
    };
    Some((name, players.parse().ok().filter(|players| (1..=most).contains(players))?, arguments.len() == 3))
}

fn main() -> ExitCode {
    let arguments: Vec<_> =
        std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned()).collect();
    let Some((name, players, cold)) = parse(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) else {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    };
    let mut trials = vec![Trial::new(name, players, false)];
    trials.extend((name != "crowd").then(|| Trial::new(name, players, true)));
    trials.iter_mut().for_each(Trial::warm_up);
    let mut flush = vec![0; if cold { FLUSH_BYTES } else { 0 }];
    for _ in 0..TICKS / TURN {
        for trial in &mut trials {
            (0..TURN).for_each(|_| trial.measure(&mut flush));
        }
    }
    println!("CPU microseconds a tick, over {TICKS} ticks\nhunters    awake      mean    median       p99  last hash");
    if let [without, with] = trials.iter_mut().map(Trial::report).collect::<Vec<_>>()[..] {
        println!("hunters change the mean by {:+.1}%", 100.0 * (with / without - 1.0));
    }
    ExitCode::SUCCESS
}
