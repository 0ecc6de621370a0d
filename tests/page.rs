//! What the server gives the page, with no browser.

use crate::live::program::{command, run};
use crate::live::{Data, Running, until, wait_for};
use serde_json::Value;
use std::io::{BufRead, BufReader};
use vivarium_client::internal::Api;
use vivarium_client::{Client, Error, Input, Options, Scene, Transport};
use vivarium_sync::codec::{self, LARGE};

fn status(api: &Api, path: &str) -> u16 {
    api.get(path).map_or_else(|error| if let Error::Denied { status, .. } = error { status } else { 0 }, |_| 200)
}

pub fn scene(api: &Api, path: &str) -> (Vec<(String, String)>, Scene) {
    codec::decode::<_, LARGE>(&api.get(path).unwrap().read_to_vec().unwrap()).unwrap()
}

#[test]
fn the_page_is_under_a_megabyte_compressed_and_may_load_nothing_from_elsewhere() {
    let server = Running::start("");
    let get = |name: &str, (header, value): (&str, &str)| {
        ureq::get(format!("{}/page/{name}", server.url)).header(header, value).call().unwrap()
    };
    let mut bytes = 0;
    for file in vivarium_page::FILES {
        let (head, mut body) = get(file.name, ("accept-encoding", "gzip")).into_parts();
        assert!(head.headers["content-security-policy"].to_str().unwrap().starts_with("default-src 'self'"));
        assert_eq!(head.headers["content-encoding"], "gzip");
        bytes += body.read_to_vec().unwrap().len();
        assert_eq!(get(file.name, ("if-none-match", head.headers["etag"].to_str().unwrap())).status(), 304);
    }
    println!("{bytes} bytes");
    assert!(bytes < 1_000_000);
    assert!(server.api().get("/").unwrap().read_to_string().unwrap().starts_with("<!doctype html>"));
}

#[test]
fn each_room_has_a_preview() {
    let server = Running::start("");
    for room in vivarium_client::rooms(&server.url).unwrap().into_iter().filter(|room| room.game != "puppet") {
        let png = server.api().get(&format!("/page/previews/{}", room.from)).unwrap().read_to_vec().unwrap();
        assert!(crate::pictures::colours(&tiny_skia::Pixmap::decode_png(&png).unwrap()).len() > 3, "{}", room.name);
    }
}

#[test]
fn a_game_can_be_watched_once_it_has_finished_and_is_listed_only_if_its_room_was() {
    let server =
        Running::start("rooms.duel = { game = 'snake', max_players = 2, on_demand = true, rules = { walls = 0 } }");
    let api = server.api();
    let mut ids = Vec::new();
    for bots in [&[][..], &["flood"]] {
        let mut client = Client::connect(&server.url, Options::default().name("ada").transport(Transport::Ws)).unwrap();
        let room = client.open_room("duel", bots).unwrap();
        client.join(&room).unwrap();
        let mut friend = bots.is_empty().then(|| server.join(&room, Transport::Udp));
        until(&mut [&mut client], |clients| clients[0].mirror().unwrap().seat().turn.is_some());
        let path = format!("/page/games/{:016x}", client.mirror().unwrap().run().instance);
        assert_eq!([status(&api, &path), status(&api, &format!("{path}/scene?tick=1"))], [404; 2]);
        if friend.is_none() {
            // A game that nobody has played is not listed either. The bot is A, so down is safe.
            client.send(Input::Act { action: 2, step: Some(1) }).unwrap();
            until(&mut [&mut client], |clients| clients[0].mirror().unwrap().seat().turn == Some(2));
        }
        client.close();
        wait_for(|| {
            if let Some(friend) = &mut friend {
                friend.update().unwrap();
            }
            status(&api, &path) == 200
        });
        let outline = server.get(&path);
        let (notes, end) = scene(&api, &format!("{path}/scene?tick={}", u64::MAX));
        assert!(
            notes.is_empty() && end.result.unwrap().reason.contains("left the game") && outline["last"] == end.tick
        );
        assert_eq!(status(&api, &format!("{path}/scene?tick=soon")), 400);
        ids.push(path);
    }
    wait_for(|| server.get("/api/v1/games") != Value::Array(Vec::new()));
    let listed = server.get("/api/v1/games");
    assert!(listed.as_array().unwrap().len() == 1 && ids[1].ends_with(listed[0]["id"].as_str().unwrap()), "{listed}");
    assert_eq!(status(&api, "/page/games/..%2F..%2Fsecret"), 404);
}

#[test]
fn the_viewer_gives_any_tick_in_any_order_and_only_what_a_player_saw() {
    let server = Running::start("");
    let mut client = server.join("balls", Transport::Udp);
    client.send(Input::Steer(vivarium_client::Vec2::from_units(5.0, 5.0))).unwrap();
    until(&mut [&mut client], |clients| {
        clients[0].mirror().unwrap().tick() > 30 && clients[0].mirror().unwrap().stale_ticks() == 0
    });
    let mirror = client.mirror().unwrap().clone();
    let data = server.stop();
    let log = data.logs("balls").remove(0);
    std::fs::write(
        log.with_file_name(format!("{:016x}-bot2.log", mirror.run().instance)),
        "tick 4: early\ntick 900: late\n",
    )
    .unwrap();

    let mut viewer = command(&["replay", "view", log.to_str().unwrap()]).spawn().unwrap();
    let line = BufReader::new(viewer.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let url = line.strip_prefix("listening on ").unwrap();
    let api = Api::new(url, None).unwrap();
    let tick = mirror.tick();
    let player = mirror.player();
    let at = |query: String| scene(&api, &format!("/page/games/file/scene?{query}"));
    let first = at("tick=3".into());
    let (notes, seen) = at(format!("tick={tick}&follow={player}&seen=true"));
    let again = at("tick=3".into());
    let whole = at(format!("tick={tick}&follow={player}")).1;
    let renamed = ureq::get(format!("{url}/page/games/file")).header("host", "example.org").call();
    viewer.kill().and_then(|()| viewer.wait()).unwrap();

    assert!(first == again && first.0.is_empty());
    assert!(seen.bodies == mirror.bodies() && whole.bodies.len() > 2 * seen.bodies.len() && whole.camera.is_some());
    assert_eq!(notes, [("grazer 2".into(), "tick 4: early".into())]);
    assert!(matches!(renamed, Err(ureq::Error::StatusCode(403))));
}

#[test]
fn the_viewer_refuses_a_file_that_is_no_replay() {
    let data = Data::new();
    let refused = run(&["replay", "view", &data.write("notes.replay", "these are some notes, and no log at all")]);
    assert!(refused.status == 2 && refused.err.contains("notes.replay"), "{refused:?}");
}
