//! The tools for replays, and `check`, on games in Luau.

mod handlers;

use crate::live::Data;
use crate::live::program::{Finished, run};
use serde_json::{Value, json};
use std::path::Path;
use vivarium_replay::{Encoder, Header, Record, Viewer};
use vivarium_script::{Package, with_luau};
use vivarium_sim::{Entry, Games, Room, RoomSpec};
use vivarium_sync::{Input, PlayerId, Role, Run, Tick, UserId, Vec2};

/// Line 7 has a mistake, which shows once a hero runs out of gold.
const FIRST: &str = r#"local game = vivarium.game { name = "shop", size = vector.create(64, 64) }
game.rules { price = { default = 1, min = 0, max = 100 } }
game.kind("hero", { speed = 10, fields = { gold = { "int", default = 7 } } })
game.command("buy", { count = "int" }, function(room, player, order)
	local hero = player.body
	hero.gold -= order.count * room.rules.price
	if hero.gold < 0 then hero.glod = 0 end
end)
game.command("spin", {}, function() while true do end end)
function game.joined(room, player) room:spawn("hero", vector.create(20, 20), { owner = player }) end
"#;
const TREE: &str = r#"game.kind("tree", { sprite = "tree.png", fields = { age = { "int", default = 90 } } })"#;
const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/luau-2.replay");
const TREE_COLOUR: [u8; 4] = [1, 222, 3, 255];

/// It has a kind, a field and a command before those of the first version, which all get other numbers. No line moves.
fn renumbered() -> String {
    FIRST
        .replace("max = 100 } }", &format!(r#"max = 100 }} }} {TREE} game.command("apologise", {{}}, function() end)"#))
}

fn second() -> String {
    renumbered() + r#"function game.changed(room) room:spawn("tree", vector.create(30, 20)) end"#
}

fn folder(data: &Data, name: &str, source: &str) -> String {
    std::fs::create_dir_all(data.path(name)).unwrap();
    data.write(&format!("{name}/game.luau"), source);
    let tree = vivarium_map::Image { width: 16, height: 16, pixels: vec![TREE_COLOUR; 256] };
    data.write(&format!("{name}/tree.png"), tree.to_png().unwrap());
    data.path(name)
}

fn open(data: &Data, source: &str) -> (Games, RoomSpec) {
    let games = Package::read(folder(data, "recorded", source).as_ref()).unwrap().add_to(Games::new()).unwrap();
    let spec = games.spec("shop", "price = 3").unwrap();
    (games, spec)
}

/// Records 20 ticks, of which the file holds those after `from`. Ada buys at ticks 3, 12 and 14, where that fails, and
/// starts an endless loop at tick 16. The room reloads at tick 10 if there is a `later` version.
fn record(data: &Data, name: &str, first: &str, later: Option<&str>, from: Tick) -> String {
    let (games, spec) = open(data, first);
    let mut room = Room::new(&games, &spec, None).unwrap();
    let mut records = vec![Record::snapshot(&room, 0)];
    for tick in 1..=20 {
        let input = |input| Entry::Input { player: PlayerId(1), number: tick, input };
        let command = |line| input(room.manifest().command_from_text(line).unwrap());
        let mut entries = match tick {
            1 => vec![Entry::Join { user: UserId(1), name: "Ada".into(), role: Role::Player }],
            3 | 12 | 14 => vec![command("buy 1")],
            5 => vec![input(Input::Steer(Vec2::from_units(0.0, 10.0)))],
            10 => {
                Vec::from_iter(later.map(|source| Entry::Reload { rules: open(data, source).1.rules, may_drop: false }))
            }
            16 => vec![command("spin")],
            _ => Vec::new(),
        };
        let outcome = room.step(&entries).unwrap();
        entries.extend(outcome.overruns);
        records.push(Record::Tick { tick, entries, events: outcome.events, hash: outcome.hash });
        if tick == from {
            records.clear();
        }
        if tick == from || tick == 15 {
            records.push(Record::snapshot(&room, tick * 1000 / 30));
        }
    }
    let run = Run { instance: 1, epoch: 0 };
    let header =
        Header { room: "shop".into(), run, segment: (from > 0).into(), spec, follows: (from > 0).then_some(from) };
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&header, &mut bytes);
    for record in &records {
        encoder.append(record, &mut bytes).unwrap();
    }
    data.write(name, bytes)
}

fn reloaded(data: &Data) -> String {
    record(data, "reloaded.replay", FIRST, Some(&second()), 0)
}

#[track_caller]
fn exits(status: i32, arguments: &[&str]) -> Finished {
    let finished = run(arguments);
    assert_eq!(finished.status, status, "{finished:?}");
    finished
}

#[track_caller]
fn replay_json(status: i32, arguments: &[&str]) -> Value {
    exits(status, &[&["replay"], arguments, &["--json"]].concat()).json().remove(0)
}

/// docs/testing.md says when and how the fixture is written.
#[test]
fn a_stored_log_with_a_reload_an_error_and_an_overrun_plays_from_the_file_alone() {
    if std::env::var_os("VIVARIUM_WRITE_FIXTURE").is_some() {
        std::fs::copy(reloaded(&Data::new()), FIXTURE).unwrap();
    }
    assert_eq!(replay_json(0, &["verify", FIXTURE])["ticks"], 20);
    let events = exits(0, &["replay", "events", FIXTURE, "--json"]).json();
    let told = Value::from_iter(events.iter().map(|event| json!([event["tick"], event["type"], event["line"]])));
    assert_eq!(
        told,
        json!([[1, "joined", null], [10, "reload", null], [14, "script_error", 7], [16, "script_error", 9]])
    );
    assert_eq!(events[2]["script"], "game.luau");
    assert!(events[2]["stack"].as_str().unwrap().contains("game.luau:7"), "{events:?}");
    let text = exits(0, &["replay", "events", FIXTURE]).out;
    assert!(text.contains("reloaded") && text.matches("game.luau:7").count() == 2, "{text}");
}

#[test]
fn info_gives_the_versions_that_ran_and_not_their_source() {
    let data = Data::new();
    let [first, later] =
        [FIRST, &second()].map(|source| vivarium_sim::script_version(&open(&data, source).1.rules).unwrap().to_owned());
    let file = reloaded(&data);
    let info = replay_json(0, &["info", &file]);
    assert_eq!(info["versions"], json!([{"tick": 0, "version": first}, {"tick": 10, "version": later}]));
    assert_eq!(info["rules"].as_str().unwrap().trim(), "price = 3");
    let text = exits(0, &["replay", "info", &file]).out;
    assert!(text.contains(&format!("version {later} from tick 10")) && text.len() < 800, "{text}");

    let segment = record(&data, "segment.replay", FIRST, Some(&second()), 11);
    assert_eq!(replay_json(0, &["info", &segment])["versions"], json!([{"tick": 11, "version": later}]));
}

#[test]
fn each_tick_is_read_with_the_manifest_that_was_in_play() {
    let data = Data::new();
    let file = reloaded(&data);
    let mut viewer = Viewer::open(&with_luau(Games::new()), Path::new(&file)).unwrap();
    for (tick, gold, kinds) in [(18, 1, 2), (4, 4, 1), (10, 4, 2), (9, 4, 1), (12, 1, 2), (1, 7, 1)] {
        let scene = viewer.scene(tick, None, false).unwrap();
        assert_eq!((scene.manifest.kinds.len(), scene.bodies.len()), (kinds, kinds), "{tick}");
        assert_eq!(scene.bodies[0].fields(&scene.manifest)["gold"], gold, "{tick}");
        let hero = &replay_json(0, &["show", &file, "--tick", &tick.to_string()])["bodies"][0];
        assert_eq!(json!([hero["kind"], hero["fields"]]), json!(["hero", {"gold": gold}]), "{tick}");
    }

    let out = data.path("ticks.jsonl");
    exits(0, &["replay", "export", &file, "--out", &out]);
    assert_eq!(std::fs::read_to_string(out).unwrap().matches(r#""command":"buy 1""#).count(), 3);

    let dearer = second().replace("order.count *", "order.count * 0 *");
    let other = record(&data, "other.replay", FIRST, Some(&dearer), 11);
    let diff = exits(1, &["replay", "diff", &file, &other]).out;
    assert!(diff.contains("first differs at tick 11") && diff.len() < 800, "{diff}");
    let whole = record(&data, "whole.replay", FIRST, None, 0);
    let diff = replay_json(1, &["diff", &file, &whole]);
    assert_eq!(
        json!([diff["tick"], diff["bodies"][0]["kind"], diff["bodies"][1]["kind"]]),
        json!([10, "hero", "hero"])
    );
    assert!(diff["inputs"]["a"][0]["reload"]["version"].is_string() && diff.to_string().len() < 1500, "{diff}");
}

#[test]
fn a_picture_has_the_art_that_came_with_a_reload_if_it_is_given_the_folder() {
    let data = Data::new();
    let file = reloaded(&data);
    let game = folder(&data, "art", &second());
    let out = data.path("end.png");
    let has_tree = || tiny_skia::Pixmap::load_png(&out).unwrap().data().as_chunks().0.contains(&TREE_COLOUR);
    assert!(exits(0, &["replay", "export", &file, "--out", &out]).err.contains("give --game") && !has_tree());
    assert!(
        !exits(0, &["replay", "export", &file, "--out", &out, "--game", &game]).err.contains("warning") && has_tree()
    );
    let gif = exits(0, &["replay", "export", &file, "--out", &data.path("all.gif"), "--size", "160x120"]);
    assert_eq!(gif.err.matches("warning").count(), 1, "{gif:?}");
}

fn errors(rerun: &Value, side: &str) -> Value {
    rerun["errors"][side]
        .as_array()
        .unwrap()
        .iter()
        .map(|error| json!([error["first_tick"], error["line"], error["in_both"]]))
        .collect()
}

#[test]
fn a_rerun_repeats_an_error_and_then_shows_it_gone() {
    let data = Data::new();
    let file = record(&data, "game.replay", FIRST, None, 0);
    let moved = folder(&data, "moved", &format!("-- A comment moves every line.\n{}", renumbered()));
    let same = replay_json(0, &["rerun", &file, "--game", &moved]);
    assert_eq!(json!([same["same"], same["tick"], same["last_tick"]]), json!([true, null, 20]));
    assert_eq!(errors(&same, "original"), json!([[14, 7, true], [16, 9, true]]));
    assert_eq!(errors(&same, "edited"), json!([[14, 8, true], [16, 10, true]]));

    let mended = folder(&data, "mended", &renumbered().replace("hero.glod = 0", "hero.gold = 0 print('broke')"));
    let other = replay_json(1, &["rerun", &file, "--game", &mended]);
    assert_eq!(other["tick"], 14);
    let [gold] = &other["values"].as_array().unwrap()[..] else { panic!("{other}") };
    assert_eq!(json!([gold["kind"], gold["field"], gold["original"], gold["edited"]]), json!(["hero", "gold", 1, 0]));
    assert_eq!(errors(&other, "original"), json!([[14, 7, false], [16, 9, true]]));
    let text = exits(1, &["replay", "rerun", &file, "--game", &mended]);
    assert!(text.out.contains("gone: game.luau:7:") && text.out.contains("repeated: game.luau:9:"), "{text:?}");
    assert!(text.err.contains("tick 14: ") && text.err.contains("broke"), "{text:?}");
}

#[test]
fn a_rerun_compares_scores_and_fields_that_nobody_is_sent() {
    let data = Data::new();
    let with = |number: u8| {
        format!(
            "{FIRST}game.room_fields {{ plan = {{ 'int', seen_by = 'nobody' }} }}
function game.tick(room) if room.tick == 7 then room.plan = {number} room:players()[1].score = {number} end end"
        )
    };
    let file = record(&data, "game.replay", &with(1), None, 0);
    let text = exits(1, &["replay", "rerun", &file, "--game", &folder(&data, "edited", &with(2))]).out;
    let expected = "the two first differ at tick 7\n  `plan` of the room was 1, and is now 2\n  `score` of Ada was 1, and is now 2\n\n";
    assert!(text.starts_with(expected), "{text}");
}

#[test]
fn a_rerun_can_begin_after_a_reload() {
    let data = Data::new();
    let game = folder(&data, "edited", &second());
    let file = reloaded(&data);
    // From the start, the edited game has no reload, and so plants no tree.
    let early = replay_json(1, &["rerun", &file, "--game", &game]);
    assert_eq!(
        json!([early["tick"], early["values"][0]["kind"], early["values"][0]["field"]]),
        json!([10, "tree", "exists"])
    );
    assert_eq!(replay_json(0, &["rerun", &file, "--game", &game, "--from", "9"])["first_tick"], 9);

    let segment = record(&data, "segment.replay", FIRST, Some(&second()), 11);
    assert_eq!(replay_json(0, &["rerun", &segment, "--game", &game])["first_tick"], 11);
    let cheaper = folder(&data, "cheaper", &renumbered().replace("order.count *", "0 *"));
    assert_eq!(replay_json(1, &["rerun", &segment, "--game", &cheaper])["tick"], 12);
}

#[test]
fn a_rerun_says_what_it_leaves_out_or_cannot_do() {
    let data = Data::new();
    let file = record(&data, "game.replay", FIRST, None, 0);
    let renamed = folder(&data, "renamed", &FIRST.replace("\"buy\"", "\"order\"").replace("price", "cost"));
    let finished = exits(1, &["replay", "rerun", &file, "--game", &renamed, "--json"]);
    assert_eq!(json!([finished.json()[0]["tick"], finished.json()[0]["left_out"]]), json!([3, {"buy": 3}]));
    assert!(finished.err.contains("`price` is left out") && finished.err.contains("`buy`"), "{finished:?}");

    let refusal =
        |file: &str, source: &str| exits(2, &["replay", "rerun", file, "--game", &folder(&data, "bad", source)]).err;
    assert!(refusal(&file, "\nlocal = 1").contains("game.luau:2"));
    assert!(refusal(&file, &FIRST.replace("\"shop\"", "\"mall\"")).contains("mall"));
    let balls =
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/data-1/replays/balls/0000d55c4f2205bf-000000.replay");
    assert!(refusal(balls, FIRST).contains("has no script"));
}

#[test]
fn a_check_fails_on_a_scripts_error_or_overrun_and_passes_a_sound_game() {
    let data = Data::new();
    let check = |status, source: &str| {
        let game = folder(&data, "shop", source);
        exits(status, &["check", "--game", &game, "--room", "shop", "--ticks", "150", "--seed", "1", "--json"])
            .json()
            .remove(0)
    };
    let sound = FIRST.replace("while true do end", "").replace("hero.gold -= order.count *", "hero.gold -= 9 *");
    let failure = |source: &str| check(1, source)["finding"]["text"].as_str().unwrap().to_owned();
    assert!(failure(&sound).contains("game.luau:7:"));
    let sound = sound.replace("glod", "gold");
    assert!(failure(&format!("{sound}function game.tick() while true do end end")).contains("game.luau:11:"));
    assert!(failure(&format!("{sound}function game.start() error('no') end")).contains("game.luau:11:"));
    assert_eq!(check(0, &sound)["warnings"], json!([]));

    let later = sound.replace("max = 100 } }", "max = 100 } } game.command('apologise', {}, print)");
    let file = record(&data, "sound.replay", &sound, Some(&later), 0);
    let report = exits(0, &["check", "--replay", &file, "--json"]).json().remove(0);
    assert_eq!(report["never_accepted"], json!(["apologise"]));
}
