//! A game of turns stands still until its players are there, so that nobody loses on the clock: after a restart, and
//! before a game between known sides.

use crate::Pairing;
use std::time::Duration;
use vivarium_sim::Room;
use vivarium_sync::UserId;

/// This is less than the time after which a gate gives up on a join, as those who have come wait too.
const FOR_A_PLAYER: Duration = Duration::from_secs(15);
/// A bot's owner may want to see the first move.
const FOR_AN_OWNER: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Awaited {
    /// Each user who is still missing, and how long they are waited for.
    users: Vec<(UserId, Duration)>,
    since: Option<Duration>,
}

impl Awaited {
    pub fn after_restart(room: &Room) -> Self {
        let has_clock = room.manifest().controls.turns && room.result().is_none();
        let players = room.roster().filter(|player| has_clock && player.role.is_person_playing());
        Self { users: players.map(|player| (player.user, FOR_A_PLAYER)).collect(), since: None }
    }

    pub fn sides(pairing: &Pairing) -> Self {
        let patience = |(user, by_bot)| (user, if by_bot { FOR_AN_OWNER } else { FOR_A_PLAYER });
        Self { users: pairing.accounts().map(patience).collect(), since: None }
    }

    pub fn note(&mut self, user: UserId) {
        self.users.retain(|(other, _)| *other != user);
    }

    pub fn holds(&mut self, now: Duration) -> bool {
        let since = *self.since.get_or_insert(now);
        self.users.retain(|(_, patience)| now < since + *patience);
        !self.users.is_empty()
    }

    /// How long until [`holds`](Self::holds) is worth asking again.
    pub fn poll(&self) -> Duration {
        if self.users.is_empty() { Duration::ZERO } else { POLL }
    }
}
