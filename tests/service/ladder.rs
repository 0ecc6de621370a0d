//! Bots that play each other in spare time, their rankings, and the end of a contest.

use super::*;
use std::io::{Cursor, Read};

const BUSY: &str = "[ladder]\nplays = true\nrest = '0s'";

/// Oldest first.
pub fn all_games(service: &Service, of: GamesOf) -> Vec<GameRecord> {
    let mut games: Vec<GameRecord> = Vec::new();
    while let page = service.games(of, games.last().map(|game| game.number)).unwrap()
        && !page.is_empty()
    {
        games.extend(page);
    }
    games.reverse();
    games
}

pub fn await_games(service: &Service, bot: u64, count: u64) {
    eventually(|| (tally(service, bot).iter().sum::<u64>() >= count).then_some(()));
}

#[test]
fn every_bot_gets_its_share_of_games_against_other_owners_and_each_rating_follows_from_its_records() {
    let site = Site::start("");
    let [ada, bob, cy] = site.accounts(["ada", "bob", "cy"]);
    let strong = ada.push("Strong", house_component("flood"));
    let weak = [&ada, &bob, &bob].map(|user| user.push("Weak", loser(&format!("{} was here", user.name))));
    let idle = [cy.push("Banned", loser("hello")), bob.create_bot("Empty", "").unwrap().id];
    site.admin().impose(Sanction::Ban, cy.id, None, "").unwrap();
    let site = site.restart(BUSY);
    [strong].iter().chain(&weak).for_each(|&bot| await_games(&site.stranger(), bot, 12));
    let site = site.restart("");
    let (anyone, [ada, bob]) = (site.stranger(), [ada.at(&site), bob.at(&site)]);

    let games = all_games(&anyone, GamesOf::Ladder);
    assert!(games.len() > 20 && games.iter().all(|game| game.kind == GameKind::Ladder));
    assert!(games.iter().all(|game| game.sides[0].account != game.sides[1].account));
    assert!(idle.iter().all(|&bot| tally(&anyone, bot) == [0; 3]) && tally(&anyone, ada.id) == [0; 3]);
    assert_eq!(anyone.games(GamesOf::Rooms, None).unwrap(), []);

    let rows = anyone.rankings(Board::Bots, 1).unwrap().rows;
    assert!(rows.is_sorted_by(|a, b| a.rating >= b.rating) && rows.iter().any(|row| row.owner.is_none()));
    for row in &rows {
        let played = all_games(&anyone, GamesOf::Bot(row.id));
        let sides = Vec::from_iter(played.iter().flat_map(|game| &game.sides).filter(|side| side.bot == Some(row.id)));
        let (history, ratings) = (anyone.rating(row.id).unwrap(), sides.iter().map(|side| side.rating_after.unwrap()));
        assert!(history.standing == *row && ratings.clone().eq(history.ratings), "{row:?}");
        assert!(
            [1500.0].into_iter().chain(ratings).eq(sides.iter().flat_map(|it| it.rating_before).chain([row.rating]))
        );
        let count = |outcome| sides.iter().filter(|side| side.outcome == outcome).count() as u64;
        assert_eq!([Outcome::Win, Outcome::Loss, Outcome::Draw].map(count), [row.wins, row.losses, row.draws]);
        assert!(row.owner.is_none() || played.len() + 2 >= games.len() / 4, "{row:?} of {}", games.len());
    }
    let rank = |bot| rows.iter().position(|row| row.id == bot).unwrap();
    assert!(weak.iter().all(|&bot| rank(strong) < rank(bot)));
    assert_eq!((&*rows[rank(strong)].name, rows[rank(strong)].owner.as_deref()), ("Strong", Some("ada")));

    let game = all_games(&anyone, GamesOf::Bot(weak[1])).pop().unwrap();
    let log = bob.bot_log(&game.id).unwrap();
    assert!(log.contains("bob was here") && !log.contains("ada was here"), "{log}");
    assert!(!ada.bot_log(&game.id).unwrap_or_default().contains("bob was here"));
    assert!(game.result.ends_with(&watch(&site, &game.id)));
    assert_eq!(run(&["replay", "verify", &site.0.stop().path("replays/_ladder")]).status, 0);
}

#[test]
fn a_new_version_of_a_settled_bot_plays_at_once_and_its_rating_moves_freely() {
    let site = Site::start("");
    let ada = site.account("ada");
    let bot = ada.push("Slither", loser("hello"));
    // As after thousands of lost games, the last of them just now.
    let settle = "UPDATE ratings SET rating = 900, deviation = 40, turns = 5000, turn_ms = unixepoch() * 1000";
    sql(&site.data, &format!("{settle} WHERE id = {bot}"));
    let site = site.restart(BUSY);
    let ada = ada.at(&site);
    ada.upload_component(bot, house_component("flood")).unwrap();
    let wins =
        |game: &GameRecord| game.sides.iter().find(|it| it.bot == Some(bot) && it.outcome != Outcome::Loss).cloned();
    let side = eventually(|| all_games(&ada, GamesOf::Bot(bot)).iter().find_map(wins));
    assert!(side.rating_after.unwrap() > side.rating_before.unwrap() + 50.0, "{side:?}");
    assert!(ada.bots().unwrap()[0].games > 0);
}

#[test]
fn a_game_whose_bot_is_deleted_or_changed_meanwhile_moves_no_rating() {
    // Its one move is no move, and takes some seconds.
    let slow = bots::bot_with(
        "(global $count (mut i64) (i64.const 0))",
        "(loop $again (global.set $count (i64.add (global.get $count) (i64.const 1)))
        (br_if $again (i64.lt_u (global.get $count) (i64.const 1500000000)))) (i32.const 4)",
    );
    for is_deleted in [false, true] {
        let data = Data::new();
        let served = bots::program(&data, &format!("{BUSY}\n[bots]\nfuel_per_move = 100000000000"));
        let ada = bots::sign_up(&served, "ada");

        let spare = ada.create_bot("Spare", "").unwrap().id;
        let bot = ada.push("Slow", slow.clone());
        let turns = || sql(&data, &format!("SELECT turns || '' FROM ratings WHERE id = {bot}"));
        eventually(|| (turns() != ["0"]).then_some(()));
        let next = if is_deleted { ada.delete_bot(bot).map(|()| spare).unwrap() } else { bot };
        ada.upload_component(next, loser("the next")).unwrap();
        await_games(&ada, next, 1);
        let first = all_games(&ada, GamesOf::Ladder).remove(0);
        assert!(ada.bot_log(&first.id).unwrap_or_default().contains("the next"), "{first:?}");
    }
}

#[test]
fn rankings_come_in_pages_of_fifty_with_ties_in_a_fixed_order() {
    let site = Site::start("");
    sql(
        &site.data,
        "WITH RECURSIVE n(i) AS (SELECT 101 UNION ALL SELECT i + 1 FROM n WHERE i < 220)
        INSERT INTO accounts (id, name, folded, password, created_at) SELECT i, 'p' || i, 'p' || i, '', 0 FROM n;
        INSERT INTO ratings (id, board, account, rating, wins, is_ranked, game)
        SELECT id, 'players', id, 2000 - (id - 101) / 7, 1, 1, 'snake' FROM accounts",
    );
    let newcomer = site.account("ada");
    let pages = [1, 2, 3, 4, u64::MAX].map(|page| newcomer.rankings(Board::Players, page).unwrap());
    assert_eq!(pages.each_ref().map(|page| (page.pages, page.rows.len())), [50, 50, 20, 0, 0].map(|rows| (3, rows)));
    let rows = pages.iter().flat_map(|page| &page.rows);
    assert!(rows.map(|row| (row.id, row.rank)).eq((1..=120).map(|rank| (100 + rank, Some(rank)))));
    assert_eq!([151, newcomer.id].map(|id| newcomer.rating(id).unwrap().standing.rank), [Some(51), None]);
}

#[test]
fn a_frozen_contest_keeps_its_entries_as_they_are_and_exports_them() {
    let site = Site::start("");
    let [ada, bob] = site.accounts(["../ada", "=bob"]);
    let bot = ada.push("Slither", loser("chosen"));
    ada.upload_component(bot, loser("passed over")).and_then(|_| ada.choose_version(bot, 1)).unwrap();
    ["Twin", "twin"].into_iter().for_each(|title| _ = bob.push(title, loser(title)));
    bob.create_bot("Empty", "").unwrap();
    let cheat = site.account("cheat");
    cheat.push("Stolen", loser("stolen"));
    site.admin().impose(Sanction::Ban, cheat.id, None, "").unwrap();
    site.admin().freeze(true).unwrap();

    let site = site.restart("");
    let ada = ada.at(&site);
    assert!(ada.about().unwrap().frozen);
    assert_denied(ada.upload_component(bot, loser("late")), 409, "frozen");
    assert_denied(ada.choose_version(bot, 2), 409, "frozen");
    assert_denied(ada.edit_bot(bot, "Renamed", ""), 409, "frozen");
    assert_denied(ada.create_bot("Late", ""), 409, "frozen");
    assert_denied(ada.delete_bot(bot), 409, "frozen");
    assert!(ada.try_bot(bot, "random").unwrap().log.contains("chosen"));

    let mut zip = Vec::new();
    site.admin().export_entries(&mut zip).unwrap();
    let (mut zip, mut components) = (zip::ZipArchive::new(Cursor::new(zip)).unwrap(), Vec::new());
    for at in 0..zip.len() {
        let (mut file, mut bytes) = (zip.by_index(at).unwrap(), Vec::new());
        let path = file.enclosed_name().unwrap();
        file.read_to_end(&mut bytes).unwrap();
        match path.extension().unwrap().to_str().unwrap() {
            "wasm" => components.push(bytes),
            _ => assert!(String::from_utf8(bytes).unwrap().contains("'=bob"), "{path:?}"),
        }
    }
    assert!(components.len() == 3 && ["chosen", "Twin", "twin"].iter().all(|words| components.contains(&loser(words))));

    site.admin().freeze(false).unwrap();
    assert_eq!(ada.upload_component(bot, loser("late")).unwrap().number, 3);
}
