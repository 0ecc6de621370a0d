//! What an agent is shown: a [`Perception`] as arrays whose shapes come from the manifest. `docs/training.md` describes them.

use crate::columns::Columns;
use vivarium_sync::fields::json;
use vivarium_sync::{
    Bitmap, Body, BodyId, Button, Manifest, Notice, Panel, Perception, PlayerId, Tick, Value, Vec2, to_units,
};

/// The most cells across the window on a board, and the most tiles across that on a map.
const MAX_BOARD_SIDE: i32 = 64;
const MAX_WALLS_SIDE: i32 = 33;
/// A seat's field of this name takes the place of its score.
const REWARD: &str = "reward";
const BODY_COLUMNS: [&str; 8] = ["present", "mine", "others", "dx", "dy", "vx", "vy", "size"];
const SEAT_COLUMNS: [&str; 9] =
    ["player", "team", "has_turn", "time", "x", "y", "top_speed", "score", "best_other_score"];

/// What an agent last saw, as far as its next action refers to it.
#[derive(Default)]
pub struct Sight {
    pub tick: Tick,
    pub centre: Vec2,
    pub top_speed: i32,
    pub turn: Option<u64>,
    /// The body in each row.
    pub bodies: Vec<BodyId>,
    /// The column and the row of the board's top left cell.
    pub corner: Vec2,
    pub buttons: Vec<Button>,
    /// Its score, or its field `reward`.
    pub points: i64,
}

/// An observation is one row of bytes, which has the board and the walls, and one of numbers, which has the bodies and the seat.
pub struct Layout {
    /// Columns and rows. They are zero if the game has no board, or no map.
    pub board: Vec2,
    walls: Vec2,
    pub max_bodies: usize,
    pub has_own_reward: bool,
    kinds: Vec<String>,
    seat_values: Vec<String>,
    body_fields: Columns,
    seat_fields: Columns,
    room_fields: Columns,
    limit: Tick,
}

fn area(sides: Vec2) -> usize {
    (sides.x * sides.y) as usize
}

/// The middle of the player's bodies, or else of the view.
fn centre_of(seen: &Perception) -> Vec2 {
    let own = seen.bodies.iter().filter(|body| body.owner == Some(seen.player));
    let (count, x, y) = own.fold((0, 0, 0), |(count, x, y), body| {
        (count + 1, x + i64::from(body.position.x), y + i64::from(body.position.y))
    });
    if count == 0 { seen.area.centre() } else { Vec2::new((x / count) as i32, (y / count) as i32) }
}

impl Layout {
    /// `limit` is the last tick of a game.
    pub fn of(manifest: &Manifest, max_bodies: usize, limit: Tick) -> anyhow::Result<Self> {
        let cells = |length: i32, cell: i32| (length.min(manifest.view) / cell).clamp(1, MAX_BOARD_SIDE);
        let board = manifest.cell.map(|cell| Vec2::new(cells(manifest.world.x, cell), cells(manifest.world.y, cell)));
        // An odd number, so that the seat's own tile is in the middle.
        let tiles = |tile: i32| (manifest.view / tile).clamp(1, MAX_WALLS_SIDE) | 1;
        let walls = manifest.walls.as_ref().map(|walls| Vec2::new(tiles(walls.tile().x), tiles(walls.tile().y)));
        let is_all_on_board = board.is_some() && manifest.body_fields.is_empty();
        Ok(Self {
            board: board.unwrap_or_default(),
            walls: walls.unwrap_or_default(),
            max_bodies: if is_all_on_board { 0 } else { max_bodies },
            has_own_reward: manifest.seat_fields.iter().any(|field| field.name == REWARD),
            kinds: manifest.kinds.iter().map(|kind| kind.name.clone()).collect(),
            seat_values: manifest.seat_values.clone(),
            body_fields: Columns::of(&manifest.body_fields, "")?,
            seat_fields: Columns::of(&manifest.seat_fields, "")?,
            room_fields: Columns::of(&manifest.room_fields, "room.")?,
            limit,
        })
    }

    fn board_bytes(&self) -> usize {
        (self.kinds.len() + 1) * area(self.board)
    }

    fn body_width(&self) -> usize {
        BODY_COLUMNS.len() + self.kinds.len() + self.body_fields.names.len()
    }

    pub fn bytes(&self) -> usize {
        self.board_bytes() + area(self.walls)
    }

    pub fn numbers(&self) -> usize {
        let fields = self.seat_fields.names.len() + self.room_fields.names.len();
        self.max_bodies * self.body_width() + SEAT_COLUMNS.len() + self.seat_values.len() + fields
    }

    /// The parts, in the order in which they lie in their rows. `names` are those of the channels or the columns.
    pub fn describe(&self) -> Value {
        let kinds = self.kinds.iter().map(|kind| format!("kind={kind}"));
        let channels = Vec::from_iter(self.kinds.iter().cloned().chain(["mine".into()]));
        let body = Vec::from_iter(
            BODY_COLUMNS.map(String::from).into_iter().chain(kinds).chain(self.body_fields.names.clone()),
        );
        let seat =
            [&SEAT_COLUMNS.map(String::from)[..], &self.seat_values, &self.seat_fields.names, &self.room_fields.names]
                .concat();
        let parts = [
            ("board", true, vec![channels.len(), self.board.y as usize, self.board.x as usize], channels),
            ("walls", true, vec![self.walls.y as usize, self.walls.x as usize], Vec::new()),
            ("bodies", false, vec![self.max_bodies, body.len()], body),
            ("seat", false, vec![seat.len()], seat),
        ];
        let used = parts.into_iter().filter(|(_, _, shape, _)| !shape.contains(&0));
        used.map(|(name, is_bytes, shape, names)| json!({"name": name, "is_bytes": is_bytes, "shape": shape, "names": names})).collect()
    }

    /// With nothing `seen`, as for a player who has left, the rows are zeros.
    pub fn write(&self, seen: Option<Perception>, sight: &mut Sight, bytes: &mut [u8], numbers: &mut [f32]) {
        bytes.fill(0);
        numbers.fill(0.0);
        sight.bodies.clear();
        let Some(mut seen) = seen else { return };
        sight.tick = seen.tick;
        sight.centre = centre_of(&seen);
        sight.top_speed = seen.seat.top_speed;
        sight.turn = seen.seat.turn;
        let (board, walls) = bytes.split_at_mut(self.board_bytes());
        let (bodies, seat) = numbers.split_at_mut(self.max_bodies * self.body_width());
        self.write_board(&seen, sight, board);
        self.write_walls(&seen, sight, walls);
        self.write_bodies(&mut seen, sight, bodies);
        self.write_seat(&seen, sight, seat);
    }

    fn write_board(&self, seen: &Perception, sight: &mut Sight, board: &mut [u8]) {
        let Some(cell) = seen.manifest.cell else { return };
        let start = |centre: i32, world: i32, side: i32| (centre / cell - side / 2).min(world / cell - side).max(0);
        let world = seen.manifest.world;
        sight.corner =
            Vec2::new(start(sight.centre.x, world.x, self.board.x), start(sight.centre.y, world.y, self.board.y));
        let mut light = |kind: u8, is_mine: bool, cell: Vec2| {
            let Vec2 { x, y } = cell - sight.corner;
            if (0..self.board.x).contains(&x) && (0..self.board.y).contains(&y) {
                let place = (y * self.board.x + x) as usize;
                board[usize::from(kind) * area(self.board) + place] = 1;
                board[self.kinds.len() * area(self.board) + place] |= u8::from(is_mine);
            }
        };
        let own_colour = seen.notices.iter().find_map(|notice| match notice {
            Notice::Colours(colours) => {
                colours.iter().find(|(player, _)| *player == seen.player).map(|(_, colour)| *colour)
            }
            _ => None,
        });
        for body in seen.bodies.iter().filter(|body| usize::from(body.kind) < self.kinds.len()) {
            match Bitmap::of(body, &seen.manifest) {
                Some(bitmap) => bitmap.lit().for_each(|(x, y, colour)| {
                    let cell = Vec2::new(bitmap.corner.0 + x as i32, bitmap.corner.1 + y as i32);
                    light(body.kind, own_colour == Some(colour), cell);
                }),
                None => {
                    let cell = Vec2::new(body.position.x.div_euclid(cell), body.position.y.div_euclid(cell));
                    light(body.kind, body.owner == Some(seen.player), cell);
                }
            }
        }
    }

    fn write_walls(&self, seen: &Perception, sight: &Sight, tiles: &mut [u8]) {
        let Some(walls) = &seen.manifest.walls else { return };
        let (column, row) = walls.tile_at(sight.centre);
        for (place, tile) in (0..).zip(tiles) {
            let (x, y) = (place % self.walls.x - self.walls.x / 2, place / self.walls.x - self.walls.y / 2);
            *tile = walls.is_solid(column + x, row + y).into();
        }
    }

    fn write_bodies(&self, seen: &mut Perception, sight: &mut Sight, rows: &mut [f32]) {
        if rows.is_empty() {
            return;
        }
        let me = Some(seen.player);
        let rank = |body: &Body| (body.owner != me, (body.position - sight.centre).length_squared(), body.id);
        if seen.bodies.len() > self.max_bodies {
            seen.bodies.select_nth_unstable_by_key(self.max_bodies, rank);
            seen.bodies.truncate(self.max_bodies);
        }
        seen.bodies.sort_unstable_by_key(rank);
        let rate = f64::from(seen.manifest.tick_rate);
        for (body, row) in seen.bodies.iter().zip(rows.chunks_exact_mut(self.body_width())) {
            sight.bodies.push(body.id);
            let mut put = writer(row);
            let [dx, dy] = (body.position - sight.centre).to_units();
            let [vx, vy] = body.velocity.to_units().map(|step| step * rate);
            let [mine, others] = [body.owner == me, body.owner.is_some() && body.owner != me].map(f64::from);
            [1.0, mine, others, dx, dy, vx, vy, to_units(body.size)].into_iter().for_each(&mut put);
            (0..self.kinds.len()).for_each(|kind| put((kind == usize::from(body.kind)).into()));
            self.body_fields.write(&body.fields(&seen.manifest), put);
        }
    }

    fn write_seat(&self, seen: &Perception, sight: &mut Sight, row: &mut [f32]) {
        let scores = seen
            .notices
            .iter()
            .find_map(|notice| if let Notice::Scores(scores) = notice { Some(scores) } else { None });
        let best = |is_wanted: &dyn Fn(PlayerId) -> bool| {
            scores.into_iter().flatten().find(|score| is_wanted(score.player)).map_or(0, |score| score.points)
        };
        let score = best(&|player| player == seen.player);
        let [x, y] = sight.centre.to_units();
        let mut put = writer(row);
        [
            seen.player.0.into(),
            seen.seat.team.map_or(-1.0, |team| team.0.into()),
            seen.seat.turn.is_some().into(),
            seen.tick as f64 / self.limit as f64,
            x,
            y,
            to_units(seen.seat.top_speed),
            score as f64,
            best(&|player| player != seen.player) as f64,
        ]
        .into_iter()
        .for_each(&mut put);
        (0..self.seat_values.len())
            .for_each(|place| put(seen.seat.values.get(place).map_or(0.0, |value| *value as f64)));
        let own = seen.manifest.read_fields(Some(seen.player), &seen.notices);
        self.seat_fields.write(&own, &mut put);
        self.room_fields.write(&seen.manifest.read_fields(None, &seen.notices), put);
        sight.buttons = Panel::of(&own).map(|panel| panel.all_buttons().cloned().collect()).unwrap_or_default();
        sight.points = if self.has_own_reward { own.get(REWARD).and_then(Value::as_i64).unwrap_or(0) } else { score };
    }
}

/// Fills a row from its start.
fn writer(row: &mut [f32]) -> impl FnMut(f64) {
    let mut places = row.iter_mut();
    move |number| places.next().into_iter().for_each(|place| *place = number as f32)
}
