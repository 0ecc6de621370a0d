//! Maps from Tiled: in a configuration, over HTTP, and through `vivarium map`.

mod against_tiled;

use crate::live::program::run;
use crate::live::{Data, until};
use serde::{Deserialize, Serialize};
use serde_json::json;
use vivarium::prelude::*;
use vivarium::{Builder, RunningServer};
use vivarium_checks::services::Nats;
use vivarium_client::{ArtId, Client, Error, Options};
use vivarium_config::Config;
use vivarium_map::Image;
use vivarium_node::Server;
use vivarium_sync::Scenery;

struct Town;

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Rules {
    map: Map,
    notes: String,
}

impl Default for Rules {
    fn default() -> Self {
        Self { map: Map::from_rows(&["..", ".#"], &[]), notes: String::new() }
    }
}

impl Game for Town {
    type Rules = Rules;
    const NAME: &'static str = "town";
    const DEFAULT_ROOMS: &'static str = "rooms.town.game = 'town'";
    const FILES: Files = &[("hero.png", b"\x89PNG of a hero"), ("secret.txt", b"under the mat")];

    fn manifest(rules: &Rules) -> Manifest {
        let mut manifest = rules.map.manifest(Self::NAME, 30);
        manifest.kinds = vec![KindStyle::new("hero", Shape::Disc, [0; 3])];
        manifest
    }

    fn build(_: Rules, _: u32, _: &mut App) {}
}

fn games() -> Games {
    Games::new().with::<Town>()
}

fn write_tiles(data: &Data, red: u8) -> Vec<u8> {
    let file = Image { width: 2, height: 1, pixels: vec![[red, 0, 0, 255], [0, 0, 9, 255]] }.to_png().unwrap();
    data.write("tiles.png", &file);
    file
}

/// Writes a square map whose tiles are one pixel each, and returns its path. Tile 2 is solid.
fn write_map(data: &Data, gids: &[u32]) -> String {
    let side = gids.len().isqrt();
    let solid = json!({"id": 1, "properties": [{"name": "solid", "type": "bool", "value": true}]});
    let door = json!({"id": 1, "type": "door", "x": 1, "properties": [{"name": "to", "value": "cave"}]});
    let map = json!({
        "version": "1.10", "orientation": "orthogonal", "width": side, "height": side, "tilewidth": 1, "tileheight": 1,
        "tilesets": [{"firstgid": 1, "tilewidth": 1, "tileheight": 1, "image": "tiles.png", "tiles": [solid]}],
        "layers": [
            {"type": "tilelayer", "name": "ground", "width": side, "height": side, "data": gids},
            {"type": "objectgroup", "name": "doors", "objects": [door]},
        ],
    });
    data.write("town.tmj", map.to_string())
}

/// Starts a server whose room has this map, and joins it.
fn visit(data: &Data, map: &str) -> (RunningServer, Client) {
    let room = format!("rooms.town = {{ game = 'town', rules.map = {{ file = '{map}' }} }}");
    let config = format!("data = '{}'\nhttp = '127.0.0.1:0'\n{room}", data.path("data"));
    let server = Builder::new(games()).start(&config).unwrap();
    let mut client = Client::connect(server.url(), Options::default()).unwrap();
    client.join("town").unwrap();
    until(&mut [&mut client], |clients| clients[0].mirror().is_some());
    (server, client)
}

#[test]
fn a_configured_map_reaches_clients_with_its_art_and_its_log_needs_no_file() {
    let data = Data::new();
    let tiles = write_tiles(&data, 200);
    let map = write_map(&data, &[1, 2, 1, 1]);
    let (server, client) = visit(&data, &map);
    let manifest = client.mirror().unwrap().manifest().clone();
    assert!(manifest.walls.as_ref().is_some_and(|walls| walls.is_solid(1, 0) && !walls.is_solid(1, 1)));

    let art = |id| vivarium_client::art(server.url(), id);
    let scenery = Scenery::from_bytes(&art(manifest.scenery.unwrap()).unwrap()).unwrap();
    assert_eq!(art(scenery.pictures[0]), Ok(tiles));
    assert_eq!(art(ArtId::of(Town::FILES[0].1)).unwrap(), Town::FILES[0].1);
    for private in [Town::FILES[1].1, &std::fs::read(&map).unwrap()] {
        assert!(matches!(art(ArtId::of(private)), Err(Error::Denied { status: 404, .. })));
    }
    let answer = ureq::get(format!("{}/api/v1/art/{}", server.url(), scenery.pictures[0])).call().unwrap();
    assert_eq!(answer.headers()["content-type"], "image/png");
    assert_eq!(answer.headers()["cache-control"], "public, max-age=31536000, immutable");

    drop(server);
    std::fs::remove_file(map).unwrap();
    assert_logs_verify(&data);
}

fn assert_logs_verify(data: &Data) {
    let words = ["town", "replay", "verify", &data.path("data/replays")].map(Into::into);
    assert_eq!(Builder::new(games()).run_words(words.into()), std::process::ExitCode::SUCCESS);
}

/// The tiles of the largest map. A tenth are solid, with no pattern, which is near the limit on walls.
fn noise() -> Vec<u32> {
    let gid = |cell: u32| 1 + u32::from(ArtId::of(&cell.to_le_bytes()).to_string().as_str() < "1a");
    (0..1 << 20).map(gid).collect()
}

#[test]
#[ignore = "needs nats-server"]
fn the_largest_map_crosses_a_cluster_and_any_node_serves_its_art() {
    let nats = Nats::start().unwrap();
    let data = Data::new();
    write_tiles(&data, 200);
    let room = format!("rooms.town = {{ game = 'town', rules.map = {{ file = '{}' }} }}", write_map(&data, &noise()));
    let nodes = ["gate", "login, center, scene"].map(|roles| {
        let text = format!("data = '{}'\nhttp = '127.0.0.1:0'\n{room}", data.path(roles));
        let config = Config::parse("", &text, &games()).unwrap();
        let bots = vivarium_snake_tools::in_process_host(config.bots.limits()).unwrap();
        Server::start(&games(), Config { roles: roles.parse().ok(), bus: Some(nats.url()), ..config }, bots).unwrap()
    });
    let urls = nodes.each_ref().map(|node| format!("http://{}", node.http));
    let mut client = Client::connect(&urls[1], Options::default()).unwrap();
    client.join("town").unwrap();
    until(&mut [&mut client], |clients| clients[0].mirror().is_some());
    let manifest = client.mirror().unwrap().manifest();
    assert_eq!(manifest.walls.as_ref().unwrap().columns(), 1024);
    for url in urls {
        let file = vivarium_client::art(&url, manifest.scenery.unwrap()).unwrap();
        assert_eq!(Scenery::from_bytes(&file).unwrap().columns, 1024);
    }
}

#[test]
fn the_largest_map_reaches_a_client_and_fits_in_a_log() {
    let data = Data::new();
    write_tiles(&data, 200);
    let gids = noise();
    let (server, client) = visit(&data, &write_map(&data, &gids));
    let walls = client.mirror().unwrap().manifest().walls.clone().unwrap();
    assert!((0..).zip(&gids).all(|(cell, gid)| walls.is_solid(cell % 1024, cell / 1024) == (*gid == 2)));
    drop(server);
    assert_logs_verify(&data);
}

#[test]
fn a_room_goes_on_when_only_its_art_has_changed() {
    let data = Data::new();
    let restart = |red, gids: &[u32]| {
        write_tiles(&data, red);
        let (_server, client) = visit(&data, &write_map(&data, gids));
        let mirror = client.mirror().unwrap();
        (mirror.run().instance, mirror.manifest().scenery)
    };
    let (first, old_art) = restart(200, &[1, 2, 1, 1]);
    let (second, new_art) = restart(100, &[0, 2, 1, 1]);
    assert_eq!(first, second);
    assert_ne!(old_art, new_art);
    assert_ne!(restart(100, &[2, 2, 1, 1]).0, second);
}

#[test]
fn a_rule_that_takes_text_is_given_a_maps_text_and_a_bad_map_is_shown_on_its_line() {
    let data = Data::new();
    let map = data.write("flat.tmx", "<map orientation='isometric'/>");
    let parse = |key| {
        let text = format!("[rooms.town]\ngame = 'town'\nrules.{key} = {{ file = '{map}' }}");
        Config::parse("my.toml", &text, &games())
    };
    assert!(parse("notes").unwrap().room("town").unwrap().1.rules.contains("<map orientation"));
    let error = parse("map").unwrap_err().to_string();
    assert!(error.starts_with("my.toml, line 3") && error.contains("flat.tmx: the orientation"), "{error}");
}

#[test]
fn the_map_command_describes_draws_and_refuses() {
    let data = Data::new();
    write_tiles(&data, 200);
    let map = write_map(&data, &[1, 2, 0, 2]);
    let report = run(&["map", &map, "--json", "--out", &data.path("out.png")]).json().remove(0);
    let figures =
        ["width", "height", "tile_width", "tile_height", "layers", "solid", "objects"].map(|key| &report[key]);
    assert_eq!(figures.map(|figure| figure.as_u64().unwrap()), [2, 2, 1, 1, 2, 2, 1]);
    assert_eq!(report["object_list"][0]["properties"], json!({"to": "cave"}));
    let picture = Image::from_png(&std::fs::read(data.path("out.png")).unwrap()).unwrap();
    assert_eq!(picture.pixels, [[200, 0, 0, 255], [0, 0, 9, 255], [0; 4], [0, 0, 9, 255]]);
    assert!(run(&["map", &map]).out.contains("door at 4.0, 0.0  to=\"cave\""));

    std::fs::remove_file(data.path("tiles.png")).unwrap();
    for (file, words) in [(map, "tiles.png: it cannot be read"), (data.path(""), "it is not a file")] {
        let finished = run(&["map", &file, "--json"]);
        assert!(finished.status == 2 && finished.out.is_empty() && finished.err.contains(words), "{finished:?}");
    }
}
