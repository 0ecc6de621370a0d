//! Plays a replay, and keeps what each tick had as tables of numbers.

use crate::columns::Columns;
use crate::{games, value_error};
use anyhow::ensure;
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use vivarium_client::{News, by_name};
use vivarium_replay::{Log, Playback};
use vivarium_sim::{Entry, Room};
use vivarium_sync::fields::json;
use vivarium_sync::{Event, Input, Manifest, Notice, PlayerId, Tick, Value, to_units};

/// The most numbers in all the tables, which take 8 bytes each.
const MAX_NUMBERS: usize = 128 << 20;
const MAX_EVENTS: usize = 1 << 20;

/// Each table is its rows, one after another.
#[derive(Default)]
struct Tables {
    bodies: Vec<f64>,
    seats: Vec<f64>,
    rooms: Vec<f64>,
    inputs: Vec<f64>,
    /// A reload can add to these, so each table has places in them.
    kinds: Vec<String>,
    input_names: Vec<String>,
    players: BTreeMap<u32, String>,
    events: Vec<Value>,
}

fn place_of(name: &str, names: &mut Vec<String>) -> f64 {
    let place = names.iter().position(|known| known == name).unwrap_or_else(|| {
        names.push(name.into());
        names.len() - 1
    });
    place as f64
}

impl Tables {
    /// `columns` are those of bodies, seats and the room.
    fn add_state(&mut self, room: &Room, columns: &[Columns; 3]) {
        let scene = room.scene(None, false);
        let (manifest, tick) = (&scene.manifest, scene.tick as f64);
        for body in &scene.bodies {
            let [x, y] = body.position.to_units();
            let [vx, vy] = body.velocity.to_units().map(|step| step * f64::from(manifest.tick_rate));
            let kind = place_of(manifest.kind_name(body.kind), &mut self.kinds);
            let owner = body.owner.map_or(0, |owner| owner.0).into();
            self.bodies.extend([tick, body.id.0 as f64, kind, owner, x, y, vx, vy, to_units(body.size)]);
            columns[0].write(&body.fields(manifest), |number| self.bodies.push(number));
        }
        let scores =
            room.notices().find_map(|notice| if let Notice::Scores(scores) = notice { Some(scores) } else { None });
        for (player, _) in room.players().iter() {
            let score = scores.into_iter().flatten().find(|score| score.player == player);
            self.seats.extend([tick, player.0.into(), score.map_or(f64::NAN, |score| score.points as f64)]);
            columns[1].write(&scene.seat_fields(player), |number| self.seats.push(number));
        }
        self.rooms.push(tick);
        columns[2].write(&scene.room_fields(), |number| self.rooms.push(number));
    }

    fn add_input(&mut self, tick: Tick, player: PlayerId, input: &Input, manifest: &Manifest) {
        let mut add = |name: &str, [x, y]: [f64; 2]| {
            self.inputs.extend([tick as f64, player.0.into(), place_of(name, &mut self.input_names), x, y]);
        };
        match input {
            Input::Steer(velocity) => add("steer", velocity.to_units()),
            Input::Look(point) => add("look", point.to_units()),
            Input::Act { action, .. } => {
                add(
                    manifest.controls.all_actions().nth(usize::from(*action)).map_or("?", String::as_str),
                    [f64::NAN; 2],
                );
            }
            Input::Paint { cells, alive } => {
                cells.iter().for_each(|&(column, row)| {
                    add(if *alive { "paint" } else { "erase" }, [column.into(), row.into()])
                });
            }
            Input::Game(bytes) => match manifest.read_command(bytes) {
                Ok((place, arguments)) => {
                    let point =
                        vivarium_sync::fields::as_point(&arguments).map_or([f64::NAN; 2], |point| point.to_units());
                    add(&manifest.controls.commands[place].name, point);
                }
                Err(_) => add("bytes", [f64::NAN; 2]),
            },
            _ => {}
        }
    }

    fn add_event(&mut self, tick: Tick, event: &Event) {
        if let Event::Joined { player, name, .. } = event {
            self.players.insert(player.0, name.clone());
        }
        let mut json = by_name::news(&News::Event { tick, event: event.clone() }, None);
        json["sentence"] =
            vivarium_sync::words::event_text(event, &|player| self.players.get(&player.0).cloned()).into();
        self.events.push(json);
    }
}

/// Gives JSON that describes the replay, and its tables.
fn read(path: &Path, start: Tick, stop: Tick, every: Tick) -> anyhow::Result<(String, [Vec<f64>; 4])> {
    ensure!(every > 0, "`every` must be at least 1");
    let mut playback = Playback::new(&vivarium_script::with_luau(games::built_in()), Log::open(path)?)?;
    if start > playback.room().tick() {
        playback.seek(start)?;
    }
    let manifest = playback.room().manifest().clone();
    let [bodies, seats, rooms] =
        [&manifest.body_fields, &manifest.seat_fields, &manifest.room_fields].map(|fields| Columns::of(fields, ""));
    let columns = [bodies?, seats?, rooms?];
    let mut tables =
        Tables { kinds: manifest.kinds.iter().map(|kind| kind.name.clone()).collect(), ..Tables::default() };
    tables.players.extend(playback.room().roster().map(|player| (player.id.0, player.name.clone())));
    let first = playback.room().tick();
    while playback.room().tick() < stop {
        let room = playback.room();
        playback.events().iter().for_each(|event| tables.add_event(room.tick(), event));
        for entry in playback.entries() {
            if let Entry::Input { player, input, .. } = entry {
                tables.add_input(room.tick(), *player, input, room.manifest());
            }
        }
        if (room.tick() - first).is_multiple_of(every) {
            tables.add_state(room, &columns);
        }
        let numbers = tables.bodies.len() + tables.seats.len() + tables.rooms.len() + tables.inputs.len();
        let fits = numbers <= MAX_NUMBERS && tables.events.len() <= MAX_EVENTS;
        ensure!(
            fits,
            "the replay is too large to read at once, by tick {}: give `start`, `stop` or `every`",
            room.tick()
        );
        if room.tick() + 1 == stop || !playback.step()? {
            break;
        }
    }
    let about = json!({
        "game": manifest.game,
        "room": playback.header().room,
        "tick_rate": manifest.tick_rate,
        "kinds": tables.kinds,
        "input_names": tables.input_names,
        "players": Vec::from_iter(tables.players),
        "events": tables.events,
        "result": playback.room().result(),
        "fields": columns.map(|columns| columns.names),
    });
    Ok((about.to_string(), [tables.bodies, tables.seats, tables.rooms, tables.inputs]))
}

#[pyfunction]
pub fn read_replay(
    py: Python<'_>,
    path: PathBuf,
    start: Tick,
    stop: Tick,
    every: Tick,
) -> PyResult<(String, Vec<Bound<'_, PyArray1<f64>>>)> {
    let (about, tables) = py.detach(|| read(&path, start, stop, every)).map_err(value_error)?;
    Ok((about, tables.into_iter().map(|table| table.into_pyarray(py)).collect()))
}
