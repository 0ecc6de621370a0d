//! The games at which a server rates players and bots.

use crate::Language;

json_types! {
    /// The contest of one game.
    pub struct Ladder {
        /// Routes take this, or `name`, as their `game`.
        pub game: String,
        /// What people call it.
        pub name: String,
        /// The room of the configuration whose rules it has.
        pub room: String,
        pub seats: u32,
        /// With none, each seat plays for itself.
        pub teams: Option<u32>,
        /// A game that always ends by its own rules has none.
        pub limit: Option<TimeLimit>,
        /// While it is frozen, none of its bots can be changed.
        pub frozen: bool,
        /// The game's own, and then those that come with Vivarium, weakest first.
        pub house_bots: Vec<HouseBot>,
    }

    /// The longest that a game lasts.
    #[derive(Copy)]
    pub struct TimeLimit {
        pub ticks: u64,
        pub seconds: f64,
    }

    pub struct HouseBot {
        pub name: String,
        /// How it plays.
        pub description: String,
        /// Its id and its rating, once it has played on the ladder.
        pub id: Option<u64>,
        pub rating: Option<f64>,
    }

    /// What someone needs to write a bot for a game.
    pub struct BotKit {
        /// The game's rules and its bots' API, in Markdown.
        pub rules: String,
        pub starters: Vec<Starter>,
    }

    /// A small bot that plays, for its author to improve.
    pub struct Starter {
        pub language: Language,
        pub source: String,
        /// Why this server cannot build the language, if it cannot.
        pub off: Option<String>,
        /// What an editor can offer to complete.
        pub names: Vec<ApiName>,
    }

    /// A member of a record or a module that a bot can use.
    pub struct ApiName {
        /// The record or the module, in lower case.
        pub owner: String,
        pub name: String,
        /// Its type or its signature, as the language writes it.
        pub detail: String,
        /// The record that it is, or is a list of.
        pub holds: Option<String>,
        pub meaning: String,
    }
}
