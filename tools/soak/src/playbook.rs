//! How a game with a persistent world has the soak play it, in place of the random player.

use rand_chacha::ChaCha8Rng;
use std::collections::BTreeMap;
use std::time::Duration;
use vivarium_client::{Event, Input, Mirror};

/// With one, each client has an account and a character, and goes wherever in the game its strategy takes it.
#[derive(Debug, Clone, Copy)]
pub struct Playbook {
    pub game: &'static str,
    /// All that its strategies count, so that the report also shows what nobody did.
    pub counts: &'static [&'static str],
    /// The shop tokens that each account is credited.
    pub tokens: i64,
    pub strategy: fn(ChaCha8Rng) -> Box<dyn Strategy>,
}

/// One client's way to play. It knows only what that client is sent.
pub trait Strategy {
    fn hear(&mut self, event: &Event, counts: &mut Counts);

    /// It is called whenever the mirror has moved on. `now` is the time since the client began.
    fn decide(&mut self, now: Duration, mirror: &Mirror, counts: &mut Counts) -> Vec<Input>;
}

/// How often the clients have seen each thing happen.
#[derive(Debug, Clone, Default)]
pub struct Counts(pub BTreeMap<&'static str, u64>);

impl Counts {
    pub fn add(&mut self, what: &'static str, count: u64) {
        *self.0.entry(what).or_default() += count;
    }
}
