//! Reads how a game says that bots compete at it.

use super::{Blueprint, Spec};
use crate::api::MAX_SECONDS;
use crate::plain::Plain;
use vivarium_sim::Contest;

/// The game's rules and its tick rate must have been read.
pub fn read(blueprint: &Blueprint, spec: Spec) -> Result<Contest, String> {
    spec.with_keys(&["seats", "teams", "seconds", "rules"])?;
    let count = |spec: Spec| spec.small().map(u32::from);
    let mut contest = Contest::usual(blueprint.tick_rate);
    contest.is_declared = true;
    contest.seats = spec.get("seats").or(contest.seats, count)?;
    contest.teams = spec.get("teams").optional(count)?;
    contest.ticks =
        spec.get("seconds").or(contest.ticks, |seconds| Ok(blueprint.ticks(seconds.number(0.0..=MAX_SECONDS)?)))?;
    let mut rules = toml::Table::new();
    for given in spec.get("rules").parts()? {
        let known = || blueprint.rules.iter().map(|rule| rule.name.as_str()).chain(["map"]);
        match blueprint.rules.iter().find(|rule| rule.name == given.name) {
            Some(rule) => rule.check(given.value)?,
            None if given.name == "map" => drop(given.text()?),
            None => return Err(crate::names::unknown("rule", given.name, known())),
        }
        let value = match given.value {
            Plain::Flag(flag) => (*flag).into(),
            Plain::Number(number) => given.value.whole().map_or((*number).into(), toml::Value::from),
            _ => given.text()?.into(),
        };
        rules.insert(given.name.into(), value);
    }
    contest.rules = rules.to_string();
    contest.check().map(|()| contest)
}
