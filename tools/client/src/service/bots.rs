//! An account's bots.

use super::{Service, escaped};
use crate::Error;
use serde_json::json;
use vivarium_api::{Bot, BotKit, Ladder, Language, Source, Trial, Version};

impl Service {
    /// Lists the games at which the server rates players and bots.
    pub fn ladders(&self) -> Result<Vec<Ladder>, Error> {
        self.get("ladders")
    }

    /// Gets a game's page of rules, and its starters.
    pub fn bot_kit(&self, game: &str) -> Result<BotKit, Error> {
        self.get(&format!("ladders/{}/kit", escaped(game)))
    }

    /// Lists the account's bots, of all games.
    pub fn bots(&self) -> Result<Vec<Bot>, Error> {
        self.get("bots")
    }

    pub fn create_bot(&self, title: &str, description: &str) -> Result<Bot, Error> {
        self.send("POST", "bots", json!({"title": title, "description": description, "game": self.game}))
    }

    pub fn edit_bot(&self, id: u64, title: &str, description: &str) -> Result<Bot, Error> {
        self.send("PUT", &format!("bots/{id}"), json!({"title": title, "description": description}))
    }

    pub fn delete_bot(&self, id: u64) -> Result<(), Error> {
        self.delete(&format!("bots/{id}"))
    }

    /// Lists a bot's versions, newest first.
    pub fn versions(&self, bot: u64) -> Result<Vec<Version>, Error> {
        self.get(&format!("bots/{bot}/versions"))
    }

    /// Makes a WebAssembly component the bot's next version. The server compiles it first, which can take a minute.
    pub fn upload_component(&self, bot: u64, component: Vec<u8>) -> Result<Version, Error> {
        self.call("POST", &format!("bots/{bot}/component")).bytes("application/wasm", component).slow().answer()
    }

    /// Has the server build JavaScript, and makes that the bot's next version.
    pub fn upload_source(&self, bot: u64, source: &str) -> Result<Version, Error> {
        self.upload_source_in(bot, Language::Javascript, source)
    }

    /// The same for one file in any language that the server builds.
    pub fn upload_source_in(&self, bot: u64, language: Language, source: &str) -> Result<Version, Error> {
        self.call("POST", &format!("bots/{bot}/source"))
            .json(&json!({"source": source, "language": language}))
            .slow()
            .answer()
    }

    pub fn source(&self, bot: u64, version: u64) -> Result<String, Error> {
        self.get(&format!("bots/{bot}/versions/{version}/source")).map(|answer: Source| answer.source)
    }

    /// Makes an earlier version the one that plays.
    pub fn choose_version(&self, bot: u64, version: u64) -> Result<Bot, Error> {
        self.send("PUT", &format!("bots/{bot}/version"), json!({"number": version}))
    }

    pub fn try_bot(&self, bot: u64, house_bot: &str) -> Result<Trial, Error> {
        self.call("POST", "trials").json(&json!({"bot": bot, "against": house_bot})).slow().answer()
    }

    /// Tries any of the versions that are kept of a bot.
    pub fn try_version(&self, bot: u64, version: u64, house_bot: &str) -> Result<Trial, Error> {
        self.call("POST", "trials").json(&json!({"bot": bot, "version": version, "against": house_bot})).slow().answer()
    }

    /// Builds and plays JavaScript without keeping it.
    pub fn try_source(&self, source: &str, house_bot: &str) -> Result<Trial, Error> {
        self.try_source_in(Language::Javascript, source, house_bot)
    }

    /// The same for one file in any language that the server builds.
    pub fn try_source_in(&self, language: Language, source: &str, house_bot: &str) -> Result<Trial, Error> {
        let request = json!({"source": source, "language": language, "game": self.game, "against": house_bot});
        self.call("POST", "trials").json(&request).slow().answer()
    }
}
