//! The memory of all the bots that play in one server.
//!
//! A bot is charged as its memory grows, and not for all that it might take, so hundreds of small ones play at once.
//! In a game of turns, a bot that cannot have more yet stands still inside its `memory.grow`. It has no clock and uses
//! no fuel there, so it cannot tell.
//!
//! Games that each hold some memory and wait for more could wait for ever. So the total has two parts: a *reserve*,
//! which is all that two bots can take, and the *shared* rest. The game that has waited longest gets the reserve to
//! itself. It can therefore always end, and then the next one gets it. If that game has more than two bots, they can take the
//! server past its total by what the further ones hold.

use crate::Limits;
use crate::host::lock;
use crate::limits::MAX_TABLE_ELEMENTS;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

/// What an instance costs besides its memories and tables.
pub(crate) const INSTANCE_BYTES: usize = 256 << 10;
pub(crate) const TABLE_ELEMENT_BYTES: usize = size_of::<usize>();
/// A game whose bots hold more than this must leave some of the shared part to smaller ones.
const SMALL_GAME_BYTES: usize = 16 << 20;

/// Clones are the same budget.
#[derive(Clone)]
pub struct Budget(Arc<Mutex<Ledger>>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Usage {
    pub bytes: usize,
    /// The bots that stand still until they get more.
    pub waiting: usize,
}

/// Games and bots are known by numbers from one count.
#[derive(Default)]
struct Ledger {
    shared_bytes: usize,
    last_id: u64,
    /// In both parts.
    used_bytes: usize,
    of_game: HashMap<u64, usize>,
    of_owner: HashMap<u64, usize>,
    /// The game that has the reserve.
    reserved_for: Option<u64>,
    /// The game of each bot that waits, by the order in which they began to.
    waiting: BTreeMap<u64, u64>,
    /// How many more bots that are processes can play. Their memory is bounded by the kernel, and is not counted here.
    free_processes: usize,
}

impl Ledger {
    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn held_by(&self, game: u64) -> usize {
        self.of_game.get(&game).copied().unwrap_or(0)
    }

    /// How full a game that holds this much may make the shared part. The last eighth is for the configuration's bots
    /// in games without turns, which cannot wait.
    fn ceiling(&self, game_bytes: usize) -> usize {
        self.shared_bytes / 8 * if game_bytes <= SMALL_GAME_BYTES { 7 } else { 5 }
    }

    fn fits(&self, game: &Game, owner: Option<u64>, bytes: usize) -> bool {
        let in_reserve = self.reserved_for.map_or(0, |game| self.held_by(game));
        let ceiling = match owner {
            None if !game.has_turns => self.shared_bytes,
            _ => self.ceiling(self.held_by(game.id) + bytes),
        };
        let is_within_share = |owner| self.of_owner.get(&owner).unwrap_or(&0) + bytes <= self.shared_bytes / 3;
        self.used_bytes - in_reserve + bytes <= ceiling && owner.is_none_or(is_within_share)
    }
}

fn subtract(holdings: &mut HashMap<u64, usize>, holder: u64, bytes: usize) {
    match holdings.get_mut(&holder) {
        Some(held) if *held > bytes => *held -= bytes,
        _ => drop(holdings.remove(&holder)),
    }
}

impl Budget {
    /// The shared part holds at least one bot, whatever the total is said to be.
    pub(crate) fn new(limits: &Limits) -> Self {
        let bot_bytes = limits.memory_bytes.saturating_add(INSTANCE_BYTES + MAX_TABLE_ELEMENTS * TABLE_ELEMENT_BYTES);
        let shared_bytes = limits.total_memory_bytes.saturating_sub(bot_bytes.saturating_mul(2)).max(bot_bytes);
        Self(Arc::new(Mutex::new(Ledger { shared_bytes, free_processes: limits.processes, ..Ledger::default() })))
    }

    /// For the bots of one game. A game of turns waits for its bots, and must come to an end. In any other game a bot
    /// cannot stand still unnoticed, so one that would have to is stopped, as by a failure of the host.
    pub fn claim(&self, has_turns: bool) -> Claim {
        let id = lock(&self.0).next_id();
        Claim(Arc::new(Game { budget: self.clone(), id, has_turns }))
    }

    pub(crate) fn take_processes(&self, count: usize) -> bool {
        let mut ledger = lock(&self.0);
        ledger.free_processes.checked_sub(count).map(|left| ledger.free_processes = left).is_some()
    }

    pub(crate) fn give_back_processes(&self, count: usize) {
        lock(&self.0).free_processes += count;
    }

    pub fn usage(&self) -> Usage {
        let ledger = lock(&self.0);
        Usage { bytes: ledger.used_bytes, waiting: ledger.waiting.len() }
    }
}

/// One game's part in a budget. Drop it, and the game's instances, as soon as the game is over.
#[derive(Clone)]
pub struct Claim(Arc<Game>);

struct Game {
    budget: Budget,
    id: u64,
    has_turns: bool,
}

impl Claim {
    /// While this is true, others may be waiting for the game to end.
    pub fn has_reserve(&self) -> bool {
        lock(&self.0.budget.0).reserved_for == Some(self.0.id)
    }

    pub fn has_turns(&self) -> bool {
        self.0.has_turns
    }
}

impl Drop for Game {
    fn drop(&mut self) {
        lock(&self.budget.0).reserved_for.take_if(|game| *game == self.id);
    }
}

/// What one bot holds. Dropping it gives that back.
pub(crate) struct Holding {
    pub claim: Claim,
    /// The user whose share it counts against. The server's own bots have none.
    owner: Option<u64>,
    bytes: usize,
    /// Its key in the ledger's `waiting`.
    place: Option<u64>,
}

impl Holding {
    pub fn new(claim: Claim, owner: Option<u64>) -> Self {
        Self { claim, owner, bytes: 0, place: None }
    }

    /// In a game of turns, a bot that is refused has a place in the queue, and must ask again until it is not.
    pub fn try_grow(&mut self, bytes: usize) -> bool {
        let game = &*self.claim.0;
        let mut ledger = lock(&game.budget.0);
        if ledger.reserved_for != Some(game.id) && !ledger.fits(game, self.owner, bytes) {
            if !game.has_turns {
                return false;
            }
            let place = *self.place.get_or_insert_with(|| ledger.next_id());
            ledger.waiting.insert(place, game.id);
            ledger.reserved_for = ledger.reserved_for.or(ledger.waiting.values().next().copied());
            if ledger.reserved_for != Some(game.id) {
                return false;
            }
        }
        if let Some(place) = self.place.take() {
            ledger.waiting.remove(&place);
        }
        self.bytes += bytes;
        ledger.used_bytes += bytes;
        *ledger.of_game.entry(game.id).or_default() += bytes;
        if let Some(owner) = self.owner {
            *ledger.of_owner.entry(owner).or_default() += bytes;
        }
        true
    }
}

impl Drop for Holding {
    fn drop(&mut self) {
        let game = &*self.claim.0;
        let mut ledger = lock(&game.budget.0);
        if let Some(place) = self.place {
            ledger.waiting.remove(&place);
        }
        ledger.used_bytes -= self.bytes;
        subtract(&mut ledger.of_game, game.id, self.bytes);
        if let Some(owner) = self.owner {
            subtract(&mut ledger.of_owner, owner, self.bytes);
        }
        // A long game does not keep the reserve once there is room for it in the shared part.
        if ledger.reserved_for.is_some_and(|game| ledger.used_bytes <= ledger.ceiling(ledger.held_by(game))) {
            ledger.reserved_for = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    const MB: usize = 1 << 20;

    fn duel(budget: &Budget, owners: [u64; 2]) -> [Holding; 2] {
        let claim = budget.claim(true);
        owners.map(|owner| Holding::new(claim.clone(), Some(owner)))
    }

    /// Takes a megabyte at a time, up to a bot's limit. Returns how many it got.
    fn fill(bot: &mut Holding) -> usize {
        (0..200).take_while(|_| bot.try_grow(MB)).count()
    }

    #[test]
    fn games_that_grow_in_any_order_all_end_and_never_pass_the_total() {
        for seed in 0..30 {
            let mut dice = ChaCha8Rng::seed_from_u64(seed);
            let budget = Budget::new(&Limits::default());
            let mut games = Vec::from_iter((0..40).map(|_| {
                let bots = duel(&budget, [dice.random_range(0..20), dice.random_range(0..20)]);
                bots.map(|bot| (bot, [2, 30, 200][dice.random_range(0..3)]))
            }));
            let mut refusals = 0;
            while !games.is_empty() {
                let game = dice.random_range(0..games.len());
                let (bot, wanted_mb) = &mut games[game][dice.random_range(0..2)];
                let step = (*wanted_mb).min(7);
                if step > 0 && bot.try_grow(step * MB) {
                    *wanted_mb -= step;
                    refusals = 0;
                }
                refusals += 1;
                assert!(refusals < 5000, "deadlock with seed {seed}");
                assert!(budget.usage().bytes <= 1024 * MB);
                games.retain(|bots| bots.iter().any(|(_, wanted_mb)| *wanted_mb > 0));
            }
            assert_eq!(budget.usage(), Usage { bytes: 0, waiting: 0 });
        }
    }

    #[test]
    fn one_owner_has_only_a_share_of_the_total() {
        let budget = Budget::new(&Limits::default());
        let mut games = Vec::from_iter((0..10).map(|_| duel(&budget, [1, 2])));
        assert_eq!(games.iter_mut().map(|[mine, _]| fill(mine)).sum::<usize>(), 400);
        assert!(fill(&mut duel(&budget, [3, 4])[0]) > 150);
    }

    #[test]
    fn large_games_leave_room_for_small_ones_and_both_for_the_servers_own_bots() {
        let budget = Budget::new(&Limits::default());
        let mut large = Vec::from_iter((0..5).map(|game| duel(&budget, [game, 10 + game])));
        assert!(large.iter_mut().flatten().map(fill).sum::<usize>() < 850);
        let mut small = Vec::from_iter((0..200).map(|game| duel(&budget, [100 + game, 300 + game])));
        assert!(
            (50..100)
                .contains(&small.iter_mut().flatten().filter_map(|bot| bot.try_grow(2 * MB).then_some(())).count())
        );
        let waiting = budget.usage().waiting;
        assert!((70..80).contains(&fill(&mut Holding::new(budget.claim(false), None))));
        assert_eq!(budget.usage().waiting, waiting);
    }

    #[test]
    fn the_total_is_raised_to_hold_three_bots() {
        let budget = Budget::new(&Limits { memory_bytes: 2000 * MB, ..Limits::default() });
        let mut resident = Holding::new(budget.claim(false), None);
        let mut bots = duel(&budget, [1, 2]);
        assert!(resident.try_grow(2000 * MB) && bots.iter_mut().all(|bot| bot.try_grow(2000 * MB)));
        assert!(!duel(&budget, [3, 4])[0].try_grow(MB));
    }
}
