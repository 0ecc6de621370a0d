//! The rules of a party's instance or of a matched game: those of its room, with its own over them.

use anyhow::{bail, ensure};
use vivarium_sim::{Games, LUAU_RULE, RoomSpec, SCRIPT_RULE};

/// They are kept in the room's marker, which every node of a cluster holds.
const MAX_BYTES: usize = 4096;

/// The rules of a new instance of a room of `spec`, or why it cannot have `own`. It blocks.
pub fn resolve_instance_rules(games: &Games, spec: &RoomSpec, own: &str) -> anyhow::Result<String> {
    ensure!(own.len() <= MAX_BYTES, "they are over the limit of {MAX_BYTES} bytes");
    if own.trim().is_empty() {
        return Ok(spec.rules.clone());
    }
    Ok(games.spec(&spec.game, &merged(spec, own)?)?.rules)
}

/// The rules that a room is to have while its family has those of `spec`. A later version of the game may refuse its `own`.
/// They are then left unresolved, so that the room refuses that version, and says why.
pub fn rules_over(games: &Games, spec: &RoomSpec, own: &str) -> String {
    let resolved = resolve_instance_rules(games, spec, own);
    resolved.or_else(|_| merged(spec, own)).unwrap_or_else(|_| spec.rules.clone())
}

fn merged(spec: &RoomSpec, own: &str) -> anyhow::Result<String> {
    let own: toml::Table = match own.parse() {
        Ok(own) => own,
        Err(error) => bail!("they are not TOML: {}", toml::de::Error::message(&error)),
    };
    ensure!(!own.contains_key(LUAU_RULE) && !own.contains_key(SCRIPT_RULE), "they cannot replace the game's script");
    let mut rules: toml::Table = spec.rules.parse()?;
    rules.extend(own);
    Ok(rules.to_string())
}
