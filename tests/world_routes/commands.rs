//! `vivarium admin`, for the ledger, shop tokens and leaderboards.

use super::*;
use crate::live::program::run;
use serde_json::json;

#[test]
fn an_admin_follows_an_item_to_its_tick_in_a_replay() {
    let node = Node::start(&[]);
    let ada = node.member("ada");
    ada.stock();
    let sword =
        ada.saved().unwrap().listings.iter().find_map(|listing| listing.goods.items.first()).unwrap().id.to_string();
    let story = node.text(&["item", &sword]);
    assert!(story.starts_with(&format!("sword #{sword} is in ada's listing")), "{story}");
    assert!(story.contains("source harvest -> ada's bag") && story.contains("ada's bag -> ada's listing"), "{story}");

    let hint = story.lines().last().unwrap().split_once("vivarium admin ").unwrap().1;
    let fetched = node.json(&Vec::from_iter(hint.split(' ')));
    let file = node.data.path(fetched["file"].as_str().unwrap());
    let shows_apples = |tick: u64| {
        let shown = run(&["replay", "show", &file, "--tick", &tick.to_string(), "--json"]);
        assert_eq!(shown.status, 0, "{shown:?}");
        shown.out.contains("apple")
    };
    let tick = fetched["tick"].as_u64().unwrap();
    assert!(shows_apples(tick) && !shows_apples(tick - 1));

    let history = node.json(&["history", "ADA", "--last", "1000"]);
    assert_eq!(node.json(&["history", "ada", "--last", "2"]), json!(history.as_array().unwrap().last_chunk::<2>()));
    for wrong in [&["item", "77"][..], &["history", "eve"], &["replay", "ff", "1"], &["replay", "../x", "1"]] {
        assert_eq!(node.run(wrong).status, 2, "{wrong:?}");
    }
}

#[test]
fn an_admin_grants_and_takes_back_and_the_books_balance_until_someone_edits_them() {
    let node = Node::start(&[]);
    let ada = node.member("ada");
    let grant = ["grant", "ada", "--game", "stall"];
    let take_back = ["take-back", "ada", "--game", "stall"];
    let refusals = [
        (&grant, &["pear"][..], "no asset"),
        (&grant, &["apple=801"], "slots"),
        (&grant, &["sword=9999999999"], "32"),
        (&grant, &["gold=9999999999999"], "an amount"),
        (&grant, &["gold", "--properties", "{}"], "single items"),
        (&take_back, &["sword"], "its id"),
        (&take_back, &["pear"], "no asset"),
    ];
    for (command, words, why) in refusals {
        let refused = node.run(&[&command[..], words].concat());
        assert!(refused.status == 2 && refused.err.contains(why), "{refused:?}");
    }
    let granted =
        node.json(&[&grant[..], &["gold=70", "sword=2", "--properties", r#"{"edge":3}"#, "--text", "sorry"]].concat());
    let sword = granted["items"][0]["id"].to_string();
    assert!(node.text(&["belongings", "ada"]).contains(&format!("70 gold, sword #{sword}")));

    let gold = || ada.saved().unwrap().bag.stacks.get("gold").copied();
    let mut client = ada.enter();
    client.command("collect", ()).unwrap();
    until(&mut [&mut client], |_| gold() == Some(70));
    assert_eq!(node.json(&[&take_back[..], &["gold=20"]].concat())["is_pending"], true);
    until(&mut [&mut client], |_| gold() == Some(50));
    ada.leave(client);
    let taken = node.text(&[&take_back[..], &["gold=80", "--item", &sword]].concat());
    assert_eq!(taken, format!("took 50 gold, sword #{sword} from ada\n"));
    assert!(node.text(&["item", &sword]).contains("has ended"));
    let audit = node.text(&["audit"]);
    assert_eq!([audit.matches("grant").count(), audit.matches("take back").count()], [1, 2], "{audit}");

    let ledger = node.json(&["ledger"]);
    assert!(ledger["ok"] == true && ledger["transfers"] == 4, "{ledger}");
    assert_eq!([&ledger["assets"][1]["made"], &ledger["assets"][1]["held"]], [2, 1]);
    assert!(node.text(&["ledger", "--flows"]).ends_with("the books balance\n"));

    let edit = async {
        let url = format!("sqlite:{}", node.data.path("data/vivarium.db"));
        let mut db = <sqlx::SqliteConnection as sqlx::Connection>::connect(&url).await?;
        sqlx::query("UPDATE ledger SET amount = 71 WHERE amount = 70").execute(&mut db).await
    };
    tokio::runtime::Runtime::new().unwrap().block_on(edit).unwrap();
    let broken = node.run(&["ledger"]);
    assert!(broken.status == 1 && broken.out.contains("fault: "), "{broken:?}");
    let broken = node.run(&["ledger", "--json"]);
    assert!(broken.status == 1 && broken.json()[0]["ok"] == false, "{broken:?}");
}

#[test]
fn an_admin_credits_tokens_removes_a_score_and_ends_a_season() {
    let node = Node::start(&[]);
    node.member("ada").stock();
    node.member("bob").stock();
    node.member("Coral").service.create_character("Cora").unwrap();
    assert!(node.text(&["tokens", "Cora"]).ends_with("Coral has 0 shop tokens\n"));
    assert_eq!(node.text(&["tokens", "ada", "--credit", "5", "--key", "a"]), "ada has 5 shop tokens\n");
    assert_eq!(node.json(&["refund", "ada", "--key", "a"]), json!({"tokens": 0}));
    assert_eq!(node.json(&["tokens", "ada"])["history"].as_array().unwrap().len(), 2);
    assert!(node.text(&["assets", "--game", "stall"]).contains("stack of 100"));

    node.text(&["remove-score", "stall", "stocked", "bob"]);
    assert_eq!(node.text(&["end-season", "stall", "stocked"]), "season S1 has ended, and S2 has begun\n");
    assert_eq!(node.run(&["end-season", "stall", "stocked", "--season", "S1"]).status, 2);
    assert_eq!(node.json(&["scores", "stall", "stocked"])["total"], 0);
    let past = node.text(&["scores", "stall", "stocked", "--season", "S1"]);
    assert!(past.contains("ada") && !past.contains("bob"), "{past}");
    assert_eq!(node.text(&["seasons", "stall", "stocked"]).lines().count(), 3);
    assert!(node.text(&["leaderboards"]).contains("Times stocked"));
    assert!(node.text(&["audit"]).contains("S1 of stocked in stall: 1"));
}
