//! Vale, as the program has it built in. Its rules are tested in Luau, in its own folder.

use crate::live::program::{Finished, Served, command, run};
use crate::live::{Data, until, wait_for};
use serde_json::Value;
use std::path::Path;
use vivarium_client::{Client, Options};
use vivarium_script::Package;

const FOLDER: &str = "systems/games/vale/game";
const ANY_PORT: [&str; 2] = ["--http", "127.0.0.1:0"];

/// Each listed room's name and game.
fn rooms(data: &Data, flags: &[&str]) -> Vec<String> {
    let served = Served::start_with(data, &[&ANY_PORT, flags].concat());
    let rooms = vivarium_client::rooms(&served.url).unwrap();
    let mut rooms = Vec::from_iter(rooms.iter().map(|room| format!("{} of {}", room.name, room.game)));
    rooms.sort();
    rooms
}

/// Makes a copy of the folder, and gives its path.
fn copy(data: &Data) -> String {
    for (name, bytes) in vivarium::VALE {
        let name = format!("copy/{name}");
        std::fs::create_dir_all(Path::new(&data.path(&name)).parent().unwrap()).unwrap();
        data.write(&name, bytes);
    }
    data.path("copy")
}

fn own(client: &Client, field: &str) -> Option<Value> {
    let mirror = client.mirror()?;
    mirror.seat_fields(mirror.player()).remove(field)
}

fn knight(served: &Served) -> Client {
    let mut client = Client::connect(&served.url, Options::default()).unwrap();
    client.join("town").unwrap();
    client.command_from_text("become knight").unwrap();
    until(&mut [&mut client], |clients| own(clients[0], "gold") == Some(20.into()));
    client
}

#[test]
fn its_own_tests_pass() {
    let tested = run(&["test", FOLDER]);
    assert_eq!(tested.status, 0, "{}{}", tested.out, tested.err);
}

#[test]
fn the_program_has_the_whole_folder() {
    let built_in = Package::from_files("vale", vivarium::VALE).unwrap();
    let on_disk = Package::read(FOLDER.as_ref()).unwrap();
    assert_eq!(built_in.version(), on_disk.version());
    assert_eq!(on_disk.warnings(), [""; 0]);
}

#[test]
fn the_house_bots_choose_classes_and_gain_a_level() {
    let data = Data::new();
    let config = "rooms.hunt = { game = 'vale', bots = { hunter = 2 }, rules = { map = 'maps/field.tmx' } }";
    let served = Served::start_with(&data, &[&ANY_PORT[..], &["--config", &data.write("hunt.toml", config)]].concat());
    let mut client = Client::connect(&served.url, Options::default()).unwrap();
    client.join("hunt").unwrap();
    // A score is a level.
    until(&mut [&mut client], |clients| {
        clients[0].mirror().is_some_and(|mirror| mirror.scores().iter().any(|score| score.points == 2))
    });
}

#[test]
fn a_configuration_gets_it_only_by_naming_it() {
    let data = Data::new();
    let other = data.write("other.toml", "rooms.town.game = 'life'");
    assert_eq!(rooms(&data, &["--config", &other]), ["town of life"]);
    let data = Data::new();
    let named = data.write("named.toml", "rooms.town.game = 'vale'");
    assert_eq!(rooms(&data, &["--config", &named]), ["town of vale"]);
}

#[test]
fn it_gives_way_to_a_game_with_its_name_or_with_one_of_its_rooms() {
    for (game, room) in [("vale", "dale"), ("mine", "field")] {
        let data = Data::new();
        std::fs::create_dir(data.path(game)).unwrap();
        data.write(&format!("{game}/game.luau"), "vivarium.game {}");
        data.write(&format!("{game}/rooms.toml"), format!("[rooms.{room}]"));
        let mut rooms = rooms(&data, &["--game", &data.path(game)]);
        rooms.retain(|room| !["balls", "snake", "life"].iter().any(|game| room.ends_with(game)));
        assert_eq!(rooms, [format!("{room} of {game}")]);
    }
}

#[test]
fn a_changed_copy_is_reloaded_over_the_built_in_one_and_replays() {
    let data = Data::new();
    let served = Served::start(&data);
    let mut client = knight(&served);
    let folder = copy(&data);
    let quests = std::fs::read_to_string(data.path("copy/data/quests.toml")).unwrap();
    data.write("copy/data/quests.toml", quests.replace("Tap Elder Rowan, in town", "Seek the elder"));
    let mut reload = command(&["admin", "--url", &served.url, "reload", "vale", &folder]);
    let mut reload = reload.env("VIVARIUM_DATA", data.0.path()).spawn().unwrap();
    until(&mut [&mut client], |_| reload.try_wait().unwrap().is_some());
    let reloaded = Finished::of(reload);
    assert_eq!(reloaded.status, 0, "{reloaded:?}");
    client.command_from_text("bag").unwrap();
    until(&mut [&mut client], |clients| own(clients[0], "goal") == Some("Seek the elder".into()));
    assert_eq!(own(&client, "gold"), Some(20.into()));
    drop(client);
    drop(served);
    wait_for(|| !data.logs("town").is_empty());
    let verified = run(&["replay", "verify", &data.path("replays")]);
    assert_eq!(verified.status, 0, "{verified:?}");
}
