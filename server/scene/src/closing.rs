//! When a room's life is over.

use crate::RoomPlan;
use std::time::Duration;
use vivarium_sim::Room;
use vivarium_sync::Role;

/// How long a result stays on show: to those who are there, and for anyone who is on the way.
const RESULT_WATCHED: Duration = Duration::from_secs(10);
const RESULT_UNWATCHED: Duration = Duration::from_secs(2);
/// How long a room on demand lasts with no client: while it has free seats, and while bots fill them all.
const DESERTED: Duration = Duration::from_secs(30);
const LEFT_TO_BOTS: Duration = Duration::from_secs(600);
/// A party may step out of its instance for this long.
const INSTANCE_DESERTED: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Closing {
    result_since: Option<Duration>,
    deserted_since: Option<Duration>,
    sleeps_until: Option<Duration>,
}

impl Closing {
    /// A party's instance that everyone has left need not tick until this time, when it closes.
    pub fn sleeps_until(&self) -> Option<Duration> {
        self.sleeps_until
    }

    /// Call it after each tick.
    pub fn is_due(&mut self, now: Duration, room: &Room, plan: &RoomPlan) -> bool {
        let has_clients = room.players().has_clients();
        self.deserted_since = self.deserted_since.or(Some(now)).filter(|_| !has_clients);
        self.result_since = self.result_since.or(room.result().map(|_| now));
        let may_sleep = plan.party_instance().is_some() && self.result_since.is_none();
        self.sleeps_until = self.deserted_since.filter(|_| may_sleep).map(|since| since + INSTANCE_DESERTED);
        if let Some(since) = self.result_since {
            return now >= since + if has_clients { RESULT_WATCHED } else { RESULT_UNWATCHED };
        }
        let is_full = room.players().count(Role::Bot) >= plan.spec.max_players as usize;
        let patience = match plan.party_instance() {
            Some(_) => INSTANCE_DESERTED,
            None if is_full => LEFT_TO_BOTS,
            None => DESERTED,
        };
        plan.on_demand && plan.pairing().is_none() && self.deserted_since.is_some_and(|since| now >= since + patience)
    }
}
