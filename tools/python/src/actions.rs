//! What an agent can do: a row of numbers, whose parts come from the game's controls. `docs/training.md` describes them.

use crate::observations::{Layout, Sight};
use anyhow::ensure;
use vivarium_sync::fields::json;
use vivarium_sync::{Input, Manifest, Panel, Type, Value, Vec2, to_units};

/// How many of a panel's buttons can be pressed.
const MAX_BUTTONS: usize = 32;
/// A whole number with a wider range than this is given as a fraction, and rounded.
const MAX_DISCRETE: i128 = 1024;

enum Range {
    /// So many whole numbers, from `start`.
    Discrete { count: usize, start: i64 },
    /// So many numbers, each within these bounds.
    Box { size: usize, low: f64, high: f64 },
}

impl Range {
    const POINT: Self = Self::Box { size: 2, low: -1.0, high: 1.0 };

    fn below(count: usize) -> Self {
        Self::Discrete { count, start: 0 }
    }

    fn width(&self) -> usize {
        if let Self::Box { size, .. } = self { *size } else { 1 }
    }
}

struct Part {
    name: String,
    range: Range,
    /// What each number of a discrete part means, where they have names.
    options: Vec<String>,
}

pub struct Controls {
    parts: Vec<Part>,
    /// The places in the manifest of the commands that an agent can send, each with how many numbers its arguments take.
    commands: Vec<(usize, usize)>,
    /// False in a game of turns whose only moves are its actions, where doing nothing is no move.
    can_skip_action: bool,
    has_panel: bool,
    board_columns: i32,
}

/// Adds the parts for an argument that an agent [can give](can_give).
fn add_argument(path: &str, type_: &Type, layout: &Layout, seats: usize, parts: &mut Vec<Part>) {
    let mut options = Vec::new();
    let range = match *type_ {
        Type::Optional(ref inner) if can_give(inner) => return add_argument(path, inner, layout, seats, parts),
        Type::Record(ref members) => {
            for (key, member) in members {
                add_argument(&format!("{path}.{key}"), member, layout, seats, parts);
            }
            return;
        }
        Type::Int { least, most } if i128::from(most) - i128::from(least) < MAX_DISCRETE => {
            Range::Discrete { count: (most - least + 1) as usize, start: least }
        }
        Type::Int { least, most } => Range::Box { size: 1, low: least as f64, high: most as f64 },
        Type::Flag => Range::below(2),
        Type::Choice(ref names) => {
            options.clone_from(names);
            Range::below(names.len())
        }
        Type::Point => Range::POINT,
        Type::Body => Range::below(layout.max_bodies.max(1)),
        Type::Player => Range::Discrete { count: seats, start: 1 },
        _ => return,
    };
    parts.push(Part { name: path.into(), range, options });
}

/// False if a value of this type needs a text or a list. An optional one can always be left out.
fn can_give(type_: &Type) -> bool {
    match type_ {
        Type::Text { .. } | Type::List { .. } => false,
        Type::Record(members) => members.iter().all(|(_, member)| can_give(member)),
        _ => true,
    }
}

fn next(numbers: &mut &[f64]) -> f64 {
    numbers.split_off_first().copied().unwrap_or_default()
}

fn next_pair(numbers: &mut &[f64], scale: f64) -> Vec2 {
    let [x, y] = [next(numbers), next(numbers)].map(|number| number.clamp(-1.0, 1.0) * scale);
    Vec2::from_units(x, y)
}

/// It follows [`add_argument`], case by case.
fn read_argument(type_: &Type, numbers: &mut &[f64], sight: &Sight, manifest: &Manifest) -> Value {
    match type_ {
        Type::Optional(inner) if can_give(inner) => read_argument(inner, numbers, sight, manifest),
        Type::Record(members) => {
            let member =
                |(key, member): &(String, Type)| (key.clone(), read_argument(member, numbers, sight, manifest));
            Value::Object(members.iter().map(member).collect())
        }
        Type::Int { least, most } => (next(numbers).round() as i64).clamp(*least, *most).into(),
        Type::Flag => (next(numbers) != 0.0).into(),
        Type::Choice(names) => json!(names.get(next(numbers) as usize)),
        Type::Point => {
            let reach = to_units(manifest.view.min(2 * manifest.world.x.max(manifest.world.y))) / 2.0;
            json!((sight.centre + next_pair(numbers, reach)).max(Vec2::ZERO).min(manifest.world - Vec2::splat(1)))
        }
        Type::Body => json!(sight.bodies.get(next(numbers) as usize)),
        Type::Player => (next(numbers) as u32).into(),
        _ => Value::Null,
    }
}

impl Controls {
    pub fn of(manifest: &Manifest, layout: &Layout, seats: usize) -> anyhow::Result<Self> {
        let controls = &manifest.controls;
        let mut arguments = Vec::new();
        let mut commands = Vec::new();
        for (place, command) in controls.commands.iter().enumerate() {
            if !command.is_for_panels && can_give(&command.arguments) {
                let first = arguments.len();
                add_argument(&format!("command.{}", command.name), &command.arguments, layout, seats, &mut arguments);
                commands.push((place, arguments[first..].iter().map(|part| part.range.width()).sum()));
            }
        }
        let has_panel = controls.commands.iter().any(|command| command.is_for_panels)
            && manifest.seat_fields.iter().any(|field| field.name == Panel::FIELD);
        let can_skip_action = !controls.turns || controls.paint || has_panel || !commands.is_empty();
        let plain = |name: &str, range| Part { name: name.into(), range, options: Vec::new() };
        let choice = |name: &str, can_skip: bool, names: Vec<String>| {
            let options = Vec::from_iter(can_skip.then(|| "none".into()).into_iter().chain(names));
            Part { name: name.into(), range: Range::below(options.len()), options }
        };
        let command_names = commands.iter().map(|(place, _)| controls.commands[*place].name.clone()).collect();
        let parts = [
            controls.steer.then(|| plain("steer", Range::POINT)),
            (!controls.actions.is_empty()).then(|| choice("action", can_skip_action, controls.actions.clone())),
            controls.paint.then(|| plain("paint", Range::below(1 + (layout.board.x * layout.board.y) as usize))),
            has_panel.then(|| plain("button", Range::below(1 + MAX_BUTTONS))),
            (!commands.is_empty()).then(|| choice("command", true, command_names)),
        ];
        let parts = Vec::from_iter(parts.into_iter().flatten().chain(arguments));
        ensure!(
            !parts.is_empty(),
            "an agent can do nothing in this game: it has no steering, actions or commands without texts and lists"
        );
        Ok(Self { parts, commands, can_skip_action, has_panel, board_columns: layout.board.x.max(1) })
    }

    pub fn width(&self) -> usize {
        self.parts.iter().map(|part| part.range.width()).sum()
    }

    pub fn describe(&self) -> Value {
        let describe = |Part { name, range, options }: &Part| match range {
            Range::Discrete { count, start } => json!({"name": name, "count": count, "start": start, "names": options}),
            Range::Box { size, low, high } => {
                json!({"name": name, "size": size, "low": low, "high": high, "names": options})
            }
        };
        self.parts.iter().map(describe).collect()
    }

    /// A number of a box that is out of bounds is not refused, but taken as the bound.
    pub fn check(&self, mut row: &[f64]) -> anyhow::Result<()> {
        for Part { name, range, .. } in &self.parts {
            for number in (0..range.width()).map(|_| next(&mut row)) {
                ensure!(number.is_finite(), "the action's `{name}` is {number}");
                if let Range::Discrete { count, start } = *range {
                    let last = start + (count - 1) as i64;
                    let fits = number.fract() == 0.0 && (start..=last).contains(&(number as i64));
                    ensure!(fits, "the action's `{name}` must be a whole number from {start} to {last}, not {number}");
                }
            }
        }
        Ok(())
    }

    /// `row` has been checked. A command that is aimed at an empty row of the bodies is not sent.
    pub fn inputs(&self, mut row: &[f64], sight: &Sight, manifest: &Manifest) -> Vec<Input> {
        let controls = &manifest.controls;
        let row = &mut row;
        let chosen = |row: &mut &[f64], can_skip: bool| (next(row) as usize).checked_sub(can_skip.into());
        let mut inputs = Vec::new();
        if controls.steer {
            inputs.push(Input::Steer(next_pair(row, to_units(sight.top_speed))));
        }
        if !controls.actions.is_empty() {
            let action = chosen(row, self.can_skip_action);
            inputs.extend(action.map(|action| Input::Act { action: action as u16, step: sight.turn }));
        }
        if controls.paint
            && let Some(place) = chosen(row, true)
        {
            let cell = sight.corner + Vec2::new(place as i32 % self.board_columns, place as i32 / self.board_columns);
            inputs.push(Input::Paint { cells: vec![(cell.x, cell.y)], alive: true });
        }
        if self.has_panel {
            let line = chosen(row, true).and_then(|place| sight.buttons.get(place)?.command.as_deref());
            inputs.extend(line.and_then(|line| manifest.command_from_text(line).ok()));
        }
        if !self.commands.is_empty()
            && let Some(place) = chosen(row, true)
        {
            let skipped = self.commands[..place].iter().map(|(_, width)| width).sum::<usize>();
            let command = &controls.commands[self.commands[place].0];
            let arguments = read_argument(&command.arguments, &mut &row[skipped..], sight, manifest);
            inputs.extend(manifest.command(&command.name, arguments).ok());
        }
        if let Some(first) = inputs.iter().position(|input| input.is_timed(manifest)) {
            inputs.insert(first, Input::Saw(sight.tick));
        }
        inputs
    }
}
