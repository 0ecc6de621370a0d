use crate::{SectorGrid, UNIT, Vec2};
use serde::{Deserialize, Serialize};

/// The fastest clock that a room can have, in ticks a second.
pub const MAX_TICK_RATE: u32 = 240;
/// The most sectors across or down a world.
pub const MAX_SECTORS_A_SIDE: u32 = 256;

/// All that a client needs to know about a game in order to draw and control it.
///
/// Some names mean something to clients. Actions named `up`, `right`, `down` and `left` are taken by arrow keys and
/// swipes. A seat value whose name ends in `_in`, such as `respawn_in`, is a countdown, and is shown while above zero.
/// One that ends in `_player` is a player's number, and is shown as the name, unless it is zero.
/// The others are this type's constants.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    pub game: String,
    /// The world runs from (0, 0) to here.
    pub world: Vec2,
    /// The side of a sector.
    pub sector: i32,
    pub tick_rate: u32,
    /// The side of the box round its camera that every client is promised to see.
    pub view: i32,
    /// Whether a player's camera stays in the middle of the bodies that the player owns.
    pub follow: bool,
    /// Whether a camera that follows nothing obeys [`Input::Look`](crate::Input::Look).
    pub free_camera: bool,
    pub kinds: Vec<KindStyle>,
    pub controls: Controls,
    /// A name for each of a seat's `values`.
    pub seat_values: Vec<String>,
    /// If the world is a board: the side of its cells.
    pub cell: Option<i32>,
    /// For lag compensation: how many ticks back the game can look, up to a second's worth.
    pub rewind: u32,
}

/// How to draw the bodies of one kind.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KindStyle {
    pub name: String,
    pub shape: Shape,
    /// Red, green, blue.
    pub colour: [u8; 3],
    /// What stands for it where a board is drawn as text.
    pub glyph: char,
    pub tint: Tint,
    /// Round a disc, to say that it is dangerous.
    pub spikes: u8,
}

/// Which colour a body has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tint {
    /// Its owner's, or with none its kind's.
    #[default]
    Owner,
    /// Always its kind's. A square of such a kind that has an owner is drawn as a piece, and with no link, as a head.
    Kind,
    /// Any, by its id.
    Any,
}

impl KindStyle {
    pub fn new(name: &str, shape: Shape, colour: [u8; 3]) -> Self {
        let glyph = name.chars().next().unwrap_or('?');
        Self { name: name.into(), shape, colour, glyph, tint: Tint::Owner, spikes: 0 }
    }

    #[must_use]
    pub fn with_glyph(self, glyph: char) -> Self {
        Self { glyph, ..self }
    }

    #[must_use]
    pub fn with_tint(self, tint: Tint) -> Self {
        Self { tint, ..self }
    }

    #[must_use]
    pub fn with_spikes(self, spikes: u8) -> Self {
        Self { spikes, ..self }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Shape {
    Disc,
    Square,
    /// A square whose picture is in the body's `data`: see [`Bitmap`](crate::Bitmap).
    Bitmap,
}

/// The inputs that a game takes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Controls {
    pub steer: bool,
    pub paint: bool,
    /// The name of each action, by number.
    pub actions: Vec<String>,
    /// Whether each action must name the step in the seat's `turn`.
    pub turns: bool,
    /// Actions for a [host](crate::Role::Host) alone. Their numbers go on from those of `actions`.
    pub host_actions: Vec<String>,
    /// What a host can set, by number.
    pub settings: Vec<Setting>,
    /// Shapes that a client can offer to paint.
    pub stamps: Vec<Stamp>,
}

impl Controls {
    /// The names of everyone's actions and then the host's, by number.
    pub fn all_actions(&self) -> impl Iterator<Item = &String> {
        self.actions.iter().chain(&self.host_actions)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setting {
    pub name: String,
    pub least: i64,
    pub most: i64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub name: String,
    /// Column and row, from its top left corner.
    pub cells: Vec<(i32, i32)>,
}

impl Manifest {
    /// A seat value of this name is shown as a clock that counts down, in seconds.
    pub const CLOCK: &str = "seconds_left";
    /// Seat values of these names are not shown, as the player's colour already says them.
    pub const COLOUR_VALUES: [&str; 2] = ["side", "colour"];
    /// A seat value of this name is how many cells the player can paint.
    pub const BANK: &str = "bank";
    /// While a status of this name is not zero, a host is offered the action `resume` or `play`, and otherwise `pause`.
    pub const PAUSED: &str = "paused";
    /// The end of the name of a seat value that is a player's number.
    pub const PLAYER_SUFFIX: &str = "_player";

    /// A world with 32-unit sectors, all of it in view, and no kinds or controls yet.
    pub fn new(game: &str, world: Vec2, tick_rate: u32) -> Self {
        Self {
            game: game.into(),
            world,
            sector: 32 * UNIT,
            tick_rate,
            view: world.x.max(world.y).saturating_mul(2),
            follow: true,
            free_camera: true,
            kinds: Vec::new(),
            controls: Controls::default(),
            seat_values: Vec::new(),
            cell: None,
            rewind: 0,
        }
    }

    /// The grid of sectors over this world, or why there can be no such room.
    #[doc(hidden)]
    pub fn grid(&self) -> Result<SectorGrid, &'static str> {
        if !(1..=MAX_TICK_RATE).contains(&self.tick_rate) {
            return Err("the tick rate must be from 1 to 240");
        }
        if self.rewind > self.tick_rate {
            return Err("`rewind` must be at most a second's worth of ticks");
        }
        SectorGrid::covering(self.world, self.sector, MAX_SECTORS_A_SIDE)
            .ok_or("the world must be from 1 to 256 sectors across and down")
    }

    pub fn kind_name(&self, kind: u8) -> &str {
        self.kinds.get(usize::from(kind)).map_or("body", |style| &style.name)
    }
}
