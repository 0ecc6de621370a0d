//! Which of a thread's rooms works next.
//!
//! Rooms are grouped by the table of the configuration that they come from, with users' copies apart. While the thread
//! cannot keep up, the groups get equal time, by start-time fair queueing. So a thousand copies of one room slow each
//! other, and not the room beside them. Within a group, the room that has waited longest goes first.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

/// The family, and whether users opened the rooms.
pub type Group = (Arc<str>, bool);

struct Booking {
    group: Group,
    due: Duration,
    /// What the room's work is expected to take.
    cost: Duration,
    /// Once it is due: its place in virtual time.
    start: Option<Duration>,
}

#[derive(Default)]
pub struct Scheduler {
    bookings: HashMap<Arc<str>, Booking>,
    /// The rooms that are not due yet, by the time that each is.
    waiting: BTreeSet<(Duration, Arc<str>)>,
    /// The rooms that are due, by their start in virtual time, and then by the time that each was due.
    ready: BTreeSet<(Duration, Duration, Arc<str>)>,
    virtual_now: Duration,
    /// When, in virtual time, each group will have done all its work that is ready.
    finishes: HashMap<Group, Duration>,
}

impl Scheduler {
    /// When a room that is scheduled is due.
    pub fn due(&self, room: &str) -> Option<Duration> {
        self.bookings.get(room).map(|booking| booking.due)
    }

    pub fn is_empty(&self) -> bool {
        self.bookings.is_empty()
    }

    /// The room must not be scheduled already.
    pub fn add(&mut self, room: &Arc<str>, group: &Group, due: Duration, cost: Duration) {
        self.bookings.insert(room.clone(), Booking { group: group.clone(), due, cost, start: None });
        self.waiting.insert((due, room.clone()));
    }

    pub fn remove(&mut self, room: &Arc<str>) {
        match self.bookings.remove(room) {
            Some(Booking { due, start: Some(start), .. }) => self.ready.remove(&(start, due, room.clone())),
            Some(Booking { due, .. }) => self.waiting.remove(&(due, room.clone())),
            None => false,
        };
    }

    /// When there is next something to do.
    pub fn next_due(&self) -> Option<Duration> {
        self.ready.first().map(|(_, due, _)| *due).or(self.waiting.first().map(|(due, _)| *due))
    }

    /// Removes and returns the room that is to work now.
    pub fn pop(&mut self, now: Duration) -> Option<Arc<str>> {
        while self.waiting.first().is_some_and(|(due, _)| *due <= now)
            && let Some((due, room)) = self.waiting.pop_first()
            && let Some(booking) = self.bookings.get_mut(&room)
        {
            let finish = self.finishes.entry(booking.group.clone()).or_default();
            let start = self.virtual_now.max(*finish);
            *finish = start + booking.cost;
            booking.start = Some(start);
            self.ready.insert((start, due, room));
        }
        let Some((start, _, room)) = self.ready.pop_first() else {
            // The thread has caught up, so no group owes another any time.
            self.finishes.clear();
            return None;
        };
        self.virtual_now = start;
        self.bookings.remove(&room);
        Some(room)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thousand_copies_that_overload_the_thread_slow_only_each_other() {
        let period = Duration::from_secs(1) / 30;
        let ms = Duration::from_millis;
        let (public, copies): (Group, Group) = (("life".into(), false), ("life".into(), true));
        let mut scheduler = Scheduler::default();
        scheduler.add(&"life".into(), &public, period, ms(3));
        (0..1000).for_each(|copy| scheduler.add(&format!("life-{copy}").into(), &copies, Duration::ZERO, ms(1)));
        let mut now = Duration::ZERO;
        let mut ticks = HashMap::<Arc<str>, u32>::new();
        while now < ms(10_000) {
            let room = scheduler.pop(now).unwrap();
            let count = ticks.entry(room.clone()).or_default();
            *count += 1;
            if &*room == "life" {
                assert!(now <= period * *count + ms(2), "its tick {count} began at {now:?}");
                now += ms(3);
                scheduler.add(&room, &public, period * (*count + 1), ms(3));
            } else {
                now += ms(1);
                scheduler.add(&room, &copies, now, ms(1));
            }
        }
        assert!(ticks.remove("life") >= Some(299));
        assert!(ticks.len() == 1000 && ticks.values().all(|count| (9..=10).contains(count)));
    }
}
