//! A game in Rust whose script is reloaded, on a server that a `Builder` starts.

use super::{Project, sees_word};
use crate::live::Data;
use serde::{Deserialize, Serialize};
use vivarium::prelude::*;
use vivarium::{Builder, RunningServer};
use vivarium_client::service::Service;
use vivarium_client::{Client, Options};
use vivarium_script::Package;

struct Parrot;

#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Rules {
    script: Script,
}

impl Default for Rules {
    fn default() -> Self {
        Self { script: Script::from_files(Parrot::FILES) }
    }
}

#[derive(Resource, Serialize, Deserialize)]
struct Word(String);

impl Game for Parrot {
    type Rules = Rules;
    const NAME: &str = "parrot";
    const DEFAULT_ROOMS: &str = "rooms.perch.game = 'parrot'";
    const FILES: Files = &[("script.luau", b"return { word = function() return 'built in' end }")];

    fn manifest(_: &Rules) -> Manifest {
        Manifest::new(Self::NAME, Vec2::splat(40 * UNIT), 30)
    }

    fn declare(_: &Rules, schema: &mut Schema) {
        schema.room_field("word", Word(String::new()));
    }

    fn build(rules: Rules, _: u32, app: &mut App) {
        rules.script.add_to(app);
        let speak =
            |mut scripts: Scripts, mut word: ResMut<Word>| word.0 = scripts.call("word", &()).unwrap_or_default();
        app.add_systems(FixedTick, speak.in_set(Step::Inputs));
    }
}

fn join(server: &RunningServer, room: &str) -> Client {
    let mut client = Client::connect(server.url(), Options::default()).unwrap();
    client.join(room).unwrap();
    client
}

#[test]
fn a_built_in_script_is_replaced_until_an_admin_goes_back() {
    let data = Data::new();
    let luau = Project::new();
    let config = format!("data = '{}'\nhttp = '127.0.0.1:0'", data.path("data"));
    let start = || Builder::new(Games::new().with::<Parrot>()).game_folder(luau.folder()).start(&config).unwrap();
    let admin = |server: &RunningServer| Service::new(server.url()).unwrap().with_admin_token(server.admin_token());

    let server = start();
    sees_word(&mut join(&server, "purse"), "first");
    let client = &mut join(&server, "perch");
    sees_word(client, "built in");
    let package = Package::from_files("edited", &[("script.luau", b"return { word = function() return 'new' end }")]);
    assert_eq!(admin(&server).reload("parrot", package.unwrap().to_bytes(), false).unwrap().rooms, 1);
    sees_word(client, "new");
    let whole_game = Package::from_files("parrot", &[("game.luau", b"vivarium.game {}")]).unwrap();
    admin(&server).reload("parrot", whole_game.to_bytes(), true).unwrap_err();
    drop(server);

    let server = start();
    let client = &mut join(&server, "perch");
    sees_word(client, "new");
    admin(&server).go_back("parrot", false).unwrap();
    sees_word(client, "built in");
}
