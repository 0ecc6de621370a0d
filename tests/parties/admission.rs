//! Rooms that only a transfer reaches, and games that turn players away or send them on at once.

use super::*;

fn rooms_joined(player: &mut Player) -> Vec<String> {
    let news = player.news.drain(..).chain(std::iter::from_fn(|| player.client.next_news()));
    news.filter_map(|news| if let News::Joined { room, .. } = news { Some(room) } else { None }).collect()
}

#[test]
fn a_room_for_transfers_takes_a_client_only_back_to_its_seat() {
    let project = Project::new();
    let server = project.start();
    let mut players = server.guests(["ada", "eve", "fay"]);
    let listed = vivarium_client::rooms(&server.url).unwrap();
    assert!(listed.iter().all(|room| !["field", "cave", "vault"].contains(&&*room.from)) && listed.len() == 6);
    for name in ["vault", "vault.1", "vault.2", "field", "cave"] {
        for (who, role) in [(1, Role::Player), (2, Role::Spectator)] {
            assert_eq!(players.0[who].refusal(name, role), Some(RefusalCode::TransferOnly), "{name}");
        }
    }
    assert_eq!(code(players.0[1].client.open_room("cave", &[]).map(drop)), Some(RefusalCode::TransferOnly));
    let mut admin = server.connect(Options::default().admin_token(ADMIN_TOKEN));
    assert_eq!(
        [Role::Player, Role::Spectator].map(|role| admin.refusal("vault", role)),
        [Some(RefusalCode::TransferOnly), None]
    );

    players.command(0, "go vault");
    players.arrives(0, "vault");
    let seat = players.0[0].client.mirror().unwrap().player();
    players.reconnect(0, &server);
    players.0[0].client.join("vault").unwrap();
    assert_eq!(players.0[0].client.mirror().unwrap().player(), seat);
    // The center still takes the seat for hers when she asks again.
    players.0[0].client.leave();
    assert_eq!(players.0[0].refusal("vault", Role::Player), Some(RefusalCode::TransferOnly));
}

#[test]
fn a_client_with_no_seat_gets_the_entrance() {
    let project = Project::new();
    let server = project.start();
    let mut players = server.guests(["ada"]);
    players.command(0, "delve cave 1");
    let own = players.arrives(0, "cave-");
    for name in [&own, "cave"] {
        players.reconnect(0, &server);
        players.0[0].client.join(name).unwrap();
        assert_eq!(players.0[0].room(), own);
    }
    for name in [&own, "cave", "cave-0123456789", "field.2"] {
        players.0[0].client.leave();
        players.0[0].client.join(name).unwrap();
        assert_eq!(players.0[0].room(), "town", "{name}");
    }
}

#[test]
fn a_games_refusal_reaches_the_client_with_its_own_code() {
    let project = Project::new();
    let server = project.start();
    let mut players = server.guests(["ada"]);
    let refused = players.0[0].client.join("club").unwrap_err();
    assert!(
        refused.code() == Some(RefusalCode::NotAdmitted) && refused.to_string().contains("members only"),
        "{refused}"
    );
    players.command(0, "go club");
    assert_eq!(players.hears(0, "cannot go on to club: members only"), Some(RefusalCode::NotAdmitted));
    players.arrives(0, "town");

    let refused = players.0[0].client.join("cliff").unwrap_err();
    assert!(refused.code() == Some(RefusalCode::NotAdmitted) && refused.to_string().contains("nowhere"), "{refused}");
    assert_eq!(players.0[0].room(), "");
    players.0[0].client.join("town").unwrap();
}

#[test]
fn a_client_sees_nothing_of_the_rooms_that_send_it_on_at_once() {
    let project = Project::new();
    let server = project.start();
    let mut players = Players(vec![server.connect(Options::default())]);
    players.0[0].client.join("road").unwrap();
    assert_eq!(rooms_joined(&mut players.0[0]), ["hall"]);
    players.command(0, "go town");
    players.arrives(0, "town");
    players.command(0, "go road");
    players.arrives(0, "hall");
    assert_eq!(rooms_joined(&mut players.0[0]), ["town", "hall"]);
}

#[test]
fn mistakes_in_the_keys_are_named() {
    let project = Project::new();
    for (keys, text) in [
        ("entrance = 'town'", "line 10: the room pit has an `entrance`, so it needs `transfer_only = true`"),
        ("transfer_only = true, copies = true", "no client can ask for `copies`"),
        ("transfer_only = true, entrance = 'twon'", "there is no room \"twon\""),
        ("transfer_only = true, entrance = 'vault'", "is vault, which is `transfer_only`"),
    ] {
        project.0.write("keep/rooms.toml", format!("{ROOMS}rooms.pit = {{ game = 'keep', {keys} }}"));
        let done = run(&["check", "--game", &project.0.path("keep")]);
        assert!(done.status != 0 && format!("{}{}", done.out, done.err).contains(text), "{done:?}");
    }
}
