//! A contest, as docs/contest.md runs it.

use super::{Site, assert_private, component, refused, succeeded};
use std::fs;
use std::path::Path;

fn rows(csv: &str) -> Vec<Vec<String>> {
    let mut reader = csv::Reader::from_reader(csv.strip_prefix('\u{feff}').unwrap().as_bytes());
    assert_eq!(reader.headers().unwrap(), &["name", "password", "status"][..]);
    reader.deserialize().map(Result::unwrap).collect()
}

#[test]
fn a_class_list_becomes_accounts_and_no_password_is_lost() {
    let site = Site::start("login.registration = 'closed'");
    site.home.write("class.csv", "\u{feff}Class;Name;Password\r\n7b;Zoë;\r\n7b;Li, Wei;correct horse\r\n7b;=1+1;\r\n");
    refused(&site.admin(&["accounts", "class.csv", "--out", "nowhere/passwords.csv"]), "cannot write");
    site.home.write("twice.csv", "name\nada\nADA\n");
    refused(&site.admin(&["accounts", "twice.csv", "--out", "passwords.csv"]), "row 3");
    refused(&site.admin(&["accounts", "missing.csv"]), "cannot read missing.csv");
    assert_eq!(site.admin_json(&["users"]), serde_json::json!([]));

    let enrol = || site.admin(&["accounts", "class.csv", "--out", "passwords.csv"]);
    assert!(succeeded(&enrol()).starts_with("made 3 of 3 accounts"));
    refused(&enrol(), "exists already");
    assert_private(site.home.path("passwords.csv"));
    let made = rows(&fs::read_to_string(site.home.path("passwords.csv")).unwrap());
    assert!(made[1] == ["Li, Wei", "correct horse", "new"] && made[2][0] == "'=1+1", "{made:?}");

    site.home.write("class.csv", "name\nzoë\nbob\n");
    let more = rows(succeeded(&site.admin(&["accounts", "class.csv"])));
    assert_eq!(more[0][1..], ["", "taken"]);
    for row in [&made[0], &made[1], &more[1]] {
        succeeded(&site.run(&["login"], &format!("{}\n{}\n", row[0], row[1])));
    }
}

#[test]
fn frozen_entries_cannot_change_and_their_export_plays_as_a_tournament() {
    let site = Site::start("ladder.plays = false");
    let push = |bot: &str| site.run(&["bot", "push", &component(bot), "--title", "snake"], "");
    for (name, bot) in [("ada", "flood"), ("bob", "random")] {
        site.log_in(name);
        succeeded(&push(bot));
    }
    succeeded(&site.admin(&["freeze"]));
    refused(&push("search"), "frozen");
    refused(&site.admin(&["export", "config.toml"]), "must end in .zip");
    let exported = site.admin_json(&["export", "entries.zip"]);
    refused(&site.run(&["admin", "export", "entries.zip"], ""), "your login was used");
    assert_eq!(exported["bytes"], fs::metadata(site.home.path("entries.zip")).unwrap().len());

    let mut archive = zip::ZipArchive::new(fs::File::open(site.home.path("entries.zip")).unwrap()).unwrap();
    archive.extract(Path::new(&site.home.path("final"))).unwrap();
    let played = site.run(&["tournament", "final/entries", "--games", "4"], "");
    assert!(succeeded(&played).find("ada").unwrap() < played.out.find("bob").unwrap(), "{played:?}");
    succeeded(&site.admin(&["thaw"]));
    assert!(succeeded(&push("first-free")).starts_with("pushed version 2"));
}
