//! A scene as C reads it.

use crate::c_text;
use std::ffi::{CString, c_char};
use std::ptr;
use vivarium_client::{PlayerId, Scene, Shape, to_units};

pub const VIVARIUM_DISC: u8 = 0;
pub const VIVARIUM_SQUARE: u8 = 1;
/// A square whose picture is in its `data`, as docs/protocol.md describes.
pub const VIVARIUM_BITMAP: u8 = 2;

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
}

impl Frame {
    pub(crate) fn show(&mut self, scene: Scene) -> *const VivariumScene {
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
        self.bodies = Vec::from_iter(bodies.map(|body| VivariumBody {
            id: body.id.0,
            link: body.link.map_or(0, |link| link.0),
            kind: body.kind.into(),
            owner: body.owner.map_or(0, |owner| owner.0),
            x: to_units(body.position.x),
            y: to_units(body.position.y),
            size: to_units(body.size),
            data: body.data.as_deref().map_or(ptr::null(), <[u8]>::as_ptr),
            data_length: body.data.as_deref().map_or(0, <[u8]>::len),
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
        let shown = VivariumScene {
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
        };
        &self.shown.insert(Box::new((shown, scene))).0
    }
}
