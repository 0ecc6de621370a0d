//! An account's bots: their limits, their versions, and trials against the house.

#[cfg(target_os = "linux")]
mod memory;
#[cfg(target_os = "linux")]
mod uploads;

use super::*;

fn numbers(user: &User, bot: u64) -> Vec<u64> {
    user.versions(bot).unwrap().iter().map(|version| version.number).collect()
}

fn misbehaving(name: &str) -> Vec<u8> {
    wat::parse_file(format!("{}/systems/bots/tests/bots/{name}.wat", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The built program as a server, with some changes to [`CONFIG`].
pub(super) fn program(data: &Data, changes: &str) -> Served {
    let config = data.write("config.toml", config_with(changes));
    serve(
        &mut crate::live::program::command(&["--until-stdin-closes", "--http", "127.0.0.1:0", "--config", &config]),
        data,
    )
}

pub(super) fn sign_up(served: &Served, name: &str) -> User {
    User::of(&served.url, &Service::new(&served.url).unwrap().sign_up(name, PASSWORD, None).unwrap())
}

/// A duel bot with this as the body of its function, and with more `fields` in its module.
pub(super) fn bot_with(fields: &str, body: &str) -> Vec<u8> {
    let text = include_str!("../../systems/bots/tests/bots/loop.wat").replace('\r', "");
    let endless = "(loop $again (br $again))\n      (unreachable))";
    assert!(text.contains(endless));
    wat::parse_str(text.replace(endless, &format!("{body}) {fields}"))).unwrap()
}

/// A bot with this many bytes that do not compress.
fn heavy(bytes: usize) -> Vec<u8> {
    use rand::{Rng, SeedableRng};
    let mut noise = vec![0; bytes];
    rand_chacha::ChaCha8Rng::seed_from_u64(1).fill_bytes(&mut noise);
    let escaped: String = noise.iter().map(|byte| format!("\\{byte:02x}")).collect();
    let text = include_str!("../../systems/bots/tests/bots/four.wat");
    wat::parse_str(text.replace("(component", &format!("(component (@custom \"noise\" \"{escaped}\")"))).unwrap()
}

#[test]
fn an_account_has_ten_bots_with_titles_of_100_characters_and_descriptions_of_300() {
    let site = Site::start("");
    let ada = site.account("ada");
    let bot = ada.create_bot(&"蛇".repeat(100), &"é".repeat(300)).unwrap();
    assert_eq!((bot.version, bot.rating, bot.games), (None, 1500.0, 0));
    for (title, description, why) in [
        ("", "", "from 1 to 100"),
        (&*"x".repeat(101), "", "from 1 to 100"),
        ("x", &*"x".repeat(301), "300"),
        ("a\u{1b}[2Jb", "", "control characters"),
    ] {
        assert_denied(ada.create_bot(title, description), 400, why);
        assert_denied(ada.edit_bot(bot.id, title, description), 400, why);
    }
    let edited = ada.edit_bot(bot.id, "<b>Slither</b>", "Goes left.").unwrap();
    assert_eq!((&*edited.title, &*edited.description), ("<b>Slither</b>", "Goes left."));
    assert_eq!(ada.bots().unwrap(), [edited]);

    let answers = at_once(0..12, |number| ada.create_bot(&format!("Bot {number}"), ""));
    let (made, refused): (Vec<_>, Vec<_>) = answers.into_iter().partition(Result::is_ok);
    assert_eq!(made.len(), 9);
    refused.into_iter().for_each(|answer| assert_denied(answer, 409, "at most 10 bots"));
    ada.delete_bot(bot.id).unwrap();
    assert_denied(ada.versions(bot.id), 404, "no such bot");
    ada.create_bot("The tenth", "").unwrap();
}

#[test]
fn each_upload_is_a_version_and_an_earlier_one_can_be_put_back_in_play() {
    let site = Site::start("");
    let ada = site.account("ada");
    let bot = ada.create_bot("Slither", "").unwrap().id;
    assert_denied(ada.try_bot(bot, "first-free"), 409, "no code yet");
    assert_denied(ada.start_matching(Some(bot)), 409, "no code yet");
    for (number, words) in [(1, "the first"), (2, "the second")] {
        let version = ada.upload_component(bot, loser(words)).unwrap();
        assert_eq!((version.number, version.bytes, version.has_source), (number, loser(words).len() as u64, false));
        assert!(ada.try_bot(bot, "first-free").unwrap().log.contains(words));
    }
    assert_denied(ada.source(bot, 1), 404, "source");
    assert_denied(ada.choose_version(bot, 3), 404, "no such version");
    assert_eq!(ada.choose_version(bot, 1).unwrap().version, Some(1));

    let site = site.restart("");
    let ada = ada.at(&site);
    assert!(ada.try_bot(bot, "first-free").unwrap().log.contains("the first"));
    assert_eq!(numbers(&ada, bot), [2, 1]);
    (3..=11).for_each(|number| _ = ada.upload_component(bot, loser(&format!("take {number}"))).unwrap());
    assert_eq!(numbers(&ada, bot), Vec::from_iter((2..=11).rev()), "ten are kept");
}

#[test]
fn the_same_component_again_makes_no_version_and_leaves_the_rating_alone() {
    let data = Data::new();
    let served = program(&data, "");
    let ada = sign_up(&served, "ada");
    let bot = ada.push("Slither", loser("the first"));
    ada.upload_component(bot, loser("the second")).unwrap();
    sql(&data, &format!("UPDATE ratings SET deviation = 40, turns = 5000 WHERE id = {bot}"));
    assert_eq!(ada.upload_component(bot, loser("the second")).unwrap().number, 2);
    assert_eq!(ada.rating(bot).unwrap().standing.deviation, 40.0);
    assert_eq!(sql(&data, &format!("SELECT turns || '' FROM ratings WHERE id = {bot}")), ["5000"]);

    assert_eq!(ada.upload_component(bot, loser("the first")).unwrap().number, 1);
    assert_eq!((numbers(&ada, bot), ada.bots().unwrap()[0].version), (vec![2, 1], Some(1)));
    assert_eq!(ada.rating(bot).unwrap().standing.deviation, 350.0);
}

#[test]
fn an_upload_that_cannot_play_is_refused_with_the_reason_and_changes_nothing() {
    let site = Site::start("");
    let ada = site.account("ada");
    let bot = ada.push("Slither", loser("hello"));
    for (upload, why) in [
        (Vec::new(), "WebAssembly"),
        (b"export const duelPlayer = {};".to_vec(), "WebAssembly"),
        (wat::parse_str("(module)").unwrap(), "module"),
        (wat::parse_str("(component)").unwrap(), "exports"),
        (loser("hello")[..200].to_vec(), ""),
    ] {
        assert_denied(ada.upload_component(bot, upload), 400, why);
    }
    assert_eq!((numbers(&ada, bot), ada.bots().unwrap()[0].version), (vec![1], Some(1)));
}

#[test]
fn old_versions_make_way_for_new_ones_and_those_in_play_never_do() {
    let site = Site::start("[ladder]\nstorage_mb = 1");
    let ada = site.account("ada");
    let (component, third) = (heavy(400_000), ada.create_bot("Third", "").unwrap().id);
    let first = ada.push("First", component.clone());
    ada.upload_component(first, heavy(400_001)).unwrap();
    assert_eq!(numbers(&ada, first), [2, 1]);
    ada.push("Second", component.clone());
    assert_eq!(numbers(&ada, first), [2]);
    assert_denied(ada.upload_component(third, component.clone()), 413, "1 MB");
    assert_eq!([numbers(&ada, first), numbers(&ada, third)], [vec![2], vec![]]);
    site.account("bob").push("Another's", component);
}

#[test]
fn a_trial_tells_the_author_the_true_cause_opens_in_the_viewer_and_counts_for_nothing() {
    let site = Site::start("[bots]\nfuel_per_move = 5000000\nmemory_mb = 16");
    let ada = site.account("ada");
    assert_eq!(ada.about().unwrap().house_bots, ["random", "first-free", "flood", "search"]);
    let bot = ada.create_bot("Slither", "").unwrap().id;
    for (name, deed, cause) in [
        ("loop", "ran out of fuel", "fuel"),
        ("allocate", "ran out of memory", "memory"),
        ("trap", "stopped with an error", "trap"),
        ("four", "gave no valid move", "bad_move"),
    ] {
        ada.upload_component(bot, misbehaving(name)).unwrap();
        let trial = ada.try_bot(bot, "first-free").unwrap();
        assert!(
            trial.outcome == Outcome::Loss && trial.result.contains(deed) && trial.log.contains(cause),
            "{trial:?}"
        );
        assert!(watch(&site, &trial.game).contains(deed));
    }
    assert_denied(ada.try_bot(bot, "bot.wasm"), 400, "no house bot");
    assert_eq!(tally(&ada, bot), [0; 3]);
    for of in [GamesOf::Rooms, GamesOf::Ladder, GamesOf::Bot(bot)] {
        assert_eq!(ada.games(of, None).unwrap(), []);
    }
}

#[test]
fn another_users_bot_is_refused_like_one_that_does_not_exist() {
    let site = Site::start("");
    let [ada, bob] = site.accounts(["ada", "bob"]);
    let (theirs, challenge) = (ada.push("Slither", loser("hello")), ada.challenge("bob", None).unwrap().id);
    let house_bot = 1;
    for bot in [theirs, house_bot, bob.id, u64::MAX] {
        assert_denied(bob.start_matching(Some(bot)), 404, "no such bot");
        assert_denied(bob.challenge("ada", Some(bot)), 404, "no such bot");
        assert_denied(bob.accept_challenge(challenge, Some(bot)), 404, "no such bot");
        assert_denied(bob.try_bot(bot, "random"), 404, "no such bot");
    }
    let matching = bob.matching().unwrap();
    assert!(matching.waited_seconds.is_none() && matching.game.is_none());
}
