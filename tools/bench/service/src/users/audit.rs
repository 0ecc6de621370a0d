//! Holds what the server has now against what its users were told.

use super::ledger::Notes;
use crate::{Findings, PASSWORD};
use anyhow::{Context, ensure};
use std::collections::{BTreeMap, BTreeSet};
use vivarium_client::Error;
use vivarium_client::service::{Board, GameKind, GameRecord, GameSide, GamesOf, Outcome, Service, Standing};

const FIRST_RATING: f64 = 1500.0;

/// `service` has the admin secret. The ladder must be at rest.
pub fn audit(service: &Service, notes: &Notes, findings: &mut Findings) -> anyhow::Result<()> {
    let mut ids = BTreeMap::new();
    for (name, token) in &notes.accounts {
        let me = service.clone().with_token(token).me();
        match me.and_then(|me| service.clone().log_in(name, PASSWORD).map(|_| me.id)) {
            Ok(id) => ids.extend([(name, id)]),
            Err(error) => findings.miss(format!("the account {name}, or its login, is lost: {error}")),
        }
    }
    for (id, (owner, version)) in &notes.bots {
        let bots = service.clone().with_token(&notes.accounts[owner]).bots().unwrap_or_default();
        let is_kept = bots.iter().any(|bot| bot.id == *id && bot.version >= *version);
        findings.require(is_kept, format!("the bot of {owner}, or its version {version:?}, is lost"));
    }

    let rated = ratings(service, findings)?;
    for (id, seen) in &notes.results {
        let is_right = |record: &GameRecord, (name, outcome): &(String, Option<Outcome>)| {
            let side = record.sides.iter().find(|side| side.account.as_ref() == ids.get(name));
            side.is_some_and(|side| outcome.is_none_or(|outcome| outcome == side.outcome))
        };
        let record = service.game(id);
        let is_kept = record.as_ref().is_ok_and(|record| seen.iter().all(|seen| is_right(record, seen)));
        findings.require(is_kept, format!("game {id} was seen as {seen:?}, and is now {record:?}"));
    }
    for (id, seen) in &notes.ladder_games {
        let record = service.game(id);
        findings.require(record.as_ref() == Ok(seen), format!("{seen:?} is now {record:?}"));
    }
    for id in notes.results.keys().chain(notes.ladder_games.keys()) {
        findings.require(rated.contains(id), format!("game {id} moved no rating"));
    }
    Ok(())
}

/// Checks everyone in the rankings. Returns the ids of their games.
fn ratings(service: &Service, findings: &mut Findings) -> anyhow::Result<BTreeSet<String>> {
    let (mut rated, mut entrants, mut longest) = (BTreeSet::new(), 0, 0);
    for board in [Board::Players, Board::Bots] {
        for page in 1..=service.rankings(board, 1)?.pages {
            for row in service.rankings(board, page)?.rows {
                let (standing, games) = career(service, row)?;
                if let Err(error) = check_chain(&standing, &games) {
                    findings.miss(format!("the rating of {} ({}): {error}", standing.name, standing.id));
                }
                (entrants, longest) = (entrants + 1, longest.max(games.len()));
                rated.extend(games.into_iter().map(|(id, _)| id));
            }
        }
    }
    findings.figure("ratings checked", format!("{entrants}, over {} games; at most {longest} for one", rated.len()));
    Ok(rated)
}

/// An entrant's standing, and its own side of each rated game, oldest first.
fn career(service: &Service, row: Standing) -> Result<(Standing, Vec<(String, GameSide)>), Error> {
    let is_bot = row.board == Board::Bots;
    let (of, kind) =
        if is_bot { (GamesOf::Bot(row.id), GameKind::Ladder) } else { (GamesOf::Player(row.id), GameKind::Match) };
    let mut games = service.games(of, None)?;
    while let Some(older) =
        games.last().map(|it| service.games(of, Some(it.number))).transpose()?.filter(|it| !it.is_empty())
    {
        games.extend(older);
    }
    // A game that its players left may have ended meanwhile.
    let now = service.rating(row.id)?.standing;
    if (now.wins, now.losses, now.draws) != (row.wins, row.losses, row.draws) {
        return career(service, now);
    }
    let own_side = |GameRecord { id, sides, .. }| {
        Some((id, sides.into_iter().find(|side| if is_bot { side.bot } else { side.account } == Some(row.id))?))
    };
    Ok((now, games.into_iter().rev().filter(|game| game.kind == kind).filter_map(own_side).collect()))
}

/// Each game begins at the rating that the one before it left, and the standing counts each game once.
fn check_chain(standing: &Standing, games: &[(String, GameSide)]) -> anyhow::Result<()> {
    let mut rating = FIRST_RATING;
    for (id, side) in games {
        ensure!(side.rating_before == Some(rating), "it was {rating}, but game {id} began at {:?}", side.rating_before);
        rating = side.rating_after.with_context(|| format!("game {id} left none"))?;
    }
    ensure!(standing.rating == rating, "it is {}, but the last game left {rating}", standing.rating);
    let count = |outcome| games.iter().filter(|(_, side)| side.outcome == outcome).count() as u64;
    let (listed, counted) =
        ([Outcome::Win, Outcome::Loss, Outcome::Draw].map(count), [standing.wins, standing.losses, standing.draws]);
    ensure!(listed == counted, "it counts {counted:?} wins, losses and draws, but its games have {listed:?}");
    Ok(())
}
