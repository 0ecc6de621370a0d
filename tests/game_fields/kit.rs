//! `TestRoom` and `check`.

use super::bazaar::{Bazaar, Buy, Item, TRADER, TRAP, Throw};
use super::{games, run_bazaar};
use crate::live::Data;
use serde_json::json;
use vivarium::prelude::*;
use vivarium::testing::{TestRoom, commands_never_accepted};
use vivarium_kit::{Crowd, check_at_random};

#[test]
fn a_test_sends_commands_presses_buttons_and_reads_fields() {
    let mut room = TestRoom::new::<Bazaar>("");
    let ada = room.join("ada");
    let trader = room.body_of(ada).id;
    room.command(ada, "buy", Buy { item: Item::Apple, amount: 2 });
    room.command_from_text(ada, &format!("poke {trader}"));
    room.command(ada, "throw", Throw(Vec2::new(-1, 0)));
    room.command_from_text(ada, "throw 30 12");
    room.command(ada, "shop", ());
    room.run(1);
    assert_eq!(room.refusals(ada), ["that is outside the world", "you cannot buy that"]);
    assert_eq!(room.body_fields(trader)["health"]["now"], 4);
    assert_eq!(room.room_fields()["throws"], 1);
    assert_eq!(room.panel(ada).unwrap().title, "Shop");

    room.command(ada, "buy", Buy { item: Item::Apple, amount: 2 });
    room.press_in_row(ada, "Apple", "Buy");
    room.press(ada, "Leave");
    room.run(1);
    assert_eq!(room.seat_fields(ada)["bag"], json!(["apple", "apple", "apple"]));
    assert_eq!(room.panel(ada), None);
}

#[test]
fn a_test_sees_what_each_player_is_sent() {
    let mut room = TestRoom::new::<Bazaar>("");
    let [ada, rival, ally] = ["ada", "bob", "cy"].map(|name| room.join(name));
    room.command_from_text(ada, "throw 30 12");
    room.command_from_text(ada, "motto Buy low");
    room.run(1);
    let [trader, trap] = [TRADER, TRAP].map(|kind| room.bodies(kind)[0].id);
    assert_eq!(room.fields_seen_by(ally, trader).unwrap()["target"], json!(Vec2::from_units(30.0, 12.0)));
    assert!(room.fields_seen_by(rival, trader).unwrap().keys().eq(["health"]));
    assert!(room.fields_seen_by(ally, trap).is_some() && room.fields_seen_by(rival, trap).is_none());
    assert_eq!(json!(room.scene_of(ally).seat_fields(ada)), json!({"motto": "Buy low"}));
}

#[test]
#[should_panic = "the button \"Buy\" is greyed out"]
fn a_test_cannot_press_a_button_that_a_player_could_not() {
    let mut room = TestRoom::new::<Bazaar>("");
    let ada = room.join("ada");
    room.command(ada, "shop", ());
    room.run(1);
    room.press_in_row(ada, "Sword", "Buy");
}

#[test]
#[should_panic = "`amount` must be a whole number from 1 to 9"]
fn a_test_cannot_send_a_command_that_a_client_could_not() {
    let mut room = TestRoom::new::<Bazaar>("");
    let ada = room.join("ada");
    room.command(ada, "buy", Buy { item: Item::Apple, amount: 10 });
}

#[test]
fn check_finds_a_clock_that_only_a_command_reads() {
    let data = Data::new();
    let config = data.write("flawed.toml", "[rooms.bazaar]\ngame = 'bazaar'\nrules.reads_clock = true");
    let checked = run_bazaar(&["check", "--config", &config, "--seed", "1"]);
    let words = "two runs with the same inputs differ in `gold`";
    assert!(checked.status == 1 && checked.out.contains(words), "{checked:?}");
}

#[test]
fn check_names_the_commands_that_it_never_got_accepted() {
    assert_eq!(commands_never_accepted::<Bazaar>(""), ["unlock"]);
    let arguments = ["check", "--ticks", "300", "--seed", "1", "--json"];
    let text = run_bazaar(&arguments[..5]);
    let words = ["warning: the command `unlock` was never accepted", "the last refusal was \"you have no key\""];
    assert!(text.status == 0 && words.iter().all(|words| text.out.contains(words)), "{text:?}");
    let report = &run_bazaar(&arguments).json()[0];
    assert_eq!(report["never_accepted"], json!(["unlock"]));
    let buy = &report["commands"][4];
    assert!(buy["name"] == "buy" && buy["accepted"].as_u64() < buy["sent"].as_u64(), "{buy}");
}

#[test]
fn one_seed_gives_the_same_commands_each_time() {
    let spec = games().spec("bazaar", "").unwrap();
    let counts = || check_at_random(&games(), &spec, Crowd { ticks: 200, players: 4 }, || {}).unwrap().commands;
    let first = counts();
    assert!(first.iter().all(|count| count.sent > 0), "{first:?}");
    assert_eq!(first, counts());
}
