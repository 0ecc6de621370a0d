//! The text client as an account: chat, friends and the queue.

use super::{Site, as_user, beside, refused, succeeded};
use crate::live::program::Finished;
use crate::live::until;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use vivarium_client::{News, Note, Options};

/// These keys of each line of this type.
fn picked(finished: &Finished, kind: &str, keys: &[&str]) -> Value {
    let lines = finished.json().into_iter().filter(|line| line["type"] == kind);
    lines.map(|line| Value::from_iter(keys.iter().map(|key| line[key].clone()))).collect()
}

#[test]
fn it_plays_as_the_saved_account_and_chats_on_each_channel_as_typed() {
    let site = Site::start("");
    let (ada, wei) = (site.log_in("ada"), site.sign_up("Li Wei"));
    ada.found_guild("Owls").unwrap();
    let mut listener = site.join(as_user(&wei), "balls");
    let script = "SAY We're #1\nworld Hello\nguild Hoot\ntell \"li wei\" Psst  you\ntell nobody hi\ntell ada\n";
    let said = beside(&mut [&mut listener], || site.run(&["client", "--room", "balls", "--mine", "--json"], script));
    assert_eq!(picked(&said, "joined", &["name"]), json!([["ada"]]));
    let lines = json!([
        ["room", null, "ada", "We're #1"],
        ["world", null, "ada", "Hello"],
        ["guild", null, "ada", "Hoot"],
        ["private", "Li Wei", "ada", "Psst  you"]
    ]);
    assert_eq!(picked(&said, "chat", &["channel", "to", "from", "text"]), lines);
    assert!(picked(&said, "note", &["text"]).to_string().contains("no account of that name"), "{said:?}");
    assert!(said.status == 2 && picked(&said, "error", &["reason"]).to_string().contains("line 6: tell takes"));
    let mut heard = Vec::new();
    until(&mut [&mut listener], |it| {
        if let Some(News::Note(Note::Chat { text, .. })) = it[0].next_news() {
            heard.push(text);
        }
        heard.len() == 3
    });
    assert_eq!(heard, ["We're #1", "Hello", "Psst  you"]);

    let guest = site.run(&["client", "--room", "balls", "--mine", "--name", "visitor"], "say hi\n");
    assert!(succeeded(&guest).contains("\n[room] visitor (guest): hi\n"), "{guest:?}");
}

#[test]
fn it_follows_a_friend_to_their_room() {
    let site = Site::start("");
    let (_, bob) = (site.log_in("ada"), site.sign_up("Bob"));
    succeeded(&site.admin(&["open", "annex", "--from", "balls"]));
    bob.befriend("ada").unwrap();
    let mut friend = site.join(as_user(&bob), "annex");
    let script = "friends\nfollow bob\nbefriend bob\nfollow BOB\n";
    let followed = beside(&mut [&mut friend], || site.run(&["client", "--room", "balls", "--mine"], script));
    let mut rest = succeeded(&followed);
    for expected in ["Bob asks to be your friend", "refused: you have no friend bob", "Bob is in annex", "joined annex"]
    {
        rest = rest.split_once(expected).unwrap_or_else(|| panic!("no {expected:?} in {followed:?}")).1;
    }
}

#[test]
fn it_prints_its_place_in_the_queue_and_then_plays() {
    let site = Site::start("login.max_online = 1");
    let mut holder = site.join(Options::default(), "balls");
    let mut child = site.command(&["client", "--room", "balls", "--mine"]).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(
        beside(&mut [&mut holder], || lines.next()).unwrap(),
        "the server is full: you are number 1 in the queue"
    );
    holder.close();
    assert!(lines.next().unwrap().starts_with("joined balls"));
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_bot_runs_as_a_guest_unless_the_server_has_none() {
    for (guests, name) in [(true, "grazer"), (false, "ada")] {
        let site = Site::start(&format!("login.guests = {guests}"));
        let play = || site.run(&["bot", "run", "grazer", "--room", "balls", "--duration", "100ms"], "");
        if !guests {
            refused(&play(), "guests");
        }
        site.log_in("ada");
        assert!(succeeded(&play()).starts_with(&format!("joined balls as {name}\n")));
    }
}
