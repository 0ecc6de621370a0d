//! A very large game of Balls, with frames on and no sockets.

use crate::meter::wall_ms;
use anyhow::Context;
use bevy_ecs::component::Component;
use clap::value_parser;
use serde::Serialize;
use std::hash::{DefaultHasher, Hasher};
use vivarium_balls::{Awake, Balls, Hunter};
use vivarium_sim::{Dice, Entry, Games, Room};
use vivarium_sync::{Input, Rect, Role, Run, UNIT, UserId, Vec2, codec};

/// The world's side is this times the root of the players: with 10,000 it is the largest that the rules allow.
const SPACING: u32 = 90;

#[derive(clap::Args)]
pub struct Plan {
    #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u32).range(10..=10_000))]
    pub players: u32,
    /// Ticks before those that are measured. The hunters take about 800 to arrive
    #[arg(long, default_value_t = 1200)]
    pub warm_up: u32,
    #[arg(long, default_value_t = 600, value_parser = value_parser!(u32).range(1..))]
    pub ticks: u32,
}

#[derive(Debug, Serialize)]
pub struct Arena {
    pub tick_ms_mean: f64,
    pub tick_ms_p99: f64,
    pub hunters: usize,
    pub awake_mean: f64,
    /// Of every tick's hash and frame.
    pub digest: String,
}

fn count<T: Component>(room: &mut Room) -> usize {
    room.world_mut().query::<&T>().iter(room.world()).len()
}

/// Each player turns once a second.
fn turns(room: &Room, dice: &mut Dice) -> Vec<Entry> {
    let number = room.tick();
    let turning = room.players().iter().filter(|(player, _)| (u64::from(player.0) + number).is_multiple_of(30));
    let mut steer = || Input::Steer(dice.point_in(Rect::around(Vec2::ZERO, 100 * UNIT)));
    turning.map(|(player, _)| Entry::Input { player, number, input: steer() }).collect()
}

pub fn run(plan: &Plan) -> anyhow::Result<Arena> {
    let (world, many) = (SPACING * plan.players.isqrt(), 10 * plan.players);
    let rules =
        format!("world = {world}\npellet_area = {}\nhunters = {many}", f64::from(world.pow(2)) / f64::from(many));
    let games = Games::new().with::<Balls>();
    let mut room = Room::new(&games, &games.spec("balls", &rules)?, Some(Run { instance: 1, epoch: 0 }))?;
    let join = |user: u32| Entry::Join { user: UserId(user.into()), name: user.to_string(), role: Role::Player };
    room.step(&Vec::from_iter((0..plan.players).map(join)))?;
    let (mut dice, mut digest, mut times, mut awake) = (Dice::new(1), DefaultHasher::new(), Vec::new(), 0);
    for tick in 0..plan.warm_up + plan.ticks {
        let entries = turns(&room, &mut dice);
        let (ms, outcome) = wall_ms(|| room.step(&entries).map(|it| (it.hash, it.frame.as_ref().map(codec::encode))));
        let (hash, frame) = outcome?;
        digest.write_u64(hash);
        digest.write(&frame.context("the room makes no frames")?);
        if tick >= plan.warm_up {
            times.push(ms);
            awake += count::<Awake>(&mut room);
        }
    }
    times.sort_by(f64::total_cmp);
    Ok(Arena {
        tick_ms_mean: times.iter().sum::<f64>() / f64::from(plan.ticks),
        tick_ms_p99: times[times.len() * 99 / 100],
        hunters: count::<Hunter>(&mut room),
        awake_mean: awake as f64 / f64::from(plan.ticks),
        digest: format!("{:016x}", digest.finish()),
    })
}
