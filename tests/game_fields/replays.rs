//! `replay show`, `diff` and `export`.

use super::{games, run_bazaar};
use crate::live::Data;
use serde_json::{Value, json};
use vivarium_replay::{Encoder, Header, Record};
use vivarium_sim::{Entry, Room};
use vivarium_sync::{PlayerId, Role, Run, UserId};

/// Writes a log in which ada and bob join at tick 1, and ada sends these commands at tick 2.
fn record(data: &Data, file: &str, lines: &[&str]) -> String {
    let spec = games().spec("bazaar", "").unwrap();
    let mut room = Room::new(&games(), &spec, None).unwrap();
    let join = |(user, name): (u64, &str)| Entry::Join { user: UserId(user), name: name.into(), role: Role::Player };
    let command = |(number, line): (u64, &&str)| Entry::Input {
        player: PlayerId(1),
        number,
        input: room.manifest().command_from_text(line).unwrap(),
    };
    let ticks: [Vec<Entry>; 2] =
        [(1..).zip(["ada", "bob"]).map(join).collect(), (1..).zip(lines).map(command).collect()];
    let header = Header { room: "bazaar".into(), run: Run { instance: 7, epoch: 0 }, segment: 0, spec, follows: None };
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&header, &mut bytes);
    encoder.append(&Record::snapshot(&room, 0), &mut bytes).unwrap();
    for entries in ticks {
        let outcome = room.step(&entries).unwrap();
        let record = Record::Tick { tick: room.tick(), entries, events: outcome.events, hash: outcome.hash };
        encoder.append(&record, &mut bytes).unwrap();
    }
    data.write(file, bytes)
}

#[test]
fn show_gives_fields_by_name_and_keeps_secrets_from_the_player_whom_it_follows() {
    let data = Data::new();
    let file = record(&data, "a.replay", &["throw 30 12.5", "shop"]);
    let all = &run_bazaar(&["replay", "show", &file, "--json"]).json()[0];
    assert_eq!(all["fields"], json!({"throws": 1}));
    assert_eq!(all["bodies"][0]["fields"], json!({"health": {"now": 5, "most": 5}, "target": [30.0, 12.5]}));
    assert_eq!(all["bodies"][0]["data"], "ab");
    assert_eq!(all["bodies"].as_array().unwrap().len(), 4);
    assert!(all["players"][0]["fields"]["gold"] == 10 && all["players"][0]["team"] == 1, "{all}");

    let bobs = &run_bazaar(&["replay", "show", &file, "--json", "--follow", "Bob"]).json()[0];
    assert_eq!(bobs["bodies"][0]["fields"], json!({"health": {"now": 5, "most": 5}}));
    assert_eq!(bobs["bodies"].as_array().unwrap().len(), 3);
    assert_eq!(bobs["players"][0], json!({"player": 1, "name": "ada", "role": "player", "fields": {}}));

    let text = run_bazaar(&["replay", "show", &file]).out;
    println!("{text}");
    for words in
        ["|######", "room: throws 1", "ada, team 1, gold 10, bag []", "+- Shop", "target (30.0, 12.5), 1 bytes"]
    {
        assert!(text.contains(words), "{words}");
    }
    let absent = run_bazaar(&["replay", "show", &file, "--follow", "cy"]);
    assert!(absent.status == 2 && absent.err.contains("nobody named cy has a seat at tick 2"), "{absent:?}");
}

#[test]
fn diff_names_the_fields_that_differ_and_puts_commands_in_words() {
    let data = Data::new();
    let a = record(&data, "a.replay", &["throw 30 12.5"]);
    let b = record(&data, "b.replay", &["motto Buy low"]);
    let text = run_bazaar(&["replay", "diff", &a, &b]);
    for words in [
        ", field `target`\n",
        "the field `throws` of the room differs\n  A  1\n  B  0\n",
        "the field `motto` of player 1 differs\n  A  no such field\n  B  Buy low\n",
        "  A  player 1, input 1: throw 30 12.5\n  B  player 1, input 1: motto \"Buy low\"\n",
    ] {
        assert!(text.status == 1 && text.out.contains(words), "{words}: {}", text.out);
    }
    let json = &run_bazaar(&["replay", "diff", &a, &b, "--json"]).json()[0];
    assert_eq!(json["fields"][1], json!({"player": 1, "name": "motto", "values": [null, "Buy low"]}));
    assert_eq!(json["inputs"]["a"][0]["input"]["command"], "throw 30 12.5");
}

#[test]
fn export_gives_fields_and_commands_for_each_tick() {
    let data = Data::new();
    let lines = ["throw 30 12.5", "buy apple 2", "shop", "motto \"a\\nb\""];
    let file = record(&data, "a.replay", &lines);
    let last_tick = |more: &[&str]| {
        let out = data.path("ticks.jsonl");
        assert_eq!(run_bazaar(&[&["replay", "export", &file, "--out", &out], more].concat()).status, 0);
        std::fs::read_to_string(out).unwrap().lines().last().unwrap().parse::<Value>().unwrap()
    };
    let all = last_tick(&[]);
    assert_eq!(all["commands"], json!(lines.map(|line| json!({"player": 1, "command": line}))));
    assert_eq!(all["players"][0]["fields"]["panel"]["title"], "Shop");
    let bobs = last_tick(&["--follow", "bob"]);
    assert_eq!(bobs["commands"], json!([]));
    assert_eq!(bobs["players"][0]["fields"], json!({"motto": "a\nb"}));
}
