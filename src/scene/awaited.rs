//! After a restart, a game of turns stands still until its players are back, so that nobody loses on the clock.

use std::time::Duration;
use vivarium_sim::Room;
use vivarium_sync::UserId;

/// Under the time after which a gate gives up on a join, as those who are back wait too.
const PATIENCE: Duration = Duration::from_secs(9);
const POLL: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Awaited {
    users: Vec<UserId>,
    until: Option<Duration>,
}

impl Awaited {
    pub fn of(room: &Room) -> Self {
        let has_clock = room.manifest().controls.turns && room.result().is_none();
        let players = room.roster().filter(|player| has_clock && player.role.is_person_playing());
        Self { users: players.map(|player| player.user).collect(), until: None }
    }

    pub fn note(&mut self, user: UserId) {
        self.users.retain(|other| *other != user);
    }

    pub fn holds(&mut self, now: Duration) -> bool {
        if now >= *self.until.get_or_insert(now + PATIENCE) {
            self.users.clear();
        }
        !self.users.is_empty()
    }

    /// How long until [`holds`](Self::holds) is worth asking again.
    pub fn poll(&self) -> Duration {
        if self.users.is_empty() { Duration::ZERO } else { POLL }
    }
}
