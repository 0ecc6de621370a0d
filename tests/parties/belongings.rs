//! Goods and saved fields go with their players from room to room, and outlast a server that is killed.

use super::*;

const ROOMS: &str = "rooms.town.game = 'keep'\nrooms.yard = { game = 'keep', transfer_only = true, entrance = 'town' }";

fn project() -> Project {
    let project = Project::new();
    project.0.write("keep/game.luau", include_str!("purse.luau"));
    project.0.write("keep/rooms.toml", ROOMS);
    project.0.write("config.toml", "login.save_interval = '1h'\nlogin.burst = 1000\nrooms.town.game = 'keep'");
    project
}

/// Makes an account with a character of this name, and returns its token.
fn enrol(server: &Server, character: &str) -> String {
    let token = server.admin().vouch_for(character, &format!("owner of {character}")).unwrap().token;
    Service::new(&server.url).unwrap().with_token(&token).create_character(character).unwrap();
    token
}

impl Players {
    /// Has an account ask for the town, and returns its place among the players.
    fn log_in(&mut self, server: &Server, token: &str) -> usize {
        let mut player = server.connect(Options::default().token(token));
        player.client.join("town").unwrap();
        self.0.push(player);
        self.0.len() - 1
    }

    #[track_caller]
    fn has(&mut self, who: usize, gold: i64, gems: i64, steps: i64) {
        for (field, value) in [("gold", gold), ("gems", gems), ("steps", steps)] {
            self.sees(who, field, value);
        }
    }
}

#[test]
fn a_guest_carries_its_goods_and_fields_also_when_a_transfer_fails() {
    let project = project();
    let server = project.start();
    let mut players = server.guests(["gus"]);
    players.command(0, "find");
    players.command(0, "go yard");
    players.arrives(0, "yard");
    players.has(0, 10, 1, 2);
    players.command(0, "go nowhere");
    players.hears(0, "cannot go on to nowhere");
    players.command(0, "find");
    players.has(0, 20, 2, 4);
    assert_eq!(server.admin().ledger().unwrap().transfers, 0);
}

#[test]
fn a_character_logs_in_where_it_was_with_what_only_the_log_had() {
    let project = project();
    let server = project.start();
    let token = enrol(&server, "Ada");
    let mut players = Players(Vec::new());
    players.log_in(&server, &token);
    players.command(0, "go yard");
    players.arrives(0, "yard");
    players.command(0, "find");
    players.has(0, 10, 1, 2);
    server.kill();
    drop(players);

    let server = project.start();
    let mut players = Players(Vec::new());
    players.log_in(&server, &token);
    players.arrives(0, "yard");
    players.has(0, 10, 1, 2);
    let ledger = server.admin().ledger().unwrap();
    assert!(ledger.ok && ledger.transfers == 1, "{ledger:?}");
    drop(players);
    drop(server);
    let verified = run(&["replay", "verify", &project.0.path("data/replays")]);
    assert_eq!(verified.status, 0, "{verified:?}");
}

#[test]
fn an_item_is_bought_from_another_room_while_its_seller_is_away() {
    let project = project();
    let server = project.start();
    let [ada, bob] = ["Ada", "Bob"].map(|name| enrol(&server, name));
    let mut players = Players(Vec::new());
    players.log_in(&server, &ada);
    players.command(0, "find");
    players.command(0, "sell");
    players.until("the listing", |_| !server.admin().market("keep", &Default::default()).unwrap().listings.is_empty());
    players.0.clear();

    players.log_in(&server, &bob);
    players.command(0, "go yard");
    players.arrives(0, "yard");
    players.command(0, "find");
    players.command(0, "shop");
    players.has(0, 3, 2, 3);
    let seller = players.log_in(&server, &ada);
    players.has(seller, 17, 0, 2);
    assert!(server.admin().ledger().unwrap().ok);
}

#[test]
fn an_accounts_record_has_one_writer_across_its_characters() {
    let project = project();
    let server = project.start();
    let token = enrol(&server, "Ada");
    let mut players = Players(Vec::new());
    players.log_in(&server, &token);
    players.command(0, "go yard");
    players.arrives(0, "yard");
    players.command(0, "find");
    players.sees(0, "fame", 2);

    // The first character keeps its seat, with fame that is not saved, when its connection is replaced.
    let service = Service::new(&server.url).unwrap().with_token(&token);
    let second = service.create_character("Eve").unwrap();
    service.choose_character(Some(second.id)).unwrap();
    players.reconnect(0, &server);
    players.0[0].client.join("town").unwrap();
    players.arrives(0, "town");
    players.sees(0, "fame", 2);
    players.has(0, 0, 0, 0);
}

#[test]
fn rooms_that_write_one_record_at_once_lose_no_change() {
    let project = project();
    let server = project.start();
    let mut players = server.guests(["gus", "hal"]);
    players.command(1, "go yard");
    players.arrives(1, "yard");
    for who in [0, 1, 0, 1, 0, 1] {
        players.command(who, "ring");
    }
    players.until("six rings", |all| all.iter().any(|player| player.field("rung") == 6));
    server.kill();
    drop(players);

    let server = project.start();
    let mut players = server.guests(["ida"]);
    players.command(0, "ring");
    players.sees(0, "rung", 7);
}
