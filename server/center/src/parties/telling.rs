//! Tells the rooms of persistent games of their players' parties. The bus may drop a post, so each is repeated.

use crate::CenterService;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{MissedTickBehavior, interval, sleep};
use vivarium_base::lock;
use vivarium_bus::Topic;
use vivarium_bus::message::{self, RoomRequest, RoomRequests};
use vivarium_sync::UserId;
use vivarium_world::{Member, Membership, Party};

const REPEAT_INTERVAL: Duration = Duration::from_secs(2);
/// Every so many repeats, and in a center's first few, rooms are told of all their players. That corrects a room which
/// missed the end of a party: while it was down, or as the last center died.
const SWEEP_REPEATS: u64 = 15;
const FIRST_SWEEPS: u64 = 5;
/// Changes that come within this time go in one post.
const REST: Duration = Duration::from_millis(10);
const MAX_USERS_A_POST: usize = 64;

/// All that one user knows of parties.
pub struct View {
    pub party: Option<PartyView>,
    pub inviters: Vec<(UserId, String)>,
}

pub struct PartyView {
    pub id: u64,
    pub leader: UserId,
    pub members: Vec<MemberView>,
}

pub struct MemberView {
    pub user: UserId,
    pub name: String,
    pub is_online: bool,
    pub room: Option<String>,
    pub can_follow: bool,
}

impl From<View> for Membership {
    fn from(View { party, inviters }: View) -> Self {
        let member = |MemberView { user, name, room, .. }| Member { user, name, room };
        let party = party.map(|PartyView { id, leader, members }| Party {
            id,
            leader,
            members: members.into_iter().map(member).collect(),
        });
        Self { party, invited_by: inviters.into_iter().map(|(_, name)| name).collect() }
    }
}

impl CenterService {
    pub(super) fn view_of(&self, user: UserId) -> View {
        let now = self.clock.now();
        let state = lock(&self.presence.state);
        let keys = state.parties.keys_of(user).unwrap_or_default();
        let inviters =
            state.parties.invitations(user).iter().map(|invitation| (invitation.inviter, invitation.name.clone()));
        let inviters = inviters.collect();
        let member = |(user, name)| {
            let known = state.users.get(&user);
            let room = known.and_then(|known| known.room.as_deref()).map(Into::into);
            MemberView {
                user,
                name,
                is_online: known.is_some_and(|known| known.is_online(now)),
                room,
                can_follow: false,
            }
        };
        let mut party = state.parties.party(user).map(|party| state.renamed(party)).map(|party| PartyView {
            id: party.id,
            leader: party.leader,
            members: party.members.into_iter().map(member).collect(),
        });
        // The directory has a lock of its own, and nothing holds both.
        drop(state);
        for member in party.iter_mut().flat_map(|party| &mut party.members) {
            if let Some((room, can_follow)) =
                member.room.take().and_then(|room| self.directory.show_to_party(&room, keys))
            {
                member.room = Some(room);
                member.can_follow = can_follow;
            }
        }
        View { party, inviters }
    }

    pub(crate) async fn tell_rooms_of_parties(&self) {
        let has_untold = lock(&self.presence.state).parties.has_untold.clone();
        let has_newcomers = self.directory.has_newcomers();
        let mut timer = interval(REPEAT_INTERVAL);
        timer.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut repeats = 0;
        // These are repeated once more even if they have no party now.
        let mut changed = BTreeSet::new();
        loop {
            let is_repeat = tokio::select! {
                biased;
                _ = timer.tick() => true,
                () = has_untold.notified() => false,
                () = has_newcomers.notified() => false,
            };
            let newcomers = self.directory.take_newcomers();
            if lock(&self.presence.state).parties.require_loaded().is_err() {
                continue;
            }
            let mut due = lock(&self.presence.state).parties.take_untold();
            changed.extend(&due);
            due.extend(self.with_parties(newcomers));
            if is_repeat {
                let is_sweep = repeats < FIRST_SWEEPS || repeats % SWEEP_REPEATS == 0;
                repeats += 1;
                for (room, seated) in self.directory.persistent_seats(None) {
                    let mut told = if is_sweep { seated.clone() } else { &seated & &changed };
                    told.extend(self.with_parties(seated));
                    self.post_memberships(&room, told);
                }
                changed = due;
            } else if !due.is_empty() {
                for (room, seated) in self.directory.persistent_seats(Some(&due)) {
                    self.post_memberships(&room, seated);
                }
            }
            sleep(REST).await;
        }
    }

    /// Those of `users` who have a party or an invitation.
    fn with_parties(&self, mut users: BTreeSet<UserId>) -> BTreeSet<UserId> {
        let state = lock(&self.presence.state);
        users.retain(|user| state.parties.concerns(*user));
        users
    }

    fn post_memberships(&self, room: &Arc<str>, users: BTreeSet<UserId>) {
        for users in Vec::from_iter(users).chunks(MAX_USERS_A_POST) {
            let tell = |user: &UserId| RoomRequest::Party { user: *user, membership: self.view_of(*user).into() };
            let asks = users.iter().map(tell).collect();
            self.bus.publish(Topic::Posts, room, message::seal(&RoomRequests { run: None, asks }));
        }
    }
}
