//! What becomes of rooms and gold when the server is killed, loses files, or starts with other rules.

use super::*;
use std::fs;

const DATABASE: [&str; 2] = ["vivarium.db", "vivarium.db-wal"];
const ROOM_FILES: [&str; 2] = ["open", "replays"];

/// Copies these files and folders, if they exist. What is copied from a running server is what a kill would leave.
fn copy(from: &Data, to: &Data, names: [&str; 2]) {
    let entries = names.into_iter().flat_map(|name| walkdir::WalkDir::new(from.path(name))).flatten();
    for file in entries.filter(|entry| entry.file_type().is_file()) {
        let target = to.0.path().join(file.path().strip_prefix(from.0.path()).unwrap());
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::copy(file.path(), target).unwrap();
    }
}

/// The database is copied first, because a server never has it ahead of its logs.
fn kill(server: Running) -> Data {
    let left = Data::new();
    copy(&server.data, &left, DATABASE);
    copy(&server.data, &left, ROOM_FILES);
    left
}

#[test]
fn a_room_that_cannot_go_on_after_a_kill_is_settled_from_its_log_with_no_half_trade() {
    for payee_logs_out in [true, false] {
        let server = start();
        let [cat, dan] = ["Cat", "Dan"].map(|name| Account::new(&server, name));
        let mut payer = cat.enter_with_gold(&server);
        let mut payee = dan.enter_with_gold(&server);
        // A change of rooms saves the 100 that each has before the trade.
        for trader in [&mut payer, &mut payee] {
            trader.join("yard");
            trader.join("square");
        }
        payer.pay(&mut payee, 100);
        if payee_logs_out {
            payee.0.close();
            wait_for(|| players(&server, "square") == 1);
        }

        let server = start_in(kill(server), "currency = 'ducat'");
        assert_eq!([cat.progress(&server, "Cat", "gold"), dan.progress(&server, "Dan", "gold")], [Some(0), Some(200)]);
        let traders = [cat, dan].map(|account| account.enter(&server, "square"));
        assert_ne!(traders[0].instance(), payer.instance());
        assert_eq!(traders.map(|trader| trader.value("gold")), [0, 200]);
    }
}

#[test]
fn a_room_goes_on_under_a_changed_live_rule_which_wins_over_an_admins_change() {
    let server = start();
    let ada = Account::new(&server, "Ada");
    let mut first = ada.enter_with_gold(&server);
    admin(&server).change_rules("square", &[("wage".into(), 7.0)].into()).unwrap();
    first.until(|trader| trader.shown("wage") == Some(7));

    let server = start_in(server.stop(), "");
    let mut trader = ada.enter(&server, "square");
    trader.order(Order::Work);
    assert_eq!(trader.value("gold"), 107, "the admin's change lasts while the configuration is the same");

    let server = start_in(kill(server), "wage = 50");
    let mut trader = ada.enter(&server, "square");
    trader.until(|trader| trader.shown("wage") == Some(50));
    trader.order(Order::Work);
    assert_eq!((trader.instance(), trader.player(), trader.value("gold")), (first.instance(), first.player(), 157));
}

#[test]
fn a_room_goes_on_under_other_changed_rules_only_if_its_game_says_that_it_can() {
    let mut server = start();
    let ada = Account::new(&server, "Ada");
    let instance = ada.enter_with_gold(&server).instance();
    for (stalls, goes_on) in [(9, true), (2, false)] {
        server = start_in(server.stop(), &format!("stalls = {stalls}"));
        let mut trader = ada.enter(&server, "square");
        trader.until(|trader| trader.shown("stalls") == Some(stalls));
        assert_eq!((trader.instance() == instance, trader.value("gold")), (goes_on, 100), "with {stalls} stalls");
    }
}

#[test]
fn a_character_is_not_locked_out_by_a_room_whose_marker_and_log_are_gone() {
    let server = start();
    let ada = Account::new(&server, "Ada");
    let mut trader = ada.enter_with_gold(&server);
    trader.join("yard");
    trader.order(Order::Work);
    let only_the_database = Data::new();
    copy(&server.data, &only_the_database, DATABASE);
    drop(server);

    let server = start_in(only_the_database, "");
    assert_eq!(ada.enter(&server, "square").value("gold"), 100, "it starts from its last save");
}

#[test]
fn a_log_that_ends_before_the_last_cut_is_not_resumed() {
    let server = start();
    let [cat, dan] = ["Cat", "Dan"].map(|name| Account::new(&server, name));
    let mut payer = cat.enter_with_gold(&server);
    let mut payee = dan.enter_with_gold(&server);
    let after_power_cut = Data::new();
    copy(&server.data, &after_power_cut, ROOM_FILES);
    payer.pay(&mut payee, 100);
    payee.join("yard");
    copy(&server.data, &after_power_cut, DATABASE);
    drop(server);

    // In the log, Cat still has the 100 that Dan has since taken away.
    let server = start_in(after_power_cut, "");
    let payee = dan.enter(&server, "yard");
    let trader = cat.enter(&server, "square");
    assert_ne!(trader.instance(), payer.instance());
    assert_eq!([trader.value("gold"), payee.value("gold")], [0, 200]);
}
