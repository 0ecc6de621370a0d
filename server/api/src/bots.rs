//! An account's bots.

use crate::Outcome;

json_types! {
    pub struct Bot {
        pub id: u64,
 /// The game that it plays.
 #[serde(default)]
 pub game: String,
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
        /// The size of the WebAssembly component, or of the compiled Java.
        pub bytes: u64,
        /// Whether it was built on the server.
        pub has_source: bool,
        /// The language of its source, if it has that.
        pub language: Option<Language>,
    }

    /// A language that a server can build.
    #[derive(Copy, Eq, PartialOrd, Ord, Default)]
    pub enum Language {
        #[default]
        Javascript,
        Python,
        Java,
    }

    /// A bot in one file.
    pub struct Source {
        pub source: String,
        /// It is JavaScript unless you say.
        #[serde(default)]
        pub language: Language,
    }

    /// An unrated game against a house bot.
    pub struct Trial {
        /// The page shows it at `/?game=ID`.
        pub game: String,
        pub outcome: Outcome,
        pub result: String,
        /// What the bot printed, and why it failed if it did.
        pub log: String,
        /// The bot's first 5,000 moves. In a team, they are those of its first seat.
        #[serde(default)]
        pub moves: Vec<TrialMove>,
        /// The most fuel that a move may use. Java has no fuel.
        pub fuel_per_move: Option<u64>,
    }

    #[derive(Copy, Eq)]
    pub struct TrialMove {
        /// The tick that the bot's answer went into. It was asked about the one before.
        pub tick: u64,
        pub fuel: u64,
        /// How many lines of the log are about this move. Those of each move follow those of the one before.
        pub lines: u64,
    }
}

impl Language {
    pub const ALL: [Self; 3] = [Self::Javascript, Self::Python, Self::Java];

    /// What the names of its files end in, after the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Javascript => "js",
            Self::Python => "py",
            Self::Java => "java",
        }
    }
}
