//! A scene as C reads it.

use crate::panel::{PanelParts, VivariumPanel};
use crate::{Outcome, c_text};
use std::ffi::{CString, c_char};
use std::ptr;
use std::sync::Arc;
use vivarium_client::{Aim, Mirror, Notice, Panel, PlayerId, Scene, Shape, Walls, to_units};

pub const VIVARIUM_DISC: u8 = 0;
pub const VIVARIUM_SQUARE: u8 = 1;
/// A square whose picture is in its `data`, as docs/protocol.md describes.
pub const VIVARIUM_BITMAP: u8 = 2;

/// The command has no arguments, or more than a click can give.
pub const VIVARIUM_NOT_AIMED: u8 = 0;
pub const VIVARIUM_AT_POINT: u8 = 1;
pub const VIVARIUM_AT_BODY: u8 = 2;

/// How to draw the bodies of one kind.
#[repr(C)]
pub struct VivariumKind {
    pub name: *const c_char,
    pub shape: u8,
    /// Red, green, blue.
    pub colour: [u8; 3],
}

#[repr(C)]
pub struct VivariumBody {
    pub id: u64,
    /// The id of another body, such as a snake's next segment, or 0.
    pub link: u64,
    /// An index into the scene's `kinds`.
    pub kind: u32,
    /// A player, or 0.
    pub owner: u32,
    /// The centre.
    pub x: f64,
    pub y: f64,
    /// A disc's radius, or half a square's side.
    pub size: f64,
    /// The game's own bytes, or NULL. They do not include the body's fields.
    pub data: *const u8,
    pub data_length: usize,
}

/// A player who owns one of the bodies or is in the scores or the result.
#[repr(C)]
pub struct VivariumPlayer {
    pub id: u32,
    pub name: *const c_char,
    /// From 1, or 0 for a player who is not in the scores.
    pub rank: u32,
    pub points: i64,
    pub has_won: bool,
}

/// A number of the player's own, such as "mass", or of the room's, such as "generation".
#[repr(C)]
pub struct VivariumValue {
    pub name: *const c_char,
    pub value: i64,
}

/// One of the game's own commands.
#[repr(C)]
pub struct VivariumCommand {
    pub name: *const c_char,
    /// How it is typed, such as "buy ITEM AMOUNT".
    pub usage: *const c_char,
    pub argument_count: usize,
    pub aim: u8,
    /// True if it is meant for panels' buttons, and needs no button of its own.
    pub is_for_panels: bool,
}

/// The tiles of a map, from (0, 0).
#[repr(C)]
pub struct VivariumWalls {
    pub columns: u32,
    pub rows: u32,
    pub tile_width: f64,
    pub tile_height: f64,
    /// Whether each tile is solid, at `row * columns + column`.
    pub solid: *const bool,
}

#[repr(C)]
pub struct VivariumVector {
    pub x: f64,
    pub y: f64,
}

/// Bytes whose meaning is the game's. Unlike an event, a notice stands until the game changes it.
#[repr(C)]
pub struct VivariumNotice {
    pub key: u32,
    pub data: *const u8,
    pub data_length: usize,
}

// Programs are built against this layout, so new members go at the end.
#[repr(C)]
pub struct VivariumScene {
    pub tick: u64,
    /// The size of the world.
    pub width: f64,
    pub height: f64,
    /// Which player this client is.
    pub me: u32,
    /// In a game of turns, the step that this player has yet to act in; otherwise 0.
    pub turn: u64,
    /// How the game ended, or NULL.
    pub result: *const c_char,
    pub kinds: *const VivariumKind,
    pub kind_count: usize,
    pub bodies: *const VivariumBody,
    pub body_count: usize,
    pub players: *const VivariumPlayer,
    pub player_count: usize,
    pub values: *const VivariumValue,
    pub value_count: usize,
    /// This player's team, or -1.
    pub team: i32,
    pub commands: *const VivariumCommand,
    pub command_count: usize,
    /// What the game shows this player, or NULL.
    pub panel: *const VivariumPanel,
    /// NULL unless the world is a map.
    pub walls: *const VivariumWalls,
    /// One for each of the `bodies`, in units a second.
    pub velocities: *const VivariumVector,
    pub notices: *const VivariumNotice,
    pub notice_count: usize,
    pub room: *const c_char,
    /// The fastest that this player can steer, in units a second.
    pub top_speed: f64,
    /// It rises each time that the panel opens, changes or closes.
    pub panel_revision: u64,
}

/// Owns all that a `VivariumScene` points to. It is all on the heap, so it stays where it is.
#[derive(Default)]
pub(crate) struct Frame {
    shown: Option<Box<(VivariumScene, Scene)>>,
    texts: Vec<CString>,
    kinds: Vec<VivariumKind>,
    bodies: Vec<VivariumBody>,
    players: Vec<VivariumPlayer>,
    values: Vec<VivariumValue>,
    commands: Vec<VivariumCommand>,
    velocities: Vec<VivariumVector>,
    notices: Vec<(u32, Vec<u8>)>,
    shown_notices: Vec<VivariumNotice>,
    last_panel: Option<Panel>,
    panel_revision: u64,
    panel: PanelParts,
    walls: Option<Box<(VivariumWalls, Vec<bool>)>>,
}

fn unpack(walls: &Walls) -> Box<(VivariumWalls, Vec<bool>)> {
    let row = |row| (0..i32::from(walls.columns())).map(move |column| walls.is_solid(column, row));
    let solid = Vec::from_iter((0..i32::from(walls.rows())).flat_map(row));
    let shown = VivariumWalls {
        columns: walls.columns().into(),
        rows: walls.rows().into(),
        tile_width: to_units(walls.tile().x),
        tile_height: to_units(walls.tile().y),
        solid: solid.as_ptr(),
    };
    Box::new((shown, solid))
}

impl Frame {
    /// The scene that was last shown.
    pub(crate) fn scene(&self) -> Outcome<&Scene> {
        Ok(&self.shown.as_ref().ok_or("there is no scene yet: call vivarium_scene first")?.1)
    }

    /// Keeps a text until the next scene.
    pub(crate) fn keep(&mut self, text: &str) -> *const c_char {
        self.texts.push_mut(c_text(text)).as_ptr()
    }

    pub(crate) fn show(&mut self, scene: Scene, mirror: &Mirror) -> *const VivariumScene {
        // A map can have a million tiles, and they change only with the manifest.
        if !self.shown.as_ref().is_some_and(|shown| Arc::ptr_eq(&shown.1.manifest, &scene.manifest)) {
            self.walls = scene.manifest.walls.as_ref().map(unpack);
        }
        self.texts.clear();
        let mut text = |text: &str| self.texts.push_mut(c_text(text)).as_ptr();
        self.kinds = Vec::from_iter(scene.manifest.kinds.iter().map(|kind| {
            let shape = match kind.shape {
                Shape::Square => VIVARIUM_SQUARE,
                Shape::Bitmap => VIVARIUM_BITMAP,
                _ => VIVARIUM_DISC,
            };
            VivariumKind { name: text(&kind.name), shape, colour: kind.colour }
        }));
        // C would read past the kinds for a body of one that the server did not list.
        let bodies = scene.bodies.iter().filter(|body| usize::from(body.kind) < self.kinds.len());
        let rate = f64::from(scene.manifest.tick_rate);
        let velocities = bodies.clone().map(|body| body.velocity.to_units());
        self.velocities = velocities.map(|[x, y]| VivariumVector { x: x * rate, y: y * rate }).collect();
        self.bodies =
            Vec::from_iter(bodies.map(|body| (body, body.own_bytes(&scene.manifest))).map(|(body, bytes)| {
                VivariumBody {
                    id: body.id.0,
                    link: body.link.map_or(0, |link| link.0),
                    kind: body.kind.into(),
                    owner: body.owner.map_or(0, |owner| owner.0),
                    x: to_units(body.position.x),
                    y: to_units(body.position.y),
                    size: to_units(body.size),
                    data: if bytes.is_empty() { ptr::null() } else { bytes.as_ptr() },
                    data_length: bytes.len(),
                }
            }));
        self.players = Vec::from_iter(scene.names.iter().map(|(&PlayerId(id), name)| {
            let score = (1..).zip(&scene.scores).find(|(_, score)| score.player.0 == id);
            let (rank, points) = score.map_or((0, 0), |(rank, score)| (rank, score.points));
            let has_won = scene.result.as_ref().is_some_and(|finish| finish.winners.contains(&PlayerId(id)));
            VivariumPlayer { id, name: text(name), rank, points, has_won }
        }));
        let seat = scene.me.as_ref().map(|(_, seat)| seat);
        let own = scene.manifest.seat_values.iter().zip(seat.into_iter().flat_map(|seat| &seat.values));
        let values = own.chain(scene.status.iter().map(|(name, value)| (name, value)));
        self.values = values.map(|(name, &value)| VivariumValue { name: text(name), value }).collect();
        self.commands = Vec::from_iter(scene.manifest.controls.commands.iter().map(|command| VivariumCommand {
            name: text(&command.name),
            usage: text(&command.usage()),
            argument_count: command.parameters().len(),
            aim: match command.aim() {
                None => VIVARIUM_NOT_AIMED,
                Some(Aim::Point) => VIVARIUM_AT_POINT,
                Some(Aim::Body) => VIVARIUM_AT_BODY,
            },
            is_for_panels: command.is_for_panels,
        }));
        self.notices = Vec::from_iter(mirror.notices().filter_map(|notice| match notice {
            Notice::Game { key, data } => Some((*key, data.clone())),
            _ => None,
        }));
        let notices = self.notices.iter();
        self.shown_notices = notices
            .map(|(key, data)| VivariumNotice { key: *key, data: data.as_ptr(), data_length: data.len() })
            .collect();
        let panel = scene.panel();
        self.panel_revision += u64::from(panel != self.last_panel);
        self.last_panel = panel;
        let shown = VivariumScene {
            room: text(mirror.room()),
            velocities: self.velocities.as_ptr(),
            notices: self.shown_notices.as_ptr(),
            notice_count: self.shown_notices.len(),
            top_speed: to_units(mirror.seat().top_speed),
            panel_revision: self.panel_revision,
            tick: scene.tick,
            width: to_units(scene.manifest.world.x),
            height: to_units(scene.manifest.world.y),
            me: scene.player().map_or(0, |player| player.0),
            turn: seat.and_then(|seat| seat.turn).unwrap_or(0),
            result: scene.result.as_ref().map_or(ptr::null(), |finish| text(&finish.reason)),
            kinds: self.kinds.as_ptr(),
            kind_count: self.kinds.len(),
            bodies: self.bodies.as_ptr(),
            body_count: self.bodies.len(),
            players: self.players.as_ptr(),
            player_count: self.players.len(),
            values: self.values.as_ptr(),
            value_count: self.values.len(),
            team: seat.and_then(|seat| seat.team).map_or(-1, |team| team.0.into()),
            commands: self.commands.as_ptr(),
            command_count: self.commands.len(),
            panel: self.last_panel.as_ref().map_or(ptr::null(), |panel| self.panel.show(panel, text)),
            walls: self.walls.as_ref().map_or(ptr::null(), |walls| &walls.0),
        };
        &self.shown.insert(Box::new((shown, scene))).0
    }
}
