//! Ladders and matched games for other games than the duel.

use super::ladder::{all_games, await_games};
use super::*;
use crate::live::program::command;
use std::io::Cursor;

/// Whoever pulls more often scores more. Its rules say how many play, and for how long.
const TUG: &str = r#"
local game = require("./vivarium").game { name = "tug", size = vector.create(40, 40) }
game.rules { worth = { default = 1, min = 1, max = 9 } }
game.contest { CONTEST, rules = { worth = 5 } }
game.kind("puller", { speed = 5, fields = { pulls = "int" } })
function game.joined(room, player)
	room:spawn("puller", vector.create(20, 20), { owner = player })
	TEAMS
end
game.command("pull", nil, function(room, player)
	player.body.pulls += 1
	room:score(player, player.body.pulls * room.rules.worth)
end)
"#;

/// A server that has the game in the folder `tug` of its data, beside the rooms of [`CONFIG`].
pub struct TugSite {
    pub data: Data,
    pub served: Served,
}

impl TugSite {
    pub fn start(contest: &str, config: &str, files: &[(&str, &[u8])]) -> Self {
        let data = Data::new();
        let teams = if contest.contains("teams") { "player.team = (player.id - 1) % 2" } else { "" };
        let source = TUG.replace("CONTEST", contest).replace("TEAMS", teams);
        for (name, bytes) in [("game.luau", source.as_bytes())].iter().chain(files) {
            let path = data.0.path().join("tug").join(name);
            std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, bytes)).unwrap();
        }
        Self::start_in(data, config)
    }

    fn start_in(data: Data, config: &str) -> Self {
        let config = data.write("config.toml", config_with(config));
        let flags = ["--until-stdin-closes", "--http", "127.0.0.1:0", "--config", &config, "--game", &data.path("tug")];
        let served = serve(command(&flags).env("VIVARIUM_ADMIN_TOKEN", ADMIN_TOKEN), &data);
        Self { data, served }
    }

    pub fn accounts<const N: usize>(&self, names: [&str; N]) -> [User; N] {
        let users = names.map(|name| bots::sign_up(&self.served, name));
        // Whoever reads their inbox is online, and can be invited.
        users.iter().for_each(|user| _ = user.inbox(None).unwrap());
        users
    }

    fn admin(&self) -> Service {
        Service::new(&self.served.url).unwrap().with_admin_token(ADMIN_TOKEN)
    }
}

fn at_duel(user: &User) -> Service {
    user.service.clone().with_game("Duel")
}

fn pull(client: &mut Client, times: usize) {
    (0..times).for_each(|_| _ = client.command("pull", ()).unwrap());
}

fn side<'a>(record: &'a GameRecord, user: &User) -> &'a GameSide {
    record.sides.iter().find(|side| side.account == Some(user.id)).unwrap()
}

fn file_names(zip: Vec<u8>) -> Vec<String> {
    let mut names = Vec::from_iter(
        zip::ZipArchive::new(Cursor::new(zip)).unwrap().file_names().map(|name| name.unwrap().into_owned()),
    );
    names.sort();
    names
}

#[test]
fn a_games_folder_brings_a_ladder_of_its_own_which_is_rated_frozen_and_exported_apart() {
    let own_bot = house_component("wanderer");
    let files = [
        ("RULES.md", &b"\xef\xbb\xbfPull *hard*."[..]),
        ("bots/sleepy.wasm", &own_bot),
        ("starters/python/bot.py", b"# Ours."),
    ];
    let site = TugSite::start("seats = 4, seconds = 2", "[ladder]\nplays = true\nrest = '0s'", &files);
    let [ada, bob] = site.accounts(["ada", "bob"]);
    let ladders = ada.ladders().unwrap();
    assert!(
        ladders
            .iter()
            .map(|ladder| (&*ladder.game, &*ladder.name, ladder.seats))
            .eq([("tug", "tug", 4), ("snake", "duel", 2)])
    );
    assert!(ladders[0].house_bots.iter().map(|bot| &bot.name).eq(["sleepy", "wanderer"]));
    assert_eq!(
        ladders.iter().map(|ladder| ladder.limit.map(|limit| limit.seconds)).collect::<Vec<_>>(),
        [Some(2.0), None]
    );
    let kit = ada.bot_kit("TUG").unwrap();
    assert!(kit.rules.starts_with("Pull *hard*.") && kit.rules.contains("`commandPull()`"), "{}", kit.rules);
    assert!(
        kit.starters[0].source.contains("schema.bodyPulls(me)")
            && kit.starters[1].source == "# Ours."
            && kit.starters.len() == 2
    );
    assert_denied(ada.bot_kit("life"), 404, "it has them for: tug, duel");

    let puller = ada.push("Puller", house_component("wanderer"));
    assert_denied(ada.upload_component(puller, house_component("flood")), 400, "cannot play tug");
    let snake = at_duel(&bob).create_bot("Snake", "").unwrap();
    assert_eq!(snake.game, "snake");
    bob.upload_component(snake.id, house_component("flood")).unwrap();
    assert_denied(
        bob.service.clone().with_game("tug").start_matching(Some(snake.id)),
        400,
        "that bot is for duel, and not for tug",
    );
    assert_denied(ada.challenge("bob", None), 409, "has 4 seats");

    let trial = ada.try_version(puller, 1, "Sleepy").unwrap();
    assert!(
        trial.moves.len() >= 19
            && trial.moves.iter().all(|one| one.fuel > 0)
            && trial.result.ends_with("the time is up"),
        "{trial:?}"
    );
    [puller, snake.id].into_iter().for_each(|bot| await_games(&ada, bot, 3));
    for game in all_games(&ada, GamesOf::Bot(puller)) {
        let rated = Vec::from_iter(game.sides.iter().filter(|side| side.rating_after.is_some()));
        assert_eq!((game.game.as_deref(), game.sides.len(), rated.len()), (Some("tug"), 4, 3), "{game:?}");
        assert_eq!(side(&game, &ada).version, Some(1));
    }
    let names = |service: &Service| {
        Vec::from_iter(service.rankings(Board::Bots, 1).unwrap().rows.into_iter().map(|row| row.name))
    };
    assert!(
        names(&ada).len() == 3
            && !names(&ada).contains(&"Snake".into())
            && names(&at_duel(&ada)).contains(&"Snake".into())
    );
    assert!(ada.rating(puller).unwrap().versions.iter().all(|version| *version == Some(1)));
    assert!(ada.ladders().unwrap()[0].house_bots.iter().all(|bot| bot.rating.is_some()));

    site.admin().with_game("tug").freeze(true).unwrap();
    assert_denied(ada.edit_bot(puller, "Late", ""), 409, "frozen");
    bob.edit_bot(snake.id, "Adder", "").unwrap();
    let exported = |admin: Service| {
        let mut zip = Vec::new();
        admin.export_entries(&mut zip).map(|()| file_names(zip)).unwrap()
    };
    assert_eq!(exported(site.admin()), ["entries.csv", "entries/ada-Puller.wasm"]);
    assert_eq!(exported(site.admin().with_game("duel")), ["entries.csv", "entries/bob-Adder.wasm"]);
    site.admin().freeze(true).unwrap();
    assert_denied(bob.delete_bot(snake.id), 409, "frozen");

    drop(site.served);
    let verified = run(&["replay", "verify", &site.data.path("replays/_ladder")]);
    assert_eq!(verified.status, 0, "{verified:?}");
}

#[test]
fn a_party_is_matched_as_one_team_and_the_game_ends_at_its_limit() {
    let site = TugSite::start("seats = 4, teams = 2, seconds = 3", "", &[]);
    let [ada, bob, cy, di, ed] = site.accounts(["ada", "bob", "cy", "di", "ed"]);
    for member in [&bob, &ed] {
        ada.invite_to_party(&member.name).and_then(|()| member.accept_party(ada.id)).unwrap();
    }
    assert_denied(ada.start_matching(None), 409, "your party has 3 members, and a team of tug has 2");
    ed.leave_party().unwrap();
    assert_eq!(ada.start_matching(None).unwrap().wait.unwrap().missing, ["bob"]);
    let bot = di.push("Idle", loser_at_any_game());
    cy.start_matching(None).unwrap();
    di.start_matching(Some(bot)).unwrap();
    assert_eq!(bob.start_matching(None).unwrap().wait.map(|wait| (wait.seats, wait.missing)), Some((4, vec![])));

    let game = ada.await_game();
    assert_eq!((&*game.game, &game.teammates[..], &*game.opponent), ("tug", &["bob".to_owned()][..], "cy, di's Idle"));
    let mut clients = attend(&game, [&ada, &bob, &cy]);
    pull(&mut clients[1], 7);
    assert_eq!(await_result(&mut clients.each_mut()), "the time is up");
    let mirror = clients[0].mirror().unwrap();
    assert_eq!(mirror.scores()[0].points, 35, "the contest's rules are in play");

    let record = ada.game(&game.id).unwrap();
    let outcomes = [&ada, &bob, &cy, &di].map(|user| side(&record, user).outcome);
    assert_eq!(outcomes, [Outcome::Win, Outcome::Win, Outcome::Loss, Outcome::Loss], "{record:?}");
    assert!(side(&record, &ada).team == side(&record, &bob).team && side(&record, &ada).rating_after > Some(1500.0));
    assert_eq!([tally(&ada, ada.id), tally(&at_duel(&ada), ada.id)], [[1, 0, 0], [0, 0, 0]]);
    assert_eq!(ada.matching().unwrap().game, None);
}

/// It fails at its first move.
fn loser_at_any_game() -> Vec<u8> {
    wat::parse_str(include_str!("../../systems/bots/tests/bots/scene-loop.wat")).unwrap()
}

#[test]
fn among_three_each_has_a_place_and_whoever_leaves_comes_last_even_after_a_crash() {
    let site = TugSite::start("seats = 3, seconds = 3", "", &[]);
    let [ada, bob, cy] = site.accounts(["ada", "bob", "cy"]);
    ada.invite_to_party("bob").and_then(|()| bob.accept_party(ada.id)).unwrap();
    // A member who asks for a game alone does not hold up the party.
    ada.start_matching(None)
        .and_then(|_| bob.start_matching_alone(None))
        .and_then(|_| cy.start_matching(None))
        .unwrap();
    let game = ada.await_game();
    let [mut first, mut second, mut leaver] = attend(&game, [&ada, &bob, &cy]);
    sql(&site.data, "CREATE TRIGGER full BEFORE INSERT ON games BEGIN SELECT RAISE(FAIL, 'the disk is full'); END");
    for (client, pulls) in [(&mut first, 2), (&mut second, 1), (&mut leaver, 5)] {
        pull(client, pulls);
    }
    until(&mut [&mut leaver, &mut first, &mut second], |clients| clients[0].mirror().unwrap().scores().len() == 3);
    drop(leaver);
    let has_ended = || {
        let folder = site.data.path("replays/tug");
        run(&["replay", "events", &folder]).out.contains("ada won: the time is up")
    };
    until(&mut [&mut first, &mut second], |_| has_ended());

    let TugSite { data, mut served } = site;
    served.child.kill().and_then(|()| served.child.wait()).unwrap();
    sql(&data, "DROP TRIGGER full");
    let site = TugSite::start_in(data, "");
    let record = eventually(|| site.admin().game(&game.id).ok());
    assert_eq!([&ada, &bob, &cy].map(|user| side(&record, user).place), [1, 2, 3], "{record:?}");
}

#[test]
fn a_room_can_be_given_a_ladder_and_a_game_has_one() {
    let site = Site::start("[rooms.hall]\nladder = true\n[ladder]\nroom = 'duel'");
    assert!(site.stranger().ladders().unwrap().iter().map(|ladder| &ladder.room).eq(["duel", "hall"]));
    let data = Data::new();
    let config = data.write("config.toml", config_with("rooms.hall.ladder = true\nrooms.yard.ladder = true"));
    let refused =
        run(&["--until-stdin-closes", "--http", "127.0.0.1:0", "--data", &data.path(""), "--config", &config]);
    assert!(refused.status == 2 && refused.err.contains("hall and yard both have `ladder = true`"), "{refused:?}");
}
