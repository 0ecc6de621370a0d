//! `vivarium dev`.

use super::*;
use serde_json::json;
use vivarium_client::{ArtId, Event};
use vivarium_map::Image;

#[test]
fn a_save_reaches_a_client_and_a_bad_one_changes_nothing() {
    let project = Project::new();
    let mut dev = project.dev(&[]);
    assert_eq!(Vec::from_iter(vivarium_client::rooms(&dev.url).unwrap().into_iter().map(|room| room.name)), ["purse"]);
    let mut client = dev.join("purse");
    earn(&mut client, 1);
    dev.says("purse: earned", &mut []);
    news(&mut client);

    project.save("game.luau", saying("second"));
    assert!(dev.says("reloaded", &mut [&mut client]).ends_with("in 1 room"));
    sees_word(&mut client, "second");
    for (source, error) in [
        (GAME.replace("-- more", "local = 1"), "game.luau:6"),
        (GAME.replace(r#"room.word = "first""#, r#"room.wrod = "x""#), "game.luau:5"),
        (without_hat("third"), "hero.hat"),
    ] {
        project.save("game.luau", source);
        dev.says(error, &mut [&mut client]);
    }
    earn(&mut client, 2);
    sees_word(&mut client, "second");
    assert_eq!(news(&mut client), []);

    project.save("game.luau", GAME.replace("coins = \"int\"", r#"age = { "int", default = 7 }, coins = "int""#));
    until(&mut [&mut client], |clients| own(clients[0], "age") == Some(7.into()));
    earn(&mut client, 3);
    assert_eq!(news(&mut client), [News::Reloaded]);
    drop(dev);
    let events = project.verified_events("purse");
    assert_eq!((count(&events, "reload"), count(&events, "joined")), (2, 1));
}

#[test]
fn a_command_that_is_on_its_way_is_never_read_as_another() {
    let project = Project::new();
    let mut dev = project.dev(&[]);
    let mut client = dev.join("purse");
    news(&mut client);
    // The client is not updated, so it sends these only once the room has other commands in their places.
    client.command("earn", ()).unwrap();
    client.command("fail", ()).unwrap();
    let last = client.command("earn", ()).unwrap();
    let rob = r#"game.command("a_rob", {}, function(room, player) player.body.coins = -50 end)"#;
    project.save("game.luau", GAME.replace("-- more", rob).replace(r#""fail""#, r#""renamed""#));
    dev.says("reloaded", &mut []);
    until(&mut [&mut client], |clients| {
        clients[0].mirror().unwrap().applied() == last && own(clients[0], "coins").is_some()
    });
    assert_eq!(own(&client, "coins").unwrap(), 2);
    let news = news(&mut client);
    assert!(matches!(news[..], [News::Reloaded, News::Event { event: Event::Refused { .. }, .. }]), "{news:?}");
    assert_eq!(dev.game().errors, []);
}

fn picture(red: u8) -> Vec<u8> {
    Image { width: 2, height: 1, pixels: vec![[red, 0, 0, 255], [0, 0, 9, 255]] }.to_png().unwrap()
}

fn map(side: usize) -> String {
    let solid = json!({"id": 1, "properties": [{"name": "solid", "type": "bool", "value": true}]});
    let tiles = Vec::from_iter((0..side * side).map(|cell| if cell == 0 { 2 } else { 1 }));
    let map = json!({
        "version": "1.10", "orientation": "orthogonal", "width": side, "height": side, "tilewidth": 1, "tileheight": 1,
        "tilesets": [{"firstgid": 1, "tilewidth": 1, "tileheight": 1, "image": "tiles.png", "tiles": [solid]}],
        "layers": [{"type": "tilelayer", "name": "ground", "width": side, "height": side, "data": tiles}],
    });
    map.to_string()
}

#[test]
fn a_changed_map_and_art_reach_a_client_and_bots_play_on() {
    let project = Project::new();
    let with_art = GAME
        .replace(r#""purse""#, r#""purse", map = "map.tmj""#)
        .replace("speed = 20", r#"speed = 20, sprite = "hero.png""#);
    project.save("game.luau", with_art.replace("while true do end", ""));
    project.save("rooms.toml", "rooms.purse = { game = 'purse', bots = { wanderer = 1 } }");
    project.save("tiles.png", picture(1));
    project.save("hero.png", picture(2));
    project.save("map.tmj", map(10));
    let dev = project.dev(&[]);
    let mut client = dev.join("purse");
    let manifest = |client: &Client| client.mirror().unwrap().manifest().clone();

    project.save("map.tmj", map(16));
    until(&mut [&mut client], |clients| manifest(clients[0]).walls.unwrap().columns() == 16);
    vivarium_client::art(&dev.url, manifest(&client).scenery.unwrap()).unwrap();
    project.save("hero.png", picture(3));
    until(&mut [&mut client], |clients| manifest(clients[0]).pictures[0].1 == ArtId::of(&picture(3)));
    for red in [2, 3] {
        assert_eq!(vivarium_client::art(&dev.url, ArtId::of(&picture(red))).unwrap(), picture(red));
    }
    assert_eq!(*client.scene().unwrap().manifest, manifest(&client));

    let bots_course = |client: &Client| {
        let mirror = client.mirror().unwrap();
        mirror.bodies().into_iter().find(|body| body.owner != Some(mirror.player())).map(|body| body.velocity)
    };
    let mut courses = Vec::new();
    until(&mut [&mut client], |clients| {
        courses.extend(bots_course(clients[0]).filter(|course| !courses.contains(course)));
        courses.len() > 3
    });
    drop(dev);
    assert_eq!(count(&project.verified_events("purse"), "joined"), 2);
}

#[test]
fn it_says_what_to_do_about_a_broken_script_and_about_stored_state_that_does_not_fit() {
    let project = Project::new();
    let dev = project.dev(&[]);
    let _seated = dev.join("purse");
    drop(dev);

    project.save("game.luau", GAME.replace("-- more", "local = 1"));
    let broken = run(&["dev", &project.folder(), "--data", &project.0.path("data")]);
    assert!(broken.status == 2 && broken.err.contains("game.luau:6") && broken.err.contains("again"), "{broken:?}");

    project.save("game.luau", without_hat("second"));
    let mut dev = project.dev(&[]);
    dev.says("--fresh", &mut []);
    assert!(dev.game().behind[0].reason.contains("hero.hat"));
    sees_word(&mut dev.join("purse"), "first");
    drop(dev);
    sees_word(&mut project.dev(&["--drop"]).join("purse"), "second");
}

#[test]
fn what_a_game_tells_a_player_as_they_join_follows_the_news_of_their_seat() {
    let project = Project::new();
    project.save("game.luau", GAME.replace("room:spawn(", r#"player:tell("welcome") room:spawn("#));
    let dev = project.dev(&[]);
    // The gate has no copy of the room for the first, and has one for the second.
    for mut client in [dev.join("purse"), dev.join("purse")] {
        earn(&mut client, 1);
        let news = news(&mut client);
        let welcomes = news.iter().filter(|news| format!("{news:?}").contains("welcome"));
        assert!(matches!(news[0], News::Joined { .. }) && welcomes.count() == 1, "{news:?}");
    }
}
