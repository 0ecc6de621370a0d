//! An account's bots.

use super::{Outcome, Service};
use crate::Error;
use serde_json::json;

shapes! {
    pub struct Bot {
        pub id: u64,
        pub title: String,
        pub description: String,
        /// The one that plays. A bot has none until something is uploaded.
        pub version: Option<u64>,
        pub rating: f64,
        /// On the ladder.
        pub games: u64,
    }

    pub struct Version {
        /// Counted from 1.
        pub number: u64,
        pub created_at: u64,
        /// Of the component.
        pub bytes: u64,
        /// Whether it was built on the server, from JavaScript.
        pub has_source: bool,
    }

    pub struct Source {
        /// JavaScript that exports `duelPlayer` or `textPlayer`.
        pub source: String,
    }

    /// An unrated game against a house bot.
    pub struct Trial {
        /// The page shows it at `/?game=ID`.
        pub game: String,
        pub outcome: Outcome,
        pub result: String,
        /// What the bot printed, and why it failed if it did.
        pub log: String,
    }
}

impl Service {
    pub fn bots(&self) -> Result<Vec<Bot>, Error> {
        self.get("bots")
    }

    pub fn create_bot(&self, title: &str, description: &str) -> Result<Bot, Error> {
        self.send("POST", "bots", json!({"title": title, "description": description}))
    }

    pub fn edit_bot(&self, id: u64, title: &str, description: &str) -> Result<Bot, Error> {
        self.send("PUT", &format!("bots/{id}"), json!({"title": title, "description": description}))
    }

    pub fn delete_bot(&self, id: u64) -> Result<(), Error> {
        self.delete(&format!("bots/{id}"))
    }

    /// Newest first.
    pub fn versions(&self, bot: u64) -> Result<Vec<Version>, Error> {
        self.get(&format!("bots/{bot}/versions"))
    }

    /// Makes a WebAssembly component the bot's next version. The server compiles it first, which can take a minute.
    pub fn upload_component(&self, bot: u64, component: Vec<u8>) -> Result<Version, Error> {
        self.call("POST", &format!("bots/{bot}/component")).bytes("application/wasm", component).slow().answer()
    }

    /// The same for JavaScript, which the server builds.
    pub fn upload_source(&self, bot: u64, source: &str) -> Result<Version, Error> {
        self.call("POST", &format!("bots/{bot}/source")).json(&json!({"source": source})).slow().answer()
    }

    pub fn source(&self, bot: u64, version: u64) -> Result<String, Error> {
        self.get(&format!("bots/{bot}/versions/{version}/source")).map(|it: Source| it.source)
    }

    /// Makes an earlier version the one that plays.
    pub fn choose_version(&self, bot: u64, version: u64) -> Result<Bot, Error> {
        self.send("PUT", &format!("bots/{bot}/version"), json!({"number": version}))
    }

    pub fn try_bot(&self, bot: u64, house_bot: &str) -> Result<Trial, Error> {
        self.call("POST", "trials").json(&json!({"bot": bot, "against": house_bot})).slow().answer()
    }

    /// Builds and plays JavaScript without keeping it.
    pub fn try_source(&self, source: &str, house_bot: &str) -> Result<Trial, Error> {
        self.call("POST", "trials").json(&json!({"source": source, "against": house_bot})).slow().answer()
    }
}
