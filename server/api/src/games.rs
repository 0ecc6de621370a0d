//! Finding a game, and what came of games.

json_types! {
    /// Where an account stands in finding a game.
    pub struct Matching {
        /// It is set while the account waits for an opponent. Ask at least every ten seconds, or the wait ends.
        pub waited_seconds: Option<u64>,
        /// The account's game, from when an opponent is found until the game has its result.
        pub game: Option<Appointment>,
    }

    pub struct Appointment {
        /// The id that its record will have.
        pub id: String,
        pub room: String,
        pub opponent: String,
        /// If true, join as a spectator.
        pub by_bot: bool,
    }

    /// An offer of an unrated game.
    pub struct Challenge {
        pub id: u64,
        pub from: String,
        pub to: String,
        pub is_mine: bool,
        /// Whether the challenger plays by a bot.
        pub by_bot: bool,
    }

    #[derive(Copy, Eq)]
    pub enum Outcome {
        Win,
        Loss,
        Draw,
    }

    #[derive(Copy, Eq)]
    pub enum GameKind {
        /// An unrated game among whoever joined the room.
        Room,
        /// A game that moves the ratings of two players.
        Match,
        /// An unrated game between two players.
        Challenge,
        /// A game that moves the ratings of two bots.
        Ladder,
    }

    /// A finished game.
    pub struct GameRecord {
        /// The number rises with each game.
        pub number: u64,
        /// The page shows it at `/?game=ID`.
        pub id: String,
        pub kind: GameKind,
        /// The room of the configuration that it was played in.
        pub from: String,
        /// The names of up to ten players.
        pub players: Vec<String>,
        pub result: String,
        pub finished_at: u64,
        /// Sides A and B, in that order. A game of the kind `room` has none.
        pub sides: Vec<GameSide>,
    }

    pub struct GameSide {
        pub name: String,
        /// Who played, or owns the bot that did.
        pub account: Option<u64>,
        pub bot: Option<u64>,
        pub outcome: Outcome,
        pub rating_before: Option<f64>,
        pub rating_after: Option<f64>,
    }

    #[derive(Copy, Eq)]
    pub enum Board {
        /// Accounts, by their matched games.
        Players,
        /// Bots, by their ladder games.
        Bots,
    }

    /// A player's or a bot's Glicko-2 rating.
    pub struct Standing {
        pub id: u64,
        pub board: Board,
        /// `None` before its first game.
        pub rank: Option<u64>,
        pub name: String,
        /// The name of a bot's owner. A player and a house bot have none.
        pub owner: Option<String>,
        pub description: String,
        pub rating: f64,
        pub deviation: f64,
        pub wins: u64,
        pub losses: u64,
        pub draws: u64,
    }

    pub struct Rankings {
        pub pages: u64,
        /// A page has up to 50 rows, best first.
        pub rows: Vec<Standing>,
    }

    pub struct RatingHistory {
        pub standing: Standing,
        /// The rating after each of its last 200 rated games, oldest first.
        pub ratings: Vec<f64>,
    }

    pub struct BotLog {
        pub log: String,
    }
}

/// Which games to list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GamesOf {
    /// Those that were played live, in listed rooms.
    Rooms,
    Ladder,
    Player(u64),
    Bot(u64),
}
