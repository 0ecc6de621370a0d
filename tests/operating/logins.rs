//! `login`, `logout` and `bot push`.

use super::{PASSWORD, Site, assert_private, component, finish, refused, succeeded};
use std::fs;

fn saved(site: &Site) -> Vec<std::path::PathBuf> {
    fs::read_dir(site.home.path("logins")).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_login_is_kept_privately_for_its_own_server_until_the_logout() {
    let (site, other) = (Site::start(""), Site::start(""));
    let made = site.run(&["login", "--sign-up"], "\u{feff}Zoë Li\r\n pass # word \r\n");
    assert!(succeeded(&made).ends_with(" as Zoë Li\n"));
    let [file] = &saved(&site)[..] else { panic!("one file for one server") };
    assert_private(file);
    let session = || site.stranger().with_token(fs::read_to_string(file).unwrap());
    let first = session();
    assert_eq!(first.me().unwrap().name, "Zoë Li");

    refused(&site.run(&["login", "--name", "zoë li"], "pass # word\n"), "password");
    refused(&site.run(&["login", "--name", "zoë li"], ""), "no line for the password");
    assert!(first.me().is_ok());
    let spelled = format!("{}/", site.server.url.replace("http://127.0.0.1", "LOCALHOST"));
    let again = site.run(&["login", &spelled, "--name", "ZOË LI", "--json"], " pass # word ").json().remove(0);
    let second = session();
    assert!(again["name"] == "Zoë Li" && again["token"] == second.token().unwrap() && first.me().is_err());

    refused(&site.run(&["bot", "push", &component("random"), &other.server.url], ""), "log in first");
    succeeded(&site.run(&["logout"], ""));
    assert!(saved(&site).is_empty() && second.me().is_err());
    refused(&site.run(&["logout"], ""), "no login");
}

#[test]
fn signing_up_asks_for_a_code_where_one_is_needed_and_says_when_it_is_closed() {
    let site = Site::start("login.registration = 'code'");
    let codes = site.admin(&["codes", "--count", "2"]);
    let [code, _] = Vec::from_iter(succeeded(&codes).lines())[..] else { panic!("{codes:?}") };
    let sign_up = |name: &str, rest: &str| site.run(&["login", "--sign-up"], &format!("{name}\n{PASSWORD}\n{rest}"));
    refused(&sign_up("ada", ""), "no line for the activation code");
    succeeded(&sign_up("ada", code));
    refused(&sign_up("bob", code), "code");
    refused(&Site::start("login.registration = 'closed'").run(&["login", "--sign-up"], ""), "only an admin");
}

#[test]
fn a_token_in_the_environment_wins_and_one_that_has_ended_is_named() {
    let site = Site::start("ladder.plays = false");
    let (ada, bob) = (site.log_in("ada"), site.sign_up("bob"));
    let push =
        |token: &str| finish(site.command(&["bot", "push", &component("random")]).env("VIVARIUM_TOKEN", token), "");
    succeeded(&push(bob.token().unwrap()));
    assert_eq!([&ada, &bob].map(|it| it.bots().unwrap().len()), [0, 1]);
    refused(&push("nonsense"), "VIVARIUM_TOKEN is not a login");
    ada.change_password(PASSWORD, "another horse").unwrap();
    refused(&push(""), "run `vivarium login http");
    refused(&site.run(&["client", "--room", "balls"], ""), "run `vivarium login http");
    succeeded(&site.run(&["logout"], ""));
}

#[test]
fn a_push_makes_the_bot_once_and_a_refused_one_leaves_nothing() {
    let site = Site::start("ladder.plays = false");
    let ada = site.log_in("ada");
    let push = |arguments: &[&str]| site.run(&[&["bot", "push"], arguments].concat(), "");
    assert!(
        succeeded(&push(&[&component("random"), "--description", "dice"])).starts_with("pushed version 1 of random")
    );
    let second = push(&[&component("first-free"), "--title", " Random", "--json"]).json().remove(0);
    assert!(second["version"] == 2 && second["is_new"] == false, "{second}");
    assert_eq!(second["bytes"], fs::metadata(component("first-free")).unwrap().len());

    // Only compiling it shows what is wrong with this one.
    let four = include_str!("../../systems/bots/tests/bots/four.wat");
    let invalid = wat::parse_str(four.replace("(i32.const 4)", "(f32.const 4)")).unwrap();
    refused(&push(&[&site.home.write("invalid.wasm", invalid)]), "the server refused");
    refused(&push(&[&site.home.write("text.wasm", "hello")]), "cannot push");
    refused(&push(&["flood"]), "no file or folder");
    let [bot] = &ada.bots().unwrap()[..] else { panic!("one bot") };
    assert_eq!((&*bot.title, &*bot.description, bot.version), ("random", "dice", Some(2)));
    ada.create_bot("random", "").unwrap();
    refused(&push(&[&component("random")]), "you have 2 bots called random");
}

#[test]
#[ignore = "needs clang and lld"]
fn a_push_builds_a_source() {
    let site = Site::start("ladder.plays = false");
    let ada = site.log_in("ada");
    succeeded(&site.run(&["bot", "new", "my-bot", "--lang", "c"], ""));
    assert!(succeeded(&site.run(&["bot", "push", "my-bot/"], "")).starts_with("pushed version 1 of my-bot"));
    let trial = ada.try_bot(ada.bots().unwrap()[0].id, "random").unwrap();
    assert!(trial.result.contains(" at step "), "{trial:?}");
}
