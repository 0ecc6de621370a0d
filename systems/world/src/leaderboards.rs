//! Characters' scores across all rooms of a game.

use serde::{Deserialize, Serialize};

/// The most ranks in one answer.
pub const MAX_RANKS: u32 = 100;
/// A score, and a sum of scores, stays within this of zero.
pub const MAX_SCORE: i64 = (1 << 53) - 1;

/// What a board keeps of a character's scores in a season.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Keep {
    Best,
    Sum,
    Latest,
}

/// When a board begins anew, by the store's clock in UTC. A week begins on Monday.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Season {
    /// Only when an admin ends the season.
    Open,
    Day,
    Week,
    Month,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leaderboard {
    /// Scores are stored under it.
    pub name: String,
    /// What people are shown.
    pub label: String,
    pub keep: Keep,
    /// True if a lower score is better, as a time is.
    pub is_lowest_best: bool,
    pub season: Season,
    /// The number of characters' `Progress` that gives the scores, each time that it is saved with a new value. A sum is given the change.
    pub progress: Option<String>,
}

impl Leaderboard {
    pub fn new(name: &str, keep: Keep) -> Self {
        Self {
            name: name.into(),
            label: name.into(),
            keep,
            is_lowest_best: false,
            season: Season::Open,
            progress: None,
        }
    }

    #[must_use]
    pub fn labelled(self, label: &str) -> Self {
        Self { label: label.into(), ..self }
    }

    #[must_use]
    pub fn lowest_best(self) -> Self {
        Self { is_lowest_best: true, ..self }
    }

    #[must_use]
    pub fn each(self, season: Season) -> Self {
        Self { season, ..self }
    }

    #[must_use]
    pub fn of_progress(self, number: &str) -> Self {
        Self { progress: Some(number.into()), ..self }
    }
}

/// Which part of a board is wanted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Around {
    #[default]
    Top,
    /// The character's own rank, with as many above as below.
    Me,
    /// The characters of its account, and of that account's friends.
    Friends,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rank {
    /// One more than the number of better scores on the whole board, so equal scores share it.
    pub rank: u64,
    /// The character's name.
    pub name: String,
    pub score: i64,
    /// True for the character that asked.
    pub is_own: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ranking {
    /// The season's name, such as `2027-W01`.
    pub season: String,
    /// How many characters have a score in it.
    pub total: u64,
    /// The best come first.
    pub ranks: Vec<Rank>,
}
