//! Random players for any game. They know its manifest's controls and what they are shown, and nothing else.

use crate::entries::{bring_character, send_back};
use std::collections::BTreeMap;
use vivarium_sim::{Departing, Dice, Disconnected, Entry, Luggage, MemoryStore, Player, Room, Showing};
use vivarium_sync::fields::Chance;
use vivarium_sync::{Body, Input, PlayerId, Rect, Role, UNIT, UserId, Vec2};

/// A character has this many shop tokens, so that what it buys with them is tried too.
const FIRST_TOKENS: i64 = 1000;

const COMMANDS_A_SECOND: u64 = 3;
/// One in this many commands is damaged before it is sent.
const COMMANDS_A_MALFORMED_ONE: u64 = 12;

/// How much play a check makes up.
#[derive(Debug, Clone, Copy)]
pub struct Crowd {
    pub ticks: u64,
    /// The most that are seated at once.
    pub players: u32,
}

impl Default for Crowd {
    fn default() -> Self {
        Self { ticks: 2000, players: 8 }
    }
}

pub(crate) struct Script {
    dice: Dice,
    /// These decide what the server and the network do, so that the players' choices do not depend on it.
    server_dice: Dice,
    store: MemoryStore,
    players: u32,
    /// Numbers users and inputs alike.
    last_number: u64,
}

impl Script {
    pub fn new(seed: u64, players: u32) -> Self {
        Self {
            dice: Dice::new(!seed),
            server_dice: Dice::new(seed ^ 0x5555_5555_5555_5555),
            store: MemoryStore::default(),
            players,
            last_number: 0,
        }
    }

    fn next_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    fn about_every(&mut self, seconds: u32, room: &Room) -> bool {
        self.dice.chance(1, (seconds * room.manifest().tick_rate).into())
    }

    fn bytes(&mut self) -> Vec<u8> {
        (0..self.dice.below(12)).map(|_| self.dice.below(256) as u8).collect()
    }

    /// What the room's next tick takes in.
    pub fn entries(&mut self, room: &Room) -> Vec<Entry> {
        let mut entries = self.store.save(room);
        let bodies = room.bodies();
        let handed_back = Vec::from_iter(room.handed_back());
        if !handed_back.is_empty() && self.server_dice.chance(1, 3) {
            entries.push(Entry::Saved { tick: room.tick() });
        }
        let mut returns = Vec::new();
        for player in room.roster() {
            let is_departing = room.seat::<Departing>(player.id).is_some();
            let is_connected = room.seat::<Disconnected>(player.id).is_none();
            let seconds_to_change = if is_connected { 30 } else { 1 };
            if self.about_every(60, room) || is_departing && self.dice.chance(1, 3) {
                let left = handed_back.iter().find(|left| Some(left.progress.character) == room.character(player.id));
                let progress = left.map(|left| left.progress.values.clone()).unwrap_or_default();
                match send_back(room, player.id, progress, &mut self.store).filter(|_| self.server_dice.chance(1, 2)) {
                    Some(back) => returns.extend(back),
                    None => entries.push(Entry::Leave { player: player.id }),
                }
            } else if player.role.is_person_playing()
                && self.server_dice.chance(1, (seconds_to_change * room.manifest().tick_rate).into())
            {
                entries.push(Entry::Connection { player: player.id, is_connected: !is_connected });
            }
            for input in self.inputs(room, player, &bodies).into_iter().filter(|_| is_connected) {
                entries.push(Entry::Input { player: player.id, number: self.next_number(), input });
            }
        }
        entries.append(&mut returns);
        let absent = self.players.saturating_sub(room.roster().count() as u32);
        for _ in 0..absent.div_ceil(4) {
            if self.dice.chance(1, 2) {
                self.join(room, &mut entries);
            }
        }
        entries
    }

    fn join(&mut self, room: &Room, entries: &mut Vec<Entry>) {
        let user = UserId(self.next_number());
        let role = match self.dice.below(12) {
            0 if self.players > 2 => Role::Spectator,
            1 => Role::Host,
            2 => Role::Bot,
            _ => Role::Player,
        };
        let name = format!("player {}", user.0);
        entries.push(Entry::Join { user, name: name.clone(), role });
        if self.dice.chance(1, 3) && role != Role::Bot {
            entries.extend(bring_character(room, &mut self.store, user, user.0, &name, BTreeMap::new()));
            self.store.credit(user.0, FIRST_TOKENS);
        }
        if role != Role::Bot && self.dice.chance(1, 6) {
            let luggage = Luggage { from: "elsewhere".into(), seat: (user.0, PlayerId(1)), bytes: self.bytes().into() };
            entries.push(Entry::Luggage { user, luggage });
        }
    }

    fn inputs(&mut self, room: &Room, player: &Player, bodies: &[Body]) -> Vec<Input> {
        let manifest = room.manifest();
        let mut inputs = Vec::new();
        let controls = &manifest.controls;
        let world = Rect { min: Vec2::ZERO, max: manifest.world };
        if manifest.free_camera && self.about_every(10, room) {
            inputs.push(Input::Look(self.dice.point_in(world)));
        }
        if player.role == Role::Spectator {
            return inputs;
        }
        if controls.steer && self.about_every(1, room) {
            inputs.push(Input::Steer(self.course(player.id, bodies)));
        }
        let step = room.viewer(player.id).and_then(|viewer| viewer.seat.turn);
        let acts = if step.is_some() { self.dice.chance(2, 3) } else { self.about_every(1, room) };
        if acts && !controls.actions.is_empty() {
            let lag = self.dice.below(u64::from(manifest.rewind) + 3);
            inputs.extend((manifest.rewind > 0).then_some(Input::Saw(room.tick().saturating_sub(lag))));
            inputs.push(Input::Act { action: self.dice.below(controls.actions.len() as u64) as u16, step });
        }
        if controls.paint && self.about_every(2, room) {
            let corner = self.dice.point_in(world).scaled(1, manifest.cell.unwrap_or(UNIT).into());
            let cells =
                (0..6).map(|_| self.dice.point_in(Rect::around(corner, 2))).map(|point| (point.x, point.y)).collect();
            inputs.push(Input::Paint { cells, alive: self.dice.chance(4, 5) });
        }
        if !controls.commands.is_empty() && self.dice.chance(COMMANDS_A_SECOND, manifest.tick_rate.into()) {
            let lag = self.dice.below(u64::from(manifest.rewind) + 3);
            inputs.extend((manifest.rewind > 0).then_some(Input::Saw(room.tick().saturating_sub(lag))));
            inputs.extend(self.command(room, player.id));
        }
        if self.about_every(30, room) {
            inputs.push(Input::Game(self.bytes()));
        }
        if player.role == Role::Host && self.about_every(10, room) {
            let choice = self.dice.below((controls.host_actions.len() + controls.settings.len()) as u64) as usize;
            inputs.extend(match controls.settings.get(choice) {
                Some(setting) => {
                    let value =
                        setting.least.saturating_add_unsigned(self.dice.below(setting.most.abs_diff(setting.least)));
                    Some(Input::Set { setting: choice as u16, value })
                }
                None => (!controls.host_actions.is_empty()).then(|| {
                    let action = controls.actions.len() + choice - controls.settings.len();
                    Input::Act { action: action as u16, step: None }
                }),
            });
        }
        inputs
    }

    /// Half of these are buttons while the player has a panel, as chance alone seldom finds what a dialogue expects.
    fn command(&mut self, room: &Room, player: PlayerId) -> Option<Input> {
        let manifest = room.manifest();
        let buttons = room.seat::<Showing>(player).into_iter().flat_map(|showing| showing.0.all_buttons());
        let lines = Vec::from_iter(buttons.filter_map(|button| button.command.as_deref()));
        let mut input = if !lines.is_empty() && self.dice.chance(1, 2) {
            manifest.command_from_text(lines[self.dice.below(lines.len() as u64) as usize]).ok()?
        } else {
            let mut seen = room.perception(player)?;
            seen.bodies.sort_unstable_by_key(|body| body.id);
            let below = &mut |limit| self.dice.below(limit);
            Chance { below, player, area: seen.area, bodies: &seen.bodies }.command(manifest)?
        };
        if let Input::Game(bytes) = &mut input
            && self.dice.chance(1, COMMANDS_A_MALFORMED_ONE)
        {
            self.damage(bytes);
        }
        Some(input)
    }

    /// Cuts a command short, lengthens it, or changes one of its bytes.
    fn damage(&mut self, bytes: &mut Vec<u8>) {
        let place = self.dice.below(bytes.len() as u64) as usize;
        let byte = self.dice.below(256) as u8;
        match self.dice.below(3) {
            0 => bytes.truncate(place),
            1 => bytes.push(byte),
            _ => bytes[place] = byte,
        }
    }

    /// Mostly towards the nearest body, so that things meet. Some are the extremes that a client can send.
    fn course(&mut self, player: PlayerId, bodies: &[Body]) -> Vec2 {
        let nearest = bodies.iter().find(|body| body.owner == Some(player)).and_then(|own| {
            let others = bodies.iter().filter(|body| body.owner != Some(player));
            others.map(|body| body.position - own.position).min_by_key(|way| way.length_squared())
        });
        match (self.dice.below(20), nearest) {
            (0, _) => Vec2::ZERO,
            (1, _) => Vec2::new(i32::MIN, i32::MAX),
            (8.., Some(way)) => way.with_length(100 * UNIT),
            _ => self.dice.point_in(Rect::around(Vec2::ZERO, 100 * UNIT)),
        }
    }
}
