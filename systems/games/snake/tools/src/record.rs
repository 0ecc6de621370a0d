//! Judges a King of Bots record afresh.
//!
//! A record is a JSON object with `map`, `a_steps` and `b_steps`. Case and underscores in a key do not count, since the
//! original's database and its API spell them differently.

use anyhow::{Context, bail, ensure};
use serde_json::{Map, Value};
use vivarium_bots::Cause;
use vivarium_matches::{Ending, Episode, Format};
use vivarium_sim::{Game, Games};
use vivarium_snake::{Board, Side, Snake};
use vivarium_sync::Input;

const MAX_NAME_CHARS: usize = 40;

/// What came of a record.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Imported {
    /// It has the replay.
    pub ending: Ending,
    /// The record's own `loser`.
    pub recorded_loser: Option<String>,
    /// The steps that the record holds after the end of the game.
    pub unplayed: u64,
}

impl Imported {
    /// `line` is one record, and `unix_ms` the time that its replay gives as its start.
    pub fn judge(games: &Games, line: &[u8], unix_ms: u64) -> anyhow::Result<Self> {
        let record = Record::parse(line)?;
        let rows = record.small_number("rows")?.unwrap_or(13);
        let columns = record.small_number("columns")?.unwrap_or(14);
        let board = Board::from_map(&flattened(record.required("map")?), rows, columns);
        let board = board.map_err(|error| anyhow::anyhow!("the map {error}"))?;
        record.check_starts(&board)?;
        let moves = [record.moves("a_steps")?, record.moves("b_steps")?];
        let names = [record.name("a_name", "blue"), record.name("b_name", "orange")];

        let rules = format!("rows = {rows}\ncolumns = {columns}\nmap = '{}'", board.to_map());
        let format = Format::new(games, Snake::NAME, &rules)?;
        let mut duel = Episode::new(&format, 0, &[&names[0], &names[1]], Some(unix_ms))?;
        let ending = loop {
            let step = duel.next_tick();
            let act = |way: u8| vec![Input::Act { action: way.into(), step: Some(step) }];
            let reply = |moves: &Vec<Move>| moves.get(step as usize - 1).copied().unwrap_or(MISSING).map(act);
            if let Some(ending) = duel.play(moves.iter().map(reply).enumerate().collect())? {
                break ending;
            }
        };
        let unplayed = (moves[0].len().max(moves[1].len()) as u64).saturating_sub(ending.ticks);
        Ok(Self { ending, recorded_loser: record.get("loser").and_then(Value::as_str).map(Into::into), unplayed })
    }

    /// `A`, `B` or `all`, as King of Bots has it.
    pub fn loser(&self) -> String {
        self.ending.winner().map_or("all".into(), |winner| Side::BOTH[winner].other().to_string())
    }
}

type Move = Result<u8, Cause>;

const MISSING: Move = Err(Cause::Timeout);
const INVALID: Move = Err(Cause::BadMove);

struct Record(Map<String, Value>);

fn plain(key: &str) -> String {
    key.trim().replace('_', "").to_lowercase()
}

impl Record {
    fn parse(line: &[u8]) -> anyhow::Result<Self> {
        match serde_json::from_slice(line) {
            Ok(Value::Object(keys)) => Ok(Self(keys.into_iter().map(|(key, value)| (plain(&key), value)).collect())),
            Ok(_) => bail!("a record must be a JSON object, one to a line"),
            Err(error) => {
                // The parser saw one line, so its own line number would mislead.
                let problem = error.to_string().replace(" at line 1 column", " at column");
                bail!("it is not a whole JSON object on one line: {problem}")
            }
        }
    }

    fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(&plain(key))
    }

    fn required(&self, key: &str) -> anyhow::Result<&Value> {
        self.get(key).with_context(|| format!("it has no `{key}`"))
    }

    fn small_number(&self, key: &str) -> anyhow::Result<Option<u8>> {
        let read =
            |value| flattened(value).trim().parse().ok().with_context(|| format!("`{key}` must be from 0 to 64"));
        self.get(key).filter(|value| !value.is_null()).map(read).transpose()
    }

    fn name(&self, key: &str, default: &str) -> String {
        self.get(key).and_then(Value::as_str).unwrap_or(default).chars().take(MAX_NAME_CHARS).collect()
    }

    /// A record with other starts would be judged wrongly, and nothing would show it.
    fn check_starts(&self, board: &Board) -> anyhow::Result<()> {
        let [a, b] = Side::BOTH.map(|side| board.start(side));
        for (key, ours) in [("a_sx", a.row), ("a_sy", a.column), ("b_sx", b.row), ("b_sy", b.column)] {
            let given = self.small_number(key)?.unwrap_or(ours);
            ensure!(given == ours, "`{key}` is {given}, but snakes start in the corners, where it is {ours}");
        }
        Ok(())
    }

    fn moves(&self, key: &str) -> anyhow::Result<Vec<Move>> {
        let digit = |c: char| c.to_digit(4).map_or(INVALID, |way| Ok(way as u8));
        let item = |item: &Value| match (item, flattened(item).trim().parse()) {
            (Value::Null, _) => MISSING,
            (_, Ok(c)) => digit(c),
            (_, Err(_)) => INVALID,
        };
        Ok(match self.required(key)? {
            Value::Null => Vec::new(),
            Value::String(text) => {
                text.chars().filter(|&c| !c.is_whitespace() && !"[](),".contains(c)).map(digit).collect()
            }
            Value::Array(items) => items.iter().map(item).collect(),
            _ => bail!("`{key}` must be a string of digits, in quotes, or an array"),
        })
    }
}

/// The text of a value, or of all the values in an array and the arrays within it.
fn flattened(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(flattened).collect(),
        other => other.to_string(),
    }
}
