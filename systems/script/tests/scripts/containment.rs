use super::*;

#[test]
fn nothing_reaches_outside() {
    let names = "io, os, debug, coroutine, buffer, loadstring, getfenv, setfenv, collectgarbage, gcinfo, newproxy, _G, math.randomseed, string.dump";
    assert!(printed(&format!("print({names})")).split('\t').all(|value| value == "nil"));
    let bytecode = mlua::chunk::Compiler::new().compile(HEAD).unwrap();
    assert!(Package::from_files("test", &[("game.luau", &bytecode)]).is_err());
}

#[test]
fn loops_and_hogs_hit_a_limit_that_pcall_cannot_catch_and_change_nothing() {
    let hogs = [
        ("while true do end", "steps"),
        ("while true do pcall(function() while true do end end) end", "steps"),
        ("xpcall(function() while true do end end, function() while true do end end)", "steps"),
        ("string.find(string.rep('a', 40), string.rep('a*', 40) .. 'b')", "steps"),
        ("string.find(string.rep('a', 1e6), string.rep('a', 5e5) .. 'b', 1, true)", "steps"),
        ("table.move({}, 1, 2e9, 1)", "steps"),
        ("local t = table.create(1e5, 1) while true do table.insert(t, 1, 1) end", "steps"),
        ("local t = table.create(1e5, 1) while true do table.sort(t) end", "steps"),
        ("while true do room:spawn('dot', vector.one) end", "steps"),
        ("local s = 'ab' while true do s ..= s end", "memory"),
        ("pcall(string.rep, 'a', 1e9)", "memory"),
        ("local t = {} while true do table.insert(t, table.create(1000)) end", "memory"),
    ];
    for (hog, limit) in hogs {
        let mut played = Played::new(&format!(
            "game.command('go', {{}}, function(room) room:spawn('dot', room:free_spot())\n{hog} end)"
        ));
        played.join();
        let outcome = played.command("go");
        assert_eq!(outcome.overruns.len(), 1, "{hog}");
        assert_has(errors(&outcome)[0], &["game.luau:3:", limit]);
        assert_eq!(played.room.bodies(), []);
    }
    assert_has(&load_error("while true do end"), &["game.luau:2:", "steps"]);
}

#[test]
fn deep_values_and_deep_calls_are_errors() {
    assert_has(&error_in_start("local function f() return 1 + f() end f()"), &["stack overflow"]);
    assert_has(&error_in_start("local function f() string.gsub('a', 'a', f) end f()"), &["stack overflow"]);
    assert_has(&error_in_start("local t = {} t[1] = t room:spawn('dot', vector.one).bag = t"), &["holds itself"]);
    assert_has(
        &error_in_start("local t = {} for _ = 1, 20 do t = { t, t, t } end room:spawn('dot', vector.one).bag = t"),
        &["parts"],
    );
    for deep in [
        format!("x = {}1{}", "(".repeat(100_000), ")".repeat(100_000)),
        format!("x = {}1", "y + ".repeat(100_000)),
        format!("x = y{}", ".y".repeat(100_000)),
    ] {
        assert_has(&load_error(&deep), &["game.luau:2:"]);
    }
}

#[test]
fn a_failed_handler_leaves_the_room_as_if_it_had_not_been_called() {
    let source = |end: &str| {
        format!("game.timer('t', function() end) game.room_fields {{ total = 'int' }}
        function game.joined(room, player) room:spawn('dot', room:free_spot(), {{ owner = player }}) room:spawn('dot', vector.one) end
        local function trade(room, player)
            local dot = player.body
            dot.n += math.random(9) table.insert(dot.bag, 1) dot:go_to(room:free_spot()) dot.hidden = true dot.team = 2
            room:bodies('dot')[2]:despawn() room:spawn('dot', vector.one) room:after(1, 't') room.total = 5
            player.score = 3 player.progress.gold += 1 player:show {{ title = 'Hello' }} room:tell('news') room:finish({{ player }}, 'won')
            room:send(player, 'elsewhere')
            {end}
        end
        game.command('go', {{}}, trade) game.command('idle', {{}}, function() end)")
    };
    for end in ["error('no')", "table.insert(dot.bag, 'text')", "while true do end"] {
        let [mut failing, mut idle] = [(); 2].map(|()| Played::new(&source(end)));
        failing.join();
        idle.join();
        let outcome = failing.command("go");
        assert_eq!(outcome.events.len(), 1, "{:?}", outcome.events);
        assert_eq!(outcome.hash, idle.command("idle").hash);
    }
    let mut whole = Played::new(&source(""));
    whole.join();
    assert_eq!(whole.command("go").departures, [PlayerId(1)]);
    assert_eq!(whole.fields()[0]["bag"], serde_json::json!([1]));
}

#[test]
fn a_loop_in_each_of_many_creatures_is_cut_once_a_tick_and_players_are_still_served() {
    let mut played = Played::new(
        "function game.start(room) for _ = 1, 500 do room:spawn('dot', vector.one) end end
        for _ = 1, 8 do game.every(0, function() while true do end end) end
        game.think('dot', function() while true do end end)
        function game.tick(room) room:bodies('dot')[1].n += 1 end",
    );
    assert_eq!(played.step(&[]).overruns.len(), 9);
    assert_eq!(played.fields()[0]["n"], 1);
}

#[test]
fn a_repeat_obeys_the_log_and_is_still_bounded() {
    let mut played = Played::new("function game.start(room) room:spawn('dot', vector.one) end");
    let outcome = played
        .room
        .repeat(&[Entry::Overrun { call: 0, message: "game.luau:2: cut".into(), stack: String::new() }])
        .unwrap();
    assert_eq!(errors(&outcome), ["game.luau:2: cut"]);
    assert_eq!(played.room.bodies(), []);
    let mut liar = Played::new("function game.tick() while true do end end");
    assert_eq!(liar.room.repeat(&[]).unwrap().overruns.len(), 1);
}

#[test]
fn an_error_has_its_stack() {
    let mut played = Played::new(
        "local function inner() error({}) end\nlocal function outer() inner() end\nfunction game.joined() outer() end",
    );
    let Event::ScriptError { handler, message, stack } = &played.join().events[1] else { panic!("it fails") };
    assert_eq!(
        [handler, message, stack],
        ["joined", "game.luau:2: table", "game.luau:2 in inner\ngame.luau:3 in outer\ngame.luau:4 in joined"]
    );
}

#[test]
fn a_room_has_limits_on_its_state_its_news_and_its_heaps() {
    let mut played = Played::new("game.kind('book', { fields = { text = { 'text', max = 60000 } } })
        function game.tick(room) for _ = 1, 10 do room:spawn('book', vector.one, { text = string.rep('a', 60000) }) end end");
    let refusal = (0..60).find_map(|_| errors(&played.room.step(&[]).unwrap()).first().map(|error| error.to_string()));
    assert_has(&refusal.unwrap(), &["32 MiB"]);
    assert_has(&error_in_start("for _ = 1, 20000 do room:tell('a') end"), &["10000 lines"]);
    assert_has(&error_in_start("room:tell(string.rep('a', 201))"), &["show a panel"]);
    assert_has(&error_in_start("room:spawn('dot', vector.one / 0)"), &["must be a vector within"]);
    let mut heap = Played::new(
        "function game.start(room) for _ = 1, 1000 do room:spawn('dot', vector.one) end end game.touch('dot', 'dot', print)",
    );
    assert_has(errors(&heap.step(&[]))[0], &["200000 pairs"]);
}
