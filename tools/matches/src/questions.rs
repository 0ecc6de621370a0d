//! Finds in a replay of any game the questions that one seat was asked, so that a bot can be asked them again.

use crate::SeatLetter;
use crate::episode::player;
use std::fs::File;
use std::io::BufReader;
use vivarium_replay::{Log, Playback};
use vivarium_sim::Games;
use vivarium_sync::{Perception, PlayerId};

pub struct Questions {
    player: PlayerId,
    asked_turn: Option<u64>,
    playback: Playback<BufReader<File>>,
}

impl Questions {
    pub fn new(games: &Games, log: Log<BufReader<File>>, seat: SeatLetter) -> anyhow::Result<Self> {
        Ok(Self { player: player(seat.0), asked_turn: None, playback: Playback::new(games, log)? })
    }

    /// The seed that the bot in that seat had.
    pub fn seed(&self) -> u64 {
        self.playback.header().spec.bot_seed(self.player)
    }

    /// Gives `None` at the end of the replay. The answer was for the tick after the question's.
    pub fn next_question(&mut self) -> anyhow::Result<Option<Perception>> {
        while self.playback.step()? {
            let is_asked = self.playback.questions().contains(&self.player);
            let Some(question) = is_asked.then(|| self.playback.room().perception(self.player)).flatten() else {
                continue;
            };
            let turn = question.seat.turn;
            if turn.is_none() || std::mem::replace(&mut self.asked_turn, turn) != turn {
                return Ok(Some(question));
            }
        }
        Ok(None)
    }
}
