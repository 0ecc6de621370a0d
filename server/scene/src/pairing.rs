//! A game between known sides: who sits where, when it ends, and who has done best.

use serde::{Deserialize, Serialize};
use vivarium_api::{Appointment, GameKind, TimeLimit};
use vivarium_sim::{Cutoff, Entry, Room, places};
use vivarium_store::{Competitor, Placing};
use vivarium_sync::{PlayerId, Role, UserId};

/// Its result is stored before anyone sees it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pairing {
    pub instance: u64,
    pub kind: GameKind,
    /// They take the room's first seats, in this order. Seats go to the teams in turn.
    #[serde(rename = "sides")]
    pub competitors: Vec<Competitor>,
    #[serde(default)]
    pub terms: Terms,
}

/// What a game's contest says of a game in a live room.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Terms {
    pub teams: Option<u32>,
    /// With none, only the game itself ends it, and deals with those who leave or fail.
    pub limit: Option<TimeLimit>,
    /// The contest's rules, which go over the room's own, as TOML.
    pub rules: String,
}

fn player(seat: usize) -> PlayerId {
    PlayerId(seat as u32 + 1)
}

impl Pairing {
    /// Each seat's account, and whether a bot plays for it.
    pub fn accounts(&self) -> impl Iterator<Item = (UserId, bool)> {
        self.competitors.iter().map(|seat| (UserId(seat.account.unwrap_or_default()), seat.bot.is_some()))
    }

    fn side_count(&self) -> usize {
        self.terms.teams.map_or(self.competitors.len(), |teams| teams as usize)
    }

    fn side_of(&self, seat: usize) -> usize {
        seat % self.side_count()
    }

    /// The players of each side.
    fn sides(&self) -> Vec<Vec<PlayerId>> {
        let seats_of = |side| (side..self.competitors.len()).step_by(self.side_count()).map(player).collect();
        (0..self.side_count()).map(seats_of).collect()
    }

    pub fn appointments(&self, room: &str, game: &str) -> impl Iterator<Item = (UserId, Appointment)> {
        self.accounts().enumerate().map(move |(seat, (user, by_bot))| {
            let others = |are_mates: bool| {
                let is_wanted =
                    |other: usize| other != seat && (self.side_of(other) == self.side_of(seat)) == are_mates;
                let wanted = self.competitors.iter().enumerate().filter(|(other, _)| is_wanted(*other));
                Vec::from_iter(wanted.map(|(_, other)| other.name.clone()))
            };
            let appointment = Appointment {
                id: format!("{:016x}", self.instance),
                room: room.into(),
                game: game.into(),
                opponent: others(false).join(", "),
                teammates: others(true),
                limit: self.terms.limit,
                by_bot,
            };
            (user, appointment)
        })
    }

    /// The first entries of the game. `bots` are the joins of those that are bots.
    pub(crate) fn joins(&self, bots: Vec<Entry>) -> Vec<Entry> {
        let mut bots = bots.into_iter();
        let join = |((user, by_bot), seat): ((UserId, bool), &Competitor)| match by_bot {
            true => bots.next(),
            false => Some(Entry::Join { user, name: seat.name.clone(), role: Role::Player }),
        };
        self.accounts().zip(&self.competitors).filter_map(join).collect()
    }

    /// The entry that ends the game in the room's next tick, which has these `entries`, if it is not to go on.
    pub(crate) fn end(&self, room: &Room, entries: &[Entry]) -> Option<Entry> {
        let limit = self.terms.limit.filter(|_| room.tick() > 0 && room.result().is_none())?;
        let stays =
            |&player: &PlayerId| room.players().entity(player).is_some() && !entries.contains(&Entry::Leave { player });
        let mut sides = self.sides();
        sides.iter_mut().for_each(|players| players.retain(stays));
        let cutoff = match sides.iter().filter(|players| !players.is_empty()).count() {
            ..2 => Cutoff::SidesLeft,
            _ if room.tick() + 1 >= limit.ticks => Cutoff::TimeIsUp,
            _ => return None,
        };
        Some(Entry::End { sides, cutoff })
    }

    /// How each seat has fared, as of the tick that had the result. Whoever has left a team that played on comes last.
    pub(crate) fn placings(&self, room: &Room) -> Vec<Placing> {
        let sides = self.sides();
        let places = places(&Vec::from_iter(sides.iter().map(|players| room.merit(players))));
        let is_there = |player: &PlayerId| room.players().entity(*player).is_some();
        let placing = |(seat, competitor): (usize, &Competitor)| {
            let side = self.side_of(seat);
            let has_deserted = !is_there(&player(seat)) && sides[side].iter().any(is_there);
            Placing {
                competitor: competitor.clone(),
                team: self.terms.teams.map(|_| side as u32),
                place: if has_deserted { sides.len() - 1 } else { places[side] },
            }
        };
        self.competitors.iter().enumerate().map(placing).collect()
    }
}
