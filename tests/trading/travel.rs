//! Gold that is carried as luggage ends up in exactly one room.

use super::*;
use vivarium_client::{News, Note, RefusalCode};

fn travel(room: &str) -> Order {
    Order::Travel { room: room.into(), gold: 60 }
}

#[test]
fn a_traveller_arrives_with_the_luggage_and_the_rest_of_the_progress() {
    let server = start();
    let mut trader = Account::new(&server, "Ada").enter_with_gold(&server);
    for room in ["yard", "square", "yard"] {
        trader.send(travel(room));
        trader.until(|trader| trader.is_in(room));
        assert_eq!(["gold", "arrivals", "returns"].map(|name| trader.value(name)), [100, 1, 0]);
    }
    wait_for(|| players(&server, "square") == 0);
}

#[test]
fn luggage_is_neither_lost_nor_doubled_when_its_player_leaves_on_the_way() {
    let server = start();
    let _fills_the_booth = Account::new(&server, "Bob").enter(&server, "booth");
    for (name, room) in [("Ada", "booth"), ("Cat", "yard"), ("Dan", "nowhere")] {
        let account = Account::new(&server, name);
        let mut trader = account.enter_with_gold(&server);
        trader.order(travel(room));
        trader.0.close();

        // The character goes nowhere else until its luggage has arrived somewhere.
        let mut trader = account.enter(&server, "inn");
        assert_eq!(trader.value("gold"), 100, "on the way to {room}");
        trader.until(|_| players(&server, "square") + players(&server, "yard") == 0);
        trader.join("yard");
        assert_eq!(trader.value("gold"), 100, "on the way to {room}");
        trader.0.close();
    }
}

#[test]
fn a_transfer_to_a_missing_or_full_room_arrives_back_with_its_luggage() {
    let server = start();
    let _fills_the_booth = Account::new(&server, "Bob").enter(&server, "booth");
    let mut trader = Account::new(&server, "Ada").enter_with_gold(&server);
    for room in ["nowhere", "booth"] {
        let old_seat = trader.player();
        trader.send(travel(room));
        let tells_why = |news: News| {
            matches!(news, News::Note(Note::Personal { code: Some(RefusalCode::TransferFailed), text, .. })
                if text.contains(room))
        };
        until(&mut [&mut trader.0], |clients| std::iter::from_fn(|| clients[0].next_news()).any(tells_why));
        trader.until(|trader| trader.is_in("square") && trader.player() != old_seat);
        assert_eq!(["gold", "arrivals", "returns"].map(|name| trader.value(name)), [100, 0, 1], "from {room}");
    }
    trader.order(Order::Work);
    assert_eq!(trader.value("gold"), 200);
}
