//! A set of players in which a lookup reads one place in memory. A gate has one for each client, so they are seldom in the
//! processor's cache, and a hash set's two reads took a tenth of a crowd's tick.

use crate::PlayerId;
use rustc_hash::FxHashSet;

const BLOCKS: usize = 64;

/// A bit for each of 32 players with consecutive numbers.
#[derive(Clone, Copy, Default)]
struct Block {
    number: u32,
    bits: u32,
}

/// A room numbers its players in order, so those who are present mostly fall into a few blocks.
pub struct PlayerSet {
    blocks: [Block; BLOCKS],
    /// The players whose block's place was taken by another block.
    others: FxHashSet<PlayerId>,
}

/// A player's block, the place of that block, and the player's bit in it.
fn locate(player: PlayerId) -> (u32, usize, u32) {
    let number = player.0 / u32::BITS;
    (number, number as usize % BLOCKS, 1 << (player.0 % u32::BITS))
}

impl PlayerSet {
    pub fn of(players: impl IntoIterator<Item = PlayerId>) -> Self {
        let mut set = Self { blocks: [Block::default(); BLOCKS], others: FxHashSet::default() };
        for player in players {
            set.insert(player);
        }
        set
    }

    #[inline]
    pub fn contains(&self, player: PlayerId) -> bool {
        let (number, place, bit) = locate(player);
        let block = self.blocks[place];
        block.number == number && block.bits & bit != 0 || self.others.contains(&player)
    }

    /// Returns true if the player is new to the set.
    #[inline]
    pub fn insert(&mut self, player: PlayerId) -> bool {
        if self.contains(player) {
            return false;
        }
        let (number, place, bit) = locate(player);
        let block = &mut self.blocks[place];
        if block.bits != 0 && block.number != number {
            return self.others.insert(player);
        }
        *block = Block { number, bits: block.bits | bit };
        true
    }

    pub fn remove(&mut self, player: PlayerId) {
        let (number, place, bit) = locate(player);
        if self.blocks[place].number == number {
            self.blocks[place].bits &= !bit;
        }
        self.others.remove(&player);
    }

    pub fn iter(&self) -> impl Iterator<Item = PlayerId> {
        let members = |block: Block| {
            let bits = (0..u32::BITS).filter(move |bit| block.bits >> bit & 1 == 1);
            bits.map(move |bit| PlayerId(block.number * u32::BITS + bit))
        };
        self.blocks.into_iter().flat_map(members).chain(self.others.iter().copied())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn it_agrees_with_a_plain_set_where_blocks_compete_for_a_place() {
        let players = [0, 1, 31, 32, 2048, 2049, 4096, u32::MAX, u32::MAX - 2048].map(PlayerId);
        let mut set = PlayerSet::of([]);
        let mut plain = BTreeSet::new();
        for step in 0..5000_u64 {
            let choice = xxhash_rust::xxh3::xxh3_64(&step.to_le_bytes()) as usize;
            let player = players[choice / 2 % players.len()];
            if choice.is_multiple_of(2) {
                assert_eq!(set.insert(player), plain.insert(player));
            } else {
                set.remove(player);
                plain.remove(&player);
            }
            assert!(players.iter().all(|player| set.contains(*player) == plain.contains(player)));
            assert_eq!(BTreeSet::from_iter(set.iter()), plain);
        }
    }
}
