//! One simulated player. Unless it is given a strategy, it knows the manifest's controls, and no game.

use crate::crowd::Tally;
use crate::{Steering, Strategy};
use rand::RngExt;
use rand::seq::IteratorRandom;
use rand_chacha::ChaCha8Rng;
use std::collections::VecDeque;
use std::f64::consts::TAU;
use std::time::{Duration, Instant};
use vivarium_client::fields::Chance;
use vivarium_client::{Client, Error, Input, Mirror, News, Role, Tick, Vec2};

/// A player presses one of the game's actions about this often, in seconds.
const SECONDS_AN_ACTION: f64 = 10.0;
/// On a board, it paints and moves a free camera about this often.
const SECONDS_A_PAINTING: f64 = 2.0;
const SECONDS_A_LOOK: f64 = 10.0;
/// In a game with commands, it sends one about this often. While it has a panel, half of them are that panel's buttons.
const SECONDS_A_COMMAND: f64 = 2.0;
const MOST_BEND_RADIANS: f64 = 3.0 * TAU / 360.0;
/// A mirror that stands still for this long may show the last tick before a crash.
const STANDSTILL: Duration = Duration::from_millis(400);

pub struct Player {
    pub client: Client,
    strategy: Option<Box<dyn Strategy>>,
    began: Instant,
    /// The instance of the room in which it last got a seat.
    instance: Option<u64>,
    /// When its mirror last moved, unless that tick has been sampled for standing still.
    moved_at: Option<Instant>,
    random: ChaCha8Rng,
    heading: f64,
    /// Added to the heading each tick, when steering always.
    bend: f64,
    seen_tick: Tick,
    /// In a game of turns, the last step that it acted in.
    acted_in: Option<u64>,
    /// Whether its game had a result when it last looked, so that the seat is expected to go.
    is_over: bool,
    /// Inputs that are not yet applied: number, and when each was sent.
    sent: VecDeque<(u64, Instant)>,
    /// What has been added to the tally so far. The time is `None` until there is a seat.
    counted_until: Option<Instant>,
    counted_ticks: u64,
    counted_bytes: u64,
    pub wants_sample: bool,
    /// Whether it moves a free camera on. While clients are counted none does, as a view that moves is not whole.
    pub roams: bool,
    /// The connection was lost, and the seat is not yet back.
    pub is_cut_off: bool,
    pub error: Option<Error>,
}

impl Player {
    pub fn new(client: Client, mut random: ChaCha8Rng, strategy: Option<Box<dyn Strategy>>) -> Self {
        Self {
            client,
            strategy,
            began: Instant::now(),
            instance: None,
            moved_at: None,
            heading: random.random_range(0.0..TAU),
            random,
            bend: 0.0,
            seen_tick: 0,
            acted_in: None,
            is_over: false,
            sent: VecDeque::new(),
            counted_until: None,
            counted_ticks: 0,
            counted_bytes: 0,
            wants_sample: false,
            roams: false,
            is_cut_off: false,
            error: None,
        }
    }

    pub fn is_playing(&self) -> bool {
        self.client.is_connected() && !self.is_cut_off && self.client.mirror().is_some_and(Mirror::is_whole)
    }

    pub fn turn(&mut self, room: &str, steering: Steering, tally: &mut Tally) {
        if self.error.is_some() {
            return;
        }
        self.error = self.client.update().err();
        while let Some(news) = self.client.next_news() {
            self.take_news(news, room, tally);
        }
        let now = Instant::now();
        self.count(now, tally);
        // What a crash could undo is the last that was shown before it.
        if self.moved_at.take_if(|at| now - *at >= STANDSTILL).is_some()
            && let Some(mirror) = self.client.mirror().filter(|mirror| mirror.is_whole())
        {
            tally.sample(mirror);
        }
        let Some(mirror) = self.client.mirror().filter(|mirror| mirror.tick() != self.seen_tick) else { return };
        let ticks = mirror.tick().saturating_sub(std::mem::replace(&mut self.seen_tick, mirror.tick())).min(8);
        tally.stale_ticks.saturating_record(mirror.stale_ticks());
        while let Some((_, at)) = self.sent.pop_front_if(|(number, _)| *number <= mirror.applied()) {
            for histogram in [&mut tally.input_to_state_us, &mut tally.recent_input_to_state_us] {
                histogram.saturating_record((now - at).as_micros() as u64);
            }
        }
        self.moved_at = self.strategy.is_some().then_some(now);
        let is_astray = self.strategy.is_none() && !is_of_family(mirror.room(), room);
        if self.wants_sample && mirror.is_whole() && !is_astray {
            self.wants_sample = false;
            tally.sample(mirror);
        }
        if let Some(strategy) = &mut self.strategy {
            for input in strategy.decide(now - self.began, mirror, &mut tally.counts) {
                tally.commands_sent += u64::from(matches!(input, Input::Game(_)));
                self.sent.extend(self.client.send(input).ok().map(|number| (number, now)));
            }
            return;
        }
        self.is_over = mirror.result().is_some();
        if self.is_over || is_astray {
            // A room on demand leads to the next game, and one whom the game has sent elsewhere comes back.
            if mirror.room() != room && !self.client.is_waiting() {
                self.error = self.client.request_join(room, Role::Player).err();
            }
            return;
        }
        for input in self.decide(steering, ticks as f64) {
            self.sent.extend(self.client.send(input).ok().map(|number| (number, now)));
        }
        self.send_command(now, ticks as f64, tally);
    }

    /// Now and then sends one of the game's commands, `ticks` after the last chance to.
    fn send_command(&mut self, now: Instant, ticks: f64, tally: &mut Tally) {
        let Some(mirror) = self.client.mirror() else { return };
        let manifest = mirror.manifest();
        let seconds = ticks / f64::from(manifest.tick_rate);
        if manifest.controls.commands.is_empty() || self.random.random::<f64>() >= seconds / SECONDS_A_COMMAND {
            return;
        }
        let button = if self.random.random() { any_button(mirror, &mut self.random) } else { None };
        let is_button = button.is_some();
        let input = button.or_else(|| any_command(mirror, &mut self.random));
        if let Some(number) = input.and_then(|input| self.client.send(input).ok()) {
            self.sent.push_back((number, now));
            tally.commands_sent += 1;
            tally.buttons_pressed += u64::from(is_button);
        }
    }

    fn take_news(&mut self, news: News, room: &str, tally: &mut Tally) {
        match news {
            News::Joined { .. } | News::Resumed => {
                tally.reconnects += u64::from(std::mem::take(&mut self.is_cut_off));
                self.counted_ticks = 0;
                if matches!(news, News::Joined { .. }) && self.strategy.is_some() {
                    // The log of each room that a character has been in is wanted, for its bag.
                    self.wants_sample = true;
                    self.instance = self.client.mirror().map(|mirror| mirror.run().instance);
                    self.sent.clear();
                    self.seen_tick = 0;
                }
            }
            News::Event { event, .. } => {
                if let Some(strategy) = &mut self.strategy {
                    strategy.hear(&event, &mut tally.counts);
                }
            }
            News::Reloaded => self.counted_ticks = 0,
            News::Left => (self.sent, self.acted_in, self.seen_tick) = Default::default(),
            News::Reconnecting { .. } => self.is_cut_off = true,
            // One whose move to another room has failed is given a new seat in their own.
            News::SeatLost { .. }
                if self.client.mirror().is_some_and(|mirror| Some(mirror.run().instance) == self.instance) =>
            {
                tally.counts.add("moves_taken_back", 1);
            }
            News::SeatLost { reason } => {
                tally.lost_seats.extend((!self.is_over).then_some(reason.text));
                tally.disconnects += u64::from(std::mem::take(&mut self.is_cut_off));
                (self.sent, self.acted_in) = Default::default();
                if self.client.mirror().is_none() {
                    self.error = self.client.request_join(room, Role::Player).err();
                }
            }
            // The game may be sending it on.
            News::Refused { .. } if self.is_over => {}
            News::Refused { reason } => self.error = Some(Error::Refused { reason }),
            _ => {}
        }
    }

    fn count(&mut self, now: Instant, tally: &mut Tally) {
        let bytes = self.client.traffic().received_bytes;
        tally.down_bytes += bytes - std::mem::replace(&mut self.counted_bytes, bytes);
        if let Some(mirror) = self.client.mirror() {
            tally.whole_ticks +=
                mirror.whole_ticks() - std::mem::replace(&mut self.counted_ticks, mirror.whole_ticks());
        }
        if self.counted_until.is_some() || self.client.mirror().is_some() {
            tally.seated += self.counted_until.replace(now).map_or(Duration::ZERO, |until| now - until);
        }
    }

    /// What to send, `ticks` after the last decision.
    fn decide(&mut self, steering: Steering, ticks: f64) -> Vec<Input> {
        let Some(mirror) = self.client.mirror() else { return Vec::new() };
        let (controls, seconds) = (&mirror.manifest().controls, ticks / f64::from(mirror.manifest().tick_rate));
        let mut inputs = Vec::new();
        let new_course = self.random.random::<f64>() < seconds || mirror.applied() == 0 && self.sent.is_empty();
        match steering {
            Steering::Turn if new_course => self.heading = self.random.random_range(0.0..TAU),
            Steering::Always if new_course => {
                self.bend = self.random.random_range(-MOST_BEND_RADIANS..MOST_BEND_RADIANS)
            }
            _ => {}
        }
        self.heading += self.bend * ticks;
        if controls.steer && (new_course || steering == Steering::Always) {
            // Far above any top speed, which the room then caps it to.
            inputs.push(Input::Steer(Vec2::from_units(100.0 * self.heading.cos(), 100.0 * self.heading.sin())));
        }
        let (manifest, mut chance) = (mirror.manifest(), |period: f64| self.random.random::<f64>() < seconds / period);
        let looks =
            manifest.free_camera && !manifest.follow && (mirror.applied() == 0 || self.roams && chance(SECONDS_A_LOOK));
        if controls.paint && chance(SECONDS_A_PAINTING) {
            inputs.extend(painting(mirror, &mut self.random));
        }
        if looks && !controls.turns {
            let [x, y] = [manifest.world.x, manifest.world.y].map(|side| self.random.random_range(0..side));
            inputs.push(Input::Look(Vec2::new(x, y)));
        }
        let step = mirror.seat().turn;
        let acts = if controls.turns {
            step.is_some() && std::mem::replace(&mut self.acted_in, step) != step
        } else {
            self.random.random::<f64>() < seconds / SECONDS_AN_ACTION
        };
        if acts && !controls.actions.is_empty() {
            inputs.push(Input::Act { action: self.random.random_range(0..controls.actions.len()) as u16, step });
        }
        inputs
    }
}

/// Whether a room is this one, one of its lines, or was made from it.
fn is_of_family(name: &str, family: &str) -> bool {
    let is_made = |rest: &str| rest.strip_prefix('-').is_some_and(|it| u64::from_str_radix(it, 16).is_ok());
    let family = family.split('.').next().unwrap_or(family).trim().to_ascii_lowercase();
    name.strip_prefix(&family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.') || is_made(rest))
}

fn any_command(mirror: &Mirror, random: &mut ChaCha8Rng) -> Option<Input> {
    let below = &mut |limit: u64| random.random_range(0..limit);
    Chance { below, player: mirror.player(), area: mirror.area(), bodies: &mirror.bodies() }.command(mirror.manifest())
}

/// The command of one of the panel's buttons that is not greyed out.
fn any_button(mirror: &Mirror, random: &mut ChaCha8Rng) -> Option<Input> {
    let panel = mirror.panel()?;
    let line = panel.all_buttons().filter_map(|button| button.command.as_deref()).choose(random)?;
    mirror.manifest().command_from_text(line).ok()
}

/// One of the game's stamps, or else a short line, somewhere in view.
fn painting(mirror: &Mirror, random: &mut ChaCha8Rng) -> Option<Input> {
    let (area, cell, stamps) = (mirror.area(), mirror.manifest().cell?.max(1), &mirror.manifest().controls.stamps);
    let [left, top] = [area.min.x..=area.max.x, area.min.y..=area.max.y].map(|span| random.random_range(span) / cell);
    let shape = stamps.get(random.random_range(0..=stamps.len())).map_or(&[(0, 0), (1, 0), (2, 0)][..], |it| &it.cells);
    Some(Input::Paint { cells: shape.iter().map(|(column, row)| (left + column, top + row)).collect(), alive: true })
}
