//! Leaderboards against brute force, and their seasons. Each test runs against SQLite, and against PostgreSQL.

use super::{ScoresQuery, WhichSeason, counts, submit};
use crate::sql::sql;
use crate::tests::enrol;
use crate::{AuditRecord, Store};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use vivarium_base::error::ErrorKind::{Conflict, Invalid, NotFound};
use vivarium_checks::services::Postgres;
use vivarium_sync::UserId;
use vivarium_world::{Around, Keep, Leaderboard, MAX_SCORE, Rank, Season};

const GAME: &str = "game";
/// Noon on Thursday 2026-12-31, which is in week 53.
const NEW_YEARS_EVE: u64 = 1_798_718_400;
const DAY: u64 = 86_400;

crate::tests::contract! {
    every_part_of_a_board_agrees_with_brute_force,
    seasons_follow_the_calendar_and_admins_and_stay_readable,
    deleted_characters_and_removed_scores_leave_the_board,
}

fn audit() -> AuditRecord<'static> {
    AuditRecord { by: None, action: "test", detail: "detail".into() }
}

/// Character N is named `cN`, and belongs to account `N % accounts`.
async fn populate(store: &Store, accounts: u64, characters: u64) {
    enrol(store, accounts).await;
    let mut db = store.write().await.unwrap();
    let insert = sql!(
        "WITH RECURSIVE n (id) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT id + 1 FROM n WHERE id + 1 < $2)"
        "INSERT INTO characters SELECT id, id % $1, 'c' || id, 'c' || id, 'c' || id FROM n",
        accounts, characters
    );
    insert.run(&mut db).await.unwrap();
    db.commit().await.unwrap();
}

async fn give(store: &Store, board: &Leaderboard, scores: &[(u64, i64)]) {
    let mut db = store.write().await.unwrap();
    submit(&mut db, store.now(), GAME, board, scores).await.unwrap();
    db.commit().await.unwrap();
}

/// The whole board, best first, worked out the slow way.
fn brute_force(scores: &BTreeMap<u64, i64>, board: &Leaderboard, own: u64) -> Vec<(u64, Rank)> {
    let mut sorted = Vec::from_iter(scores.iter().map(|(character, score)| (*score, *character)));
    sorted.sort();
    if !board.is_lowest_best {
        sorted.reverse();
    }
    let rank = |&(score, character): &(i64, u64)| {
        let is_better = |other: &&i64| if board.is_lowest_best { **other < score } else { **other > score };
        let rank = 1 + scores.values().filter(is_better).count() as u64;
        (character, Rank { rank, name: format!("c{character}"), score, is_own: character == own })
    };
    sorted.iter().map(rank).collect()
}

/// Account 0 has these as friends. It has also asked account 3, which has not answered.
const FRIENDS: [u64; 2] = [1, 2];
const ACCOUNTS: u64 = 100;

async fn compare(store: &Store, board: &Leaderboard, scores: &BTreeMap<u64, i64>, random: &mut ChaCha8Rng) {
    let own = ACCOUNTS * random.random_range(0..15);
    let whole = brute_force(scores, board, own);
    let ranks = Vec::from_iter(whole.iter().map(|(_, rank)| rank.clone()));
    let count = random.random_range(1..=100);
    let ask = async |around| store.ranking(GAME, board, Some(own), around, count as u32, 0).await.unwrap();

    let top = ask(Around::Top).await;
    assert_eq!(top.total, scores.len() as u64);
    assert_eq!(top.ranks, ranks[..count.min(ranks.len())]);

    let round = ranks.iter().position(|rank| rank.is_own).map_or(&[][..], |place| {
        let first = place.saturating_sub((count - 1) / 2).min(ranks.len().saturating_sub(count));
        &ranks[first..ranks.len().min(first + count)]
    });
    assert_eq!(ask(Around::Me).await.ranks, round);

    let is_friend = |character: u64| character.is_multiple_of(ACCOUNTS) || FRIENDS.contains(&(character % ACCOUNTS));
    let friends = whole.iter().filter(|(character, _)| is_friend(*character)).map(|(_, rank)| rank.clone());
    assert_eq!(ask(Around::Friends).await.ranks, Vec::from_iter(friends.take(count)));
}

async fn compare_pages(store: &Store, board: &Leaderboard, scores: &BTreeMap<u64, i64>) {
    let mut paged = Vec::new();
    let mut after = None;
    loop {
        let season = WhichSeason::Ago(0);
        let query = ScoresQuery { season, character: None, around: Around::Top, count: 97, after: after.as_deref() };
        let page = store.scores(GAME, board, query).await.unwrap();
        paged.extend(page.ranks.into_iter().map(|rank| (rank.rank, rank.name)));
        after = page.next;
        if after.is_none() {
            break;
        }
    }
    assert_eq!(
        paged,
        Vec::from_iter(brute_force(scores, board, 0).into_iter().map(|(_, rank)| (rank.rank, rank.name)))
    );
}

async fn every_part_of_a_board_agrees_with_brute_force(store: Store) {
    const CHARACTERS: u64 = 1500;
    populate(&store, ACCOUNTS, CHARACTERS).await;
    let named = |id: u64| (UserId(id), format!("user {id}"));
    for friend in FRIENDS {
        store.befriend(UserId(0), &named(friend)).await.unwrap();
        store.befriend(UserId(friend), &named(0)).await.unwrap();
    }
    store.befriend(UserId(0), &named(3)).await.unwrap();

    // The rising spread empties whole buckets, so that they are merged.
    let spreads: [(Keep, fn(&mut ChaCha8Rng, i64) -> i64); 4] = [
        (Keep::Best, |random, _| random.random_range(0..3)),
        (Keep::Latest, |random, round| 1000 * round + random.random_range(0..200)),
        (Keep::Sum, |random, _| random.random::<i64>() >> random.random_range(0..64)),
        (Keep::Best, |random, _| random.random_range(-500..500)),
    ];
    for (seed, (keep, spread)) in (0..).zip(spreads) {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let board = Leaderboard { is_lowest_best: seed % 2 == 1, ..Leaderboard::new(&format!("board{seed}"), keep) };
        let mut scores = BTreeMap::<u64, i64>::new();
        for round in 0..10 {
            let count = random.random_range(0..900);
            let given = Vec::from_iter((0..count).map(|_| (random.random_range(0..CHARACTERS), spread(random, round))));
            give(&store, &board, &given).await;
            for (character, score) in given {
                let score = score.clamp(-MAX_SCORE, MAX_SCORE);
                let change = |old: &mut i64| match keep {
                    Keep::Best => *old = if (score < *old) == board.is_lowest_best { score } else { *old },
                    Keep::Sum => *old = (*old + score).clamp(-MAX_SCORE, MAX_SCORE),
                    Keep::Latest => *old = score,
                };
                scores.entry(character).and_modify(change).or_insert(score);
            }
            for character in (0..5).map(|_| random.random_range(0..CHARACTERS)) {
                let removed = store.remove_score(GAME, &board, "S1", character, audit()).await;
                assert_eq!(removed.is_ok(), scores.remove(&character).is_some());
            }
            compare(&store, &board, &scores, random).await;
            // A low limit leaves some changes waiting while buckets are split.
            let mut db = store.write().await.unwrap();
            counts::fold(&mut db, random.random_range(1..3000)).await.unwrap();
            db.commit().await.unwrap();
            compare(&store, &board, &scores, random).await;
        }
        compare_pages(&store, &board, &scores).await;
        store.count_scores().await.unwrap();
        compare_pages(&store, &Leaderboard { is_lowest_best: !board.is_lowest_best, ..board }, &scores).await;
    }
    let sizes = sql!("SELECT COUNT(*), MAX(size) FROM score_buckets");
    let (buckets, largest) = sizes.first::<(i64, i64)>(&mut store.read().await.unwrap()).await.unwrap().unwrap();
    assert!((12..=48).contains(&buckets) && largest <= counts::MAX_BUCKET_SIZE, "{buckets} of up to {largest}");
}

async fn seasons_follow_the_calendar_and_admins_and_stay_readable(store: Store) {
    let time = Arc::new(AtomicU64::new(NEW_YEARS_EVE));
    let clock = time.clone();
    let store = store.with_clock(Arc::new(move || clock.load(Ordering::Relaxed)));
    populate(&store, 1, 1).await;
    let cases = [
        (Season::Day, 1, ["2027-01-01", "2026-12-31.2", "2026-12-31", "2026-12-30"]),
        (Season::Week, 4, ["2027-W01", "2026-W53.2", "2026-W53", "2026-W52"]),
        (Season::Month, 1, ["2027-01", "2026-12.2", "2026-12", "2026-11"]),
    ];
    for (length, days_left, names) in cases {
        time.store(NEW_YEARS_EVE, Ordering::Relaxed);
        let board = Leaderboard::new(&format!("{length:?}"), Keep::Sum).each(length);
        give(&store, &board, &[(0, 1)]).await;
        assert_eq!(store.end_season(GAME, &board, names[2], audit()).await.unwrap().name, names[1]);
        assert_eq!(store.end_season(GAME, &board, names[2], audit()).await.unwrap_err().kind, Conflict);
        let season = WhichSeason::Named(names[1]);
        let query = ScoresQuery { season, character: None, around: Around::Top, count: 1, after: None };
        let midnight = NEW_YEARS_EVE - DAY / 2 + days_left * DAY;
        assert_eq!(store.scores(GAME, &board, query).await.unwrap().ends_at, Some(midnight));
        for (now, score) in [(midnight - 1, 2), (midnight, 3)] {
            time.store(now, Ordering::Relaxed);
            give(&store, &board, &[(0, score)]).await;
        }
        for ((ago, name), score) in (0..).zip(names).zip([Some(3), Some(2), Some(1), None]) {
            let ranking = store.ranking(GAME, &board, None, Around::Top, 10, ago).await.unwrap();
            assert_eq!((&*ranking.season, ranking.ranks.first().map(|rank| rank.score)), (name, score));
        }
        let listed = store.seasons(GAME, &board).await.unwrap();
        assert_eq!(Vec::from_iter(listed.iter().map(|season| &*season.name)), names[..3]);
        assert_eq!(store.scores(GAME, &board, query).await.unwrap().ends_at, None);
        assert_eq!(store.ranking(GAME, &board, None, Around::Top, u32::MAX, u32::MAX).await.unwrap().total, 0);
    }

    let open = Leaderboard::new("open", Keep::Best);
    give(&store, &open, &[(0, 7)]).await;
    store.end_season(GAME, &open, "S1", audit()).await.unwrap();
    for (ago, name, total) in [(0, "S2", 0), (1, "S1", 1), (2, "", 0)] {
        let ranking = store.ranking(GAME, &open, None, Around::Top, 10, ago).await.unwrap();
        assert_eq!((&*ranking.season, ranking.total), (name, total));
    }
    assert_eq!(store.ranking("another", &open, None, Around::Top, 10, 0).await.unwrap().season, "S1");
}

async fn deleted_characters_and_removed_scores_leave_the_board(store: Store) {
    populate(&store, 3, 6).await;
    let board = Leaderboard::new("board", Keep::Best);
    give(&store, &board, &[(0, 60), (1, 50), (2, 40), (3, 30), (4, 20), (5, 10)]).await;
    store.delete_account(UserId(0), None).await.unwrap();
    store.delete_character(UserId(1), 1).await.unwrap();
    store.remove_score(GAME, &board, "S1", 4, audit()).await.unwrap();
    assert_eq!(store.remove_score(GAME, &board, "S1", 4, audit()).await.unwrap_err().kind, NotFound);
    assert_eq!(store.audit(u64::MAX).await.unwrap()[0].detail, "detail: 20");
    give(&store, &board, &[(0, 99)]).await;
    let ranking = store.ranking(GAME, &board, Some(5), Around::Me, 10, 0).await.unwrap();
    assert_eq!(ranking.total, 2);
    assert_eq!(Vec::from_iter(ranking.ranks.iter().map(|rank| (rank.rank, &*rank.name))), [(1, "c2"), (2, "c5")]);

    let season = WhichSeason::Named("\0");
    let query = ScoresQuery { season, character: None, around: Around::Top, count: 1, after: Some("1_x") };
    assert_eq!(store.scores(GAME, &board, query).await.unwrap_err().kind, Invalid);
    assert_eq!(store.scores(GAME, &board, ScoresQuery { after: None, ..query }).await.unwrap().total, 0);
}

/// Each writer is a store of its own, so its transactions overlap the others' and the folds.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn rooms_that_submit_at_once_do_not_deadlock_and_the_counts_stay_exact() {
    const ROOMS: u64 = 4;
    const CHARACTERS: u64 = 1200;
    let server = Postgres::start().unwrap();
    let url = server.new_database().unwrap();
    let store = Store::connect(&url).await.unwrap();
    populate(&store, ACCOUNTS, CHARACTERS).await;
    let board = Leaderboard::new("board", Keep::Latest);
    let room = async |room: u64| {
        let mut db = <sqlx::AnyConnection as sqlx::Connection>::connect(&url).await.unwrap();
        sqlx::raw_sql("SET lock_timeout = '500ms'").execute(&mut db).await.unwrap();
        let random = &mut ChaCha8Rng::seed_from_u64(room);
        let mut scores = BTreeMap::new();
        for _ in 0..40 {
            sqlx::raw_sql("BEGIN").execute(&mut db).await.unwrap();
            for _ in 0..25 {
                let character = room + ROOMS * random.random_range(0..CHARACTERS / ROOMS);
                let score = random.random_range(0..50);
                submit(&mut db, 0, GAME, &board, &[(character, score)]).await.unwrap();
                scores.insert(character, score);
            }
            sqlx::raw_sql("COMMIT").execute(&mut db).await.unwrap();
        }
        scores
    };
    let folding = store.clone();
    let folds = tokio::spawn(async move {
        loop {
            folding.count_scores().await.unwrap();
        }
    });
    let scores = futures_util::future::join_all((0..ROOMS).map(room)).await.into_iter().flatten().collect();
    assert!(!folds.is_finished());
    compare_pages(&store, &board, &scores).await;
    folds.abort();
}
