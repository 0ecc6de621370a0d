//! What all the games of a contest have in common.

use anyhow::Context;
use vivarium_sim::{Contest, Games, RoomSpec};

/// A game under the rules of its contest.
#[derive(Clone)]
pub struct Format {
    pub games: Games,
    pub spec: RoomSpec,
    pub contest: Contest,
}

fn overlaid(under: &str, over: &str) -> anyhow::Result<String> {
    let mut rules: toml::Table = under.parse().context("the rules are not TOML")?;
    rules.extend(over.parse::<toml::Table>().context("the rules are not TOML")?);
    Ok(rules.to_string())
}

/// The rules that a contest sets for games with no server.
fn rules_of(contest: &Contest) -> anyhow::Result<String> {
    overlaid(&contest.rules, contest.lockstep.map_or("", |lockstep| lockstep.rules))
}

impl Format {
    /// `rules` is the TOML of a `rules` table. Its keys take the place of the contest's own.
    pub fn new(games: &Games, game: &str, rules: &str) -> anyhow::Result<Self> {
        let contest = games.contest(&games.spec(game, rules)?)?;
        Self::under(games, game, &overlaid(&rules_of(&contest)?, rules)?)
    }

    /// The rules of a live room, but for those that the contest sets.
    pub fn of_room(games: &Games, live: &RoomSpec) -> anyhow::Result<Self> {
        Self::under(games, &live.game, &overlaid(&live.rules, &rules_of(&games.contest(live)?)?)?)
    }

    fn under(games: &Games, game: &str, rules: &str) -> anyhow::Result<Self> {
        let spec = games.spec(game, rules)?;
        let contest = games.contest(&spec)?;
        let spec = RoomSpec { max_players: contest.seats, max_spectators: 0, ..spec };
        Ok(Self { games: games.clone(), spec, contest })
    }

    /// What people call the time of a move: `step` in a game in which each tick plays one, and otherwise `tick`.
    pub fn unit(&self) -> &'static str {
        if self.contest.lockstep.is_some() { "step" } else { "tick" }
    }
}
