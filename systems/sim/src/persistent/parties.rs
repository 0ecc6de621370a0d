//! What a room knows of its players' parties, and what it asks the center to do for them.

use super::{News, Persistent};
use vivarium_sync::PlayerId;
use vivarium_world::{Denied, Membership, Party, PartyRequest};

static ALONE: Membership = Membership { party: None, invited_by: Vec::new() };

impl Persistent {
    /// A player's party and invitations. They can be a few ticks late for someone who has just joined.
    pub fn membership(&self, player: PlayerId) -> &Membership {
        self.state.parties.get(&player).unwrap_or(&ALONE)
    }

    pub fn party(&self, player: PlayerId) -> Option<&Party> {
        self.membership(player).party.as_ref()
    }

    /// The player, and then the others of their party who are in this room.
    pub fn party_here(&self, player: PlayerId) -> Vec<PlayerId> {
        let members = self.party(player).map_or(&[][..], |party| &party.members);
        let others = self.state.bags.iter().filter(|(other, _)| **other != player);
        let others = others.filter(|(_, bag)| members.iter().any(|member| member.user == bag.user));
        [player].into_iter().chain(others.map(|(other, _)| *other)).collect()
    }

    /// Does something for a player, as if they had asked the server themselves. If the server refuses, it tells them why.
    pub fn ask_for_party(&mut self, player: PlayerId, request: PartyRequest) -> Result<(), Denied> {
        let user = self.bag_of(player)?.user;
        if let PartyRequest::Accept(name) | PartyRequest::Decline(name) = &request
            && !self.membership(player).invited_by.contains(name)
        {
            return Err(Denied::Invalid("there is no such invitation".into()));
        }
        self.pace(Some(player))?;
        self.party_requests.push((user, request));
        Ok(())
    }

    pub(super) fn take_membership(&mut self, player: PlayerId, membership: &Membership) {
        if self.state.bags.contains_key(&player) && self.membership(player) != membership {
            self.state.parties.insert(player, membership.clone());
            self.news.push(News::Party(player));
        }
    }
}
