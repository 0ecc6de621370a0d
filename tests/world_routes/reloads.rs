//! The routes know the assets and the boards of the version in play.

use super::*;
use std::collections::BTreeMap;
use vivarium_checks::services::{Nats, Postgres};
use vivarium_client::internal::Api;

/// The reload is sent to one node, and another is asked about it.
fn follows_a_reload(reloaded: &Node, asked: &Node) {
    let ada = asked.member("ada");
    ada.stock();
    let grant_pear = || asked.admin().grant(ada.character, "stall", &BTreeMap::from([("pear".into(), 1)]), None, "");
    assert_refused(grant_pear(), 400);

    let folder = Data::new();
    let source = std::fs::read_to_string(format!("{STALL}/game.luau")).unwrap();
    folder.write("game.luau", source + "game.asset('pear', { stack = 5 })\ngame.leaderboard('pears', {})");
    folder.write("icons.png", std::fs::read(format!("{STALL}/icons.png")).unwrap());
    reloaded.text(&["reload", "stall", &folder.path("")]);
    assert_eq!(grant_pear().unwrap().stacks["pear"], 1);
    assert_eq!(asked.stranger().seasons("stall", "pears").unwrap()[0].name, "S1");

    reloaded.text(&["reload", "stall", "--back", "--drop"]);
    wait_for(|| asked.stranger().world("stall").unwrap().leaderboards.len() == 2);
    assert_eq!(asked.json(&["ledger"])["ok"], true);
    let first = asked.admin().character_history(ada.character, None).unwrap().pop().unwrap();
    let place = asked.admin().find_replay(&first.instance.unwrap(), first.tick.unwrap()).unwrap();
    assert_eq!(place.room, "stall");
}

#[test]
fn in_one_process() {
    let node = Node::start(&[]);
    follows_a_reload(&node, &node);
}

#[test]
#[ignore = "needs nats-server and PostgreSQL"]
fn in_a_cluster() {
    let nats = Nats::start().unwrap();
    let postgres = Postgres::start().unwrap();
    let node = |roles| Node::start(&["--role", roles, "--bus", &nats.url(), "--store", &postgres.url()]);
    let nodes = ["login,center,gate,scene", "login"].map(node);
    for node in &nodes {
        wait_for(|| Api::new(&node.url, None).unwrap().get("/readyz").is_ok());
    }
    follows_a_reload(&nodes[0], &nodes[1]);
}
