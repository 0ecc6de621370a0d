//! What the server says of its ladders, and gives to those who write bots for them.

use crate::editor::in_workshop;
use crate::{Contests, Loader};
use futures_util::future::join_all;
use vivarium_api::{ApiName, BotKit, HouseBot, Language};
use vivarium_base::error::{ErrorKind, ServerResult};
use vivarium_bots::describe_house_bot;
use vivarium_scene::Ladder;
use vivarium_workshop::{Member, Starter, Subject, rules_page};

impl Contests {
    pub async fn describe(&self, ladder: &Ladder) -> ServerResult<vivarium_api::Ladder> {
        let ratings = self.store.house_ratings(ladder.game()).await?;
        let house_bot = |name: String| {
            let is_own = ladder.files.bots().any(|(own, ..)| own == name);
            let description = describe_house_bot(&name).filter(|_| !is_own).unwrap_or("It comes with the game.").into();
            let rated = ratings.iter().find(|(other, ..)| *other == name);
            HouseBot { description, id: rated.map(|(_, id, _)| *id), rating: rated.map(|(.., rating)| *rating), name }
        };
        Ok(vivarium_api::Ladder {
            game: ladder.game().into(),
            name: ladder.name().into(),
            room: ladder.room.clone(),
            seats: ladder.contest.seats,
            teams: ladder.contest.teams,
            limit: ladder.terms().limit,
            frozen: self.store.is_frozen(ladder.game()).await?,
            house_bots: ladder.house_bots().into_iter().map(house_bot).collect(),
        })
    }

    pub async fn kit(&self, ladder: &Ladder) -> ServerResult<BotKit> {
        let subject = Subject {
            manifest: &ladder.manifest,
            contest: &ladder.contest,
            rules: ladder.files.rules(),
            starters: ladder.files.starters().collect(),
        };
        let takes_java = Loader::takes_java(&self.catalog.get().bots, ladder.game());
        let languages =
            Vec::from_iter(Language::ALL.into_iter().filter(|language| takes_java || *language != Language::Java));
        let faults = join_all(languages.iter().map(|language| self.workers.fault(*language))).await;
        let mut starters = Vec::new();
        for (language, off) in languages.into_iter().zip(faults) {
            let starter = Starter::for_game(in_workshop(language), &subject);
            let starter = starter.map_err(|why| ErrorKind::Failed.because(format!("{why:#}")))?;
            let name = |Member { owner, name, detail, holds, meaning }| ApiName { owner, name, detail, holds, meaning };
            let names = starter.members().into_iter().map(name).collect();
            starters.push(vivarium_api::Starter { language, source: starter.main_text(), off, names });
        }
        Ok(BotKit { rules: rules_page(&subject), starters })
    }
}
