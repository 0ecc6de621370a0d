//! A room's only source of chance.

use bevy_ecs::prelude::*;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use vivarium_sync::{Rect, Vec2};

/// Random numbers from the room's seed. Snapshots carry the position in the stream.
#[derive(Resource, Clone, Serialize, Deserialize)]
#[serde(from = "Saved", into = "Saved")]
pub struct Dice {
    seed: u64,
    stream: ChaCha8Rng,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        Self { seed, stream: ChaCha8Rng::from_seed(key) }
    }

    /// From 0 up to, but not including, `limit`; 0 if that is 0.
    ///
    /// `rand`'s own ranges may change between its releases, which would break old logs. This one is biased by less
    /// than `limit` in 2^64.
    pub fn below(&mut self, limit: u64) -> u64 {
        ((u128::from(self.stream.next_u64()) * u128::from(limit)) >> 64) as u64
    }

    /// From `low` to `high`, both included; `low` if `high` is lower.
    pub fn between(&mut self, low: i32, high: i32) -> i32 {
        let count = (i64::from(high) - i64::from(low) + 1).max(1);
        (i64::from(low) + self.below(count as u64) as i64) as i32
    }

    /// True `times` in every `out_of`.
    pub fn chance(&mut self, times: u64, out_of: u64) -> bool {
        self.below(out_of) < times
    }

    pub fn point_in(&mut self, area: Rect) -> Vec2 {
        Vec2::new(self.between(area.min.x, area.max.x), self.between(area.min.y, area.max.y))
    }
}

#[derive(Serialize, Deserialize)]
struct Saved {
    seed: u64,
    words_used: u128,
}

impl From<Dice> for Saved {
    fn from(dice: Dice) -> Self {
        Self { seed: dice.seed, words_used: dice.stream.get_word_pos() }
    }
}

impl From<Saved> for Dice {
    fn from(saved: Saved) -> Self {
        let mut dice = Self::new(saved.seed);
        dice.stream.set_word_pos(saved.words_used);
        dice
    }
}
