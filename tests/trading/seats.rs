//! A character has one seat at a time, and only that seat can change its progress.

use super::*;

#[test]
fn gold_does_not_double_through_the_seat_that_a_dead_client_left_behind() {
    let server = start();
    let [ada, bob] = ["Ada", "Bob"].map(|name| Account::new(&server, name));
    let mut old_seat = ada.enter_with_gold(&server);
    let mut buyer = bob.enter_with_gold(&server);
    old_seat.order(Order::Offer { to: buyer.player(), gold: 100 });

    // The first client is never run again, so it does not give up its seat.
    let mut new_seat = ada.enter(&server, "yard");
    buyer.order(Order::Accept { from: old_seat.player() });
    assert_eq!([new_seat.value("gold"), buyer.value("gold")], [100, 100]);
    wait_for(|| players(&server, "square") == 1);

    new_seat.join("inn");
    buyer.join("inn");
    assert_eq!([new_seat.value("gold"), buyer.value("gold")], [100, 100]);
}

#[test]
fn a_key_that_is_removed_stays_removed() {
    let server = start();
    let ada = Account::new(&server, "Ada");
    let mut trader = ada.enter_with_gold(&server);
    trader.join("yard");
    assert_eq!(trader.value("gold"), 100);
    trader.order(Order::Remove { name: "gold".into() });
    trader.join("square");
    assert_eq!(trader.value("gold"), 0);

    let server = start_in(server.stop(), "");
    assert_eq!(["gold", "visits"].map(|name| ada.progress(&server, "Ada", name)), [None, Some(3)]);
}

#[test]
fn a_number_with_a_very_long_name_is_saved_with_the_others() {
    let server = start();
    let ada = Account::new(&server, "Ada");
    let mut trader = ada.enter_with_gold(&server);
    let name = "n".repeat(10_000);
    trader.order(Order::Set { name_bytes: name.len() as u16, value: 7 });
    let server = start_in(server.stop(), "currency = 'ducat'");
    assert_eq!(["gold", &name].map(|name| ada.progress(&server, "Ada", name)), [Some(100), Some(7)]);
}

#[test]
fn another_character_chosen_within_the_grace_time_plays_under_its_own_name_and_progress() {
    let server = start();
    let account = Account::new(&server, "Aria");
    let mut abandoned = account.enter_with_gold(&server);
    abandoned.order(Order::Work);

    let service = account.service(&server);
    service.choose_character(Some(service.create_character("Bree").unwrap().id)).unwrap();
    let mut trader = account.enter(&server, "square");
    trader.until(|trader| trader.0.mirror().is_some_and(|mirror| mirror.name_of(mirror.player()).is_some()));
    assert_eq!(trader.0.mirror().unwrap().name_of(trader.player()), Some("Bree"));
    assert_eq!(trader.value("gold"), 0);
    trader.order(Order::Work);

    let server = start_in(server.stop(), "");
    assert_eq!(["Aria", "Bree"].map(|name| account.progress(&server, name, "gold")), [Some(200), Some(100)]);
}

#[test]
fn the_game_is_told_of_a_connection_that_is_lost_and_regained() {
    let server = start_with(Data::new(), parse_config("clients.timeout = '3s'"));
    let [ada, bob] = ["Ada", "Bob"].map(|name| Account::new(&server, name));
    let silent = ada.enter_with_gold(&server);
    let mut witness = bob.enter(&server, "square");
    witness.until(|witness| witness.shown("absent") == Some(1));

    let mut back = ada.enter(&server, "square");
    assert_eq!(back.player(), silent.player());
    wait_for(|| {
        witness.0.update().unwrap();
        back.0.update().unwrap();
        back.shown("absent") == Some(0)
    });
    assert_eq!(["gold", "disconnections", "reconnections"].map(|name| back.value(name)), [100, 1, 1]);
}
