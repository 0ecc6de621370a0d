//! Plays Vale: chooses a class, hunts the monsters that nobody else is near, picks up its loot, and drinks when it is hurt.

wit_bindgen::generate!({ path: "../wit/v2", world: "room" });

use exports::vivarium::bot::room_player::{Body, Field, Guest, Input, Value, Vector, View};
use std::collections::VecDeque;
use std::sync::{LazyLock, Mutex};
use vivarium::bot::host::{Game, ValueType, Walls, get_game, random};

/// How near each class goes to its prey, in units.
const KNIGHT_RANGE: f64 = 4.0;
const MAGE_RANGE: f64 = 12.0;
/// It leaves a monster alone if another hero is this near to it.
const COURTESY: f64 = 14.0;
/// It discards a stack of this size, so that its bag never fills.
const FULL_STACK: i64 = 20;
/// It tidies its bag and drinks once in this many times that it is asked.
const TIMES_A_CHORE: u32 = 5;
/// With nothing to do, it roams up to this far.
const ROAM: f64 = 40.0;

type Place = (f64, f64);

static GAME: LazyLock<Game> = LazyLock::new(get_game);
static ROAMS_TO: Mutex<Option<Place>> = Mutex::new(None);

struct Hunter;
export!(Hunter);

impl Guest for Hunter {
    fn decide(view: View) -> Vec<Input> {
        let Some(me) = of_kind(&view, "hero").find(|hero| hero.owner == view.me) else { return Vec::new() };
        let is_up = number(&me.fields, "health").is_some_and(|health| health > 0);
        let mut inputs = Vec::from_iter(is_up.then(|| action(&view, me)).flatten());
        inputs.push(Input::Steer(course(&view, me).unwrap_or(Vector { x: 0.0, y: 0.0 })));
        inputs
    }
}

fn of_kind<'a>(view: &'a View, kind: &str) -> impl Iterator<Item = &'a Body> {
    let wanted = GAME.kinds.iter().position(|name| name == kind);
    view.bodies.iter().filter(move |body| Some(body.kind as usize) == wanted)
}

fn field<'a>(fields: &'a [Field], name: &str) -> Option<&'a Value> {
    fields.iter().find(|field| field.name == name).map(|field| &field.value)
}

fn number(fields: &[Field], name: &str) -> Option<i64> {
    if let Value::Number(number) = field(fields, name)? { Some(*number) } else { None }
}

fn text<'a>(fields: &'a [Field], name: &str) -> Option<&'a str> {
    if let Value::Text(text) = field(fields, name)? { Some(text) } else { None }
}

fn distance(body: &Body, (x, y): Place) -> f64 {
    (body.x - x).hypot(body.y - y)
}

fn place(body: &Body) -> Place {
    (body.x, body.y)
}

fn range(me: &Body) -> f64 {
    if text(&me.fields, "class") == Some("mage") { MAGE_RANGE } else { KNIGHT_RANGE }
}

fn action(view: &View, me: &Body) -> Option<Input> {
    if let Some(panel) = &view.panel {
        let buttons = panel.buttons.iter();
        let classes = Vec::from_iter(
            buttons.filter(|button| button.command.as_ref().is_some_and(|line| line.starts_with("become"))),
        );
        let chosen = classes.get(view.me as usize % classes.len().max(1));
        return Some(chosen.map_or_else(|| Input::Line("close".into()), |button| Input::Press(button.number)));
    }
    let ValueType::Number(charges) = GAME.body_fields.iter().find(|field| field.name == "charge")?.holds else {
        return None;
    };
    let has_prey = of_kind(view, "monster").any(|monster| distance(me, place(monster)) <= range(me));
    if has_prey && number(&me.fields, "charge") == Some(charges.most) {
        return Some(Input::Line("skill".into()));
    }
    (random(TIMES_A_CHORE) == 0).then(|| chore(&view.seat_fields, me)).flatten().map(Input::Line)
}

fn chore(seat: &[Field], me: &Body) -> Option<String> {
    let is_hurt = number(&me.fields, "health")? * 3 < number(&me.fields, "most")?;
    for index in 0..number(seat, "bag.stacks")? {
        let asset = text(seat, &format!("bag.stacks.{index}.asset"))?;
        if asset == "potion" && is_hurt {
            return Some("drink".into());
        }
        if asset != "gold" && number(seat, &format!("bag.stacks.{index}.amount"))? >= FULL_STACK {
            return Some(format!("discard {asset}"));
        }
    }
    // The game puts the best equipment on, so whatever is not worn is worse.
    let is_spare =
        |index: &i64| matches!(field(seat, &format!("bag.items.{index}.is_bound")), Some(Value::Flag(false)));
    let spare = (0..number(seat, "bag.items")?).find(is_spare)?;
    Some(format!("discard {}", number(seat, &format!("bag.items.{spare}.id"))?))
}

/// It is `None` where the hero should stand still.
fn course(view: &View, me: &Body) -> Option<Vector> {
    let walls = GAME.walls.as_ref()?;
    let monsters = || of_kind(view, "boss").chain(of_kind(view, "monster")).map(place);
    if monsters().any(|monster| distance(me, monster) <= range(me) && is_in_sight(walls, place(me), monster)) {
        return None;
    }
    let is_free =
        |monster: &Place| of_kind(view, "hero").all(|hero| hero.id == me.id || distance(hero, *monster) > COURTESY);
    let loot = Vec::from_iter(of_kind(view, "loot").map(place));
    let prey = Vec::from_iter(monsters().filter(is_free));
    let next = next_step(walls, place(me), &loot)
        .or_else(|| next_step(walls, place(me), &prey))
        .or_else(|| roam(walls, me))?;
    let scale = view.top_speed / distance(me, next).max(me.size);
    Some(Vector { x: (next.0 - me.x) * scale, y: (next.1 - me.y) * scale })
}

fn roam(walls: &Walls, me: &Body) -> Option<Place> {
    let near = |middle: f64| middle - ROAM + f64::from(random(2 * ROAM as u32));
    let mut roams_to = ROAMS_TO.lock().ok()?;
    let goal = roams_to
        .take()
        .filter(|goal| distance(me, *goal) > walls.tile_width)
        .unwrap_or_else(|| (near(me.x), near(me.y)));
    let next = next_step(walls, place(me), &[goal])?;
    *roams_to = Some(goal);
    Some(next)
}

/// The index of the tile under a place, unless that is a wall.
fn floor(walls: &Walls, (x, y): Place) -> Option<usize> {
    let column = (x / walls.tile_width) as u32;
    let row = (y / walls.tile_height) as u32;
    let is_inside = x >= 0.0 && y >= 0.0 && column < walls.columns && row < walls.rows;
    is_inside.then(|| (row * walls.columns + column) as usize).filter(|tile| walls.solid[*tile] == 0)
}

fn is_in_sight(walls: &Walls, from: Place, to: Place) -> bool {
    let point = |part: f64| (from.0 + (to.0 - from.0) * part, from.1 + (to.1 - from.1) * part);
    (0..=64).all(|step| floor(walls, point(f64::from(step) / 64.0)).is_some())
}

/// Where to head for, on the shortest way to the nearest goal. The search spreads from the goals, and ends at the hero.
fn next_step(walls: &Walls, from: Place, goals: &[Place]) -> Option<Place> {
    let start = floor(walls, from)?;
    let columns = walls.columns as usize;
    let middle = |tile: usize| {
        (((tile % columns) as f64 + 0.5) * walls.tile_width, ((tile / columns) as f64 + 0.5) * walls.tile_height)
    };
    let mut waiting = VecDeque::from_iter(goals.iter().filter_map(|goal| floor(walls, *goal)));
    let mut is_seen = vec![false; walls.solid.len()];
    while let Some(tile) = waiting.pop_front() {
        let (x, y) = middle(tile);
        for (across, down) in [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)] {
            let to = (x + f64::from(across) * walls.tile_width, y + f64::from(down) * walls.tile_height);
            let is_open = floor(walls, (to.0, y)).and(floor(walls, (x, to.1))).is_some();
            let Some(next) = floor(walls, to).filter(|_| is_open) else { continue };
            if next == start || tile == start {
                return Some((x, y));
            }
            if !std::mem::replace(&mut is_seen[next], true) {
                waiting.push_back(next);
            }
        }
    }
    None
}
