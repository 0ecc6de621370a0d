//! How a room is to be run.

use super::recovery::Resumed;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::time::Duration;
use vivarium_bots::Program;
use vivarium_sim::RoomSpec;
use vivarium_sync::UserId;

#[derive(Clone)]
pub struct RoomPlan {
    pub name: Arc<str>,
    /// Its table in the configuration, which names its logs' folder and its metrics.
    pub family: Arc<str>,
    pub spec: RoomSpec,
    pub bots: Vec<BotPlan>,
    /// A template, or a room made from one. That closes when its game is over.
    pub on_demand: bool,
    /// Whether it serves as a template too, for those who ask for a room of their own.
    pub copies: bool,
    /// Whether it stops ticking while nobody has a seat.
    pub sleeps: bool,
    /// How long a seat is kept for a player who is not connected.
    pub grace: Duration,
    pub snapshot_interval: Duration,
    /// Of a room that was made from a template.
    pub origin: Option<Origin>,
    /// Of a room that goes on from its log.
    pub resumed: Option<Arc<Resumed>>,
}

/// What was asked for when a room was made from a template.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Origin {
    pub listed: bool,
    pub opener: Option<UserId>,
    /// Whether strangers are sent to it.
    pub matched: bool,
    /// The names of the bots that it has beyond the template's.
    pub bots: Vec<String>,
}

impl RoomPlan {
    /// What a room on demand adds to its template's name: a hyphen and hexadecimal digits.
    pub const SUFFIX_BYTES: usize = 11;
}

/// A seat that the server fills.
#[derive(Clone)]
pub struct BotPlan {
    pub name: String,
    pub program: Program,
    /// Owners have equal shares of the threads that run bots.
    pub owner: u64,
}

impl BotPlan {
    /// `count` seats for one program, numbered if there are several.
    pub fn many(name: &str, program: &Program, owner: u64, count: u32) -> impl Iterator<Item = Self> {
        (1..=count).map(move |number| Self {
            name: if count == 1 { name.into() } else { format!("{name} {number}") },
            program: program.clone(),
            owner,
        })
    }
}
