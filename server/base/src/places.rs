//! Per-address quotas. They count what each IP address holds of something scarce, so that one cannot take all of it.

use crate::lock;
use std::collections::{BTreeSet, HashMap};
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex};

/// Returns the key under which an address is counted. An IPv6 subscriber has a whole /64, which counts as one address.
pub fn subscriber(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) if !address.is_loopback() => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

/// Returns how much of `total` one address can always keep.
pub fn share(total: usize) -> usize {
    total.div_ceil(8)
}

/// Whether an address that has `held` of the `taken` may have one more. The first half goes to whoever comes, so that a
/// class behind one address is not held back on a quiet server. The rest is for those who have less than their share.
pub fn may_take(total: usize, taken: usize, held: usize) -> bool {
    taken < total && (taken < total.div_ceil(2) || held < share(total))
}

/// How much each address holds.
#[derive(Default)]
pub struct Tally {
    by_address: HashMap<IpAddr, usize>,
    by_count: BTreeSet<(usize, IpAddr)>,
}

impl Tally {
    pub fn of(&self, address: IpAddr) -> usize {
        self.by_address.get(&address).copied().unwrap_or_default()
    }

    pub fn add(&mut self, address: IpAddr) {
        self.set(address, self.of(address) + 1);
    }

    pub fn remove(&mut self, address: IpAddr) {
        self.set(address, self.of(address).saturating_sub(1));
    }

    fn set(&mut self, address: IpAddr, count: usize) {
        if let Some(before) = self.by_address.remove(&address) {
            self.by_count.remove(&(before, address));
        }
        if count > 0 {
            self.by_address.insert(address, count);
            self.by_count.insert((count, address));
        }
    }

    /// Returns the most that any address but this one holds.
    pub fn most_but(&self, address: Option<IpAddr>) -> usize {
        self.by_count.iter().rev().find(|(_, other)| Some(*other) != address).map_or(0, |(count, _)| *count)
    }

    /// Returns the address that must give one up to `asker` when all of `total` is taken. That is the one which holds
    /// most, if it is over its share and the asker is not yet at theirs.
    pub fn giver(&self, total: usize, asker: Option<IpAddr>) -> Option<IpAddr> {
        let (max, address) = *self.by_count.last()?;
        (max > share(total) && asker.map_or(0, |asker| self.of(asker)) < share(total)).then_some(address)
    }
}

impl FromIterator<IpAddr> for Tally {
    fn from_iter<I: IntoIterator<Item = IpAddr>>(addresses: I) -> Self {
        let mut tally = Self::default();
        for address in addresses {
            tally.add(address);
        }
        tally
    }
}

#[derive(Default)]
struct Counts {
    all: usize,
    by_address: Tally,
}

/// Places for connections, which are taken and given back on any thread.
pub struct Places {
    max: usize,
    /// If this is `None`, [`may_take`] decides.
    max_per_address: Option<usize>,
    counts: Arc<Mutex<Counts>>,
}

/// A place that has been taken. Dropping it gives the place back.
pub struct Counted {
    address: IpAddr,
    counts: Arc<Mutex<Counts>>,
}

impl Places {
    pub fn new(max: usize, max_per_address: usize) -> Self {
        Self { max, max_per_address: Some(max_per_address), counts: Arc::default() }
    }

    /// Once half of its places are taken, an address gets no more than its [`share`].
    pub fn shared(max: usize) -> Self {
        Self { max, max_per_address: None, counts: Arc::default() }
    }

    /// Takes a place, if there is one. Loopback, and a proxy that speaks for many, are limited only by the total.
    pub fn admit(&self, address: IpAddr, is_proxy: bool) -> Option<Counted> {
        let address = subscriber(address);
        let mut counts = lock(&self.counts);
        let held = if is_proxy || address.is_loopback() { 0 } else { counts.by_address.of(address) };
        let has_place = match self.max_per_address {
            Some(max) => counts.all < self.max && held < max,
            None => may_take(self.max, counts.all, held),
        };
        if !has_place {
            return None;
        }
        counts.all += 1;
        counts.by_address.add(address);
        Some(Counted { address, counts: self.counts.clone() })
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        let mut counts = lock(&self.counts);
        counts.all -= 1;
        counts.by_address.remove(self.address);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_subscriber_leaves_room_for_others() {
        let places = Places::new(3, 2);
        let admit = |address: &str| places.admit(address.parse().unwrap(), false);
        let mut held = vec![admit("2001:db8::1").unwrap(), admit("2001:db8::2").unwrap()];
        assert!(admit("2001:db8::3").is_none());
        held.push(admit("192.0.2.1").unwrap());
        assert!(admit("192.0.2.2").is_none());
        held.clear();
        assert!(lock(&places.counts).by_address.by_address.is_empty() && admit("2001:db8::3").is_some());
    }

    #[test]
    fn the_second_half_of_the_places_goes_by_shares() {
        let places = Places::shared(4096);
        let take_all = |last| Vec::from_iter(std::iter::from_fn(|| places.admit([192, 0, 2, last].into(), false)));
        let held = [1, 2, 3, 4, 5, 6].map(take_all);
        assert_eq!(held.each_ref().map(Vec::len), [2048, 512, 512, 512, 512, 0]);
    }
}
