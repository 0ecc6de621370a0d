//! A world that comes from format 1, and one that moves from SQLite to PostgreSQL.

use super::*;
use crate::migrations::{self, migrator};
use sqlx::{AnyConnection, Connection};
use vivarium_checks::services::Postgres;

const FORMAT_1: &str = include_str!("../../../../../tests/fixtures/format-1.sql");
const ARIA: u64 = 628861325512460;
const MORE_PROGRESS: &str = r#"INSERT INTO progress VALUES (628861325512460, 'balls', 'a "b" \ü', 9223372036854775807),
    (628861325512460, 'game', '', -9223372036854775807 - 1)"#;

async fn assert_has_all_progress(store: Store) {
    let balls = [("visits".into(), 1), (r#"a "b" \ü"#.into(), i64::MAX)].into();
    let expected = [("balls".into(), balls), (GAME.into(), [(String::new(), i64::MIN)].into())].into();
    assert_eq!(store.progress(ARIA).await.unwrap(), expected);
    let records = Room::new(&store, 1).claim(ARIA).await.unwrap().records;
    assert_eq!(records[&Scope::Character][PROGRESS_RECORD].version, 1);
}

#[tokio::test]
async fn the_progress_of_format_1_becomes_records_in_sqlite() {
    let folder = tempfile::tempdir().unwrap();
    sqlx::any::install_default_drivers();
    let url = format!("sqlite:{}?mode=rwc", folder.path().join(FILE).display());
    let mut db = AnyConnection::connect(&url).await.unwrap();
    db.execute(AssertSqlSafe([FORMAT_1, MORE_PROGRESS].concat())).await.unwrap();
    db.close().await.unwrap();
    assert_has_all_progress(Store::open(folder.path()).await.unwrap()).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_progress_of_format_1_becomes_records_in_postgres() {
    let server = Postgres::start().unwrap();
    sqlx::any::install_default_drivers();
    let mut db = AnyConnection::connect(&server.url()).await.unwrap();
    migrator(&migrations::of_postgres()[..1]).run(&mut db).await.unwrap();
    for table in ["accounts", "characters", "progress"] {
        let start = format!("INSERT INTO {table} ");
        for line in FORMAT_1.replace('"', "").lines().filter(|line| line.starts_with(&start)) {
            db.execute(AssertSqlSafe(line)).await.unwrap();
        }
    }
    db.execute(MORE_PROGRESS).await.unwrap();
    assert_has_all_progress(Store::connect(&server.url()).await.unwrap()).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_world_goes_on_from_a_backup_that_is_moved_to_postgres() {
    let [folder, backup] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (lite, _) = stopped(Store::open(folder.path()).await.unwrap());
    let [mut ada, mut bob] = heroes(&lite).await;
    let sword = ada.new_sword();
    let listing = ada.list(sword, 10).await;
    bob.send("hero 0", gold(5)).await;
    lite.credit_tokens(UserId(0), "key", 10, audit()).await.unwrap();
    let purchase = Action::Purchase { character: ada.id, product: "purse".into(), tokens: 3, goods: gold(1) };
    lite.commit_update(&ada.room.cut(vec![purchase, super::records::writing("mayor", Some("1"), None)])).await.unwrap();

    copy(&folder.path().join(FILE), &backup.path().join(FILE)).await.unwrap();
    let server = Postgres::start().unwrap();
    let (postgres, _) = stopped(Store::connect(&server.url()).await.unwrap());
    Store::open(backup.path()).await.unwrap().copy_into(&postgres).await.unwrap();
    assert_eq!(balanced(&postgres).await, balanced(&lite).await);
    assert_eq!(postgres.belongings(ada.id).await.unwrap(), lite.belongings(ada.id).await.unwrap());

    ada.room.store = postgres.clone();
    bob.room.store = postgres.clone();
    postgres.sweep().await.unwrap();
    assert_eq!(bob.buy(listing, 10).await, Some(Answer::Done));
    assert_eq!(ada.collect().await, gold(100 - 2 + 5 + 1 + 9));
    let newcomer = postgres.create_character(UserId(0), name("newcomer")).await.unwrap().id;
    ada.room.release(ada.id).await;
    assert!(ada.room.claim(newcomer).await.unwrap().item_ids.start >= bob.item_ids.end);
    balanced(&postgres).await;
}
