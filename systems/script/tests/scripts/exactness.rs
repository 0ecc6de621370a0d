use super::*;

#[test]
fn tables_are_iterated_in_order_of_key() {
    let table = "local a, b = room:spawn('dot', vector.one), room:spawn('dot', vector.one)
        local t = { 'x', zebra = 1, apple = 1, [b] = 1, [a] = 1, [true] = 1, [-2] = 1 } local keys = {}";
    for source in ["t", "pairs(t)", "next, t", "(function(...) return ... end)(pairs(t))"] {
        let body = format!(
            "{table} for key in {source} do table.insert(keys, tostring(key)) end print(table.concat(keys, ','))"
        );
        assert_eq!(printed(&body), "-2,1,apple,zebra,true,dot 2,dot 3");
    }
    assert_eq!(printed("print(next({ b = 1, a = 2 })) print(next({}))"), "a\t2\nnil");
    for body in ["for _ in { [{}] = 1, [{}] = 2 } do end", "next({ [print] = 1 })"] {
        assert_has(&error_in_start(body), &["game.luau:2: a table whose keys are tables"]);
    }
    assert_eq!(
        printed("for i in setmetatable({}, { __iter = function() return ipairs({ 5, 6 }) end }) do print(i) end"),
        "1\n2"
    );
}

#[test]
fn no_address_is_ever_shown() {
    let body =
        "local t = {} print(t, tostring(print), `{t}`, ('%*'):format(t), room, select(2, pcall(room.spawn, room, t)))";
    assert_eq!(printed(body), "table\tfunction\ttable\ttable\troom\t`kind` of `spawn` must be a text, not a table");
}

#[test]
fn powers_and_angles_come_from_one_library_whether_or_not_the_compiler_could_work_them_out() {
    let shown = printed(
        "local x = room.tick + 0.1 print(x ^ 7.3, 1.1 ^ 7.3, math.sin(1e22), math.exp(x), -2 ^ 2, 2 ^ -1, 2 ^ 3 ^ 2)",
    );
    let expected = [libm::pow(1.1, 7.3), libm::pow(1.1, 7.3), libm::sin(1e22), libm::exp(1.1), -4.0, 0.5, 512.0];
    assert_eq!(Vec::from_iter(shown.split('\t').map(|number| number.parse::<f64>().unwrap())), expected);
}

#[test]
fn a_busy_game_repeats_from_a_restore_at_every_tick() {
    let mut played = Played::of("local game = vivarium.game { size = vector.create(64, 64), rewind = 0.2 }
        game.kind('hero', { speed = 20, trail = true, fields = { coins = { 'int', max = 900 }, foe = 'body' } })
        game.kind('slime', { speed = 12, wakes = 25, fields = { coins = { 'int', max = 9 } } })
        game.kind('coin', { shape = 'square' }) game.kind('puff', { lasts = 0.1 })
        function game.start(room) for _ = 1, 300 do room:spawn('coin', room:free_spot()) end end
        function game.joined(room, player) room:spawn('hero', room:free_spot(), { owner = player }):go_to(room:free_spot()) end
        game.timer('coin', function(room, _, at) room:spawn('coin', at) end)
        game.every(0.3, function(room) room:spawn('slime', room:free_spot()) end)
        game.touch('hero', 'coin', function(room, hero, coin)
            hero.coins += 1 hero.owner.score = hero.coins hero.foe = room:nearest('slime', hero)
            room:after(math.random(), 'coin', nil, room:free_spot()) room:spawn('puff', coin) coin:despawn()
            hero:go_to(room:nearest('coin', hero, 30) or hero)
        end)
        game.touch('slime', 'slime', function(_, _, younger) younger:despawn() end)
        game.states('slime', 'idle', {
            idle = function(_, slime) if slime.state_time > 0.2 then return 'chase' end end,
            chase = { enter = function(_, slime) slime.coins = 1 end, tick = function(room, slime)
                slime:go_to(room:near('hero', slime, 40, room.tick - 3)[1] or slime)
            end },
        })");
    for tick in 0..120 {
        let outcome = match tick {
            0 | 10 | 20 => played.join(),
            90 => played.step(&[Entry::Leave { player: PlayerId(1) }]),
            _ => played.step(&[]),
        };
        assert_eq!(errors(&outcome), [""; 0]);
    }
    let fields = played.fields();
    assert!(fields.iter().any(|body| body.get("state").is_some_and(|state| state == "chase") && body["coins"] == 1));
    assert_eq!(fields.iter().filter(|body| body.contains_key("foe") && body["coins"].as_i64() > Some(5)).count(), 2);
}
