//! The answer to `get-game`: all that stays the same while a room lasts.

use super::bindings::exports::vivarium::bot::host as wit;
use vivarium_sync::{Command, Field, Manifest, Panel, Type, Walls, to_units};

/// The work of making one string or record and copying it to the bot, as a number of bytes.
const PIECE_BYTES: usize = 100;

/// Gives the game, and the bytes that the bot is charged for.
pub(crate) fn describe(manifest: &Manifest) -> (wit::Game, usize) {
    let is_panel = |field: &Field| field.name == Panel::FIELD && Type::of::<Panel>().as_ref() == Ok(&field.type_);
    let game = wit::Game {
        name: manifest.game.clone(),
        width: to_units(manifest.world.x),
        height: to_units(manifest.world.y),
        ticks_per_second: manifest.tick_rate,
        cell_size: to_units(manifest.cell.unwrap_or(0)),
        kinds: manifest.kinds.iter().map(|kind| kind.name.clone()).collect(),
        actions: manifest.controls.actions.clone(),
        commands: manifest.controls.commands.iter().map(command).collect(),
        body_fields: fields(&manifest.body_fields),
        seat_fields: fields(manifest.seat_fields.iter().filter(|field| !is_panel(field))),
        room_fields: fields(&manifest.room_fields),
        walls: manifest.walls.as_ref().map(walls),
    };
    let bytes = charge(&game);
    (game, bytes)
}

fn charge(game: &wit::Game) -> usize {
    let parameters = game.commands.iter().flat_map(|command| &command.parameters);
    let declared = parameters.chain(&game.body_fields).chain(&game.seat_fields).chain(&game.room_fields);
    let declared = declared.flat_map(|declaration| {
        let options = if let wit::ValueType::Choice(names) = &declaration.holds { &names[..] } else { &[] };
        options.iter().chain([&declaration.name])
    });
    let names =
        declared.chain(&game.kinds).chain(&game.actions).chain(game.commands.iter().map(|command| &command.name));
    names.map(|name| PIECE_BYTES + name.len()).sum::<usize>() + game.walls.as_ref().map_or(0, |walls| walls.solid.len())
}

fn command(command: &Command) -> wit::CommandType {
    let mut parameters = Vec::new();
    for (name, type_) in command.parameters() {
        declare(name, type_, &mut parameters);
    }
    wit::CommandType { name: command.name.clone(), parameters, is_for_panels: command.is_for_panels }
}

fn fields<'a>(fields: impl IntoIterator<Item = &'a Field>) -> Vec<wit::Declaration> {
    let mut declarations = Vec::new();
    for field in fields {
        declare(&field.name, &field.type_, &mut declarations);
    }
    declarations
}

/// Adds the declaration of a value, and then those of its parts.
fn declare(path: &str, type_: &Type, declarations: &mut Vec<wit::Declaration>) {
    let lengths = |least: u16, most: u16| wit::Bounds { least: least.into(), most: most.into() };
    let holds = match *type_.required() {
        Type::Int { least, most } => wit::ValueType::Number(wit::Bounds { least, most }),
        Type::Marker | Type::Flag => wit::ValueType::Flag,
        Type::Choice(ref names) => wit::ValueType::Choice(names.clone()),
        Type::Text { least, most } => wit::ValueType::Text(lengths(least, most)),
        Type::Point => wit::ValueType::Point,
        Type::Body => wit::ValueType::Body,
        Type::Player => wit::ValueType::Player,
        Type::List { least, most, .. } => wit::ValueType::Items(lengths(least, most)),
        _ => wit::ValueType::Parts,
    };
    let is_optional = matches!(type_, Type::Optional(_) | Type::Marker);
    declarations.push(wit::Declaration { name: path.into(), holds, is_optional });
    match type_.required() {
        Type::List { item, .. } => declare(&format!("{path}.*"), item, declarations),
        Type::Record(parts) => {
            parts.iter().for_each(|(name, part)| declare(&format!("{path}.{name}"), part, declarations))
        }
        _ => {}
    }
}

fn walls(walls: &Walls) -> wit::Walls {
    let row_of = |row| (0..walls.columns().into()).map(move |column| u8::from(walls.is_solid(column, row)));
    wit::Walls {
        tile_width: to_units(walls.tile().x),
        tile_height: to_units(walls.tile().y),
        columns: walls.columns().into(),
        rows: walls.rows().into(),
        solid: (0..walls.rows().into()).flat_map(row_of).collect(),
    }
}
