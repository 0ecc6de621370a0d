//! Keeps a party together. Each member asks for the game, and the party is matched once they all have. A game of two
//! seats takes everyone alone.

use super::lineups::{Group, Shape};
use super::{MatchRequest, Matchmaker, State, Waiting};
use std::collections::BTreeMap;
use std::time::Duration;
use vivarium_base::error::{ServerResult, require};
use vivarium_base::lock;
use vivarium_scene::Ladder;
use vivarium_sync::UserId;
use vivarium_sync::chat::Note;
use vivarium_sync::refusal::NoteKind;

pub(super) fn shape_of(ladder: &Ladder) -> Shape {
    let teams = ladder.contest.teams.unwrap_or(1) as usize;
    Shape { teams, team_size: ladder.contest.seats as usize / teams }
}

/// A party has waited since the last of its members asked.
pub(super) fn group_of(now: Duration, members: &[&Waiting]) -> Group {
    Group {
        size: members.len(),
        rating: members.iter().map(|member| member.seeker.rating).sum::<f64>() / members.len() as f64,
        waited: now.saturating_sub(ready_since(members)),
    }
}

fn ready_since(members: &[&Waiting]) -> Duration {
    members.iter().map(|member| member.since).max().unwrap_or_default()
}

impl Matchmaker {
    /// The others of the seeker's party, without those who have asked for a game alone.
    fn companions(&self, state: &State, seeker: &MatchRequest, seats: u32) -> Vec<(UserId, String)> {
        if seeker.is_alone || seats == 2 {
            return Vec::new();
        }
        let mut members = lock(&self.presence.state).parties.members(seeker.user);
        members.retain(|(user, _)| {
            *user != seeker.user && state.waiting.get(user).is_none_or(|other| !other.seeker.is_alone)
        });
        members
    }

    /// The companions who do not wait for the same game.
    pub(super) fn missing(&self, state: &State, Waiting { seeker, seats, .. }: &Waiting) -> Vec<(UserId, String)> {
        let mut companions = self.companions(state, seeker, *seats);
        companions.retain(|(user, _)| state.waiting.get(user).is_none_or(|other| other.seeker.game != seeker.game));
        companions
    }

    pub(super) fn require_party_fits(&self, state: &State, ladder: &Ladder, seeker: &MatchRequest) -> ServerResult<()> {
        let size = 1 + self.companions(state, seeker, ladder.contest.seats).len();
        let most = shape_of(ladder).team_size;
        let place = if ladder.contest.teams.is_some() { "team" } else { "game" };
        require!(
            size <= most,
            Conflict,
            "your party has {size} members, and a {place} of {} has {most}: make it smaller, or ask for a game without it",
            ladder.name()
        );
        Ok(())
    }

    /// Tells the companions that they are waited for.
    pub(super) fn call_party(&self, state: &State, ladder: &Ladder, waiting: &Waiting) {
        for (user, _) in self.missing(state, waiting) {
            let text =
                format!("{} wants a game of {} with your party: ask for one too", waiting.seeker.name, ladder.name());
            self.presence.tell(user, Note::personal(NoteKind::Challenge, text));
        }
    }

    /// The parties of which all wait for this game, and those who wait alone, with the longest wait first.
    pub(super) fn ready_parties<'a>(&self, state: &'a State, game: &str) -> Vec<Vec<&'a Waiting>> {
        let mut by_lowest_id = BTreeMap::<UserId, Vec<&Waiting>>::new();
        for waiting in state.waiting.values().filter(|waiting| waiting.seeker.game == game) {
            let companions = self.companions(state, &waiting.seeker, waiting.seats);
            let is_there =
                |(user, _): &(UserId, String)| state.waiting.get(user).is_some_and(|other| other.seeker.game == game);
            if companions.iter().all(is_there) {
                let lowest = companions.iter().map(|(user, _)| *user).fold(waiting.seeker.user, UserId::min);
                by_lowest_id.entry(lowest).or_default().push(waiting);
            }
        }
        let mut parties = Vec::from_iter(by_lowest_id.into_values());
        parties.iter_mut().for_each(|members| members.sort_by_key(|member| (member.since, member.seeker.user)));
        parties.sort_by_key(|members| ready_since(members));
        parties
    }
}
