//! The worlds `duel` and `duel-text`. The game that they play supplies their questions.

pub use super::duel_player::{Board, Cell, Direction, Snake};
use crate::{Cause, Failure};
use vivarium_sync::{Input, Perception};

/// What a game supplies so that bots of these worlds can play it. Each function gives `None` if the perception is not
/// that of a player in a duel.
#[derive(Debug, Clone, Copy)]
pub struct DuelGame {
    /// The game's name in a manifest.
    pub name: &'static str,
    /// The question for a `duel` bot.
    pub board: fn(&Perception) -> Option<Board>,
    /// The question for a `duel-text` bot.
    pub text: fn(&Perception) -> Option<String>,
}

pub(super) fn no_question(perception: &Perception) -> Failure {
    Failure::Host(format!("a duel bot has no snake in this game of {}", perception.manifest.game))
}

pub(super) fn inputs(answer: i32, step: Option<u64>) -> Result<Vec<Input>, Failure> {
    match answer {
        0..=3 => Ok(vec![Input::Act { action: answer as u16, step }]),
        _ => Err(Failure::bot(Cause::BadMove, format!("it answered {answer}, and a move is 0, 1, 2 or 3"))),
    }
}
