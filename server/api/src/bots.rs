//! An account's bots.

use crate::Outcome;

json_types! {
    pub struct Bot {
        pub id: u64,
        pub title: String,
        pub description: String,
        /// The version that plays. A bot has none until something is uploaded.
        pub version: Option<u64>,
        pub rating: f64,
        /// How many games it has played on the ladder.
        pub games: u64,
    }

    pub struct Version {
        /// Versions count from 1.
        pub number: u64,
        pub created_at: u64,
        /// The size of the WebAssembly component.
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
