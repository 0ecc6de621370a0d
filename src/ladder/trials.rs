//! One game against a house bot, which counts for nothing.

use super::{Ladder, bot_name};
use crate::refused::Answer;
use vivarium_bots::Program;
use vivarium_client::service::{Outcome, Trial};
use vivarium_sync::UserId;

pub enum Candidate {
    Stored(u64),
    /// JavaScript.
    Source(String),
}

impl Ladder {
    pub async fn try_out(&self, (owner, name): (UserId, &str), candidate: Candidate, against: String) -> Answer<Trial> {
        let (arena, loader, _turn) = (self.arena.clone(), self.arena.clone(), self.turns.take_build(owner)?);
        let (title, load): (String, Box<dyn FnOnce() -> Answer<Program> + Send>) = match candidate {
            Candidate::Stored(bot) => {
                (self.store.bot(owner, bot).await?.title, Box::new(move || loader.load_stored(bot)))
            }
            Candidate::Source(source) => {
                let build = self.editor.job(source).await?;
                ("draft".into(), Box::new(move || loader.load(&build()?)))
            }
        };
        let name = bot_name(Some(name), &title);
        let trial = move || {
            let (house, rival) = arena.house(&against)?;
            let (game, result) = arena.play([(name, load()?), (house.into(), rival)])?;
            let outcome = game.ending.winner.map_or(Outcome::Draw, |side| [Outcome::Win, Outcome::Loss][side.index()]);
            let [log, _] = game.logs;
            Ok(Trial { game: format!("{:016x}", game.instance), outcome, result, log })
        };
        self.builds.run(trial).await
    }
}
