//! What the room has done or asked that the store has yet to save or to answer, and the limits on that.

use super::{News, Persistent};
use serde::{Deserialize, Serialize};
use vivarium_sync::{PlayerId, Tick};
use vivarium_world::{Action, Answer, Around, Denied, Leaderboard, MAX_RANKS, MAX_SCORE, Query};

/// The most weight in the journal. Only a store that is away lets it grow so far.
const MAX_WEIGHT: u64 = 50_000;
const PLAYER: Limits = Limits { weight: 2000, at_once: 20, each_second: 5 };
const ROOM: Limits = Limits { weight: 2000, at_once: 200, each_second: 50 };

struct Limits {
    weight: u64,
    /// These two are for what the store answers, and for what is asked of the center.
    at_once: u64,
    each_second: u64,
}

/// Tells one request to the store from the others of its room.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RequestId(pub u64);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Asked {
    Action(Action),
    Query(Query),
}

/// One line of a room's journal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Request {
    pub tick: Tick,
    pub asked: Asked,
    player: Option<PlayerId>,
    /// A script's note of what to call with the answer.
    tag: String,
}

/// What one player, or the room itself, has used of its limits.
#[derive(Default, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Allowance {
    weight: u64,
    unanswered: u64,
    /// When its token bucket is full again, in milliseconds of the room's time.
    rested_at: u64,
}

impl Asked {
    pub fn has_answer(&self) -> bool {
        if let Self::Action(action) = self { action.has_answer() } else { true }
    }

    /// It is one for each kilobyte that it may take.
    fn weight(&self) -> u64 {
        use Action::*;
        let more = match self {
            Self::Action(Write { record: Some(record), .. }) => record.json.len() / 1024,
            Self::Action(Mint { goods, .. } | Burn { goods, .. } | Give { goods, .. } | Award { goods, .. }) => {
                goods.items.len().saturating_sub(1)
            }
            _ => 0,
        };
        1 + more as u64
    }
}

fn limits_of(player: Option<PlayerId>) -> Limits {
    if player.is_some() { PLAYER } else { ROOM }
}

impl Persistent {
    fn allowance(&self, player: Option<PlayerId>) -> Allowance {
        self.state.allowances.get(&player).copied().unwrap_or_default()
    }

    /// Counts one request against a player's rate.
    pub(super) fn pace(&mut self, player: Option<PlayerId>) -> Result<(), Denied> {
        let limits = limits_of(player);
        let interval = 1000 / limits.each_second;
        let now = self.now.saturating_mul(1000) / u64::from(self.tick_rate);
        let allowance = self.allowance(player);
        let rested_at = allowance.rested_at.max(now).saturating_add(interval);
        if rested_at - now > limits.at_once * interval {
            return Err(Denied::Busy);
        }
        self.state.allowances.insert(player, Allowance { rested_at, ..allowance });
        Ok(())
    }

    pub(super) fn ask(&mut self, player: Option<PlayerId>, asked: Asked) -> Result<RequestId, Denied> {
        let limits = limits_of(player);
        let allowance = self.allowance(player);
        if self.state.counters.weight >= MAX_WEIGHT || allowance.weight >= limits.weight {
            return Err(Denied::Busy);
        }
        if asked.has_answer() {
            if allowance.unanswered >= limits.at_once {
                return Err(Denied::Busy);
            }
            self.pace(player)?;
        }
        Ok(self.append(player, asked))
    }

    /// Journals what a player has done, if that is anything. A guest's doings are not journalled.
    pub(super) fn note(&mut self, player: PlayerId, action: impl FnOnce(u64) -> Action) -> Result<(), Denied> {
        let Some(character) = self.character(player) else { return Ok(()) };
        self.ask(Some(player), Asked::Action(action(character))).map(drop)
    }

    /// It checks no limit.
    pub(super) fn append(&mut self, player: Option<PlayerId>, asked: Asked) -> RequestId {
        let mut allowance = self.allowance(player);
        allowance.weight += asked.weight();
        allowance.unanswered += u64::from(asked.has_answer());
        self.state.allowances.insert(player, allowance);
        self.state.counters.weight += asked.weight();
        let number = self.next_number();
        self.state.journal.insert(number, Request { tick: self.now, asked, player, tag: String::new() });
        RequestId(number)
    }

    fn take_out(&mut self, number: u64) {
        let Some(Request { asked, player, .. }) = self.state.journal.get(&number) else { return };
        self.state.counters.weight = self.state.counters.weight.saturating_sub(asked.weight());
        if let Some(mut allowance) = self.state.allowances.get(player).copied() {
            allowance.weight = allowance.weight.saturating_sub(asked.weight());
            allowance.unanswered = allowance.unanswered.saturating_sub(asked.has_answer().into());
            self.state.allowances.insert(*player, allowance);
        }
        self.state.journal.remove(&number);
    }

    /// The store has all that was done up to this tick.
    pub(super) fn forget_saved(&mut self, tick: Tick) {
        let saved =
            self.state.journal.iter().filter(|(_, request)| request.tick <= tick && !request.asked.has_answer());
        for number in Vec::from_iter(saved.map(|(number, _)| *number)) {
            self.take_out(number);
        }
        self.state.unsaved_records.remove_if(|_, (changed_at, _)| *changed_at <= tick);
    }

    /// An answer that the room has had already is passed over.
    pub(super) fn take_answer(&mut self, number: u64, answer: &Answer) {
        let Some(request) = self.state.journal.get(&number).filter(|request| request.asked.has_answer()) else {
            return;
        };
        self.news.push(News::Answer {
            request: RequestId(number),
            player: request.player,
            answer: answer.clone(),
            tag: request.tag.clone(),
        });
        self.take_out(number);
    }

    #[doc(hidden)]
    pub fn set_tag(&mut self, request: RequestId, tag: String) {
        if let Some(tagged) = self.state.journal.get(&request.0).cloned() {
            self.state.journal.insert(request.0, Request { tag, ..tagged });
        }
    }

    /// The journal, by number.
    #[doc(hidden)]
    pub fn journal(&self) -> &std::collections::BTreeMap<u64, Request> {
        &self.state.journal
    }

    fn board(&self, name: &str) -> Result<Leaderboard, Denied> {
        let board = self.schema.leaderboard(name).cloned();
        board.ok_or_else(|| Denied::Mistake(format!("the game has declared no leaderboard `{name}`")))
    }

    /// Gives a leaderboard a score. A guest's is not kept.
    pub fn submit(&mut self, player: PlayerId, board: &str, score: i64) -> Result<(), Denied> {
        let board = self.board(board)?;
        if !(-MAX_SCORE..=MAX_SCORE).contains(&score) {
            return Err(Denied::Invalid(format!("a score must be within {MAX_SCORE} of zero")));
        }
        self.note(player, |character| Action::Score { character, board, score })
    }

    /// Asks for `count` ranks of a leaderboard, which come as an [`Answer::Ranking`]. The present season is 0 seasons ago.
    pub fn ranking(
        &mut self,
        player: PlayerId,
        board: &str,
        around: Around,
        count: u32,
        seasons_ago: u32,
    ) -> Result<RequestId, Denied> {
        let board = self.board(board)?;
        if !(1..=MAX_RANKS).contains(&count) {
            return Err(Denied::Invalid(format!("a ranking has from 1 to {MAX_RANKS} ranks")));
        }
        let character = self.bag_of(player)?.character;
        self.ask(Some(player), Asked::Query(Query::Ranking { character, board, around, count, seasons_ago }))
    }
}
