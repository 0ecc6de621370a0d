//! Checks the secrets that a request offers, and limits guesses at them.

use axum::http::{HeaderMap, HeaderValue, header};
use ring::digest::{SHA256, digest};
use std::net::IpAddr;
use std::sync::Mutex;
use std::time::Duration;
use vivarium_api::ADMIN_HEADER;
use vivarium_base::error::{ServerResult, require};
use vivarium_base::lock;
use vivarium_base::random;
use vivarium_base::rate::TokenBuckets;
use vivarium_config::Config;

/// This many hexadecimal digits cannot be guessed, so offering them is never counted or held up. Login tokens are such,
/// and so is the secret that the server makes: others at the admin's address cannot lock that out.
const UNGUESSABLE_DIGITS: usize = 48;
const WRONG_GUESSES: u32 = 10;
const GUESS_PERIOD: Duration = Duration::from_secs(300);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secret {
    Metrics,
    Admin,
}

type Digest = Vec<u8>;

pub struct Secrets {
    known: Vec<(Digest, Secret)>,
    guesses: Mutex<Guesses>,
    /// The id that tickets give the gate of a server in one process. It is random, so a page of another site, which can
    /// get no ticket, cannot name it.
    pub(crate) local_gate_id: u64,
}

struct Guesses {
    by_address: TokenBuckets<IpAddr>,
    /// A script that keeps sending one wrong secret makes one guess, and so does not lock its address out.
    seen: TokenBuckets<(IpAddr, Digest)>,
}

/// Comparing digests takes the same time wherever a guess goes wrong.
fn digest_of(secret: &[u8]) -> Digest {
    digest(&SHA256, secret).as_ref().into()
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}

impl Secrets {
    pub fn new(config: &Config) -> Self {
        let given = [(&config.admin_token, Secret::Admin), (&config.metrics_token, Secret::Metrics)];
        let known = given.into_iter().filter_map(|(text, secret)| Some((digest_of(text.as_ref()?.as_bytes()), secret)));
        let guesses = Guesses {
            by_address: TokenBuckets::new(WRONG_GUESSES, GUESS_PERIOD),
            seen: TokenBuckets::new(1, GUESS_PERIOD),
        };
        Self { known: known.collect(), guesses: guesses.into(), local_gate_id: random::number() }
    }

    /// Returns the most powerful secret that these headers carry.
    pub fn check(&self, now: Duration, address: IpAddr, headers: &HeaderMap) -> ServerResult<Option<Secret>> {
        let offered = headers.get(ADMIN_HEADER).map(HeaderValue::as_bytes);
        let mut proved = None;
        for guess in offered.into_iter().chain(bearer(headers).map(str::as_bytes)) {
            proved = proved.max(self.check_one(now, address, guess)?);
        }
        Ok(proved)
    }

    fn check_one(&self, now: Duration, address: IpAddr, guess: &[u8]) -> ServerResult<Option<Secret>> {
        let digest = digest_of(guess);
        let secret = self.known.iter().find(|(known, _)| *known == digest).map(|(_, secret)| *secret);
        if guess.len() >= UNGUESSABLE_DIGITS && guess.iter().all(u8::is_ascii_hexdigit) {
            return Ok(secret);
        }
        let mut guesses = lock(&self.guesses);
        let is_allowed = guesses.by_address.spend(now, address);
        require!(
            is_allowed,
            Busy as TooFast,
            "too many wrong tokens have come from your address: try again in a minute"
        );
        if secret.is_some() || !guesses.seen.spend(now, (address, digest)) {
            guesses.by_address.refund(&address);
        }
        Ok(secret)
    }
}
