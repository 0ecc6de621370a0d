//! Parties' own copies of rooms. An instance's owner is in its marker, so it outlasts the center.

use super::seating::Wish;
use super::{Directory, Room, SeatRequest, State};
use std::sync::Arc;
use vivarium_base::error::{ErrorKind, Refusal, ServerResult, require};
use vivarium_base::lock;
use vivarium_config::{SUFFIX_BYTES, check_room_name};
use vivarium_scene::{InstanceOwner, Origin, PartyInstance, Purpose};
use vivarium_sim::RoomSpec;
use vivarium_sync::UserId;

/// What decides which instances are a user's.
#[derive(Clone, Copy, Default)]
pub struct PartyKeys {
    pub party: Option<u64>,
    /// The member whose own instances are the party's too: its founder, or a user who is alone.
    pub sharer: Option<UserId>,
}

impl PartyKeys {
    /// The owners whose instances the whole party is sent to. The first owns a new one.
    fn owners(self) -> impl Iterator<Item = InstanceOwner> {
        self.party.map(InstanceOwner::Party).into_iter().chain(self.sharer.map(InstanceOwner::User))
    }
}

impl SeatRequest {
    pub(super) fn party_keys(&self) -> ServerResult<PartyKeys> {
        self.party.ok_or_else(crate::parties::not_ready)
    }
}

impl Room {
    pub(super) fn is_instance_of(&self, party: PartyKeys) -> bool {
        self.plan.party_instance().is_some_and(|instance| party.owners().any(|owner| owner == instance.owner))
    }

    /// Refuses a new seat in an instance that is another party's, or is finished.
    pub(super) fn check_party(&self, request: SeatRequest) -> ServerResult<()> {
        let Some(PartyInstance { owner, .. }) = self.plan.party_instance() else { return Ok(()) };
        let is_theirs = *owner == InstanceOwner::User(request.user) || self.is_instance_of(request.party_keys()?);
        require!(is_theirs, Forbidden as NotInParty, "that room is another party's");
        require!(!self.is_over, Conflict as RoomClosed, "its game is over");
        Ok(())
    }
}

impl State {
    /// The name of the family whose instance is wished for.
    fn family_to_copy(&mut self, wish: &Wish) -> ServerResult<Arc<str>> {
        let name = self.family_of(wish).map_or_else(|| wish.stem.as_str().into(), |family| family.name.clone());
        Ok(self.family(&name)?.plan.name.clone())
    }

    /// The party's instance of the room, if one is running.
    pub(super) fn instance_for(&self, wish: &Wish, request: SeatRequest) -> ServerResult<Option<Arc<str>>> {
        let Some(family) = self.family_of(wish) else { return Ok(None) };
        let owned_by = |owner| {
            let is_owned = |room: &&Room| room.plan.party_instance().is_some_and(|instance| instance.owner == owner);
            self.rooms.values().filter(is_owned).find(|room| room.plan.family == family.name && !room.is_over)
        };
        Ok(request.party_keys()?.owners().find_map(owned_by).map(|room| room.route.name.clone()))
    }
}

impl Directory {
    /// The rules over which a new instance would have its own. It is `None` if the party has an instance of that room.
    pub(crate) fn spec_for_new_instance(&self, name: &str, request: SeatRequest) -> ServerResult<Option<RoomSpec>> {
        let mut state = lock(&self.0);
        let wish = Wish::of(name);
        if state.instance_for(&wish, request)?.is_some() {
            return Ok(None);
        }
        let family = state.family_to_copy(&wish)?;
        Ok(Some(state.family(&family)?.plan.spec.clone()))
    }

    /// Opens the party's instance for the room `from`, unless another member has meanwhile. `resolved` is what its `own` rules come to.
    pub(crate) fn open_instance(
        &self,
        from: &str,
        name: &str,
        request: SeatRequest,
        own: &str,
        resolved: String,
    ) -> ServerResult<()> {
        let state = &mut *lock(&self.0);
        let wish = Wish::of(name);
        if state.instance_for(&wish, request)?.is_some() {
            return Ok(());
        }
        let family = state.family_to_copy(&wish)?;
        // A room repeats a transfer until it hears of the arrival, and the game may have ended by then.
        let has_arrived = |room: &Room| {
            room.is_over
                && room.plan.family == family
                && room.seated.contains(&request.user)
                && room.senders.get(&request.user).is_some_and(|sender| **sender == *from)
        };
        require!(!state.rooms.values().any(has_arrived), Unavailable, "you still have a seat in the last one");
        check_room_name(&family, SUFFIX_BYTES)
            .map_err(|rule| ErrorKind::Invalid.because(format!("to have instances, {rule}")))?;
        state.require_share(request.address, state.limits.max_rooms, |_| true)?;
        let owner = request.party_keys()?.owners().next().ok_or_else(Refusal::no_such_room)?;
        let purpose = Purpose::Instance(PartyInstance { owner, rules: own.into() });
        let mut plan = state.plan(&family, None, Origin { listed: false, ..Origin::new(purpose) }, Vec::new())?;
        plan.spec.rules = resolved;
        let route = state.launch(plan, state.platform.random_number());
        state.rooms.entry(route.name).and_modify(|room| room.address = request.address);
        Ok(())
    }
}
