//! Finding a game, and what came of games.

use super::Service;
use crate::Error;
use serde_json::json;
use vivarium_api::{Board, BotLog, Challenge, GameRecord, GamesOf, Matching, Rankings, RatingHistory};

impl Service {
    /// Begins to wait for a rated game, by hand or by one of the account's bots.
    pub fn start_matching(&self, bot: Option<u64>) -> Result<Matching, Error> {
        self.call("POST", "matching").json(&json!({"bot": bot})).slow().answer()
    }

    pub fn matching(&self) -> Result<Matching, Error> {
        self.get("matching")
    }

    /// Stops waiting for a game. If the answer has one, an opponent had been found already.
    pub fn cancel_matching(&self) -> Result<Matching, Error> {
        self.call("DELETE", "matching").answer()
    }

    /// The offer stands for two minutes. Once it is accepted, [`matching`](Self::matching) has the game.
    pub fn challenge(&self, opponent: &str, bot: Option<u64>) -> Result<Challenge, Error> {
        self.call("POST", "challenges").json(&json!({"opponent": opponent, "bot": bot})).slow().answer()
    }

    pub fn challenges(&self) -> Result<Vec<Challenge>, Error> {
        self.get("challenges")
    }

    pub fn accept_challenge(&self, id: u64, bot: Option<u64>) -> Result<Matching, Error> {
        self.call("POST", &format!("challenges/{id}/acceptance")).json(&json!({"bot": bot})).slow().answer()
    }

    /// Declines a challenge, or takes back one that this account made.
    pub fn drop_challenge(&self, id: u64) -> Result<(), Error> {
        self.delete(&format!("challenges/{id}"))
    }

    /// Pages count from 1.
    pub fn rankings(&self, board: Board, page: u64) -> Result<Rankings, Error> {
        self.get(&format!("rankings?board={}&page={page}", if board == Board::Bots { "bots" } else { "players" }))
    }

    /// Gets the rating of the account or the bot with this id.
    pub fn rating(&self, id: u64) -> Result<RatingHistory, Error> {
        self.get(&format!("ratings/{id}"))
    }

    /// Lists up to 20 finished games, newest first. For more, give the last one's `number` as `before`.
    pub fn games(&self, of: GamesOf, before: Option<u64>) -> Result<Vec<GameRecord>, Error> {
        let of = match of {
            GamesOf::Rooms => "ladder=false".into(),
            GamesOf::Ladder => "ladder=true".into(),
            GamesOf::Player(id) => format!("player={id}"),
            GamesOf::Bot(id) => format!("bot={id}"),
        };
        self.get(&format!("games?{of}{}", before.map(|number| format!("&before={number}")).unwrap_or_default()))
    }

    pub fn game(&self, id: &str) -> Result<GameRecord, Error> {
        self.get(&format!("games/{id}"))
    }

    /// What the account's own bot printed in that game.
    pub fn bot_log(&self, game: &str) -> Result<String, Error> {
        self.get(&format!("games/{game}/log")).map(|answer: BotLog| answer.log)
    }
}
