//! The records of characters, accounts and games.

use super::*;
use crate::game_records::MAX_GAME_KIB;

fn record(json: &str) -> StoredRecord {
    StoredRecord { version: 2, json: json.into() }
}

fn saving(room: &mut Room, character: u64, records: &[(Scope, &str, &str)]) -> RoomUpdate {
    let mut saved = SavedCharacter { character, records: Records::new(), left_at: None };
    for (scope, name, json) in records {
        saved.records.entry(*scope).or_default().insert((*name).into(), record(json));
    }
    RoomUpdate { cut: Some(Cut { characters: vec![saved], ..Cut::default() }), ..room.update() }
}

pub fn writing(key: &str, json: Option<&str>, if_revision: Option<u64>) -> Action {
    Action::Write { name: "town".into(), key: key.into(), record: json.map(record), if_revision }
}

pub async fn an_accounts_records_go_with_one_of_its_characters_at_a_time(store: Store) {
    let [mut ada] = heroes(&store).await;
    let twin = store.create_character(UserId(0), name("twin")).await.unwrap().id;
    for records in [
        [(Scope::Character, "quests", "1"), (Scope::Account, "vault", "2")],
        [(Scope::Character, "a\0", "3"), (Scope::Account, "vault", "4")],
    ] {
        let update = saving(&mut ada.room, ada.id, &records);
        ada.room.send(&update).await;
    }
    assert_eq!(ada.belongings().await.records[&Scope::Character], [("quests".into(), record("1"))].into());
    assert_eq!(ada.room.claim(twin).await.unwrap_err().character, Some(ada.id));
    ada.room.release(ada.id).await;
    let belongings = Room::new(&store, 9).claim(twin).await.unwrap();
    assert_eq!(belongings.records, [(Scope::Account, [("vault".into(), record("4"))].into())].into());
    assert!(belongings.item_ids.start >= ada.item_ids.end && belongings.item_ids.count() >= 500_000);
}

pub async fn a_games_record_is_set_only_at_the_revision_that_was_read_and_within_the_total(store: Store) {
    let mut room = Room::new(&store, 1);
    let read = |key: &str| Query::Read { name: "town".into(), key: key.into() };
    let Some(Answer::Written(first)) = room.act(writing("mayor", Some("1"), Some(0))).await else { panic!() };
    assert_eq!(room.act(writing("mayor", Some("2"), Some(0))).await, denied(Denied::Conflict));
    assert_eq!(room.ask(read("mayor")).await, Answer::Record { record: Some(record("1")), revision: first });
    assert_eq!(room.act(writing("mayor", None, Some(first))).await, Some(Answer::Written(0)));
    assert_eq!(room.ask(read("mayor")).await, Answer::Record { record: None, revision: 0 });
    room.act(writing("mayor", Some("3"), None)).await;
    assert_eq!(room.act(writing("mayor", Some("4"), Some(first))).await, denied(Denied::Conflict));
    assert!(matches!(room.act(writing("\0", Some("1"), None)).await, Some(Answer::Denied(Denied::Invalid(_)))));
    assert!(matches!(room.ask(read("\0")).await, Answer::Denied(Denied::Invalid(_))));

    execute(&store, &format!("UPDATE record_totals SET kib = kib + {MAX_GAME_KIB} - 1")).await;
    assert_eq!(room.act(writing("other", Some("1"), None)).await, denied(Denied::TooManyRecords));
    assert_eq!(room.act(writing("mayor", Some(&"1".repeat(1024)), None)).await, denied(Denied::TooManyRecords));
    let answers = room
        .act_all(vec![
            writing("mayor", Some("5"), None),
            writing("mayor", None, None),
            writing("other", Some("1"), None),
        ])
        .await;
    assert!(matches!(answers[..], [Answer::Written(_), Answer::Written(0), Answer::Written(_)]));
}

pub async fn scores_come_from_the_journal_and_from_changes_of_progress(store: Store) {
    let [mut ada] = heroes(&store).await;
    let kills = Leaderboard::new("kills", Keep::Sum).of_progress("kills");
    for json in [r#"{"kills":5}"#, r#"{"kills":5,"other":1}"#, r#"{"kills":7}"#] {
        let update = saving(&mut ada.room, ada.id, &[(Scope::Character, PROGRESS_RECORD, json)]);
        ada.room.send(&RoomUpdate { boards: vec![kills.clone()], ..update }).await;
    }
    let update = ada.room.cut(vec![Action::Score { character: ada.id, board: kills.clone(), score: 100 }]);
    for _ in 0..2 {
        ada.room.send(&update).await;
    }
    let query = Query::Ranking { character: None, board: kills, around: Around::Top, count: 10, seasons_ago: 0 };
    let Answer::Ranking(ranking) = ada.room.ask(query).await else { panic!() };
    assert_eq!(ranking.ranks[0].score, 107);
    store.delete_character(UserId(0), ada.id).await.unwrap();
}
