//! The part of the store's contract that rooms rely on. `crate::tests` runs it against both databases.

use super::*;
use crate::tests::{enrol, name};
use vivarium_world::{PROGRESS_RECORD, Scope, StoredRecord};

const SEAT: SeatId = (1, PlayerId(7));

fn update(instance: u64, tick: Tick) -> RoomUpdate {
    RoomUpdate { tick, epoch: 0, ..RoomUpdate::new(instance, &format!("room {instance}"), "game") }
}

fn progress(json: String) -> Records {
    [(Scope::Character, [(PROGRESS_RECORD.into(), StoredRecord { version: 1, json })].into())].into()
}

fn with_gold(gold: i64) -> Records {
    progress(format!(r#"{{"gold":{gold}}}"#))
}

pub fn claim(instance: u64, tick: Tick, character: u64) -> RoomUpdate {
    RoomUpdate { claims: vec![Claim { character: Some(character), ..Claim::default() }], ..update(instance, tick) }
}

fn claim_luggage(instance: u64, tick: Tick, character: u64) -> RoomUpdate {
    let claim = Claim { character: Some(character), transfer: Some(SEAT), ..Claim::default() };
    RoomUpdate { claims: vec![claim], ..update(instance, tick) }
}

pub fn save(instance: u64, tick: Tick, character: u64, gold: i64, left_at: Option<Tick>) -> RoomUpdate {
    let saved = SavedCharacter { character, records: with_gold(gold), left_at };
    RoomUpdate { cut: Some(Cut { characters: vec![saved], ..Cut::default() }), ..update(instance, tick) }
}

pub async fn gold(store: &Store, character: u64) -> Option<i64> {
    store.progress(character).await.unwrap().get("game")?.get("gold").copied()
}

async fn answer(store: &Store, update: RoomUpdate) -> ClaimAnswer {
    store.update_room(&update).await.unwrap().claims.remove(0)
}

fn granted(gold: i64, transfers: Vec<Transfer>) -> ClaimAnswer {
    ClaimAnswer::Granted(Grant {
        belongings: Some(Belongings { records: with_gold(gold), ..Belongings::default() }),
        transfers,
    })
}

fn held(instance: u64, character: Option<u64>, transfer: Option<SeatId>) -> ClaimAnswer {
    ClaimAnswer::Held(Holder { room: format!("room {instance}"), instance, character, transfer })
}

/// A character with 100 gold, which the instance 1 has checked out and saved at tick 10.
async fn character_in_room_1(store: &Store) -> u64 {
    enrol(store, 1).await;
    let id = store.create_character(UserId(0), name("Zed")).await.unwrap().id;
    answer(store, claim(1, 0, id)).await;
    store.update_room(&save(1, 10, id, 100, None)).await.unwrap();
    id
}

/// The instance 1 sends the character on at tick 11.
async fn depart(store: &Store, id: u64) -> Transfer {
    let transfer = Transfer {
        source: SEAT,
        room: "room 1".into(),
        character: Some(id),
        luggage: vec![0, 255],
        belongings: vec![7],
    };
    let mut departure = save(1, 11, id, 60, Some(11));
    departure.cut.as_mut().unwrap().departures.push(transfer.clone());
    store.update_room(&departure).await.unwrap();
    transfer
}

pub async fn only_the_room_that_has_a_character_checked_out_can_write_it(store: Store) {
    let id = character_in_room_1(&store).await;
    assert_eq!(answer(&store, claim(2, 0, id)).await, held(1, Some(id), None));
    assert_eq!(store.update_room(&save(2, 1, id, 5, None)).await.unwrap().lost_characters, [id]);
    assert_eq!(store.checkouts(id).await.unwrap(), [("game".into(), "room 1".into())]);

    store.update_room(&save(1, 11, id, 90, Some(11))).await.unwrap();
    assert_eq!(answer(&store, claim(2, 1, id)).await, granted(90, Vec::new()));
    assert_eq!(store.update_room(&save(1, 12, id, 100, None)).await.unwrap().lost_characters, [id]);

    let mut emptied = save(2, 2, id, 0, None);
    emptied.cut.as_mut().unwrap().characters[0].records = progress("{}".into());
    store.update_room(&emptied).await.unwrap();
    assert_eq!(gold(&store, id).await, None);
}

pub async fn an_update_that_is_sent_again_counts_once(store: Store) {
    let id = character_in_room_1(&store).await;
    let leave_and_return = RoomUpdate { claims: claim(1, 11, id).claims, ..save(1, 11, id, 90, Some(11)) };
    for _ in 0..2 {
        assert_eq!(answer(&store, leave_and_return.clone()).await, granted(90, Vec::new()));
    }
    store.update_room(&save(1, 12, id, 80, None)).await.unwrap();
    // A room that is resumed may send what left its seat earlier once more.
    store.update_room(&RoomUpdate { is_resuming: true, ..save(1, 13, id, 90, Some(11)) }).await.unwrap();
    assert_eq!(gold(&store, id).await, Some(80));
    assert_eq!(answer(&store, claim(2, 0, id)).await, held(1, Some(id), None));
}

pub async fn a_log_that_ends_before_a_cut_is_fenced_and_an_earlier_host_changes_nothing(store: Store) {
    let id = character_in_room_1(&store).await;
    let resume = |epoch, tick| RoomUpdate { epoch, is_resuming: true, ..save(1, tick, id, tick as i64, None) };
    assert!(!store.update_room(&resume(2, 20)).await.unwrap().is_fenced);
    assert!(store.update_room(&RoomUpdate { is_closing: true, ..resume(1, 15) }).await.unwrap().is_fenced);
    assert_eq!(answer(&store, claim(2, 0, id)).await, held(1, Some(id), None));

    assert!(store.update_room(&resume(3, 19)).await.unwrap().is_fenced);
    assert!(store.update_room(&resume(4, 30)).await.unwrap().is_fenced);
    assert_eq!(answer(&store, claim(2, 0, id)).await, granted(20, Vec::new()));
}

pub async fn luggage_is_granted_to_one_room_until_it_has_arrived(store: Store) {
    let id = character_in_room_1(&store).await;
    let transfer = depart(&store, id).await;
    assert_eq!(answer(&store, claim(3, 0, id)).await, held(1, None, Some(SEAT)));
    assert_eq!(answer(&store, claim_luggage(2, 0, id)).await, granted(60, vec![transfer.clone()]));
    assert_eq!(answer(&store, claim_luggage(1, 12, id)).await, held(2, None, Some(SEAT)));

    store.update_room(&RoomUpdate { is_closing: true, ..update(2, 1) }).await.unwrap();
    assert_eq!(answer(&store, claim_luggage(3, 0, id)).await, granted(60, vec![transfer]));
    assert_eq!(store.update_room(&update(1, 13)).await.unwrap().arrived, []);
    let arrival = Cut { arrivals: vec![SEAT], ..Cut::default() };
    store.update_room(&RoomUpdate { cut: Some(arrival), ..update(3, 1) }).await.unwrap();
    assert_eq!(store.update_room(&update(1, 14)).await.unwrap().arrived, [SEAT.1]);
    assert_eq!(answer(&store, claim_luggage(1, 14, id)).await, ClaimAnswer::Gone);
}

pub async fn luggage_whose_room_has_ended_comes_back_with_its_character(store: Store) {
    let id = character_in_room_1(&store).await;
    let transfer = depart(&store, id).await;
    store.update_room(&RoomUpdate { is_closing: true, ..update(1, 12) }).await.unwrap();
    assert_eq!(answer(&store, claim(2, 0, id)).await, granted(60, vec![transfer]));
}
