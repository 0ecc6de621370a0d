//! What the centers have stored of parties, and the checks of that.

use super::checks::Tally;
use super::history::History;
use super::players::Observed;
use anyhow::ensure;
use std::collections::{BTreeMap, BTreeSet};
use vivarium_store::StoredParty;
use vivarium_sync::UserId;

#[derive(Default)]
pub struct Parties {
    stored: BTreeMap<u64, StoredParty>,
    /// Everyone who has ever been in each party.
    members: BTreeMap<u64, BTreeSet<UserId>>,
    /// Those who have been taken out of a party in which they were not alone.
    leavers: BTreeSet<UserId>,
    /// The last center that has read the parties.
    keeper: u64,
    /// The parties that one center has made, and another has read.
    inherited: BTreeSet<u64>,
}

fn users(party: &StoredParty) -> impl Iterator<Item = UserId> {
    party.members.iter().map(|(user, _)| *user)
}

impl Parties {
    pub fn note_saved(&mut self, parties: &[StoredParty]) {
        for party in parties {
            self.members.entry(party.id).or_default().extend(users(party));
            if let Some(old) = self.stored.insert(party.id, party.clone()).filter(|old| old.members.len() > 1) {
                self.leavers.extend(users(&old).filter(|user| users(party).all(|other| other != *user)));
            }
        }
    }

    /// A center must read the parties as they were saved.
    pub fn note_read(&mut self, keeper: u64, parties: &[StoredParty]) -> anyhow::Result<()> {
        let saved = self.stored.values().filter(|party| !party.members.is_empty());
        ensure!(saved.eq(parties), "a center has read {parties:?}, but {:?} were saved", self.stored);
        if std::mem::replace(&mut self.keeper, keeper) != keeper {
            self.inherited.extend(parties.iter().filter(|party| party.members.len() > 1).map(|party| party.id));
        }
        Ok(())
    }

    /// The users of someone's party, the leader first. One who is alone in theirs has none.
    pub fn company_of(&self, user: UserId) -> Vec<u64> {
        let own =
            self.stored.values().filter(|party| party.members.len() > 1 && users(party).any(|other| other == user));
        let in_order =
            own.flat_map(|party| [party.leader].into_iter().chain(users(party).filter(|user| *user != party.leader)));
        in_order.map(|user| user.0).collect()
    }

    /// Nobody has lost their party unasked, and all who have had a seat in an instance have been in one party.
    pub fn check(&self, observed: &Observed, history: &History, tally: &mut Tally) -> anyhow::Result<()> {
        let unasked = &self.leavers - &observed.may_leave_parties;
        ensure!(unasked.is_empty(), "{unasked:?} have lost their parties, and nobody asked for that");
        for (room, visitors) in history.visitors.iter().filter(|(_, visitors)| visitors.len() > 1) {
            let is_one_party = self.members.values().any(|members| visitors.is_subset(members));
            ensure!(is_one_party, "a stranger has had a seat in {room}: it has had {visitors:?}");
            tally.count("instances with a party", 1);
        }
        let lasts = |party: &&u64| self.stored[party].members.len() > 1;
        tally.count("parties", self.members.len());
        tally.count("parties that outlasted a center", self.inherited.iter().filter(lasts).count());
        tally.count("strangers who asked for an instance", observed.intrusions);
        Ok(())
    }
}
