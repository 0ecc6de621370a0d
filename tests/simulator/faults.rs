//! What goes wrong.

use super::roles::HALLS;
use super::run::World;
use crate::simulated::machine::DiskState;
use crate::simulated::random;
use std::time::Duration;
use vivarium_base::lock;

/// No fault lasts longer than this, which is twice a lease.
const LONGEST: Duration = Duration::from_millis(5600);
const HOUR: Duration = Duration::from_secs(3600);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fault {
    Crash,
    Restart,
    /// The operator changes the rules, and a scene host crashes or is restarted.
    NewRules,
    PowerLoss,
    Pause,
    /// The clock that timers count by leaps ahead.
    ClockLeap,
    /// The time of day is set, forwards or back.
    ClockStep,
    DatabaseAway,
    ClientOutage,
    SecondDevice,
    DiskFull,
    DiskSlow,
    TornWrite,
    /// What a process sends to the broker, or is sent, or both, waits.
    Stall,
    Cut,
    BrokerRestart,
    BrokerFailing,
}

use Fault::*;

const ANYWHERE: [Fault; 10] =
    [Crash, Restart, NewRules, PowerLoss, Pause, ClockLeap, ClockStep, DatabaseAway, ClientOutage, SecondDevice];
const ALONE: [Fault; 4] = [DiskFull, DiskSlow, TornWrite, TornWrite];
const IN_A_CLUSTER: [Fault; 6] = [Crash, Stall, Stall, Cut, BrokerRestart, BrokerFailing];

pub struct Faults {
    /// Each run has only some kinds, so that runs differ more.
    kinds: Vec<Fault>,
    longest_rest: Duration,
    next_at: Duration,
    /// The faults that must be undone, each with the time for that and the index of its machine.
    lasting: Vec<(Duration, Fault, usize)>,
    pub made: Vec<Fault>,
}

impl Faults {
    pub fn new(is_cluster: bool, first_at: Duration) -> Self {
        let all = ANYWHERE.iter().chain(if is_cluster { &IN_A_CLUSTER[..] } else { &ALONE });
        let kinds = all.copied().filter(|_| !random::one_in(3)).collect();
        let longest_rest = Duration::from_millis(if is_cluster { 1500 } else { 3000 }) * (1 + random::below(3) as u32);
        Self {
            kinds,
            longest_rest,
            next_at: first_at + random::up_to(longest_rest),
            lasting: Vec::new(),
            made: Vec::new(),
        }
    }

    /// The time at which all that began by `last` are over.
    pub fn over_at(last: Duration) -> Duration {
        last + LONGEST
    }

    pub fn step(&mut self, world: &mut World, may_begin: bool) -> anyhow::Result<()> {
        for (_, fault, index) in self.lasting.extract_if(.., |(until, ..)| world.now >= *until) {
            let machine = &world.supervisors[index].machine;
            match fault {
                DatabaseAway => machine.lacks_database.set(false),
                _ => machine.disk_state.set(DiskState::Sound),
            }
        }
        if may_begin && world.now >= self.next_at {
            self.next_at = world.now + random::up_to(self.longest_rest);
            if let Some(fault) = random::pick(self.kinds.clone()) {
                self.make(fault, world)?;
            }
        }
        Ok(())
    }

    fn make(&mut self, fault: Fault, world: &mut World) -> anyhow::Result<()> {
        let is_target = |index: &usize| fault != NewRules || world.supervisors[*index].roles.scene;
        let index = random::pick((0..world.supervisors.len()).filter(is_target)).unwrap();
        let player = random::below(world.players.len());
        let time = random::up_to(LONGEST);
        let until = world.now + time;
        let supervisor = &mut world.supervisors[index];
        let machine = supervisor.machine.clone();
        let line = supervisor.process.as_ref().map_or(0, |process| process.number);
        tracing::info!("{:?}: {fault:?} of {} or user {}, for {time:?}", world.now, machine.name, player + 1);
        self.made.push(fault);
        if matches!(fault, DatabaseAway | DiskFull | DiskSlow | TornWrite) {
            self.lasting.push((until, fault, index));
        }
        let rules = &mut world.environment.rules;
        match fault {
            NewRules if random::one_in(2) => rules.largest_trade = 1 + random::below(100),
            NewRules => rules.editions[random::below(HALLS.len())] += 1,
            _ => {}
        }
        let broker = || lock(world.environment.broker.as_ref().expect("only a cluster has this fault"));
        match fault {
            Crash => supervisor.kill(),
            NewRules if random::one_in(2) => supervisor.kill(),
            Restart | NewRules => {
                if let Some(process) = &supervisor.process {
                    process.stopping.cancel();
                }
            }
            PowerLoss => world.lose_power()?,
            Pause => supervisor.paused_until = until,
            ClockLeap => {
                if let Some(process) = &supervisor.process {
                    process.leap(time);
                }
            }
            ClockStep => machine.midnight.set(machine.midnight.get() + random::up_to(2 * HOUR) - HOUR),
            DatabaseAway => machine.lacks_database.set(true),
            ClientOutage => world.players[player].offline_until = until,
            SecondDevice => world.players[player].change_device(),
            DiskFull => machine.disk_state.set(DiskState::Full),
            DiskSlow => machine.disk_state.set(DiskState::Slow),
            TornWrite => machine.disk_state.set(DiskState::Doomed),
            Stall => {
                let ways = random::below(3);
                if let Some(line) = broker().lines.get_mut(&line) {
                    line.up_stalled = if ways == 0 { line.up_stalled } else { until };
                    line.down_stalled = if ways == 1 { line.down_stalled } else { until };
                }
            }
            Cut => broker().cut(line, until),
            BrokerRestart => {
                let mut broker = broker();
                for line in Vec::from_iter(broker.lines.keys().copied()) {
                    broker.cut(line, until.saturating_sub(random::up_to(Duration::from_millis(300))));
                }
            }
            BrokerFailing => broker().jetstream.failing_until = until,
        }
        Ok(())
    }
}
