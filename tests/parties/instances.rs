//! Where players are put: in the emptiest line, with their party, or in its own instance.

use super::*;

#[test]
fn newcomers_spread_over_the_lines_and_a_party_gets_one_with_seats_for_all() {
    let project = Project::new();
    let server = project.start();
    let mut players = server.guests(["ada", "bob", "cy", "dee", "eve", "fay"]);
    for (who, line) in [(3, "field"), (4, "field.2")] {
        players.command(who, "spread field");
        assert_eq!(players.arrives(who, "field"), line);
    }
    players.enlist(0, 1);
    players.enlist(0, 2);
    players.command(0, "march field");
    assert_eq!([0, 1, 2].map(|who| players.arrives(who, "field")), ["field.3"; 3]);

    players.enlist(4, 5);
    players.command(5, "march field");
    assert_eq!(players.arrives(5, "field"), "field.2");
}

#[test]
fn an_instance_has_its_rules_and_only_its_party() {
    let project = Project::new();
    let server = project.start();
    let mut players = server.guests(["ada", "bob", "cy", "eve"]);
    players.enlist(0, 1);
    players.command(0, "delve hall 5");
    let own = players.arrives(0, "hall-");
    assert_eq!(players.arrives(1, "hall-"), own);
    players.sees(1, "level", 5);
    assert!(vivarium_client::rooms(&server.url).unwrap().iter().all(|room| room.name != own));

    for name in [own.clone(), format!("{own}.1"), own.to_uppercase()] {
        for role in [Role::Player, Role::Spectator] {
            assert_eq!(players.0[3].refusal(&name, role), Some(RefusalCode::NotInParty));
        }
    }
    players.command(3, &format!("go {own}"));
    assert_eq!(players.hears(3, "another party's"), Some(RefusalCode::TransferFailed));
    players.command(3, "delve hall 2");
    assert_ne!(players.arrives(3, "hall-"), own);
    let mut admin = server.connect(Options::default().admin_token(ADMIN_TOKEN));
    assert_eq!(
        [Role::Player, Role::Spectator].map(|role| admin.refusal(&own, role)),
        [Some(RefusalCode::NotInParty), None]
    );

    players.enlist(0, 2);
    players.command(2, "delve hall 9");
    assert_eq!(players.arrives(2, "hall-"), own);
    players.sees(2, "level", 5);
    players.command(2, "go town");
    players.arrives(2, "town");
    players.command(2, &format!("go {own}"));
    assert_eq!(players.arrives(2, "hall-"), own);

    let is_town_empty =
        || vivarium_client::rooms(&server.url).unwrap().iter().any(|room| room.name == "town" && room.players == 0);
    players.until("the end of the old seat", |_| is_town_empty());
    players.0[0].client.service().expel_from_party(players.0[2].id()).unwrap();
    players.0[2].client.leave();
    assert_eq!(players.0[2].refusal(&own, Role::Player), Some(RefusalCode::NotInParty));
}

#[test]
fn a_player_alone_shares_their_instance_with_the_party_that_they_found() {
    let project = Project::new();
    let server = project.start();
    let mut players = server.guests(["ada", "bob"]);
    players.command(0, "delve cave 3");
    let own = players.arrives(0, "cave-");
    players.enlist(0, 1);
    players.command(1, "delve cave 1");
    assert_eq!(players.arrives(1, "cave-"), own);
}

#[test]
fn bad_rules_fail_the_transfer_and_a_finished_instance_is_followed_by_a_fresh_one() {
    let project = Project::new();
    let server = project.start();
    let mut players = server.guests(["ada"]);
    players.command(0, "delve cave 77");
    assert_eq!(players.hears(0, "bad rules"), Some(RefusalCode::TransferFailed));
    assert!(
        project.log().lines().any(|line| line.contains("bad rules") && line.contains("depth")),
        "{}",
        project.log()
    );
    players.arrives(0, "town");
    players.command(0, "delve cave 2");
    let first = players.arrives(0, "cave-");
    players.command(0, "win");
    players.arrives(0, "town");
    players.command(0, "delve cave 3");
    assert_ne!(players.arrives(0, "cave-"), first);
    players.sees(0, "level", 3);
    players.until("the closing", |_| server.admin().overview().unwrap().rooms.iter().all(|room| room.name != first));
}

#[test]
fn an_instance_keeps_its_rules_and_its_party_through_a_reload_and_a_kill() {
    let project = Project::new();
    let server = project.start();
    let mut players = server.guests(["ada", "bob", "eve"]);
    players.enlist(0, 1);
    players.command(0, "delve cave 5");
    let own = players.arrives(0, "cave-");
    players.arrives(1, "cave-");
    players.command(1, "go town");
    players.arrives(1, "town");
    server.reload(&project, "second", &mut players);
    players.sees(0, "word", "second");
    assert_eq!(players.0[0].field("level"), 5);

    let http = server.url.trim_start_matches("http://").to_owned();
    server.kill();
    project.0.write("keep/game.luau", GAME.replace("first", "third"));
    let server = project.serve(&http, &[]);
    for who in 0..3 {
        players.sees(who, "word", "third");
    }
    assert_eq!((players.0[0].room(), players.0[0].field("level")), (&*own, 5.into()));
    assert_eq!(players.0[1].parties().mine.unwrap().members.len(), 2);
    players.command(2, &format!("go {own}"));
    players.hears(2, "another party's");
    players.command(1, "delve cave 1");
    assert_eq!(players.arrives(1, "cave-"), own);

    drop(server);
    assert!(std::fs::read_dir(project.0.path("data/replays/cave")).unwrap().count() > 0);
    let verified = run(&["replay", "verify", &project.0.path("data/replays")]);
    assert_eq!(verified.status, 0, "{verified:?}");
}

#[test]
fn a_character_returns_to_its_instance_until_it_is_expelled() {
    let project = Project::new();
    project.0.write("keep/game.luau", GAME.replace("tick_rate = 30", "tick_rate = 30, returns_to_last_room = true"));
    let server = project.start();
    let mut bob = Service::new(&server.url).unwrap();
    let token = bob.sign_up("bob", "correct horse", None).unwrap();
    bob.choose_character(Some(bob.create_character("Boris").unwrap().id)).unwrap();
    let mut players = server.guests(["ada"]);
    players.0.push(server.connect(Options::default().token(token)));
    players.0[1].client.join("town").unwrap();
    players.enlist(0, 1);
    players.command(0, "delve cave 4");
    let own = players.arrives(0, "cave-");
    players.arrives(1, "cave-");
    let seats = || {
        server
            .admin()
            .overview()
            .unwrap()
            .rooms
            .iter()
            .filter(|room| room.from == "town" || room.name == own)
            .map(|room| room.players)
            .sum::<u64>()
    };

    for (is_expelled, room) in [(false, &*own), (true, "town")] {
        players.0[1].client.leave();
        players.until("the leaving", |_| seats() == 1);
        if is_expelled {
            players.0[0].client.service().expel_from_party(players.0[1].id()).unwrap();
        }
        players.0[1].client.join(&own).unwrap();
        assert_eq!(players.0[1].room(), room);
    }
    assert_eq!(players.hears(1, "another party's"), Some(RefusalCode::TransferFailed));
}
