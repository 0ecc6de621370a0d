//! What parties need to know of rooms: which of them are told of a member, and how a member's room is shown.

use super::{Directory, PartyKeys};
use std::collections::BTreeSet;
use std::sync::Arc;
use tokio::sync::Notify;
use vivarium_base::lock;
use vivarium_sync::UserId;

impl Directory {
    /// The result is notified when [`take_newcomers`](Self::take_newcomers) has some.
    pub(crate) fn has_newcomers(&self) -> Arc<Notify> {
        lock(&self.0).has_newcomers.clone()
    }

    pub(crate) fn take_newcomers(&self) -> BTreeSet<UserId> {
        std::mem::take(&mut lock(&self.0).newcomers)
    }

    /// Each room that is told of parties, with those of `users` who play in it, or with all who do.
    pub(crate) fn persistent_seats(&self, users: Option<&BTreeSet<UserId>>) -> Vec<(Arc<str>, BTreeSet<UserId>)> {
        let state = lock(&self.0);
        let mut found = Vec::new();
        for (name, room) in state.rooms.iter().filter(|(_, room)| room.plan.is_persistent) {
            let seated = room.seated.iter().copied();
            let seated: BTreeSet<UserId> = match users {
                Some(users) if users.len() < room.seated.len() => {
                    users.iter().copied().filter(|user| room.seated.contains(user)).collect()
                }
                Some(users) => seated.filter(|user| users.contains(user)).collect(),
                None => seated.collect(),
            };
            if !seated.is_empty() {
                found.push((name.clone(), seated));
            }
        }
        found
    }

    /// What a member's party is told of the room that the member is in, and whether a client can join that. The name of
    /// any other room that is not listed is its password, so the name of its family stands for it.
    pub(crate) fn show_to_party(&self, name: &str, party: PartyKeys) -> Option<(String, bool)> {
        let state = lock(&self.0);
        let room = state.rooms.get(name)?;
        let is_known = room.plan.is_listed() || room.is_instance_of(party);
        let shown = if is_known { name } else { &room.plan.family };
        Some((shown.into(), is_known && !state.is_transfer_only(room)))
    }
}
