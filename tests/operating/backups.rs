//! `vivarium backup`, and serving from what it wrote.

use super::{PASSWORD, Site, as_user, assert_private, beside, component, refused, succeeded};
use crate::live::program::run;
use crate::live::{Data, wait_for};
use std::fs;
use vivarium_client::internal::Api;
use vivarium_client::service::GamesOf;
use vivarium_client::{Client, Mirror};

#[test]
fn a_backup_taken_during_play_restores_accounts_bots_results_and_rooms() {
    // Segments of the ladder's games are made all through the backup.
    let site = Site::start("ladder.rest = '10ms'");
    let ada = site.log_in("ada");
    succeeded(&site.run(&["bot", "push", &component("random")], ""));
    succeeded(&site.admin(&["open", "annex", "--from", "balls"]));
    wait_for(|| ada.games(GamesOf::Ladder, None).unwrap().len() >= 3);
    let mut client = site.join(as_user(&ada), "annex");
    let seat = |client: &Client| client.mirror().map(|it: &Mirror| (it.run().instance, it.player()));
    let (tick, games) = (client.mirror().unwrap().tick(), ada.games(GamesOf::Ladder, None).unwrap());

    let restored = Data::new();
    fs::remove_dir(restored.0.path()).unwrap();
    let made =
        beside(&mut [&mut client], || site.run(&["backup", &restored.path(""), "--data", &site.data.path("")], ""));
    assert!(succeeded(&made).starts_with("wrote "));
    assert_private(restored.0.path());
    site.sign_up("latecomer");
    succeeded(&run(&["replay", "verify", &restored.path("replays")]));
    let secret = |data: &Data| fs::read(data.path("admin.token")).unwrap();
    assert_eq!(secret(&restored), secret(&site.data));

    let copy = Site::start_in(restored, "ladder.plays = false");
    let again = copy.stranger().with_token(ada.token().unwrap());
    let back = copy.join(as_user(&again), "annex");
    assert!(seat(&back) == seat(&client) && back.mirror().unwrap().tick() > tick);
    assert!(copy.stranger().log_in("ada", PASSWORD).is_ok() && copy.stranger().log_in("latecomer", PASSWORD).is_err());
    assert!(games.iter().all(|game| again.game(&game.id).as_ref() == Ok(game)));
    for game in again.games(GamesOf::Ladder, None).unwrap() {
        Api::new(&copy.server.url, None).unwrap().get(&format!("/page/games/{}", game.id)).unwrap();
    }
    assert!(again.try_bot(again.bots().unwrap()[0].id, "random").unwrap().result.contains(" at step "));
}

#[test]
fn a_backup_replaces_nothing_and_one_that_fails_leaves_nothing() {
    let Site { server, data, home } = Site::start("");
    drop(server);
    let back_up = |out: &str, data: &str| run(&["backup", out, "--data", data, "--json"]);
    let (out, folder) = (home.path("backups/monday"), data.path(""));
    refused(&back_up(&out, &home.path("")), "has no vivarium.db");
    refused(&back_up(&data.path("replays/new/inner"), &folder), "inside");
    refused(&back_up(&home.path("config.toml"), &folder), "exists already");
    let files = back_up(&out, &folder).json()[0]["files"].clone();
    assert_eq!(files, walkdir::WalkDir::new(&out).into_iter().flatten().filter(|it| it.path().is_file()).count());
    let log = &data.logs("balls")[0];
    let copy = std::path::Path::new(&out).join(log.strip_prefix(&folder).unwrap());
    assert_eq!(copy.metadata().unwrap().modified().unwrap(), log.metadata().unwrap().modified().unwrap());
    refused(&back_up(&out, &folder), "exists already");

    data.write("vivarium.db", "this is no longer a database, though it is long enough to have been one");
    refused(&back_up(&home.path("backups/tuesday"), &folder), "not a database");
    assert_eq!(fs::read_dir(home.path("backups")).unwrap().count(), 1);
}
