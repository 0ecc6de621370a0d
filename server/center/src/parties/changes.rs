//! The rules of parties. A change is worked out here, and takes effect only once the store has it.

use super::MAX_MEMBERS;
use super::book::users;
use crate::presence::State;
use std::time::Duration;
use vivarium_base::error::{ErrorKind, OrNotFound, ServerResult, require};
use vivarium_store::StoredParty;
use vivarium_sync::UserId;
use vivarium_sync::chat::Note;
use vivarium_sync::refusal::NoteKind;
use vivarium_world::PartyRequest;

/// The most parties on a server. A user is in at most one.
const MAX_PARTIES: usize = 100_000;
/// A member who is not online for this long is dropped.
const MEMBER_ABSENCE: Duration = Duration::from_secs(600);
/// A leader who is not online for this long is succeeded by the senior member who is.
const LEADER_ABSENCE: Duration = Duration::from_secs(60);
/// The others wait for the next round, so that the transaction stays short.
const MAX_TIDIED_AT_ONCE: usize = 200;

#[derive(Default)]
pub struct Change {
    /// Each takes the place of the party of its id.
    pub parties: Vec<StoredParty>,
    notes: Vec<(Vec<UserId>, String)>,
    /// Whose invitations it ends, as they have joined a party.
    joiner: Option<UserId>,
}

fn name_in(party: &StoredParty, user: UserId) -> ServerResult<String> {
    let member = party.members.iter().find(|(other, _)| *other == user);
    member.map(|(_, name)| name.clone()).or_not_found("such member of the party")
}

impl Change {
    fn tell_all(&mut self, party: &StoredParty, text: String) {
        self.notes.push((users(party).collect(), text));
    }

    fn promote(&mut self, party: &mut StoredParty, user: UserId) -> ServerResult<()> {
        self.tell_all(party, format!("{} leads the party now", name_in(party, user)?));
        party.leader = user;
        Ok(())
    }

    /// `what` follows the member's name in what everyone is told.
    fn remove(&mut self, party: &mut StoredParty, user: UserId, what: &str) -> ServerResult<()> {
        let name = name_in(party, user)?;
        if party.members.len() > 1 {
            self.tell_all(party, format!("{name} {what}"));
        }
        party.members.retain(|(other, _)| *other != user);
        party.founder.take_if(|founder| *founder == user);
        match party.members[..] {
            [(last, _)] => party.leader = last,
            [(senior, _), ..] if party.leader == user => self.promote(party, senior)?,
            _ => {}
        }
        Ok(())
    }
}

impl State {
    /// Works out what a request changes. Invitations change at once, as they are not stored. A new party gets `new_id`.
    pub(super) fn plan_change(
        &mut self,
        now: Duration,
        user: UserId,
        request: PartyRequest,
        new_id: u64,
    ) -> ServerResult<Change> {
        let mut change = Change::default();
        match request {
            PartyRequest::Invite(other) => self.invite(now, user, other)?,
            PartyRequest::Accept(name) => change = self.accept(user, &name, new_id)?,
            PartyRequest::Decline(name) => {
                let inviter = self.inviter_named(user, &name)?;
                self.parties.withdraw(user, |invitation| invitation.inviter == inviter);
                change.notes.push((vec![inviter], format!("{} has declined your invitation", self.name_of(user)?)));
            }
            PartyRequest::Leave => {
                let mut party = self.renamed(self.parties.require_party(user)?);
                change.remove(&mut party, user, "has left the party")?;
                change.parties.push(party);
            }
            PartyRequest::Expel(member) => {
                let mut party = self.led_by(user, member)?;
                change.remove(&mut party, member, "was put out of the party")?;
                change.parties.push(party);
            }
            PartyRequest::HandOver(member) => {
                let mut party = self.led_by(user, member)?;
                change.promote(&mut party, member)?;
                change.parties.push(party);
            }
        }
        Ok(change)
    }

    /// Works out who has been away for too long, and whose name has changed.
    pub(super) fn plan_tidying(&mut self, now: Duration) -> ServerResult<Change> {
        self.parties.let_invitations_lapse(now);
        let is_away = |user: &UserId| self.users.get(user).is_none_or(|known| !known.is_online(now));
        let since = |user| (user, self.parties.away_since.get(&user).copied().unwrap_or(now));
        self.parties.away_since = self.parties.all.values().flat_map(users).filter(is_away).map(since).collect();
        let is_away_for = |user, time| self.parties.away_since.get(&user).is_some_and(|since| now >= *since + time);
        let mut change = Change::default();
        for stored in self.parties.all.values() {
            let mut party = self.renamed(stored);
            let present = users(stored).find(|user| !is_away(user));
            if let Some(successor) = present.filter(|_| is_away_for(stored.leader, LEADER_ABSENCE)) {
                change.promote(&mut party, successor)?;
            }
            for user in users(stored).filter(|user| is_away_for(*user, MEMBER_ABSENCE)) {
                change.remove(&mut party, user, "was away for too long, and has left the party")?;
            }
            if party != *stored {
                change.parties.push(party);
            }
            if change.parties.len() == MAX_TIDIED_AT_ONCE {
                break;
            }
        }
        Ok(change)
    }

    pub(super) fn apply_change(&mut self, Change { parties, notes, joiner }: Change) {
        self.parties.replace(parties);
        if let Some(joiner) = joiner {
            self.parties.withdraw(joiner, |_| true);
        }
        for (listeners, text) in notes {
            self.deliver(listeners, Note::personal(NoteKind::Party, text));
        }
    }

    /// The party, with the names that its members have now.
    pub(super) fn renamed(&self, party: &StoredParty) -> StoredParty {
        let mut party = party.clone();
        for (user, name) in &mut party.members {
            if let Some(known) = self.users.get(user) {
                known.seat_name().clone_into(name);
            }
        }
        party
    }

    fn name_of(&self, user: UserId) -> ServerResult<String> {
        self.users.get(&user).map(|known| known.seat_name().into()).or_not_found("such user online")
    }

    fn inviter_named(&self, user: UserId, name: &str) -> ServerResult<UserId> {
        let invitation = self.parties.invitations(user).iter().find(|invitation| invitation.name == name);
        invitation.map(|invitation| invitation.inviter).or_not_found("such invitation, or it has lapsed")
    }

    /// The party of a leader who wants to do something to `other`.
    fn led_by(&self, leader: UserId, other: UserId) -> ServerResult<StoredParty> {
        let party = self.parties.require_party(leader)?;
        require!(party.leader == leader, Forbidden, "only a party's leader can do that");
        require!(other != leader, Invalid, "that is you");
        Ok(self.renamed(party))
    }

    fn invite(&mut self, now: Duration, inviter: UserId, user: UserId) -> ServerResult<()> {
        require!(user != inviter, Invalid, "that is you");
        if let Some(party) = self.parties.party(inviter) {
            require!(party.leader == inviter, Forbidden, "only a party's leader can invite");
            require_space(party)?;
        }
        let own_name = self.name_of(inviter)?;
        let other = self.users.get(&user).filter(|known| known.is_online(now)).or_not_found("such user online")?;
        let name = other.seat_name();
        if other.is_unread {
            return Err(super::not_ready());
        }
        require!(self.hears(user, inviter), Forbidden, "{name} does not accept that from you");
        require!(self.parties.party(user).is_none(), Conflict, "{name} is in a party already");
        let has_namesake = self.inviter_named(user, &own_name).is_ok_and(|other| other != inviter);
        require!(!has_namesake, Conflict, "{name} has an invitation from another {own_name}: try again in a minute");
        require!(
            self.parties.inviters.spend(now, inviter),
            Busy as TooFast,
            "you are inviting too fast: wait a few seconds"
        );
        let text = format!("{own_name} invites you to a party");
        if self.parties.invite(now, user, inviter, own_name) {
            self.deliver(vec![user], Note::personal(NoteKind::PartyInvitation, text));
        }
        Ok(())
    }

    fn accept(&mut self, user: UserId, name: &str, new_id: u64) -> ServerResult<Change> {
        let inviter = self.inviter_named(user, name)?;
        require!(self.parties.party(user).is_none(), Conflict, "you are in a party already: leave it first");
        let mut party = match self.parties.stored(inviter) {
            Some(party) => party.clone(),
            None => {
                require!(
                    self.parties.all.len() < MAX_PARTIES,
                    Busy,
                    "the server has its {MAX_PARTIES} parties: try again soon"
                );
                StoredParty { id: new_id, leader: inviter, founder: None, members: vec![(inviter, name.into())] }
            }
        };
        if party.leader != inviter {
            self.parties.withdraw(user, |invitation| invitation.inviter == inviter);
            return Err(ErrorKind::Conflict.because(format!("{name} does not lead a party any more")));
        }
        require_space(&party)?;
        if party.members.len() == 1 {
            party.founder = Some(inviter);
        }
        let own_name = self.name_of(user)?;
        party.members.push((user, own_name.clone()));
        let mut change = Change { joiner: Some(user), ..Change::default() };
        change.tell_all(&party, format!("{own_name} has joined the party"));
        change
            .parties
            .extend(self.parties.stored(user).map(|lone| StoredParty { members: Vec::new(), ..lone.clone() }));
        change.parties.push(party);
        Ok(change)
    }
}

fn require_space(party: &StoredParty) -> ServerResult<()> {
    require!(party.members.len() < MAX_MEMBERS, Conflict as PartyFull, "a party has at most {MAX_MEMBERS} members");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Presence;
    use vivarium_base::lock;
    use vivarium_base::user::User;
    use vivarium_sync::refusal::RefusalCode;

    fn second(number: u64) -> Duration {
        Duration::from_secs(1000 + number)
    }

    /// Each guest is named by its id, and is online until the second that is given for it.
    fn guests(online_until: &[u64]) -> Presence {
        let presence = Presence::new(second(0), &Default::default());
        lock(&presence.state).parties.load(Vec::new());
        for (id, until) in (0..).zip(online_until) {
            presence.meet(second(0), &User::guest(UserId(id), id.to_string())).unwrap();
            presence.listen(UserId(id), second(*until));
        }
        presence
    }

    fn ask(presence: &Presence, user: u64, request: PartyRequest) -> Result<(), RefusalCode> {
        let mut state = lock(&presence.state);
        let change = state.plan_change(second(0), UserId(user), request, 7).map_err(|refusal| refusal.code)?;
        state.apply_change(change);
        Ok(())
    }

    fn tidy(presence: &Presence, at: u64) -> Option<(u64, usize)> {
        let mut state = lock(&presence.state);
        let change = state.plan_tidying(second(at)).unwrap();
        state.apply_change(change);
        state.parties.all.get(&7).map(|party| (party.leader.0, party.members.len()))
    }

    #[test]
    fn an_absent_leader_is_succeeded_by_one_who_is_there_and_absent_members_are_dropped() {
        let presence = guests(&[10, 10, 2000]);
        for user in [1, 2] {
            ask(&presence, 0, PartyRequest::Invite(UserId(user))).unwrap();
            ask(&presence, user, PartyRequest::Accept("0".into())).unwrap();
        }
        let seen = [10, 69, 70, 609, 610, 2000, 2600].map(|at| tidy(&presence, at));
        assert_eq!(seen, [Some((0, 3)), Some((0, 3)), Some((2, 3)), Some((2, 3)), Some((2, 1)), Some((2, 1)), None]);
    }

    #[test]
    fn invitations_are_limited_and_lapse_and_a_full_party_takes_nobody() {
        let presence = guests(&[2000; 20]);
        let invited = (1..20).map(|user| ask(&presence, 0, PartyRequest::Invite(UserId(user))));
        assert_eq!(invited.filter(|answer| *answer == Err(RefusalCode::TooFast)).count(), 4);
        let accept = |user| ask(&presence, user, PartyRequest::Accept("0".into()));
        assert!((1..8).all(|user| accept(user).is_ok()));
        assert_eq!(accept(8), Err(RefusalCode::PartyFull));
        ask(&presence, 1, PartyRequest::Leave).unwrap();
        tidy(&presence, 60);
        assert_eq!(accept(8), Err(RefusalCode::NotFound));

        for inviter in 8..19 {
            ask(&presence, inviter, PartyRequest::Invite(UserId(19))).unwrap();
        }
        let waiting =
            Vec::from_iter(lock(&presence.state).parties.invitations(UserId(19)).iter().map(|one| one.inviter.0));
        assert_eq!(waiting, Vec::from_iter(9..19));
    }
}
