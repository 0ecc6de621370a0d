//! What games keep beyond their rooms: assets, markets, leaderboards, belongings and shop tokens.

use super::{Service, escaped, query};
use crate::Error;
use vivarium_api::{
    BoardPart, MarketOrder, MarketPage, OwnBelongings, Scores, SeasonInfo, TokenEntry, WorldInfo, WorldListing,
};

/// What to find at a market. The default is the first 20 of everything, cheapest first.
#[derive(Debug, Clone, Default)]
pub struct MarketQuery {
    /// Finds the assets whose labels or names hold this text, in any case.
    pub text: Option<String>,
    /// Finds only the asset of this name.
    pub asset: Option<String>,
    pub sort: MarketOrder,
    /// The `next` of the page before.
    pub after: Option<String>,
    /// From 1 to 50.
    pub count: Option<u32>,
}

/// Which ranks of a leaderboard to get. The default is the first 25 of the current season.
#[derive(Debug, Clone, Default)]
pub struct BoardQuery {
    /// A name from [`Service::seasons`].
    pub season: Option<String>,
    /// For the top of a board: the `next` of the page before.
    pub after: Option<String>,
    /// From 1 to 100.
    pub count: Option<u32>,
}

impl BoardQuery {
    fn to_query(&self, around: Option<&str>) -> String {
        let count = self.count.map(|count| count.to_string());
        let season = self.season.as_deref();
        query([("season", season), ("after", self.after.as_deref()), ("count", count.as_deref()), ("around", around)])
    }
}

pub(super) fn board_path(game: &str, board: &str) -> String {
    format!("worlds/{}/leaderboards/{}", escaped(game), escaped(board))
}

/// The query for a page of a history.
pub(super) fn page_before(number: Option<u64>) -> String {
    query([("before", number.map(|number| number.to_string()).as_deref())])
}

impl Service {
    /// Lists the games that have belongings or leaderboards.
    pub fn worlds(&self) -> Result<Vec<WorldListing>, Error> {
        self.get("worlds")
    }

    /// Gets a game's assets, the terms of its market, and its leaderboards.
    pub fn world(&self, game: &str) -> Result<WorldInfo, Error> {
        self.get(&format!("worlds/{}", escaped(game)))
    }

    /// Gets one page of what is for sale. Players buy and list inside the game.
    pub fn market(&self, game: &str, search: &MarketQuery) -> Result<MarketPage, Error> {
        let count = search.count.map(|count| count.to_string());
        let query = query([
            ("text", search.text.as_deref()),
            ("asset", search.asset.as_deref()),
            ("sort", (search.sort == MarketOrder::Newest).then_some("newest")),
            ("after", search.after.as_deref()),
            ("count", count.as_deref()),
        ]);
        self.get(&format!("worlds/{}/market{query}", escaped(game)))
    }

    /// Gets one page of a leaderboard, from the top.
    pub fn leaderboard(&self, game: &str, board: &str, which: &BoardQuery) -> Result<Scores, Error> {
        self.get(&(board_path(game, board) + &which.to_query(None)))
    }

    /// Gets a part of a leaderboard, as one of this account's characters sees it.
    pub fn leaderboard_for(
        &self,
        character: u64,
        game: &str,
        board: &str,
        part: BoardPart,
        which: &BoardQuery,
    ) -> Result<Scores, Error> {
        let around = match part {
            BoardPart::Me => "me",
            BoardPart::Friends => "friends",
            _ => "top",
        };
        self.get(&format!("characters/{character}/{}{}", board_path(game, board), which.to_query(Some(around))))
    }

    /// Lists a leaderboard's current season, and then those that have had a score, newest first.
    pub fn seasons(&self, game: &str, board: &str) -> Result<Vec<SeasonInfo>, Error> {
        self.get(&(board_path(game, board) + "/seasons"))
    }

    /// Gets what one of this account's characters has in each game, as it was last saved.
    pub fn belongings(&self, character: u64) -> Result<Vec<OwnBelongings>, Error> {
        self.get(&format!("characters/{character}/belongings"))
    }

    /// Lists up to 50 changes of this account's shop tokens, newest first. For more, give the last one's `number`.
    pub fn token_history(&self, before: Option<u64>) -> Result<Vec<TokenEntry>, Error> {
        self.get(&format!("me/tokens{}", page_before(before)))
    }
}
