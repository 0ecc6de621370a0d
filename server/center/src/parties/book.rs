//! The parties as the store has them, and the invitations, which are in memory alone.
//!
//! A party that is down to one member is kept, so that its instances stay that member's. It is shown as no party.

use super::not_ready;
use crate::PartyKeys;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Notify;
use vivarium_base::error::{ErrorKind, RefusalCode, ServerResult};
use vivarium_base::rate::TokenBuckets;
use vivarium_store::StoredParty;
use vivarium_sync::UserId;

/// The most invitations that wait for one user. Beyond it, the oldest lapses.
const MAX_INVITATIONS: usize = 10;
const INVITATION_LIFE: Duration = Duration::from_secs(60);

pub struct Invitation {
    pub inviter: UserId,
    /// No other invitation of the same user has this name, as a game answers one by it.
    pub name: String,
    lapses_at: Duration,
}

pub struct PartyBook {
    is_loaded: bool,
    pub(super) all: BTreeMap<u64, StoredParty>,
    ids: HashMap<UserId, u64>,
    /// Since when each member who is not online has been seen to be away.
    pub(super) away_since: HashMap<UserId, Duration>,
    /// By who is invited, oldest first.
    invitations: BTreeMap<UserId, Vec<Invitation>>,
    /// Those whose rooms have yet to be told of a change.
    untold: BTreeSet<UserId>,
    pub(super) has_untold: Arc<Notify>,
    pub(super) requesters: TokenBuckets<UserId>,
    pub(super) inviters: TokenBuckets<UserId>,
}

impl Default for PartyBook {
    fn default() -> Self {
        Self {
            is_loaded: false,
            all: BTreeMap::new(),
            ids: HashMap::new(),
            away_since: HashMap::new(),
            invitations: BTreeMap::new(),
            untold: BTreeSet::new(),
            has_untold: Arc::default(),
            requesters: TokenBuckets::new(30, Duration::from_secs(15)),
            inviters: TokenBuckets::new(15, Duration::from_secs(60)),
        }
    }
}

pub(super) fn users(party: &StoredParty) -> impl Iterator<Item = UserId> {
    party.members.iter().map(|(user, _)| *user)
}

impl PartyBook {
    /// Takes what the store has in place of all parties.
    pub(super) fn load(&mut self, mut parties: Vec<StoredParty>) {
        let stored = BTreeSet::from_iter(parties.iter().map(|party| party.id));
        let ended = self.all.values().filter(|party| !stored.contains(&party.id));
        parties.extend(ended.map(|party| StoredParty { members: Vec::new(), ..party.clone() }));
        parties.retain(|party| self.all.get(&party.id) != Some(party));
        self.replace(parties);
        self.is_loaded = true;
    }

    pub(super) fn replace(&mut self, parties: Vec<StoredParty>) {
        let old = Vec::from_iter(parties.iter().filter_map(|party| self.all.remove(&party.id)));
        for user in old.iter().flat_map(users) {
            self.ids.remove(&user);
        }
        for user in old.iter().chain(&parties).flat_map(users) {
            self.note_change(user);
        }
        for party in parties.into_iter().filter(|party| !party.members.is_empty()) {
            self.ids.extend(users(&party).map(|user| (user, party.id)));
            self.all.insert(party.id, party);
        }
    }

    pub fn require_loaded(&self) -> ServerResult<()> {
        if self.is_loaded { Ok(()) } else { Err(not_ready()) }
    }

    /// The user's party, even if they are its only member.
    pub(super) fn stored(&self, user: UserId) -> Option<&StoredParty> {
        self.all.get(self.ids.get(&user)?)
    }

    pub(super) fn party(&self, user: UserId) -> Option<&StoredParty> {
        self.stored(user).filter(|party| party.members.len() > 1)
    }

    pub fn require_party(&self, user: UserId) -> ServerResult<&StoredParty> {
        let lack = || ErrorKind::Conflict.because("you are in no party").with_code(RefusalCode::NotInParty);
        self.party(user).ok_or_else(lack)
    }

    /// The members of the user's party, or the user alone.
    pub fn companions(&self, user: UserId) -> Vec<UserId> {
        self.party(user).map_or_else(|| vec![user], |party| users(party).collect())
    }

    /// The members of the user's party, each with their name. There are none if the user has no party.
    pub fn members(&self, user: UserId) -> Vec<(UserId, String)> {
        self.party(user).map(|party| party.members.clone()).unwrap_or_default()
    }

    pub fn keys_of(&self, user: UserId) -> Option<PartyKeys> {
        let sharer = self.party(user).map_or(Some(user), |party| party.founder);
        self.is_loaded.then(|| PartyKeys { party: self.ids.get(&user).copied(), sharer })
    }

    pub(super) fn invitations(&self, user: UserId) -> &[Invitation] {
        self.invitations.get(&user).map_or(&[], Vec::as_slice)
    }

    /// Returns false if it only renews one that was waiting.
    pub(super) fn invite(&mut self, now: Duration, user: UserId, inviter: UserId, name: String) -> bool {
        let waiting = self.invitations.entry(user).or_default();
        let earlier = waiting.iter().position(|invitation| invitation.inviter == inviter);
        if let Some(place) = earlier.or((waiting.len() == MAX_INVITATIONS).then_some(0)) {
            waiting.remove(place);
        }
        waiting.push(Invitation { inviter, name, lapses_at: now + INVITATION_LIFE });
        self.note_change(user);
        earlier.is_none()
    }

    pub(super) fn withdraw(&mut self, user: UserId, is_withdrawn: impl Fn(&Invitation) -> bool) {
        let Some(waiting) = self.invitations.get_mut(&user) else { return };
        let has_changed = waiting.extract_if(.., |invitation| is_withdrawn(invitation)).count() > 0;
        if waiting.is_empty() {
            self.invitations.remove(&user);
        }
        if has_changed {
            self.note_change(user);
        }
    }

    pub(super) fn let_invitations_lapse(&mut self, now: Duration) {
        for user in Vec::from_iter(self.invitations.keys().copied()) {
            self.withdraw(user, |invitation| now >= invitation.lapses_at);
        }
    }

    /// The user is in another room now, which their whole party is to know.
    pub fn note_move(&mut self, user: UserId) {
        for member in Vec::from_iter(self.party(user).into_iter().flat_map(users)) {
            self.note_change(member);
        }
    }

    fn note_change(&mut self, user: UserId) {
        self.untold.insert(user);
        self.has_untold.notify_one();
    }

    pub(super) fn take_untold(&mut self) -> BTreeSet<UserId> {
        std::mem::take(&mut self.untold)
    }

    /// True if the user has a party or an invitation.
    pub(super) fn concerns(&self, user: UserId) -> bool {
        self.party(user).is_some() || self.invitations.contains_key(&user)
    }
}
