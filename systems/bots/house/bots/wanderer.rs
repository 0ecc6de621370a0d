//! Plays any game, badly: heads for the nearest thing that is unlike itself, or roams. Now and then it presses an action
//! or a panel's button, or sends a command with random arguments.

wit_bindgen::generate!({ path: "../wit/v2", world: "room" });

use exports::vivarium::bot::room_player::{Body, Command, Field, Guest, Input, Value, Vector, View};
use std::sync::{LazyLock, Mutex};
use vivarium::bot::host::{Bounds, Declaration, Game, ValueType, Walls, get_game, random};

/// It is asked about ten times a second. It acts, and starts or stops roaming, once in this many times.
const TIMES_AN_ACTION: u32 = 10;
const TIMES_A_WHIM: u32 = 20;
/// Among walls it roams this many tiles at a time, and tries this many places for one that it can reach.
const ROAM_TILES: f64 = 8.0;
const ROAM_TRIES: usize = 16;
/// The most that a command's arguments can take on the wire.
const ARGUMENT_BYTES: usize = 895;

type Place = (f64, f64);

static GAME: LazyLock<Game> = LazyLock::new(get_game);
/// Where it is roaming to, if it is.
static GOAL: Mutex<Option<Place>> = Mutex::new(None);

struct Wanderer;
export!(Wanderer);

impl Guest for Wanderer {
    fn decide(view: View) -> Vec<Input> {
        let me = view.bodies.iter().filter(|body| body.owner == view.me).min_by_key(|body| body.id);
        let is_time = || view.turn.is_some() || random(TIMES_AN_ACTION) == 0;
        let mut inputs = Vec::from_iter(me.and_then(|me| course(&view, me)).map(Input::Steer));
        if !GAME.actions.is_empty() && is_time() {
            inputs.push(Input::Act(random(GAME.actions.len() as u32)));
        }
        if !GAME.commands.is_empty() && is_time() {
            inputs.extend(command(&view, me).map(Input::Command));
        }
        if view.panel.is_some() && is_time() {
            inputs.extend(button(&view).map(Input::Press));
        }
        inputs
    }
}

fn any_of<T>(items: &[T]) -> Option<&T> {
    items.get(random(items.len() as u32) as usize)
}

fn up_to(most: f64) -> f64 {
    f64::from(random(1000)) / 1000.0 * most
}

fn near(body: &Body, reach: f64) -> Place {
    (body.x - reach + up_to(2.0 * reach), body.y - reach + up_to(2.0 * reach))
}

fn course(view: &View, me: &Body) -> Option<Vector> {
    let away = |(x, y): Place| (x - me.x).hypot(y - me.y);
    let can_reach = |to: &Place| GAME.walls.as_ref().is_none_or(|walls| is_clear(walls, me, *to));
    let unlike = view.bodies.iter().filter(|body| body.kind != me.kind && body.owner != view.me);
    let nearest = unlike.map(|body| (body.x, body.y)).min_by(|a, b| away(*a).total_cmp(&away(*b))).filter(can_reach);
    let mut goal = GOAL.lock().ok()?;
    *goal = goal.filter(can_reach);
    if random(TIMES_A_WHIM) == 0 || goal.or(nearest).is_none_or(|to| away(to) < me.size) {
        *goal = (goal.is_none() || nearest.is_none()).then(|| somewhere(me));
    }
    let to = goal.or(nearest).filter(|_| view.top_speed > 0.0)?;
    let scale = view.top_speed / away(to).max(0.01);
    Some(Vector { x: (to.0 - me.x) * scale, y: (to.1 - me.y) * scale })
}

fn somewhere(me: &Body) -> Place {
    let Some(walls) = &GAME.walls else { return (up_to(GAME.width), up_to(GAME.height)) };
    // The later tries are nearer, as those succeed in a corridor.
    let mut places = (1..=ROAM_TRIES).rev().map(|step| step as f64 / ROAM_TRIES as f64 * ROAM_TILES * walls.tile_width);
    let found = places.find_map(|reach| Some(near(me, reach)).filter(|to| is_clear(walls, me, *to)));
    found.unwrap_or_else(|| near(me, walls.tile_width))
}

/// True if the body can go straight to that place. A wall that it would only graze does not count, as it slides along those.
fn is_clear(walls: &Walls, me: &Body, to: Place) -> bool {
    let is_free = |x: f64, y: f64| {
        let column = (x / walls.tile_width) as u32;
        let row = (y / walls.tile_height) as u32;
        let is_inside = x >= 0.0 && y >= 0.0 && column < walls.columns && row < walls.rows;
        is_inside && walls.solid[(row * walls.columns + column) as usize] == 0
    };
    let steps = ((to.0 - me.x).hypot(to.1 - me.y) / walls.tile_width.min(walls.tile_height) * 4.0) as u32 + 1;
    let half = me.size * 0.9;
    (1..=steps).map(|step| f64::from(step) / f64::from(steps)).all(|part| {
        let x = me.x + (to.0 - me.x) * part;
        let y = me.y + (to.1 - me.y) * part;
        [x - half, x + half].into_iter().all(|x| is_free(x, y - half) && is_free(x, y + half))
    })
}

fn button(view: &View) -> Option<u32> {
    let panel = view.panel.as_ref()?;
    let all = panel.rows.iter().flat_map(|row| &row.buttons).chain(&panel.buttons);
    any_of(&Vec::from_iter(all.filter(|button| button.command.is_some()))).map(|button| button.number)
}

/// It is `None` if the command that was drawn needs a body and none is in view, or came out too large.
fn command(view: &View, me: Option<&Body>) -> Option<Command> {
    let offered = Vec::from_iter(GAME.commands.iter().filter(|command| !command.is_for_panels));
    let chosen = any_of(&offered)?;
    let mut arguments = Arguments { view, me, fields: Vec::new(), bytes_left: ARGUMENT_BYTES };
    arguments.add_each("", &chosen.parameters)?;
    Some(Command { name: chosen.name.clone(), arguments: arguments.fields })
}

/// The random arguments of one command.
struct Arguments<'a> {
    view: &'a View,
    me: Option<&'a Body>,
    fields: Vec<Field>,
    bytes_left: usize,
}

impl Arguments<'_> {
    /// Adds each of a command's parameters, or each of a record's parts, with `prefix` before its name.
    fn add_each(&mut self, prefix: &str, mut declared: &[Declaration]) -> Option<()> {
        while let Some((first, rest)) = declared.split_first() {
            let is_part =
                |other: &&Declaration| other.name.strip_prefix(&first.name).is_some_and(|end| end.starts_with('.'));
            let (parts, later) = rest.split_at(rest.iter().take_while(is_part).count());
            self.add(format!("{prefix}{}", first.name.rsplit('.').next()?), first, parts)?;
            declared = later;
        }
        Some(())
    }

    fn add(&mut self, path: String, declared: &Declaration, parts: &[Declaration]) -> Option<()> {
        if declared.is_optional {
            self.spend(1)?;
            if random(4) == 0 {
                return Some(());
            }
        }
        let (value, bytes) = match &declared.holds {
            ValueType::Number(bounds) => (Value::Number(number(*bounds)), width(*bounds)),
            ValueType::Flag => (Value::Flag(random(2) == 0), 1),
            ValueType::Choice(names) => (Value::Text(any_of(names)?.clone()), 2),
            ValueType::Text(bounds) => {
                let length = small_number(*bounds) as usize;
                (Value::Text((0..length).map(|_| char::from(b'a' + random(26) as u8)).collect()), 2 + length)
            }
            ValueType::Point => (Value::Point(self.point()), 8),
            ValueType::Body => (Value::Body(self.body()?.id), 8),
            ValueType::Player => {
                let owner = self.body().map(|body| body.owner).filter(|owner| *owner != 0);
                (Value::Player(owner.unwrap_or(self.view.me)), 4)
            }
            ValueType::Items(bounds) => {
                let length = small_number(*bounds);
                let (item, its_parts) = parts.split_first()?;
                (0..length).try_for_each(|index| self.add(format!("{path}.{index}"), item, its_parts))?;
                (Value::Number(length), 2)
            }
            ValueType::Parts => return self.add_each(&format!("{path}."), parts),
        };
        self.fields.push(Field { name: path, value });
        self.spend(bytes)
    }

    fn spend(&mut self, bytes: usize) -> Option<()> {
        self.bytes_left = self.bytes_left.checked_sub(bytes)?;
        Some(())
    }

    /// The nearer of two bodies, since much has a reach.
    fn body(&self) -> Option<&Body> {
        let away = |body: &Body| self.me.map_or(0.0, |me| (body.x - me.x).hypot(body.y - me.y));
        (0..2).filter_map(|_| any_of(&self.view.bodies)).min_by(|a, b| away(a).total_cmp(&away(b)))
    }

    /// Another player's place, or one that is near its own.
    fn point(&self) -> Vector {
        let others = Vec::from_iter(self.view.bodies.iter().filter(|body| ![0, self.view.me].contains(&body.owner)));
        let (x, y) = match (any_of(&others).filter(|_| random(2) == 0), self.me) {
            (Some(other), _) => (other.x, other.y),
            (None, Some(me)) => near(me, me.size * 8.0),
            (None, None) => (up_to(GAME.width), up_to(GAME.height)),
        };
        Vector { x: x.clamp(0.0, GAME.width), y: y.clamp(0.0, GAME.height) }
    }
}

/// Most are small, since a game accepts those.
fn number(bounds: Bounds) -> i64 {
    if random(4) == 0 { between(bounds.least, bounds.most) } else { small_number(bounds) }
}

fn small_number(Bounds { least, most }: Bounds) -> i64 {
    let nearest_zero = 0.clamp(least, most);
    between(nearest_zero, most.min(nearest_zero.saturating_add(4)))
}

fn between(least: i64, most: i64) -> i64 {
    let any = u64::from(random(0)) << 32 | u64::from(random(0));
    least.saturating_add_unsigned(any % most.abs_diff(least).saturating_add(1))
}

/// No number within these bounds takes more bytes than this.
fn width(Bounds { least, most }: Bounds) -> usize {
    let bits = (least.unsigned_abs() | most.unsigned_abs() | 1).ilog2() + u32::from(least < 0);
    bits as usize / 8 + 1
}
