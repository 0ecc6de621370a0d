//! Saves what a cut says of characters: first the journal, then their records and scores, and last who is handed back.

use super::checkouts::{self, Checkouts};
use super::{Cut, RoomUpdate, SavedCharacter};
use crate::records::{self, Values, Writes, values_in};
use crate::sql::Db;
use crate::{leaderboards, ledger};
use std::collections::{BTreeMap, BTreeSet};
use vivarium_base::error::ServerResult;
use vivarium_world::{Action, Answer, JournalEntry, Keep, Leaderboard, PROGRESS_RECORD, Scope};

/// The number of progress that rises with each seat which a character takes.
const VISITS: &str = "visits";

pub(super) struct Saved {
    /// The seated characters that the room may not write.
    pub lost_characters: Vec<u64>,
    pub answers: Vec<(u64, Answer)>,
}

struct Score<'a> {
    board: &'a Leaderboard,
    character: u64,
    score: i64,
}

/// `journal` is the part of the cut's that has not been applied.
pub(super) async fn save(
    db: &mut Db,
    now: u64,
    update: &RoomUpdate,
    cut: &Cut,
    journal: &[JournalEntry],
) -> ServerResult<Saved> {
    let game = &update.game;
    let mut named = BTreeSet::from_iter(cut.characters.iter().map(|saved| saved.character));
    named.extend(journal.iter().flat_map(|entry| ledger::characters_of(&entry.action)));
    let mut checkouts = checkouts::load(db, game, named).await?;
    let answers = ledger::apply_journal(db, now, update, journal, &checkouts).await?;
    use_up_item_ids(db, game, journal, &checkouts).await?;
    adopt_unknown(db, update, cut, &mut checkouts).await?;

    let mut lost_characters = Vec::new();
    let mut released = cut.released_characters.clone();
    let mut written = Vec::new();
    for saved in &cut.characters {
        // What left its seat before this checkout began is of an earlier visit, and has been saved.
        let checkout = checkouts.get(&saved.character).filter(|checkout| {
            checkout.instance == Some(update.instance) && saved.left_at.is_none_or(|tick| tick >= checkout.since)
        });
        if saved.left_at.is_none() && checkout.is_none_or(|checkout| checkout.name.is_none()) {
            lost_characters.push(saved.character);
        }
        // A deleted character's journal counts, so what it has done to its account's records must too.
        if let Some(checkout) = checkout {
            written.push((saved, checkout.account));
            released.extend(saved.left_at.map(|_| saved.character));
        }
    }
    let mut scores = journal_scores(update, journal, &checkouts);
    scores.extend(progress_scores(db, update, &written).await?);
    for scope in [Scope::Character, Scope::Account] {
        let mut writes = Writes::new();
        for (saved, account) in &written {
            let holder = if scope == Scope::Character { saved.character } else { *account };
            let records = saved.records.get(&scope).into_iter().flatten();
            writes.extend(records.map(|(name, record)| ((holder, name.as_str()), record)));
        }
        records::save(db, game, scope, writes).await?;
    }
    let mut by_board = BTreeMap::new();
    for Score { board, character, score } in scores {
        by_board.entry(&board.name).or_insert((board, Vec::new())).1.push((character, score));
    }
    for (board, scores) in by_board.into_values() {
        leaderboards::submit(db, now, game, board, &scores).await?;
    }
    checkouts::release(db, update, released).await?;
    Ok(Saved { lost_characters, answers })
}

async fn use_up_item_ids(db: &mut Db, game: &str, journal: &[JournalEntry], checkouts: &Checkouts) -> ServerResult<()> {
    let made = BTreeSet::from_iter(journal.iter().flat_map(|entry| ledger::items_made_by(&entry.action)));
    for (character, checkout) in checkouts {
        if let Some(last_used) = made.range(checkout.item_ids.clone()).next_back() {
            checkouts::set_item_ids(db, game, *character, &(last_used + 1..checkout.item_ids.end)).await?;
        }
    }
    Ok(())
}

fn progress_in(saved: &SavedCharacter) -> Option<Values> {
    Some(values_in(&saved.records.get(&Scope::Character)?.get(PROGRESS_RECORD)?.json))
}

/// A room that was resumed from a log of format version 1 knows no checkouts. The latest visit counts.
async fn adopt_unknown(db: &mut Db, update: &RoomUpdate, cut: &Cut, checkouts: &mut Checkouts) -> ServerResult<()> {
    let unknown = Vec::from_iter(cut.characters.iter().filter(|saved| !checkouts.contains_key(&saved.character)));
    let stored = records::progress_of(db, &update.game, unknown.iter().map(|saved| saved.character).collect()).await?;
    let mut adopted = BTreeSet::new();
    for saved in unknown {
        let visits = progress_in(saved).and_then(|values| values.get(VISITS).copied());
        let stored_visits = stored.get(&saved.character).and_then(|values| values.get(VISITS).copied());
        if visits >= stored_visits && checkouts::adopt(db, update, saved.character).await? {
            adopted.insert(saved.character);
        }
    }
    checkouts.extend(checkouts::load(db, &update.game, adopted).await?);
    Ok(())
}

fn journal_scores<'a>(update: &RoomUpdate, journal: &'a [JournalEntry], checkouts: &Checkouts) -> Vec<Score<'a>> {
    let is_here =
        |character| checkouts.get(character).is_some_and(|checkout| checkout.instance == Some(update.instance));
    let scores = journal.iter().filter_map(|entry| match &entry.action {
        Action::Score { character, board, score } if is_here(character) => {
            Some(Score { board, character: *character, score: *score })
        }
        _ => None,
    });
    scores.collect()
}

/// The scores for the numbers of progress that differ from the stored ones.
async fn progress_scores<'a>(
    db: &mut Db,
    update: &'a RoomUpdate,
    written: &[(&SavedCharacter, u64)],
) -> ServerResult<Vec<Score<'a>>> {
    let boards = Vec::from_iter(update.boards.iter().filter_map(|board| Some((board, board.progress.as_ref()?))));
    let mut scores = Vec::new();
    if boards.is_empty() {
        return Ok(scores);
    }
    let characters = written.iter().map(|(saved, _)| saved.character).collect();
    let mut stored: BTreeMap<u64, Values> = records::progress_of(db, &update.game, characters).await?;
    for (saved, _) in written {
        let Some(new) = progress_in(saved) else { continue };
        let old = stored.entry(saved.character).or_default();
        for (board, number) in &boards {
            let before = old.get(*number).copied();
            let Some(after) = new.get(*number).copied().filter(|after| Some(*after) != before) else { continue };
            let score = if board.keep == Keep::Sum { after.saturating_sub(before.unwrap_or_default()) } else { after };
            scores.push(Score { board, character: saved.character, score });
        }
        *old = new;
    }
    Ok(scores)
}
