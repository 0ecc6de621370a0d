//! A bot in a ladder game or a trial: it waits for its memory, and stops when nobody waits for the game.

use std::sync::Arc;
use vivarium_base::background::is_abandoned;
use vivarium_bots::{Answer, Bot, BotFactory, Claim, Failure, Instance};
use vivarium_matches::Entrant;
use vivarium_scene::BotCode;
use vivarium_sync::Perception;

/// A compiled bot that is about to play one side of a game.
#[derive(Clone)]
pub struct LoadedBot {
    pub name: String,
    pub code: BotCode,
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
        Box::new(match &bot.code {
            BotCode::Component(program) => Stoppable::Component(program.instance_in(claim, bot.owner, seed)),
            // The lanes bound how many of these run at once.
            BotCode::Process(factory, _) => Stoppable::Process(factory.start(seed)),
        })
    }
}

/// A bot that stops when its job is abandoned. A process first finishes its move.
enum Stoppable {
    Component(Instance),
    Process(Box<dyn Bot>),
}

impl Bot for Stoppable {
    fn ask(&mut self, perception: &Perception) -> Answer {
        match self {
            Self::Component(instance) => instance.ask_unless(perception, is_abandoned),
            Self::Process(_) if is_abandoned() => Answer {
                inputs: Err(Failure::Host("nobody waits for its move any more".into())),
                fuel: 0,
                log: String::new(),
            },
            Self::Process(bot) => bot.ask(perception),
        }
    }
}
