//! `vivarium admin reload`, crashes and failing scripts, on a server that is one process.

use super::*;
use crate::live::wait_for;
use vivarium_client::Error;

/// Reloads, is refused, goes back, and meets an error. It is the same on a cluster.
pub fn reload_and_go_back(project: &Project, server: &Program, client: &mut Client) {
    let first = server.game().version;
    earn(client, 1);
    let other = Project::new();
    other.save("game.luau", with_age("second"));
    let reloaded = server.reload(&[&other.folder()], client);
    assert!(reloaded["previous"] == first && reloaded["rooms"] == 1, "{reloaded}");
    sees_word(client, "second");

    let refused = server.admin(&["reload", "purse", "--back"], client);
    assert!(refused.status == 2 && refused.err.contains("hero.age") && refused.err.contains("--drop"), "{refused:?}");
    assert_eq!(
        Vec::from_iter(server.game().history.iter().map(|old| &old.version)),
        [reloaded["version"].as_str().unwrap(), &first]
    );
    assert_eq!(server.reload(&["--back", "--drop"], client)["version"], first);
    sees_word(client, "first");
    assert!(server.admin(&["reload", "purse", "--back"], client).err.contains("no earlier version"));

    project.save("game.luau", saying("third"));
    project.save("rooms.toml", "rooms.purse.game = 'purse'\nrooms.annex.game = 'purse'");
    assert_eq!(server.reload(&[], client)["rooms"], 2);
    sees_word(client, "third");
    sees_word(&mut server.join("annex"), "third");

    client.command("fail", ()).unwrap();
    earn(client, 2);
    until(&mut [client], |_| !server.game().errors.is_empty());
    let listed = server.admin(&["games"], client).out;
    assert!(listed.contains("game.luau:8: on purpose") && listed.contains(&first), "{listed}");
    assert_eq!(server.admin(&["audit"], client).out.matches("purse: from").count(), 3);
    let is_calm = |news: &News| matches!(news, News::Joined { .. } | News::Reloaded | News::Event { .. });
    assert!(news(client).iter().all(is_calm));
}

#[test]
fn an_admin_reloads_and_goes_back() {
    let project = Project::new();
    let config = project.0.write("config.toml", "rooms.hall.game = 'balls'");
    let server = project.serve(&["--config", &config]);
    assert_eq!(vivarium_client::rooms(&server.url).unwrap().len(), 2);
    reload_and_go_back(&project, &server, &mut server.join("purse"));
    drop(server);
    assert_eq!(count(&project.verified_events("purse"), "reload"), 3);
}

#[test]
fn templates_take_a_version_and_a_change_that_open_rooms_cannot_take_is_refused_by_name() {
    let project = Project::new();
    let rooms = "rooms.purse.game = 'purse'\nrooms.cave = { game = 'purse', on_demand = true, max_players = 1 }\n";
    project.save("rooms.toml", format!("{rooms}rooms.annex.game = 'purse'"));
    let server = project.serve(&[]);
    let client = &mut server.join("cave");
    project.save("game.luau", saying("second"));
    assert_eq!(server.reload(&[], client)["rooms"], 3);
    sees_word(client, "second");
    sees_word(&mut server.join("cave"), "second");

    for (more, why) in [
        ("", "no room annex"),
        ("rooms.annex = { game = 'purse', max_players = 3 }", "`max_players` of the room annex"),
        ("rooms.annex = { game = 'purse', bots = { 'my.wasm' = 1 } }", "names a file"),
        ("rooms.balls.game = 'purse'", "another game has a room balls"),
        ("[login]", "and nothing else"),
    ] {
        project.save("rooms.toml", format!("{rooms}{more}"));
        let refused = server.admin(&["reload", "purse"], client);
        assert!(refused.status == 2 && refused.err.contains(why), "{refused:?}");
    }
    project.save("rooms.toml", rooms);
    server.reload(&["--drop"], client);
    until(&mut [client], |_| vivarium_client::rooms(&server.url).unwrap().iter().all(|room| room.name != "annex"));
}

#[test]
fn only_the_admin_can_reload_and_only_with_a_package() {
    let project = Project::new();
    let server = project.serve(&[]);
    let status = |outcome| if let Err(Error::Denied { status, .. }) = outcome { status } else { 200 };
    let stranger = Service::new(&server.url).unwrap();
    assert_eq!(status(stranger.reload("purse", Vec::new(), false)), 401);
    let admin = stranger.with_admin_token(ADMIN_TOKEN);
    assert_eq!(status(admin.reload("purse", b"not a package".into(), false)), 400);
    assert_eq!(status(admin.reload("purse", vec![0; vivarium_script::MAX_PACKAGE_BYTES + 1], false)), 413);
    assert_eq!(status(admin.reload("balls", Vec::new(), false)), 404);
    assert_eq!(server.game().history.len(), 1);
}

#[test]
fn a_reload_outlasts_a_crash_until_the_servers_own_folder_changes() {
    let project = Project::new();
    let mut server = project.serve(&[]);
    let client = &mut server.join("purse");
    earn(client, 1);
    let other = Project::new();
    other.save("game.luau", with_age("second"));
    server.reload(&[&other.folder()], client);
    let http = server.url.replace("http://", "");

    let third = with_age("third");
    for (coins, source, word) in [(2, GAME, "second"), (3, &third, "third"), (4, GAME, "third")] {
        let epoch = client.mirror().unwrap().run().epoch;
        server.kill();
        project.save("game.luau", source);
        server = project.start(&["serve", "--game", &project.folder()], &http);
        until(&mut [client], |clients| clients[0].mirror().unwrap().run().epoch > epoch);
        earn(client, coins);
        sees_word(client, word);
    }
    server.says("cannot take", &mut [client]);
    assert_eq!(server.reload(&["--drop"], client)["behind"], Value::Array(Vec::new()));
    sees_word(client, "first");
    drop(server);
    assert_eq!(count(&project.verified_events("purse"), "reload"), 3);
}

#[test]
fn an_endless_loop_is_undone_and_reported_once_while_another_room_keeps_time() {
    let project = Project::new();
    project.save("rooms.toml", "rooms.purse.game = 'purse'\nrooms.annex.game = 'purse'");
    let config = project.0.write("config.toml", "scene.threads = 1");
    let mut server = project.serve(&["--config", &config]);
    let mut looper = server.join("purse");
    let mut other = server.join("annex");
    let tick = |client: &Client| client.mirror().unwrap().tick();
    let first = tick(&other);
    let began = std::time::Instant::now();
    until(&mut [&mut looper, &mut other], |clients| {
        if clients[0].waiting_inputs() == 0 {
            clients[0].command("spin", ()).unwrap();
        }
        tick(clients[1]) >= first + 60
    });
    assert!(began.elapsed() < Duration::from_secs(3), "two seconds of ticks took {:?}", began.elapsed());
    earn(&mut looper, 1);
    server.says("earned", &mut []);
    assert_eq!(server.said.iter().filter(|line| line.contains("WARN") && line.contains("game.luau:9")).count(), 1);
    wait_for(|| server.game().errors.iter().any(|error| error.message.starts_with("game.luau:9")));
    drop(server);
    assert!(count(&project.verified_events("purse"), "script_error") > 1);
}

#[test]
fn a_soak_plays_a_folder_on_a_server_of_its_own() {
    let project = Project::new();
    project.save("game.luau", GAME.replace("while true do end", ""));
    let soak =
        run(&["soak", "--game", &project.folder(), "--room", "purse", "--clients", "5", "--duration", "2s", "--json"]);
    assert!(soak.status == 0 && soak.json()[0]["mirror_checks"].as_u64() > Some(0), "{soak:?}");
}
