//! A game in Rust that asks a script.

use super::*;
use bevy_app::App;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use vivarium_script::{Script, Scripts};
use vivarium_sim::{AppState, Files, FixedTick, Game, Now, Step};
use vivarium_sync::{Manifest, UNIT, Vec2};

struct Shop;

#[derive(Serialize, Deserialize)]
struct Rules {
    #[serde(default = "own_script")]
    script: Script,
}

fn own_script() -> Script {
    Script::from_files(Shop::FILES)
}

#[derive(Resource, Serialize, Deserialize)]
struct Till(Vec<Option<i64>>);

impl Game for Shop {
    type Rules = Rules;

    const NAME: &'static str = "test";
    const DEFAULT_ROOMS: &'static str = "";
    const FILES: Files = &[
        (
            "script.luau",
            b"local prices = require('./prices.toml')
            return { price = function(order) while order.tick == 2 do end return prices.apple * order.tick end }",
        ),
        ("prices.toml", b"apple = 3"),
    ];

    fn manifest(_: &Rules) -> Manifest {
        Manifest::new(Self::NAME, Vec2::splat(64 * UNIT), 30)
    }

    fn build(rules: Rules, _: u32, app: &mut App) {
        rules.script.add_to(app);
        let sell = |now: Res<Now>, mut till: ResMut<Till>, mut scripts: Scripts| {
            till.0.push(scripts.call("price", &serde_json::json!({ "tick": now.0 })))
        };
        app.state_resource("till", Till(Vec::new())).add_systems(FixedTick, sell.in_set(Step::Inputs));
    }
}

#[test]
fn a_game_in_rust_calls_its_script_survives_its_loop_and_takes_a_new_version() {
    let games = Games::new().with::<Shop>();
    let spec = games.spec("test", "").unwrap();
    let mut played = Played { room: Room::new(&games, &spec, None).unwrap(), games, spec, inputs: 0 };
    played.step(&[]);
    assert_has(errors(&played.step(&[]))[0], &["script.luau:2:", "steps"]);
    let next = Package::from_files("test", &[Shop::FILES[0], ("prices.toml", b"apple = 10")]).unwrap();
    let rules = next.add_to(played.games.clone()).unwrap().spec("test", "").unwrap().rules;
    played.step(&[Entry::Reload { rules, may_drop: false }]);
    played.step(&[]);
    assert_eq!(played.room.world().resource::<Till>().0, [Some(3), None, Some(30), Some(40)]);
    assert_eq!(own_script().content::<toml::Table>("prices.toml").unwrap()["apple"], 3.into());
    assert_has(&own_script().content::<u8>("price.toml").unwrap_err(), &["did you mean `prices.toml`"]);
}

#[test]
fn bodies_that_think_now_and_then_take_turns() {
    let mut played = Played::new(
        "function game.start(room) for _ = 1, 6 do room:spawn('dot', vector.one) end end
        game.think_every('dot', 0.1, function(room, dot) dot.n += 1 end)
        game.states('dot', 'idle', { idle = { every = 0.2, tick = function(room, dot) dot.n += 100 end } })",
    );
    for tick in 1..=6 {
        played.step(&[]);
        let total: i64 = played.fields().iter().map(|fields| fields["n"].as_i64().unwrap()).sum();
        assert_eq!(total, 102 * tick);
    }
    assert!(played.fields().iter().all(|fields| fields["n"] == 102));
}
