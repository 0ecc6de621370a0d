//! How often an address, or a user, may ask.

use governor::{DefaultKeyedRateLimiter, Quota};
use std::hash::Hash;
use std::net::IpAddr;
use std::num::NonZero;
use std::sync::atomic::{AtomicU32, Ordering};
use vivarium_base::error::{ErrorKind, ServerResult};
use vivarium_config::LoginConfig;
use vivarium_sync::UserId;
use vivarium_sync::refusal::RefusalCode;

pub struct Limiter<K: Hash + Eq + Clone> {
    keys: DefaultKeyedRateLimiter<K>,
    checks: AtomicU32,
    refusal: &'static str,
}

impl<K: Hash + Eq + Clone> Limiter<K> {
    fn new(burst: u32, per_minute: u32, refusal: &'static str) -> Self {
        let positive = |count| NonZero::new(count).unwrap_or(NonZero::<u32>::MIN);
        let quota = Quota::per_minute(positive(per_minute)).allow_burst(positive(burst));
        Self { keys: DefaultKeyedRateLimiter::keyed(quota), checks: AtomicU32::new(0), refusal }
    }

    pub fn check(&self, key: K) -> ServerResult<()> {
        if self.checks.fetch_add(1, Ordering::Relaxed).is_multiple_of(4096) {
            self.keys.retain_recent();
        }
        self.keys.check_key(&key).map_err(|_| ErrorKind::Busy.because(self.refusal).with_code(RefusalCode::TooFast))
    }
}

pub struct Limits {
    /// Of any kind. A class that opens the page together asks for some 50 files each.
    pub requests: Limiter<IpAddr>,
    /// Guests, logins, tickets, sockets and rooms.
    pub entries: Limiter<IpAddr>,
    pub sign_ups: Limiter<IpAddr>,
    pub users: Limiter<UserId>,
    /// Of what costs another user a note.
    pub approaches: Limiter<UserId>,
}

impl Limits {
    pub fn new(&LoginConfig { burst, requests_per_second, .. }: &LoginConfig) -> Self {
        const ADDRESS: &str = "too many requests from your address: try again in a second";
        let (per_minute, usual) = (60 * requests_per_second, LoginConfig::default());
        let requests = (25 * burst.max(usual.burst), 25 * per_minute.max(60 * usual.requests_per_second));
        Self {
            requests: Limiter::new(requests.0, requests.1, ADDRESS),
            entries: Limiter::new(burst, per_minute, ADDRESS),
            sign_ups: Limiter::new(
                burst,
                1,
                "too many accounts have been made from your address: try again in a minute",
            ),
            users: Limiter::new(1000, 60 * 100, "too many requests from you: try again in a second"),
            approaches: Limiter::new(
                60,
                12,
                "too many requests, invitations and challenges: try again in five seconds",
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_and_a_user_have_their_bursts_and_others_keep_theirs() {
        let (limits, address) = (Limits::new(&LoginConfig::default()), |last| IpAddr::from([192, 0, 2, last]));
        let of_address = (0..100_000).take_while(|_| limits.requests.check(address(1)).is_ok()).count();
        let of_user = (0..100_000).take_while(|_| limits.users.check(UserId(1)).is_ok()).count();
        assert!((10_000..15_000).contains(&of_address) && (1000..1500).contains(&of_user), "{of_address}, {of_user}");
        assert!(limits.requests.check(address(2)).is_ok() && limits.users.check(UserId(2)).is_ok());
    }
}
