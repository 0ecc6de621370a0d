//! A room's dealings with the store: checking characters out, saving them, and sending players to other rooms. It does
//! no I/O. [`LiveRoom`](crate::LiveRoom) tells it of each tick, and passes on its requests and their replies.
//!
//! A room has at most one request under way, which is repeated until the store answers it. So requests never overtake
//! each other, and while the store is away nothing piles up but the latest progress of each character.

use crate::effects::{Delivery, StoreReply, StoreRequest};
use crate::plan::RoomPlan;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;
use vivarium_bus::message::{Applicant, Holding};
use vivarium_sim::{Departing, Entry, Luggage, Outcome, Player, Progress, Room, Save};
use vivarium_store::{Claim, ClaimAnswer, Cut, Grant, RoomAnswer, RoomUpdate, SavedProgress, Transfer};
use vivarium_sync::{PlayerId, Role, Run, SeatId, Tick, UserId};

/// Gates and rooms repeat what they ask for, so a claim that is not repeated for this long is no longer wanted.
const CLAIM_LIFE: Duration = Duration::from_secs(1);
/// Further applicants wait until there is space, as they are repeated.
const MAX_CLAIMS: usize = 256;
/// If another room holds on to a character for this long, the center is asked whether that room still runs.
const HOLDER_PATIENCE: Duration = Duration::from_secs(3);
/// In a game that does not need progress, a player waits this long for it, and is then seated without.
const STORE_PATIENCE: Duration = Duration::from_secs(1);
/// A transfer that no room has taken in this time is taken back.
const TRANSFER_PATIENCE: Duration = Duration::from_secs(2);
const DELIVERY_INTERVAL: Duration = Duration::from_millis(250);
/// The center is told of changed progress at most this often, to show it to its owners.
const REPORT_INTERVAL: Duration = Duration::from_millis(250);

/// Someone whose seat waits for the store.
struct PendingClaim {
    applicant: Applicant,
    /// The seat that they were sent from, if they are on a transfer.
    transfer: Option<SeatId>,
    since: Duration,
    asked_at: Duration,
    /// Each repeat allows one recall, so a claim that nobody wants any more takes the character from no other room.
    may_recall: bool,
    held_since: Option<Duration>,
    /// Whether the room had the character when the store was asked. If that changes, the answer is out of date.
    had_character: bool,
    grant: Option<Grant>,
    /// True if they have been seated without their progress, which is still to come.
    is_seated: bool,
}

/// A player whom the game has sent on.
struct Departure {
    applicant: Applicant,
    to: String,
    luggage: Vec<u8>,
    /// When the store was known to have it.
    stored_at: Option<Duration>,
    delivered_at: Option<Duration>,
    has_no_route: bool,
    has_arrived: bool,
}

/// What the request that is under way asked for.
struct Asked {
    tick: Tick,
    has_hand_backs: bool,
    departures: Vec<PlayerId>,
    claims: Vec<(UserId, Claim)>,
}

pub struct Persistence {
    /// What every update starts from.
    blank: RoomUpdate,
    save_interval: Duration,
    needs_progress: bool,
    /// The last tick that the room has made.
    tick: Tick,
    /// The progress of the seated characters, and which of them have changed since the last cut.
    seated: BTreeMap<u64, Progress>,
    changed: BTreeSet<u64>,
    /// What the next cut has beside those.
    next: Cut,
    is_cut_due: bool,
    cut_at: Option<Duration>,
    claims: BTreeMap<UserId, PendingClaim>,
    /// The claims whose grants went into the tick that is being made.
    seating: Vec<Claim>,
    departures: BTreeMap<PlayerId, Departure>,
    /// Characters whose seats are to be given up, as the store has them checked out elsewhere, or another room wants them.
    recalled: BTreeSet<u64>,
    asked: Option<Asked>,
    /// Entries for the next tick.
    entries: Vec<Entry>,
    is_resuming: bool,
    /// True while a resumed room must not tick, as the store may be ahead of its log.
    awaits_resumption: bool,
    has_used_store: bool,
    is_report_due: bool,
    reported_at: Duration,
}

/// Those whom the next tick is to seat, each with the entries that follow their join.
pub type Admissions = Vec<(Applicant, Vec<Entry>)>;

impl Persistence {
    pub fn new(run: Run, plan: &RoomPlan, needs_progress: bool) -> Self {
        let blank = RoomUpdate { epoch: run.epoch, ..RoomUpdate::new(run.instance, &plan.name, &plan.spec.game) };
        Self::of(blank, plan.save_interval, needs_progress)
    }

    fn of(blank: RoomUpdate, save_interval: Duration, needs_progress: bool) -> Self {
        Self {
            blank,
            save_interval,
            needs_progress,
            tick: 0,
            seated: BTreeMap::new(),
            changed: BTreeSet::new(),
            next: Cut::default(),
            is_cut_due: false,
            cut_at: None,
            claims: BTreeMap::new(),
            seating: Vec::new(),
            departures: BTreeMap::new(),
            recalled: BTreeSet::new(),
            asked: None,
            entries: Vec::new(),
            is_resuming: false,
            awaits_resumption: false,
            has_used_store: false,
            is_report_due: false,
            reported_at: Duration::ZERO,
        }
    }

    /// The last update of a room that has been played to the end of its log, and does not go on.
    pub fn settle(blank: RoomUpdate, room: &Room) -> RoomUpdate {
        let mut persistence = Self::of(blank, Duration::ZERO, true);
        persistence.resume(room);
        RoomUpdate { is_closing: true, ..persistence.update(true) }
    }

    /// Takes over a room that was restored from its log. The first cut then has all that the store may lack.
    pub fn resume(&mut self, room: &Room) {
        self.tick = room.tick();
        self.seated = room.progress().map(|progress| (progress.character, progress.clone())).collect();
        self.changed = self.seated.keys().copied().collect();
        for left in room.handed_back() {
            self.next.characters.push(saved(left.progress, Some(left.tick)));
        }
        self.next.arrivals = room.receipts().into_iter().collect();
        for player in room.roster() {
            self.note_departure(room, player.id);
            // A log of format version 1 does not mark its seats with their characters.
            if let Some(character) = room.seat::<Progress>(player.id).map(|progress| progress.character) {
                self.entries.push(Entry::Character { user: player.user, character: Some(character), progress: None });
            }
        }
        self.awaits_resumption = !self.seated.is_empty() || !self.next.characters.is_empty() || self.has_departures();
        self.is_resuming = true;
        self.is_cut_due = true;
        self.has_used_store = true;
        self.is_report_due = !self.seated.is_empty();
    }

    pub fn awaits_resumption(&self) -> bool {
        self.awaits_resumption
    }

    pub fn has_departures(&self) -> bool {
        !self.departures.is_empty()
    }

    /// True if the room must not fall asleep.
    pub fn is_busy(&self) -> bool {
        !self.claims.is_empty() || self.is_cut_due && self.asked.is_none()
    }

    /// True if there is a cut or a new claim, which should not wait for the next tick. Repeats do wait for it.
    pub fn is_urgent(&self) -> bool {
        self.is_cut_due || self.claims.values().any(|claim| claim.grant.is_none() && claim.held_since.is_none())
    }

    /// True if this seat cannot be given up yet, as its luggage has not been taken in anywhere.
    pub fn keeps(&self, player: PlayerId) -> bool {
        self.departures.get(&player).is_some_and(|departure| !departure.has_arrived)
    }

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
        }
    }

    /// Gives back what the store has granted, unless the room has put it to use.
    fn release_unused(&mut self, claim: Claim) {
        if let Some(id) = claim.character.filter(|id| !self.seated.contains_key(id)) {
            self.release(Holding::Character(id));
        }
        if let Some(seat) = claim.transfer {
            self.release(Holding::Transfer(seat));
        }
    }

    /// The first entries of the next tick. The seats that are to be given up in it are added to `leaves`.
    pub fn take_entries(&mut self, room: &Room, leaves: &mut BTreeSet<PlayerId>) -> Vec<Entry> {
        leaves.extend(self.departures.keys());
        if !self.recalled.is_empty() {
            let is_recalled = |player: &PlayerId| room.character(*player).is_some_and(|id| self.recalled.contains(&id));
            leaves.extend(room.roster().map(|player| player.id).filter(is_recalled));
            self.recalled.clear();
        }
        leaves.retain(|player| !self.keeps(*player));
        std::mem::take(&mut self.entries)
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
            let mut entries = vec![claim.applicant.character_entry(grant.progress)];
            for Transfer { source, room, luggage, .. } in grant.transfers {
                let luggage = Luggage { from: room, seat: source, bytes: luggage.into() };
                let is_returned = returning.is_some() || Some(source) != claim.transfer;
                self.seating.push(Claim {
                    character: None,
                    transfer: Some(source),
                    may_recall: false,
                    is_overdue: false,
                });
                entries.push(if is_returned {
                    Entry::Returned { user, luggage }
                } else {
                    Entry::Luggage { user, luggage }
                });
            }
            admissions.push((claim.applicant, entries));
        }
        admissions
    }

    fn take_back_overdue(&mut self, now: Duration) {
        let overdue = self.departures.iter().filter(|(_, departure)| departure.is_overdue(now));
        for (player, applicant) in Vec::from_iter(overdue.map(|(player, left)| (*player, left.applicant.clone()))) {
            self.claim(now, applicant, Some((self.blank.instance, player)));
        }
    }

    /// Takes in the tick that the room has just made.
    pub fn note_tick(&mut self, room: &Room, outcome: &mut Outcome) {
        self.tick = room.tick();
        for Save { progress, has_left } in std::mem::take(&mut outcome.saves) {
            if has_left {
                self.seated.remove(&progress.character);
                self.changed.remove(&progress.character);
                self.next.characters.push(saved(progress, Some(self.tick)));
                self.is_cut_due = true;
            } else if self.seated.get(&progress.character) != Some(&progress) {
                self.changed.insert(progress.character);
                self.seated.insert(progress.character, progress);
                self.is_report_due = true;
            }
        }
        let before = self.departures.len();
        self.departures.retain(|player, _| room.players().entity(*player).is_some());
        self.is_cut_due |= self.departures.len() < before;
        for player in &outcome.departures {
            self.note_departure(room, *player);
        }
        let has_transfers = self.seating.iter().any(|claim| claim.transfer.is_some());
        let receipts = if has_transfers { room.receipts() } else { BTreeSet::new() };
        for mut claim in std::mem::take(&mut self.seating) {
            if let Some(seat) = claim.transfer.take_if(|seat| receipts.contains(seat)) {
                self.next.arrivals.push(seat);
                self.is_cut_due = true;
            }
            self.release_unused(claim);
        }
    }

    fn note_departure(&mut self, room: &Room, id: PlayerId) {
        let (Some(player), Some(departing)) = (room.seat::<Player>(id), room.seat::<Departing>(id)) else { return };
        let Player { user, name, role, .. } = player.clone();
        let departure = Departure {
            applicant: Applicant { user, name, role, character: room.character(id) },
            to: departing.room().into(),
            luggage: departing.bytes().to_vec(),
            stored_at: None,
            delivered_at: None,
            has_no_route: false,
            has_arrived: false,
        };
        self.departures.insert(id, departure);
        self.is_cut_due = true;
    }

    /// What is to be asked of the store now, if anything.
    pub fn request(&mut self, now: Duration) -> Option<StoreRequest> {
        if self.asked.is_some() {
            return None;
        }
        let is_timed = !self.changed.is_empty() && now >= *self.cut_at.get_or_insert(now) + self.save_interval;
        let has_claims = self.claims.values().any(|claim| claim.grant.is_none());
        let is_waiting = self.departures.values().any(|departure| !departure.has_arrived);
        if !(self.is_cut_due || is_timed || has_claims || is_waiting) {
            return None;
        }
        let mut update = self.update(self.is_cut_due || is_timed);
        if update.cut.is_some() {
            self.cut_at = None;
        }
        let mut claims = Vec::new();
        for (user, claim) in self.claims.iter_mut().filter(|(_, claim)| claim.grant.is_none()) {
            claim.had_character = claim.applicant.character.is_some_and(|id| self.seated.contains_key(&id));
            claims.push((*user, claim.request(claim.held_since.is_some_and(|since| now >= since + HOLDER_PATIENCE))));
            claim.may_recall = false;
        }
        update.claims = claims.iter().map(|(_, claim)| *claim).collect();
        let mut deliveries = Vec::new();
        for (player, departure) in self.departures.iter_mut().filter(|(_, departure)| departure.needs_delivery(now)) {
            departure.delivered_at = Some(now);
            deliveries.push(Delivery {
                player: *player,
                to: departure.to.clone(),
                applicant: departure.applicant.clone(),
            });
        }
        let has_hand_backs = update.cut.iter().flat_map(|cut| &cut.characters).any(|saved| saved.left_at.is_some());
        let departures = self.departures.keys().copied().collect();
        self.asked = Some(Asked { tick: self.tick, has_hand_backs, departures, claims });
        self.has_used_store = true;
        Some(StoreRequest { update, deliveries })
    }

    fn update(&mut self, with_cut: bool) -> RoomUpdate {
        let is_resuming = std::mem::take(&mut self.is_resuming);
        let cut = with_cut.then(|| {
            self.is_cut_due = false;
            let mut cut = std::mem::take(&mut self.next);
            let changed = std::mem::take(&mut self.changed).into_iter().filter_map(|id| self.seated.get(&id));
            cut.characters.extend(changed.map(|progress| saved(progress.clone(), None)));
            // What the room has been granted since it was recalled, it keeps.
            cut.released_characters.retain(|id| !self.seated.contains_key(id));
            for (claim, grant) in self.claims.values().filter_map(|claim| Some((claim, claim.grant.as_ref()?))) {
                cut.released_characters.retain(|id| Some(*id) != claim.applicant.character);
                cut.released_transfers.retain(|seat| grant.transfers.iter().all(|transfer| transfer.source != *seat));
            }
            for (player, departure) in &self.departures {
                cut.departures.push(Transfer {
                    source: (self.blank.instance, *player),
                    room: self.blank.room.clone(),
                    character: departure.applicant.character,
                    luggage: departure.luggage.clone(),
                });
            }
            cut
        });
        RoomUpdate { tick: self.tick, is_resuming, cut, ..self.blank.clone() }
    }

    /// Saves all that has changed, for a room that is to go on later or elsewhere.
    pub fn suspend(&mut self) -> Option<StoreRequest> {
        let is_needed = self.is_cut_due || !self.changed.is_empty();
        is_needed.then(|| StoreRequest { update: self.update(true), deliveries: Vec::new() })
    }

    /// Saves all that has changed, and hands back all that the room holds, for good.
    pub fn close(&mut self) -> Option<StoreRequest> {
        let update = RoomUpdate { is_closing: true, ..self.update(true) };
        (self.has_used_store || self.has_departures()).then_some(StoreRequest { update, deliveries: Vec::new() })
    }

    /// Returns false if the store will take nothing more from this instance of the room.
    pub fn take_reply(&mut self, now: Duration, reply: StoreReply) -> bool {
        match reply {
            StoreReply::Answered(answer) if answer.is_fenced => return false,
            StoreReply::Answered(answer) => self.take_answer(now, answer),
            StoreReply::NoRoute(player) => {
                self.departures.entry(player).and_modify(|departure| departure.has_no_route = true);
            }
        }
        true
    }

    fn take_answer(&mut self, now: Duration, answer: RoomAnswer) {
        let Some(asked) = self.asked.take() else { return };
        self.awaits_resumption = false;
        self.recalled.extend(answer.lost_characters);
        if asked.has_hand_backs {
            self.entries.push(Entry::Saved { tick: asked.tick });
        }
        for player in asked.departures {
            self.departures.entry(player).and_modify(|departure| {
                departure.stored_at.get_or_insert(now);
                departure.has_arrived |= answer.arrived.contains(&player);
            });
        }
        for ((user, request), answer) in asked.claims.into_iter().zip(answer.claims) {
            let is_it = |claim: &&mut PendingClaim| {
                (claim.request(false).character, claim.transfer) == (request.character, request.transfer)
            };
            match (self.claims.get_mut(&user).filter(is_it), answer) {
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

    /// The progress of all who are seated, if it is time to tell the center.
    pub fn report(&mut self, now: Duration) -> Option<Vec<Progress>> {
        if !self.is_report_due || now < self.reported_at + REPORT_INTERVAL {
            return None;
        }
        self.is_report_due = false;
        self.reported_at = now;
        Some(self.seated.values().cloned().collect())
    }
}

impl PendingClaim {
    fn request(&self, is_overdue: bool) -> Claim {
        let character = self.applicant.character.filter(|_| self.applicant.role != Role::Spectator);
        Claim { character, transfer: self.transfer, may_recall: self.may_recall, is_overdue }
    }
}

impl Departure {
    fn is_overdue(&self, now: Duration) -> bool {
        !self.has_arrived && self.stored_at.is_some_and(|at| self.has_no_route || now >= at + TRANSFER_PATIENCE)
    }

    fn needs_delivery(&self, now: Duration) -> bool {
        !self.has_arrived && !self.is_overdue(now) && self.delivered_at.is_none_or(|at| now >= at + DELIVERY_INTERVAL)
    }
}

pub fn has_progress_of(room: &Room, player: PlayerId, character: Option<u64>) -> bool {
    room.seat::<Progress>(player).is_some_and(|progress| Some(progress.character) == character)
}

fn saved(progress: Progress, left_at: Option<Tick>) -> SavedProgress {
    SavedProgress { character: progress.character, values: progress.values, left_at }
}
