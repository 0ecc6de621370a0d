//! Checks out what those who want a seat bring with them: a character, luggage, or both.

use super::{Persistence, has_progress_of};
use std::collections::BTreeSet;
use std::time::Duration;
use vivarium_bus::message::{Applicant, Holding};
use vivarium_sim::{Entry, Luggage, Room};
use vivarium_store::{Claim, ClaimAnswer, Grant, Transfer};
use vivarium_sync::codec::{self, LARGE};
use vivarium_sync::{PlayerId, Role, SeatId, UserId};
use vivarium_world::{Belongings, PROGRESS_RECORD, Scope};

/// Gates and rooms repeat what they ask for, so a claim that is not repeated for this long is no longer wanted.
const CLAIM_LIFE: Duration = Duration::from_secs(1);
/// Further applicants wait until there is space, as they are repeated.
const MAX_CLAIMS: usize = 256;
/// If another room holds on to a character for this long, the center is asked whether that room still runs.
const HOLDER_PATIENCE: Duration = Duration::from_secs(3);
/// In a game that does not need progress, a player waits this long for it, and is then seated without.
const STORE_PATIENCE: Duration = Duration::from_secs(1);

/// Someone whose seat waits for the store.
pub struct PendingClaim {
    pub applicant: Applicant,
    /// The seat that they were sent from, if they are on a transfer.
    transfer: Option<SeatId>,
    since: Duration,
    asked_at: Duration,
    /// Each repeat allows one recall, so a claim that nobody wants any more takes the character from no other room.
    may_recall: bool,
    pub held_since: Option<Duration>,
    /// Whether the room had the character when the store was asked. If that changes, the answer is out of date.
    had_character: bool,
    pub grant: Option<Grant>,
    /// True if they have been seated without their progress, which is still to come.
    is_seated: bool,
}

/// Those whom the next tick is to seat, each with the entries that follow their join.
pub type Admissions = Vec<(Applicant, Vec<Entry>)>;

impl Persistence {
    /// Asks the store for what an applicant brings, or repeats that.
    pub fn claim(&mut self, now: Duration, applicant: Applicant, transfer: Option<SeatId>) {
        let is_full = self.claims.len() >= MAX_CLAIMS;
        match self.claims.get_mut(&applicant.user) {
            Some(claim) if claim.applicant == applicant && claim.transfer == transfer => {
                claim.asked_at = now;
                claim.may_recall = true;
            }
            // The luggage comes first. Whatever else is asked for this user is asked again.
            Some(claim) if claim.transfer.is_some() || claim.grant.is_some() => {}
            None if is_full => {}
            _ => {
                let claim = PendingClaim {
                    applicant: applicant.clone(),
                    transfer,
                    since: now,
                    asked_at: now,
                    may_recall: true,
                    held_since: None,
                    had_character: false,
                    grant: None,
                    is_seated: false,
                };
                self.claims.insert(applicant.user, claim);
            }
        }
    }

    /// Gives up what another room wants. What this room is about to use, it keeps, and is asked for again.
    pub fn recall(&mut self, holding: Holding) {
        let is_claimed = |claim: &PendingClaim| match holding {
            Holding::Character(id) => claim.applicant.character == Some(id) && claim.held_since.is_none(),
            Holding::Transfer(seat) => claim.transfer == Some(seat) && claim.held_since.is_none(),
        };
        match holding {
            _ if self.claims.values().any(is_claimed) => {}
            Holding::Character(id) if self.seated.contains_key(&id) => _ = self.recalled.insert(id),
            _ => self.release(holding),
        }
    }

    fn release(&mut self, holding: Holding) {
        // A recall that is passed over is repeated.
        if self.next.released_characters.len() + self.next.released_transfers.len() < 4 * MAX_CLAIMS {
            match holding {
                Holding::Character(id) => self.next.released_characters.insert(id),
                Holding::Transfer(seat) => self.next.released_transfers.insert(seat),
            };
            self.is_cut_due = true;
            self.owes_tick = true;
        }
    }

    /// Gives back what the store has granted, unless the room has put it to use.
    pub(super) fn release_unused(&mut self, claim: Claim) {
        if let Some(id) = claim.character.filter(|id| !self.seated.contains_key(id)) {
            self.release(Holding::Character(id));
        }
        if let Some(seat) = claim.transfer {
            self.release(Holding::Transfer(seat));
        }
    }

    /// Those whose claims have been granted. A player who comes back from a failed transfer gives up the old seat.
    pub fn admissions(&mut self, now: Duration, room: &Room, leaves: &mut BTreeSet<PlayerId>) -> Admissions {
        self.seating.clear();
        self.take_back_overdue(now);
        let mut admissions = Admissions::new();
        for (user, mut claim) in std::mem::take(&mut self.claims) {
            let seat = room.players().of_user(user).filter(|player| !leaves.contains(player));
            let returning = seat.filter(|player| claim.transfer == Some((self.blank.instance, *player)));
            let is_wanted = match claim.is_seated {
                true => seat.is_some() && claim.held_since.is_none_or(|since| now < since + HOLDER_PATIENCE),
                false => now < claim.asked_at + CLAIM_LIFE,
            };
            let Some(grant) = claim.grant.take() else {
                let may_do_without = !self.needs_progress && claim.transfer.is_none() && claim.held_since.is_none();
                if is_wanted && may_do_without && !claim.is_seated && now >= claim.since + STORE_PATIENCE {
                    claim.is_seated = true;
                    admissions.push((claim.applicant.clone(), vec![claim.applicant.character_entry(None)]));
                }
                if is_wanted {
                    self.claims.insert(user, claim);
                }
                continue;
            };
            self.seating.push(claim.request(false));
            let has_character = seat.is_some_and(|player| has_progress_of(room, player, claim.applicant.character));
            let is_on_the_way = returning.is_none() && seat.is_some_and(|player| self.keeps(player));
            if !is_wanted || is_on_the_way || has_character != claim.had_character {
                continue;
            }
            leaves.extend(returning);
            let mut entries = self.character_entries(&claim.applicant, grant.belongings, !has_character);
            for Transfer { source, room, luggage, belongings, .. } in grant.transfers {
                let luggage = Luggage { from: room, seat: source, bytes: luggage.into() };
                let is_returned = returning.is_some() || Some(source) != claim.transfer;
                self.seating.push(Claim { transfer: Some(source), ..Claim::default() });
                entries.push(if is_returned {
                    Entry::Returned { user, luggage }
                } else {
                    Entry::Luggage { user, luggage }
                });
                let carried = codec::decode::<Belongings, LARGE>(&belongings).ok().filter(|_| self.world.is_persistent);
                entries.extend(carried.map(|carried| Entry::Belongings {
                    user,
                    character: None,
                    belongings: carried.into(),
                }));
            }
            admissions.push((claim.applicant, entries));
        }
        admissions
    }

    /// The entries that give a seat its character, with what the store has of that.
    fn character_entries(&self, applicant: &Applicant, stored: Option<Belongings>, is_new_here: bool) -> Vec<Entry> {
        let Some(mut belongings) = stored else { return vec![applicant.character_entry(None)] };
        let record = belongings.records.get_mut(&Scope::Character).and_then(|records| records.remove(PROGRESS_RECORD));
        let progress = record.and_then(|record| record.read().ok()).unwrap_or_default();
        let Applicant { user, character, .. } = *applicant;
        let rest = Entry::Belongings { user, character, belongings: belongings.into() };
        [applicant.character_entry(Some(progress))]
            .into_iter()
            .chain((self.world.is_persistent && is_new_here).then_some(rest))
            .collect()
    }

    /// Returns the claims that the next request makes.
    pub(super) fn ask_for_claims(&mut self, now: Duration) -> Vec<(UserId, Claim)> {
        let mut claims = Vec::new();
        for (user, claim) in self.claims.iter_mut().filter(|(_, claim)| claim.grant.is_none()) {
            claim.had_character = claim.applicant.character.is_some_and(|id| self.seated.contains_key(&id));
            let request = claim.request(claim.held_since.is_some_and(|since| now >= since + HOLDER_PATIENCE));
            claims.push((*user, Claim { with_belongings: self.world.is_persistent, ..request }));
            claim.may_recall = false;
        }
        claims
    }

    pub(super) fn take_claim_answers(&mut self, now: Duration, asked: Vec<(UserId, Claim)>, answers: Vec<ClaimAnswer>) {
        for ((user, request), answer) in asked.into_iter().zip(answers) {
            let is_same = |claim: &&mut PendingClaim| {
                (claim.request(false).character, claim.transfer) == (request.character, request.transfer)
            };
            match (self.claims.get_mut(&user).filter(is_same), answer) {
                (Some(claim), ClaimAnswer::Granted(grant)) => {
                    claim.grant = Some(grant);
                    claim.held_since = None;
                }
                (Some(claim), ClaimAnswer::Held(_)) => _ = claim.held_since.get_or_insert(now),
                (Some(_), ClaimAnswer::Gone) => _ = self.claims.remove(&user),
                (None, ClaimAnswer::Granted(_)) => self.release_unused(request),
                (None, _) => {}
            }
        }
    }
}

impl PendingClaim {
    fn request(&self, is_overdue: bool) -> Claim {
        let character = self.applicant.character.filter(|_| self.applicant.role != Role::Spectator);
        Claim { character, transfer: self.transfer, may_recall: self.may_recall, is_overdue, with_belongings: false }
    }
}
