//! The server's places, and those who wait for one. A place that comes free goes to whoever has waited longest, and is
//! kept until they next ask.

use crate::refused::{Answer, Ground, require};
use std::collections::{HashMap, VecDeque};
use std::time::Duration;
use vivarium_sync::UserId;
use vivarium_sync::login::Queued;

const MAX_WAITING: usize = 50_000;
/// Those at the front ask most often.
const FIRST_RETRY: Duration = Duration::from_millis(500);
const RETRY_A_PLACE: Duration = Duration::from_millis(5);
const LONGEST_RETRY: Duration = Duration::from_secs(10);
/// Whoever is this late to ask again has gone.
const LAPSE: Duration = Duration::from_secs(15);
/// While others wait, new tickets keep a place for no longer than this many times the life of one.
const TICKET_LIVES: u32 = 3;
const TIDY_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Default)]
struct Place {
    is_connected: bool,
    /// While its holder is not connected.
    kept_until: Duration,
    /// Of the tickets that have been asked for since its holder was last connected.
    first_ticket_at: Option<Duration>,
}

#[derive(Default)]
pub struct Queue {
    most: usize,
    places: HashMap<UserId, Place>,
    /// In the order of their numbers.
    order: VecDeque<(u64, UserId)>,
    /// Each one's number, and when it lapses.
    waiting: HashMap<UserId, (u64, Duration)>,
    last_number: u64,
    tidied_at: Duration,
}

impl Queue {
    pub fn new(most: usize) -> Self {
        Self { most, ..Self::default() }
    }

    /// Gives a place, kept for `life`, or says where the user stands.
    pub fn ask(&mut self, now: Duration, user: UserId, skips: bool, life: Duration) -> Answer<()> {
        let is_hoarded = |it: &Place| it.first_ticket_at.is_some_and(|at| now > at + life * TICKET_LIVES);
        if !self.waiting.is_empty() && self.places.get(&user).is_some_and(is_hoarded) {
            self.places.remove(&user);
        }
        self.advance(now);
        if skips || self.admits(user) {
            self.keep(user, now + life);
            self.places
                .entry(user)
                .and_modify(|it| it.first_ticket_at = it.first_ticket_at.or(Some(now)).filter(|_| !it.is_connected));
            return Ok(());
        }
        if !self.waiting.contains_key(&user) {
            require!(
                self.order.len() < MAX_WAITING,
                Unavailable,
                "the server is full, and so is its queue: try again later"
            );
            self.last_number += 1;
            self.order.push_back((self.last_number, user));
        }
        let (number, lapses_at) = self.waiting.entry(user).or_insert((self.last_number, now));
        let place = self.order.partition_point(|(other, _)| other <= number) as u32;
        let retry = (FIRST_RETRY + RETRY_A_PLACE * place).min(LONGEST_RETRY);
        *lapses_at = now + retry + LAPSE;
        let queued = Queued { place, retry_ms: retry.as_millis() as u64 };
        Err(Ground::Queued(queued).because(format!("the server is full: you are number {place} in the queue")))
    }

    pub fn admits(&self, user: UserId) -> bool {
        self.places.contains_key(&user) || self.places.len() < self.most && self.waiting.is_empty()
    }

    fn advance(&mut self, now: Duration) {
        if now >= self.tidied_at + TIDY_INTERVAL {
            self.tidied_at = now;
            self.places.retain(|_, place| place.is_connected || now < place.kept_until);
            self.waiting.retain(|_, (_, lapses_at)| now < *lapses_at);
            self.order.retain(|(number, user)| self.waiting.get(user).is_some_and(|(theirs, _)| theirs == number));
        }
        while self.places.len() < self.most
            && let Some((_, user)) = self.order.pop_front()
        {
            if let Some(&(_, lapses_at)) = self.waiting.get(&user) {
                self.keep(user, lapses_at);
            }
        }
    }

    pub fn keep(&mut self, user: UserId, until: Duration) {
        self.waiting.remove(&user);
        let place = self.places.entry(user).or_default();
        place.kept_until = place.kept_until.max(until);
    }

    pub fn connect(&mut self, user: UserId) {
        self.waiting.remove(&user);
        self.places.insert(user, Place { is_connected: true, ..Place::default() });
    }

    /// The place is kept `until` then, or for as long as a newer ticket is good.
    pub fn disconnect(&mut self, now: Duration, user: UserId, until: Duration) {
        let Some(place) = self.places.get_mut(&user) else { return };
        *place = Place { is_connected: false, kept_until: place.kept_until.max(until), first_ticket_at: None };
        if place.kept_until <= now {
            self.places.remove(&user);
        }
    }

    pub fn forget(&mut self, user: UserId) {
        self.waiting.remove(&user);
        self.places.remove(&user);
    }

    pub fn knows(&self, user: UserId) -> bool {
        self.places.contains_key(&user) || self.waiting.contains_key(&user)
    }

    /// Those with a place, and those who wait.
    pub fn counts(&mut self, now: Duration) -> (usize, usize) {
        self.advance(now);
        (self.places.len(), self.waiting.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(queue: &mut Queue, second: u64, user: u64) -> u32 {
        match queue.ask(Duration::from_secs(second), UserId(user), user == 99, Duration::from_secs(30)) {
            Ok(()) => 0,
            Err(refused) => match refused.ground {
                Ground::Queued(queued) => queued.place,
                _ => panic!("{refused}"),
            },
        }
    }

    #[test]
    fn asking_for_tickets_and_never_coming_does_not_keep_a_place_from_others() {
        let mut queue = Queue::new(1);
        let mut rounds = (0..11).map(|round| [1, 2].map(|user| place(&mut queue, 10 * round, user)));
        assert!(rounds.by_ref().take(10).all(|places| places == [0, 1]));
        assert_eq!(rounds.next(), Some([1, 0]));
    }

    #[test]
    fn places_go_in_order_to_those_who_keep_asking() {
        let (mut queue, second) = (Queue::new(1), Duration::from_secs);
        assert_eq!([1, 2, 3, 4, 3, 1].map(|user| place(&mut queue, 1, user)), [0, 1, 2, 3, 2, 0]);
        queue.connect(UserId(1));
        assert_eq!([3, 4].map(|user| place(&mut queue, 10, user)), [2, 3]);
        // The first in the queue has gone, and the holder's connection drops.
        queue.disconnect(second(20), UserId(1), second(25));
        assert_eq!([4, 3, 2].map(|user| place(&mut queue, 20, user)), [2, 1, 3]);
        assert_eq!([5, 4, 3, 99].map(|user| place(&mut queue, 26, user)), [3, 1, 0, 0]);
    }

    #[test]
    fn the_queue_takes_fifty_thousand() {
        let mut queue = Queue::new(4096);
        assert_eq!((100..54_196).map(|user| place(&mut queue, 1, user)).max(), Some(50_000));
        let refused = queue.ask(Duration::from_secs(1), UserId(0), false, Duration::from_secs(30)).unwrap_err();
        assert_eq!(refused.ground, Ground::Unavailable);
    }
}
