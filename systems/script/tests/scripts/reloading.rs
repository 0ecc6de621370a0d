use super::*;
use serde_json::json;
use vivarium_sim::try_reload;

fn version(fields: &str, more: &str) -> String {
    format!("local game = vivarium.game {{}} {more}
        game.kind('hero', {{ speed = 9, fields = {{ {fields} }} }})
        function game.joined(room, player) local hero = room:spawn('hero', vector.one * 9, {{ owner = player }}) pcall(function() hero.coins = 7 end) end")
}

fn rules_of(source: &str) -> String {
    spec_of(&package(source).unwrap()).rules
}

/// It is an error with the reason if the room refuses.
pub fn reload(played: &mut Played, source: &str, may_drop: bool) -> Result<(), String> {
    let before = played.room.rules().to_owned();
    let outcome = played.step(&[Entry::Reload { rules: rules_of(source), may_drop }]);
    match &outcome.events[0] {
        Event::Reload { version } => assert_eq!(version, package(source).unwrap().version()),
        Event::ReloadRefused { reason, .. } if played.room.rules() == before => return Err(reason.clone()),
        other => panic!("{other:?}"),
    }
    assert_eq!(outcome.frame.unwrap().manifest.as_ref(), Some(played.room.manifest()));
    played.step(&[]);
    Ok(())
}

fn with_a_hero(more: &str) -> Played {
    let mut played = Played::of(&version("coins = 'int', unused = 'flag'", more));
    played.join();
    played
}

#[test]
fn state_is_kept_by_name_and_a_new_field_takes_its_default() {
    let mut played = with_a_hero("");
    let next =
        version("armour = { 'int', default = 3 }, coins = { 'int', min = 0, max = 99 }", "game.kind('first', {})");
    reload(&mut played, &next, false).unwrap();
    assert_eq!(json!(played.fields()), json!([{ "armour": 3, "coins": 7 }]));
    assert_eq!(played.room.manifest().kind_name(played.room.bodies()[0].kind), "hero");
}

#[test]
fn a_change_that_would_lose_state_is_refused_by_name_unless_the_game_migrates() {
    let mut played = with_a_hero("game.timer('boom', print) function game.start(room) room:after(99, 'boom', 4) end");
    let timer = "game.timer('boom', print)";
    let refused = [
        (version("gold = 'int'", timer), "`hero.coins`"),
        (version("coins = 'text'", timer), "`hero.coins`"),
        (version("coins = { 'int', max = 5 }", timer), "`hero.coins`"),
        (version("coins = 'int'", ""), "`timer.boom`"),
        (format!("local game = vivarium.game {{}} {timer}"), "`hero`"),
        (version("coins = 'int'", timer).replace("game {}", "game { tick_rate = 20 }"), "tick rate"),
        (
            version("gold = 'int'", &format!("{timer} game.migrate('hero.coins', function() error('not yet') end)")),
            "game.luau:1: not yet",
        ),
        (
            version("gold = 'int'", &format!("{timer} game.migrate('hero.coins', function() while true do end end)")),
            "steps",
        ),
    ];
    for (source, expected) in refused {
        assert_has(&reload(&mut played, &source, false).unwrap_err(), &[expected]);
        assert_eq!(played.fields()[0]["coins"], 7);
    }
    let migrations = "game.migrate('hero.coins', function(_, hero, old) hero.gold += old * 10 end)
        game.migrate('timer.boom', function(room, _, arguments) room:bodies('hero')[1].gold += arguments[1] end)";
    reload(&mut played, &version("gold = 'int'", migrations), false).unwrap();
    assert_eq!(json!(played.fields()), json!([{ "gold": 74 }]));
    reload(&mut played, &version("coins = 'int'", ""), true).unwrap();
    assert_eq!(json!(played.fields()), json!([{ "coins": 0 }]));
}

#[test]
fn a_reload_can_shrink_the_world_and_keeps_the_rules_that_an_admin_has_changed() {
    let rules = "game.rules { a = 1, b = 1, c = 1 } function game.changed(room) print(room.rules.a, room.rules.b) end";
    let mut played = with_a_hero(rules);
    assert_eq!(played.step(&[Entry::Rules { changes: "a = 5\nb = 5\nc = 5\n".into() }]).printed, ["5\t5"]);
    let next = version("coins = 'int'", &rules.replace("b = 1, c = 1", "b = 2"))
        .replace("game {}", "game { size = vector.one * 16 }");
    assert_eq!(played.step(&[Entry::Reload { rules: rules_of(&next), may_drop: false }]).printed, ["5\t2"]);
    played.step(&[]);
}

#[test]
fn a_start_that_failed_runs_again_once_it_is_mended() {
    let start = |end: &str| format!("{HEAD} function game.start(room) room:spawn('dot', vector.one) {end} end");
    let mut played = Played::of(&start("error('no')"));
    played.step(&[]);
    for mended in ["", "print(2)"] {
        reload(&mut played, &start(mended), false).unwrap();
        assert_eq!(played.room.bodies().len(), 1);
    }
}

#[test]
fn a_trial_fails_on_a_new_error_but_not_on_one_that_the_room_has_already() {
    let played = with_a_hero("function game.left() error('old') end");
    let trial = |more, snapshot: Option<&[u8]>| {
        try_reload(&played.games, &played.spec, snapshot, &rules_of(&version("coins = 'int'", more)), false)
    };
    let snapshot = played.room.snapshot();
    assert_eq!(trial("function game.left() error('still') end", Some(&snapshot)), Ok(()));
    assert_has(&trial("function game.tick() error('new') end", Some(&snapshot)).unwrap_err(), &["game.luau:1: new"]);
    assert_has(&trial("function game.start() error('new') end", None).unwrap_err(), &["game.luau:1: new"]);
}
