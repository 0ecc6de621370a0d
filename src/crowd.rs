//! Counts what each address has under way, so that one cannot take all of it.

use crate::lock;
use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex};

/// What counts as one address: an IPv6 subscriber has a whole /64.
pub fn subscriber(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) if !address.is_loopback() => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[derive(Default)]
struct Counts {
    all: usize,
    by_address: HashMap<IpAddr, usize>,
}

pub struct Crowd {
    most: usize,
    most_an_address: usize,
    counts: Arc<Mutex<Counts>>,
}

/// Counted until it is dropped.
pub struct Counted(IpAddr, Arc<Mutex<Counts>>);

impl Crowd {
    pub fn new(most: usize, most_an_address: usize) -> Self {
        Self { most, most_an_address, counts: Arc::default() }
    }

    /// This machine, and a proxy that speaks for many, are bound by the total alone.
    pub fn admit(&self, address: IpAddr, is_proxy: bool) -> Option<Counted> {
        let (address, mut counts) = (subscriber(address), lock(&self.counts));
        let has_its_share = counts.by_address.get(&address).is_some_and(|count| *count >= self.most_an_address);
        if counts.all >= self.most || has_its_share && !is_proxy && !address.is_loopback() {
            return None;
        }
        counts.all += 1;
        *counts.by_address.entry(address).or_default() += 1;
        Some(Counted(address, self.counts.clone()))
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        let mut counts = lock(&self.1);
        counts.all -= 1;
        match counts.by_address.get_mut(&self.0) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(counts.by_address.remove(&self.0)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_subscriber_leaves_room_for_others() {
        let crowd = Crowd::new(3, 2);
        let admit = |address: &str| crowd.admit(address.parse().unwrap(), false);
        let mut held = vec![admit("2001:db8::1").unwrap(), admit("2001:db8::2").unwrap()];
        assert!(admit("2001:db8::3").is_none());
        held.push(admit("192.0.2.1").unwrap());
        assert!(admit("192.0.2.2").is_none());
        held.clear();
        assert!(lock(&crowd.counts).by_address.is_empty() && admit("2001:db8::3").is_some());
    }
}
