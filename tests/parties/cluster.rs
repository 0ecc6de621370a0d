//! Parties and instances on a cluster, whose center and scene host die.

use super::*;
use vivarium_checks::services::{Nats, Postgres};
use vivarium_client::Channel;
use vivarium_client::internal::Api;

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn a_party_and_its_instance_outlast_the_center_and_the_host() {
    let nats = Nats::start().unwrap();
    let postgres = Postgres::start().unwrap();
    let project = Project::new();
    let node =
        |roles| project.serve("127.0.0.1:0", &["--role", roles, "--bus", &nats.url(), "--store", &postgres.url()]);
    let [login, center, _gate, host] = ["login", "center", "gate", "scene"].map(node);
    wait_for(|| Api::new(&login.url, None).unwrap().get("/readyz").is_ok());
    let mut players = login.guests(["ada", "bob", "cy", "eve"]);
    let bob = players.0[1].client.mirror().unwrap().player();
    players.command(0, &format!("ask {bob}"));
    players.sees(1, "inviters", "ada");
    players.command(1, "agree ada");
    players.sees(0, "members", "ada*@town bob@town");
    players.command(0, "delve cave 5");
    let own = players.arrives(0, "cave-");
    assert_eq!(players.arrives(1, "cave-"), own);
    players.enlist(0, 2);
    players.0[0].client.service().invite_to_party("eve").unwrap();
    players.sees(3, "inviters", "ada");

    center.kill();
    let _center = node("center");
    // Only the next center can tell the room that the invitation has gone.
    players.sees(3, "inviters", "");
    players.sees(2, "members", format!("ada*@{own} bob@{own} cy@town"));
    players.command(3, &format!("go {own}"));
    players.hears(3, "another party's");
    players.command(2, "delve cave 1");
    assert_eq!(players.arrives(2, "cave-"), own);
    players.0[2].client.say(Channel::Party, "made it").unwrap();
    players.hears(0, "made it");

    host.kill();
    let _host = node("scene");
    players.until("the move", |all| {
        all.iter().all(|player| player.client.mirror().is_some_and(|mirror| mirror.run().epoch > 0))
    });
    login.reload(&project, "second", &mut players);
    players.sees(0, "word", "second");
    assert_eq!((players.0[0].room(), players.0[0].field("level")), (&*own, 5.into()));
    players.reconnect(1, &login);
    players.0[1].client.join(&own).unwrap();
    assert_eq!(players.0[1].room(), own);
    players.command(0, "march field");
    assert_eq!([0, 1, 2].map(|who| players.arrives(who, "field")), ["field"; 3]);

    players.0[3].client.join("road").unwrap();
    assert_eq!(players.0[3].room(), "hall");
    players.command(3, "go club");
    assert_eq!(players.hears(3, "members only"), Some(RefusalCode::NotAdmitted));
}
