//! The Rust client, the text client and the C library.

use super::bazaar::{Buy, Item};
use super::serve;
use crate::live::program::{Finished, run_with_input};
use crate::live::{Data, until};
use serde_json::{Value, json};
use std::path::Path;
use std::process::{Command, Stdio};
use vivarium_client::{Client, Options, RefusalCode, Transport};

#[test]
fn the_library_sends_commands_and_reports_changed_fields() {
    let server = serve();
    let mut client = Client::connect(&server.url, Options::default()).unwrap();
    assert_eq!(client.command("shop", ()).unwrap_err().code(), Some(RefusalCode::NotInRoom));
    client.join("bazaar").unwrap();
    until(&mut [&mut client], |clients| clients[0].mirror().unwrap().bodies().len() == 2);
    let manifest = client.mirror().unwrap().manifest().clone();
    let trader = client.mirror().unwrap().bodies()[0].id;
    let changed_fields = |client: &mut Client| {
        let mut fields = Vec::new();
        client.changes(|change| fields.extend(change.fields(&manifest)));
        Value::from_iter(fields.into_iter().map(|field| json!([field.name, field.old, field.new])))
    };
    assert_eq!(changed_fields(&mut client), json!([["health", null, {"now": 5, "most": 5}]]));

    let wrong = client.command("buy", json!({"item": "pear", "amount": 1})).unwrap_err();
    assert_eq!(wrong.to_string(), "`item` must be one of apple, sword");
    assert_eq!(wrong.code(), Some(RefusalCode::Invalid));
    client.command("poke", trader).unwrap();
    client.command_from_text("shop").unwrap();
    until(&mut [&mut client], |clients| clients[0].mirror().unwrap().panel().is_some());
    assert_eq!(changed_fields(&mut client), json!([["health", {"now": 5, "most": 5}, {"now": 4, "most": 5}]]));
    let number = client.command("buy", Buy { item: Item::Apple, amount: 3 }).unwrap();
    until(&mut [&mut client], |clients| clients[0].mirror().unwrap().applied() == number);
    let mirror = client.mirror().unwrap();
    assert_eq!(mirror.seat_fields(mirror.player())["gold"], 7);
}

#[test]
fn the_text_client_takes_commands_and_prints_fields_panels_and_walls() {
    let server = serve();
    let script = "Throw 30 12\nmotto We are #1\nshop\npress 1\n2\n9\nbuy apple 10\ndo leave\npress 1\nlist\nhelp\n";
    let played = run_with_input(&["client", &server.url, "--room", "bazaar"], script);
    println!("{}", played.out);
    let in_order = [
        "health {now 5, most 5}",
        "you: team 1\n",
        "target (30.0, 12.0)",
        "room: throws 1\n",
        "you: motto We are #1\n",
        "+- Shop\n| Welcome!\n| No ",
        "haggling.\n|   Apple     1  [1] Buy\n|   Sword    50  [-] Buy\n+- [3] Leave\n",
        "you: gold 9, bag [apple]\n",
        "refused: button 2 is greyed out\n",
        "refused: the panel has no button 9\n",
        "error: line 7: `amount` must be a whole number from 1 to 9: type `buy apple|sword AMOUNT`\n",
        "the panel has closed\n",
        "refused: no panel is open\n",
        "# # # # # # # # # #\n# . @ . . . . . . #\n",
        "you: gold 9, bag [apple], motto We are #1\n",
        "  throw X Y      a point\n",
        "  do leave\n",
    ];
    let mut rest = &played.out[..];
    for words in in_order {
        rest = rest.split_once(words).expect(words).1;
    }
    assert!(played.status == 2 && !played.out.contains('\u{1b}'));
}

#[test]
fn the_text_clients_json_has_the_fields_that_it_may_see() {
    let server = serve();
    let mut rival = server.join("bazaar", Transport::Udp);
    rival.command_from_text("motto Mine").unwrap();
    rival.command_from_text("throw 1 1").unwrap();
    until(&mut [&mut rival], |clients| clients[0].waiting_inputs() == 0);
    let lines = run_with_input(&["client", &server.url, "--room", "bazaar", "--json"], "throw 30 12\nshop\n3\n").json();
    let of_type = |kind: &str| Vec::from_iter(lines.iter().filter(|line| line["type"] == kind));
    assert_eq!(of_type("joined")[0]["commands"][0], json!({"name": "throw", "usage": "throw X Y"}));
    assert_eq!(of_type("enter")[0]["fields"], json!({"health": {"now": 5, "most": 5}}));
    assert_eq!(of_type("change")[0]["fields"]["target"], json!([30.0, 12.0]));
    let seats = Value::from_iter(of_type("seat_fields").iter().map(|line| json!([line["player"], line["fields"]])));
    assert_eq!(seats, json!([[1, {"motto": "Mine"}], [2, {"gold": 10, "bag": []}]]));
    assert_eq!(of_type("room_fields")[1]["fields"], json!({"throws": 2}));
    assert_eq!(of_type("panel")[0]["buttons"], json!([{"number": 3, "label": "Leave", "command": "leave"}]));
    assert_eq!(of_type("panel_closed").len(), 1);
}

/// Compiles a C program, and runs it with a new server's URL as its first argument.
fn run_c(source: &str, arguments: &[&str]) -> Finished {
    let finish = |command: &mut Command| {
        let command = command.current_dir(env!("CARGO_MANIFEST_DIR")).stdout(Stdio::piped()).stderr(Stdio::piped());
        Finished::of(command.spawn().unwrap())
    };
    let data = Data::new();
    let program = data.path("program");
    let library = Path::new(env!("CARGO_BIN_EXE_vivarium")).with_file_name("libvivarium_c.a");
    let flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-Itools/c/include", "-o", &program, source];
    let compiled = finish(Command::new("cc").args(flags).arg(library).arg("-lm"));
    assert_eq!(compiled.status, 0, "{}", compiled.err);
    let server = serve();
    finish(Command::new("timeout").args(["60", &program, &server.url]).args(arguments))
}

#[test]
#[ignore = "needs a built libvivarium_c"]
fn c_reads_each_kind_of_field_and_sends_commands_in_each_way() {
    let played = run_c("tests/game_fields/shopper.c", &[]);
    assert!(played.status == 0 && played.out == "done\n", "{played:?}");
}

#[test]
#[ignore = "needs a built libvivarium_c"]
fn the_c_example_prints_any_games_commands_fields_and_panel() {
    let played = run_c("examples/inspect.c", &["bazaar", "shop"]);
    for words in
        ["command: throw X Y\n", "\n#........#\n", "room: {\"throws\":0}\n", "panel: Shop\n", "[Buy: buy apple 1]"]
    {
        assert!(played.status == 0 && played.out.contains(words), "{words}: {played:?}");
    }
}
