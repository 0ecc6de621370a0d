//! Our own path, with no sockets: a room's tick and hash, its frame as bytes, the gate's world, and each client's stream.

use crate::crowd;
use crate::meter::{Figures, Meter, Sent, wall_ms};
use crate::trajectory::{TICK_RATE, Trajectory};
use crate::truth::{check_all, checked_clients};
use anyhow::Context;
use serde::Serialize;
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;
use vivarium_sim::{Entry, Room};
use vivarium_sync::codec::{self, LARGE};
use vivarium_sync::stream::{self, Receiver, Sender};
use vivarium_sync::{Feed, Frame, Mirror, World};

/// No system has a budget here: each must show the whole view from the first tick.
const BYTES_PER_SECOND: usize = 1 << 20;

/// The frame of the next tick, as the bus carries it. The first is a keyframe.
fn step(room: &mut Room, entries: &[Entry]) -> anyhow::Result<Vec<u8>> {
    let frame = room.step(entries)?.frame;
    Ok(codec::encode(&if room.tick() == 1 { room.keyframe() } else { frame }.context("the room makes no frames")?))
}

fn time_of(tick: usize) -> Duration {
    Duration::from_secs(tick as u64) / TICK_RATE
}

struct Gate {
    world: World,
    clients: Vec<(Feed, Sender)>,
    update: Vec<u8>,
}

impl Gate {
    fn new(keyframe: &[u8], clients: impl Iterator<Item = usize>) -> anyhow::Result<Self> {
        let world = World::from_keyframe(&codec::decode::<Frame, LARGE>(keyframe)?)?;
        let client = |it| (Feed::new("crowd", crowd::player(it), &world), Sender::new(time_of(0), BYTES_PER_SECOND));
        Ok(Self { clients: clients.map(client).collect(), world, update: Vec::new() })
    }

    /// Returns the bytes of the updates, before the stream adds its numbers to them.
    fn serve(&mut self, tick: usize, frame: &[u8], mut send: impl FnMut(usize, &[u8])) -> anyhow::Result<usize> {
        let (now, mut payload) = (time_of(tick), 0);
        self.world.apply(&codec::decode::<Frame, LARGE>(frame)?)?;
        for (client, (feed, sender)) in self.clients.iter_mut().enumerate() {
            if let Some(allowance) = sender.allowance(now) {
                feed.write(&mut self.world, allowance, &mut self.update);
                sender.push(&self.update);
                payload += self.update.len();
            }
            while let Some(packet) = sender.poll(now, &mut self.update) {
                send(client, packet);
                if !sender.has_more() {
                    break;
                }
            }
        }
        Ok(payload)
    }

    /// As on a perfect link.
    fn take_acks(&mut self, tick: usize) -> anyhow::Result<()> {
        Ok(self.clients.iter_mut().try_for_each(|(_, sender)| sender.on_ack(time_of(tick), sender.whole_ack()))?)
    }
}

pub fn run(trajectory: &Arc<Trajectory>) -> anyhow::Result<Figures> {
    let (players, mut meter) = (trajectory.balls.len(), Meter::new(trajectory));
    let (mut room, mut entries) = crowd::open(trajectory)?;
    let (checked, mut gate) = (checked_clients(players), None);
    let places = Vec::from_iter((0..players).map(|client| checked.binary_search(&client).ok()));
    let mut kept = vec![vec![Vec::new(); checked.len()]; trajectory.ticks.len()];
    for (tick, kept) in kept.iter_mut().enumerate() {
        meter.tick(tick, || {
            let (frame, mut framed) = (step(&mut room, &std::mem::take(&mut entries))?, 0);
            let gate = match &mut gate {
                Some(gate) => gate,
                None => gate.insert(Gate::new(&frame, 0..players)?),
            };
            let payload = gate.serve(tick, &frame, |client, packet| {
                framed += packet.len();
                places[client].into_iter().for_each(|nth| kept[nth].push(packet.to_vec()));
            })?;
            Ok(Sent { payload, framed })
        })?;
        gate.iter_mut().try_for_each(|gate| gate.take_acks(tick))?;
    }
    let mut clients = Vec::from_iter(checked.iter().map(|_| (Receiver::default(), None::<Mirror>)));
    let decode = |tick: usize, nth: usize| {
        let (receiver, mirror) = &mut clients[nth];
        for packet in &kept[tick][nth] {
            receiver.receive(stream::open(packet)?.1, |update| match mirror {
                Some(mirror) => mirror.apply(update),
                None => Mirror::start(update).map(|first| *mirror = Some(first)),
            })?;
        }
        let bodies = mirror.iter().flat_map(Mirror::bodies);
        Ok(bodies.map(|body| (crowd::number(&body, trajectory), body.position)).collect())
    };
    meter.finish(|| check_all(trajectory, decode))
}

#[derive(Serialize)]
pub struct Scaling {
    pub wall_ms_per_tick: f64,
}

/// The gates' part alone, with the clients dealt among this many gates, each on a thread.
pub fn gates(trajectory: &Arc<Trajectory>, threads: usize) -> anyhow::Result<Scaling> {
    let (mut room, mut entries) = crowd::open(trajectory)?;
    let frames = trajectory.ticks.iter().map(|_| step(&mut room, &std::mem::take(&mut entries)));
    let (frames, together) = (frames.collect::<anyhow::Result<Vec<_>>>()?, Barrier::new(threads));
    let gate = |number| {
        let mut gate = Gate::new(&frames[0], (number..trajectory.balls.len()).step_by(threads));
        let mut play = |mut ticks: std::ops::Range<usize>| match &mut gate {
            Ok(gate) => ticks.try_for_each(|it| gate.serve(it, &frames[it], |_, _| {}).and(gate.take_acks(it))),
            Err(error) => Err(anyhow::anyhow!("{error:#}")),
        };
        let warmed = play(0..trajectory.warm_up);
        together.wait();
        let (ms, played) = wall_ms(|| play(trajectory.warm_up..frames.len()));
        warmed.and(played).map(|()| ms)
    };
    let slowest = thread::scope(|scope| {
        let running = Vec::from_iter((0..threads).map(|number| scope.spawn(move || gate(number))));
        running.into_iter().try_fold(0.0, |most, it| it.join().expect("a gate does not panic").map(|ms| ms.max(most)))
    })?;
    Ok(Scaling { wall_ms_per_tick: slowest / trajectory.measured_ticks() as f64 })
}
