//! A server's HTTP routes: accounts, bots, the ladder, friends and administration. Each call blocks, so a game makes
//! them from a menu or another thread.
//!
//! ```no_run
//! use vivarium_client::service::Service;
//! use vivarium_client::{Client, Options};
//!
//! let mut service = Service::new("http://127.0.0.1:7700")?;
//! let token = service.log_in("ada", "correct horse")?;
//! let mut client = Client::connect("http://127.0.0.1:7700", Options::default().token(token))?;
//! if let Some(room) = service.friends()?.into_iter().find_map(|friend| friend.room) {
//!     client.join(&room)?;
//! }
//! # Ok::<(), vivarium_client::Error>(())
//! ```

mod accounts;
mod admin;
mod bots;
mod games;
mod ledger;
mod parties;
mod social;
mod worlds;

pub use vivarium_api::accounts::*;
pub use vivarium_api::admin::*;
pub use vivarium_api::bots::*;
pub use vivarium_api::games::*;
pub use vivarium_api::ladders::*;
pub use vivarium_api::leaderboards::*;
pub use vivarium_api::ledger::*;
pub use vivarium_api::parties::*;
pub use vivarium_api::scripts::*;
pub use vivarium_api::social::*;
pub use vivarium_api::worlds::*;
pub use worlds::{BoardQuery, MarketQuery};

use crate::Error;
use crate::api::{Api, Call};
use serde::de::DeserializeOwned;
use serde_json::Value;

fn escaped(text: &str) -> String {
    text.bytes().map(|byte| format!("%{byte:02x}")).collect()
}

/// The query of a URL, with the parameters that have a value. It is empty if none has.
fn query<const N: usize>(parameters: [(&str, Option<&str>); N]) -> String {
    let given =
        Vec::from_iter(parameters.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", escaped(value?)))));
    if given.is_empty() { String::new() } else { format!("?{}", given.join("&")) }
}

/// One server, and whom to ask as.
#[derive(Debug, Clone)]
pub struct Service {
    api: Api,
    token: Option<String>,
    game: Option<String>,
}

impl Service {
    /// Makes a service that sends no login token until it logs in.
    pub fn new(url: &str) -> Result<Self, Error> {
        Ok(Self::of(Api::new(url, None)?, None))
    }

    pub(crate) fn of(api: Api, token: Option<String>) -> Self {
        Self { api, token, game: None }
    }

    /// Makes the requests about new bots, trials of source, matching, ratings and a contest's entries mean this game. Without it
    /// they mean that of the server's first [ladder](Self::ladders).
    #[must_use]
    pub fn with_game(self, game: impl Into<String>) -> Self {
        Self { game: Some(game.into()), ..self }
    }

    /// The query of a URL that names the game, if there is one.
    fn game_query(&self) -> String {
        query([("game", self.game.as_deref())])
    }

    /// Makes requests as the holder of this login token.
    #[must_use]
    pub fn with_token(self, token: impl Into<String>) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    /// Sends the server's admin secret with each request.
    #[must_use]
    pub fn with_admin_token(self, token: impl Into<String>) -> Self {
        Self { api: self.api.with_admin_token(token.into()), ..self }
    }

    /// Returns the login token, to pass to [`Options::token`](crate::Options::token) or to keep for later.
    pub fn token(&self) -> Option<&str> {
        self.token.as_deref()
    }

    fn call(&self, method: &'static str, path: &str) -> Call<'_> {
        self.api.call(method, &format!("/api/v1/{path}"), self.token())
    }

    fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
        self.call("GET", path).answer()
    }

    fn send<T: DeserializeOwned>(&self, method: &'static str, path: &str, body: Value) -> Result<T, Error> {
        self.call(method, path).json(&body).answer()
    }

    /// Calls a route whose answer has no body.
    fn send_only(&self, method: &'static str, path: &str, body: Value) -> Result<(), Error> {
        self.call(method, path).json(&body).send().map(drop)
    }

    fn delete(&self, path: &str) -> Result<(), Error> {
        self.call("DELETE", path).send().map(drop)
    }
}
