//! A bot in a ladder game or a trial: it waits for its memory, and stops when nobody waits for the game.

use std::sync::Arc;
use vivarium_base::background::is_abandoned;
use vivarium_bots::{Answer, Bot, BotFactory, Claim, Instance, Program};
use vivarium_matches::Entrant;
use vivarium_sync::Perception;

/// A compiled bot that is about to play one side of a game.
#[derive(Clone)]
pub struct LoadedBot {
    pub name: String,
    pub program: Program,
    /// The account whose share of the bots' memory it uses.
    pub owner: Option<u64>,
}

impl LoadedBot {
    pub fn into_entrant(self, claim: &Claim) -> Entrant {
        Entrant { name: self.name.clone(), factory: Arc::new(BudgetedBot(self, claim.clone())) }
    }
}

/// A bot, with its game's claim on the bots' memory.
struct BudgetedBot(LoadedBot, Claim);

impl BotFactory for BudgetedBot {
    fn start(&self, seed: u64) -> Box<dyn Bot> {
        let Self(bot, claim) = self;
        Box::new(Stoppable(bot.program.instance_in(claim, bot.owner, seed)))
    }
}

/// A bot that stops when its job is abandoned.
struct Stoppable(Instance);

impl Bot for Stoppable {
    fn ask(&mut self, perception: &Perception) -> Answer {
        self.0.ask_unless(perception, is_abandoned)
    }
}
