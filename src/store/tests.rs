//! The limits that are too high to reach through sign-ups, each of which costs a hash.

use super::*;
use crate::names::Name;
use vivarium_client::service::{Board, GameKind};
use vivarium_sync::UserId;

fn account(id: u64) -> (UserId, String) {
    (UserId(id), format!("user {id}"))
}

async fn store_with(accounts: u64) -> (tempfile::TempDir, Store) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).await.unwrap();
    let newcomer = |(id, name): (UserId, String)| Newcomer { id, name: Name::new(&name).unwrap(), hash: String::new() };
    store.enrol(&Vec::from_iter((0..accounts).map(account).map(newcomer)), None).await.unwrap();
    (folder, store)
}

#[tokio::test]
async fn an_account_has_fifty_sessions_and_the_newest_is_among_them() {
    let (_folder, store) = store_with(1).await;
    for id in 1..=60 {
        let session = NewSession { id, digest: id.to_string(), agent: String::new() };
        store.open_session(UserId(0), "", &session).await.unwrap();
    }
    assert_eq!(store.sessions(UserId(0), 0).await.unwrap().len(), 50);
    assert!(store.login("60").await.unwrap().is_some());
}

#[tokio::test]
async fn an_account_with_all_its_ties_can_still_turn_one_into_a_block() {
    let (_folder, store) = store_with(502).await;
    for id in 1..=500 {
        store.befriend(UserId(0), &account(id)).await.unwrap();
    }
    assert!(store.befriend(UserId(0), &account(501)).await.unwrap_err().why.contains("at most 500"));
    store.block(UserId(0), &account(1)).await.unwrap();
    assert_eq!(store.profile(UserId(0)).await.unwrap().blocked, [UserId(1)]);
}

#[tokio::test]
async fn a_full_guild_refuses_and_the_invitation_is_kept() {
    let (_folder, store) = store_with(201).await;
    store.found_guild(UserId(0), &Name::new("all").unwrap()).await.unwrap();
    let guild = store.profile(UserId(0)).await.unwrap().guild.unwrap();
    for id in 1..=200 {
        store.invite(UserId(0), &account(id)).await.unwrap();
        assert_eq!(store.answer_invitation(UserId(id), guild, true).await.is_ok(), id < 200);
    }
    store.remove_member(UserId(0), UserId(1)).await.unwrap();
    store.answer_invitation(UserId(200), guild, true).await.unwrap();
}

#[tokio::test]
async fn the_number_of_pages_follows_first_games_and_deletions() {
    let (_folder, store) = store_with(60).await;
    let side = |id| Contender { name: String::new(), account: Some(id), bot: None };
    let game = |id| {
        let (kind, sides, (from, players, result)) = (GameKind::Match, Some([side(0), side(id)]), Default::default());
        Report { instance: id, kind, from, players, result, sides, winner: Some(0) }
    };
    let pages = async || store.rankings(Board::Players, 1).await.unwrap().pages;
    assert_eq!(pages().await, 0);
    store.record(&Vec::from_iter((1..=50).map(game))).await.unwrap();
    store.delete_account(UserId(59)).await.unwrap();
    assert_eq!(pages().await, 2);
    store.delete_account(UserId(1)).await.unwrap();
    assert_eq!(pages().await, 1);
}
