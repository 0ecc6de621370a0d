//! JavaScript that the server builds.

use super::*;
use crate::live::program::command;

const NEEDS_NOTHING: &str = "export const textPlayer = { nextMove() { console.log('my own words'); return 4; } };";

#[test]
#[ignore = "needs componentize-qjs and bubblewrap"]
fn javascript_is_built_tried_and_kept_with_its_source_and_its_errors_reach_its_author() {
    let site = Site::start("");
    let [ada, bob] = site.accounts(["ada", "bob"]);
    assert_eq!(ada.about().unwrap().editor_off, None);
    let starter = site.stranger().bot_kit("duel").unwrap().starters.remove(0).source;
    let trial = ada.try_source(&starter, "random").unwrap();
    assert!(trial.log.contains("step 1: ") && trial.result.ends_with(&watch(&site, &trial.game)), "{trial:?}");
    let thrown =
        ada.try_source("export const textPlayer = { nextMove() { throw new Error('oops'); } };", "flood").unwrap();
    assert!(thrown.outcome == Outcome::Loss && thrown.log.contains("oops"), "{thrown:?}");
    assert_eq!(ada.bots().unwrap(), []);

    let bot = ada.create_bot("Slither", "").unwrap().id;
    assert!(ada.upload_source(bot, NEEDS_NOTHING).unwrap().has_source);
    assert_denied(ada.upload_source(bot, "export const textPlayer = {\n  nextMove( {\n};"), 400, "bot.js:");
    assert_denied(ada.upload_source(bot, "export const player = {};"), 400, "duelPlayer");
    assert!((0..12).all(|_| ada.upload_source(bot, NEEDS_NOTHING).unwrap().number == 1));
    assert_eq!(ada.versions(bot).unwrap().len(), 1);
    assert_eq!(ada.source(bot, 1).unwrap(), NEEDS_NOTHING);
    assert!(ada.try_bot(bot, "flood").unwrap().log.contains("my own words"));
    assert_denied(bob.source(bot, 1), 404, "no such bot");
}

#[test]
#[ignore = "needs componentize-qjs and bubblewrap"]
fn a_build_reads_no_file_of_the_servers() {
    let site = Site::start("");
    let secret = site.data.write("secret.js", "export const secret = 'the answer';");
    let source = format!("import {{ secret }} from {secret:?};\n{}", NEEDS_NOTHING.replace("'my own words'", "secret"));
    assert_denied(site.account("ada").try_source(&source, "random"), 400, "secret.js");
}

#[test]
#[ignore = "needs componentize-qjs and bubblewrap"]
fn a_script_cannot_take_more_than_a_gigabyte_as_it_is_built() {
    let data = Data::new();
    let served = super::bots::program(&data, "");

    let greedy = "{ const all = []; while (all.length < 24) all.push(new Uint8Array(50e6).fill(1));
        throw Error('it got all'); }";
    let refusal =
        super::bots::sign_up(&served, "ada").try_source(&format!("{greedy}\n{NEEDS_NOTHING}"), "random").unwrap_err();
    assert!(matches!(&refusal, Error::Denied { status: 400, message } if message.contains("memory")), "{refusal:?}");
}

#[test]
#[ignore = "needs componentize-qjs and bubblewrap"]
fn an_account_builds_one_at_a_time_and_only_so_often() {
    let site = Site::start("");
    let [ada, bob] = site.accounts(["ada", "bob"]);
    let answers = at_once([&ada, &ada, &ada, &bob], |user| user.try_source(NEEDS_NOTHING, "random"));
    assert!(answers[3].is_ok() && answers[..3].iter().any(Result::is_ok), "{answers:?}");
    assert_denied(answers.into_iter().find(Result::is_err).unwrap(), 429, "");
    // A trial that builds nothing counts too, and is quicker.
    let bot = ada.push("Slither", loser("hello"));
    assert_denied((0..100).try_for_each(|_| ada.try_bot(bot, "random").map(drop)), 429, "too many");
    assert_denied((0..2).try_for_each(|_| ada.try_source(NEEDS_NOTHING, "random").map(drop)), 429, "too many");
}

#[test]
fn without_a_sandbox_the_editor_is_off_and_says_why_and_components_still_play() {
    let data = Data::new();
    let config = data.write("config.toml", CONFIG);
    let mut server = command(&["--until-stdin-closes", "--http", "127.0.0.1:0", "--config", &config]);
    let served = serve(server.env("PATH", data.path("no programs")), &data);
    let ada = User::of(&served.url, &Service::new(&served.url).unwrap().sign_up("ada", PASSWORD, None).unwrap());
    let why = ada.about().unwrap().editor_off.unwrap();
    assert!(why.contains("bubblewrap"), "{why}");

    let bot = ada.push("Slither", loser("hello"));
    assert_denied(ada.upload_source(bot, NEEDS_NOTHING), 409, &why);
    assert_denied(ada.try_source(NEEDS_NOTHING, "random"), 409, &why);
    assert!(ada.try_bot(bot, "first-free").unwrap().log.contains("hello"));
}
