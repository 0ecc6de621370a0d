//! Characters' scores across all rooms of a game. Times are in seconds since 1970.

json_types! {
    /// A leaderboard, as its game declares it.
    pub struct LeaderboardInfo {
        pub name: String,
        /// What people are shown.
        pub label: String,
        pub keep: KeptScore,
        pub is_lowest_best: bool,
        pub season: SeasonLength,
    }

    /// What a board keeps of a character's scores in a season.
    #[derive(Copy, Eq)]
    pub enum KeptScore {
        Best,
        Sum,
        Latest,
    }

    /// When a board begins anew, in UTC. A week begins on Monday.
    #[derive(Copy, Eq)]
    pub enum SeasonLength {
        /// Only when an admin ends the season.
        Open,
        Day,
        Week,
        Month,
    }

    /// Which part of a board is wanted.
    #[derive(Copy, Eq, Default)]
    pub enum BoardPart {
        #[default]
        Top,
        /// The character's own rank, with as many above as below. It is empty if the character has no score.
        Me,
        /// The characters of its account, and of that account's friends.
        Friends,
    }

    /// A part of one season of a leaderboard.
    #[derive(Default)]
    pub struct Scores {
        /// Such as `2027-01-05`, `2027-W01`, `2027-01` or `S1`. One that follows an admin's early end is like `2027-W01.2`.
        pub season: String,
        /// When the season ends, if it is under way and goes by the calendar.
        pub ends_at: Option<u64>,
        /// How many characters have a score in it.
        pub total: u64,
        /// The best come first.
        pub ranks: Vec<RankedScore>,
        /// If the top of the board goes on, give this as `after`.
        pub next: Option<String>,
    }

    pub struct RankedScore {
        /// One more than the number of better scores on the whole board, so equal scores share it.
        pub rank: u64,
        /// The character's name.
        pub name: String,
        pub score: i64,
        /// True for the character that asked.
        pub is_own: bool,
    }

    pub struct SeasonInfo {
        pub name: String,
        /// When it had its first score, if it has had one.
        pub began_at: Option<u64>,
        pub is_current: bool,
    }
}
