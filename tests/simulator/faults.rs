//! What goes wrong.

use super::luck;
use super::machine::Disk;
use super::run::World;
use vivarium_base::lock;
use std::time::Duration;

/// Twice a lease.
const LONGEST: Duration = Duration::from_millis(5600);
const HOUR: Duration = Duration::from_secs(3600);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fault {
    Crash,
    Restart,
    Pause,
    /// The clock that timers count by leaps ahead.
    ClockLeap,
    /// The time of day is set, forwards or back.
    ClockStep,
    DatabaseAway,
    ClientOutage,
    SecondDevice,
    DiskFull,
    TornWrite,
    /// What a process sends to the broker, or is sent, or both, waits.
    Stall,
    Cut,
    BrokerRestart,
    BrokerFailing,
}

use Fault::*;

const ANYWHERE: [Fault; 8] = [Crash, Restart, Pause, ClockLeap, ClockStep, DatabaseAway, ClientOutage, SecondDevice];
const ALONE: [Fault; 3] = [DiskFull, TornWrite, TornWrite];
const IN_A_CLUSTER: [Fault; 6] = [Crash, Stall, Stall, Cut, BrokerRestart, BrokerFailing];

pub struct Faults {
    /// Each run has only some kinds, so that runs differ more.
    kinds: Vec<Fault>,
    longest_rest: Duration,
    next_at: Duration,
    /// When each ends, and at which place.
    lasting: Vec<(Duration, Fault, usize)>,
    pub made: Vec<Fault>,
}

impl Faults {
    pub fn new(is_cluster: bool, first_at: Duration) -> Self {
        let all = ANYWHERE.iter().chain(if is_cluster { &IN_A_CLUSTER[..] } else { &ALONE });
        let kinds = all.copied().filter(|_| !luck::one_in(3)).collect();
        let longest_rest = Duration::from_millis(if is_cluster { 1500 } else { 3000 }) * (1 + luck::below(3) as u32);
        Self {
            kinds,
            longest_rest,
            next_at: first_at + luck::up_to(longest_rest),
            lasting: Vec::new(),
            made: Vec::new(),
        }
    }

    /// When all that began by `last` are over.
    pub fn over_at(last: Duration) -> Duration {
        last + LONGEST
    }

    pub fn step(&mut self, world: &mut World, may_begin: bool) {
        for (_, fault, place) in self.lasting.extract_if(.., |(until, ..)| world.now >= *until) {
            match fault {
                DatabaseAway => world.places[place].machine.lacks_database.set(false),
                _ => world.places[place].machine.disk.set(Disk::Sound),
            }
        }
        if may_begin && world.now >= self.next_at {
            self.next_at = world.now + luck::up_to(self.longest_rest);
            luck::pick(self.kinds.clone()).into_iter().for_each(|fault| self.make(fault, world));
        }
    }

    fn make(&mut self, fault: Fault, world: &mut World) {
        let (at, player, time) =
            (luck::below(world.places.len()), luck::below(world.players.len()), luck::up_to(LONGEST));
        let (place, until) = (&mut world.places[at], world.now + time);
        let (machine, process) = (place.machine.clone(), place.process.as_ref());
        let (line, mut broker) = (process.map_or(0, |it| it.number), world.around.broker.as_deref().map(lock));
        tracing::info!("{:?}: {fault:?} of {} or user {}, for {time:?}", world.now, machine.name, player + 1);
        self.made.push(fault);
        self.lasting.extend(matches!(fault, DatabaseAway | DiskFull | TornWrite).then_some((until, fault, at)));
        match (fault, &mut broker) {
            (Restart, _) => process.into_iter().for_each(|it| it.stopping.cancel()),
            (Pause, _) => place.paused_until = until,
            (ClockStep, _) => machine.midnight.set(machine.midnight.get() + luck::up_to(2 * HOUR) - HOUR),
            (DatabaseAway, _) => machine.lacks_database.set(true),
            (ClientOutage, _) => world.players[player].offline_until = until,
            (SecondDevice, _) => world.players[player].change_device(),
            (DiskFull, _) => machine.disk.set(Disk::Full),
            (TornWrite, _) => machine.disk.set(Disk::Doomed),
            (Stall, Some(broker)) => {
                if let (Some(line), ways) = (broker.lines.get_mut(&line), luck::below(3)) {
                    line.up_stalled = if ways == 0 { line.up_stalled } else { until };
                    line.down_stalled = if ways == 1 { line.down_stalled } else { until };
                }
            }
            (Cut, Some(broker)) => broker.cut(line, until),
            (BrokerRestart, Some(broker)) => {
                for line in Vec::from_iter(broker.lines.keys().copied()) {
                    broker.cut(line, until.saturating_sub(luck::up_to(Duration::from_millis(300))));
                }
            }
            (BrokerFailing, Some(broker)) => broker.jetstream.failing_until = until,
            // These two run the process's code, which uses the broker.
            (ClockLeap, _) => (drop(broker), process.into_iter().for_each(|it| it.leap(time))).1,
            _ => (drop(broker), place.kill()).1,
        }
    }
}
