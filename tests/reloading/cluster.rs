//! Reloading on a cluster, whose login node, center and scene hosts each follow the store by themselves.

use super::*;
use vivarium_checks::services::{Nats, Postgres};
use vivarium_client::internal::Api;

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn a_reload_crosses_a_cluster_and_outlasts_its_scene_host() {
    let nats = Nats::start().unwrap();
    let postgres = Postgres::start().unwrap();
    let project = Project::new();
    let node = |roles| project.serve(&["--role", roles, "--bus", &nats.url(), "--store", &postgres.url()]);
    let [login, _center, _gate, host] = ["login", "center", "gate", "scene"].map(node);
    crate::live::wait_for(|| Api::new(&login.url, None).unwrap().get("/readyz").is_ok());
    let client = &mut login.join("purse");
    admin::reload_and_go_back(&project, &login, client);

    let other = Project::new();
    other.save("game.luau", saying("fourth").replace("speed = 20", r#"speed = 20, sprite = "hero.png""#));
    let picture = vivarium_map::Image { width: 1, height: 1, pixels: vec![[9; 4]] }.to_png().unwrap();
    other.save("hero.png", &picture);
    other.save("rooms.toml", "rooms.purse.game = 'purse'\nrooms.annex.game = 'purse'");
    login.reload(&[&other.folder()], client);
    assert_eq!(vivarium_client::art(&login.url, vivarium_client::ArtId::of(&picture)).unwrap(), picture);

    // The next host starts with the folder as the others did, so what the admin released stays in play.
    project.save("game.luau", GAME);
    std::fs::remove_file(project.0.path("purse/rooms.toml")).unwrap();
    host.kill();
    let _host = node("scene");
    until(&mut [client], |clients| clients[0].mirror().unwrap().run().epoch > 0);
    earn(client, 3);
    sees_word(client, "fourth");
    client.command("spin", ()).unwrap();
    earn(client, 4);
    until(&mut [client], |_| login.game().errors.iter().any(|error| error.message.starts_with("game.luau:9")));
}
