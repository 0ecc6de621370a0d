use super::*;

#[test]
fn a_script_declares_only_so_much() {
    let cases = [
        ("for i = 1, 256 do game.kind(`k{i}`, {}) end", "256 allowed"),
        ("for i = 1, 63 do game.room_fields { [`f{i}`] = 'int' } end", "62 allowed"),
        ("for i = 1, 257 do game.timer(`t{i}`, print) end", "at most 256"),
        ("for i = 1, 65 do game.command(`c{i}`, {}, print) end", "limit is 64"),
        ("local all = {} for i = 1, 257 do all[`s{i}`] = print end game.states('dot', 's1', all)", "256 states"),
        ("while true do game.rules {} end", "4096 declarations"),
        ("local t = 'int' for _ = 1, 9 do t = { list = t } end game.room_fields { deep = t }", "8 deep"),
        ("game.kind('far', { wakes = 257 })", "0 to 256"),
    ];
    for (body, expected) in cases {
        assert_has(&load_error(body), &[expected]);
    }
}

#[test]
fn a_games_files_are_only_so_large_and_so_deep() {
    assert_has(&load_error(&" ".repeat(2 << 20)), &["2 MiB"]);
    let noise =
        String::from_iter((0..90_000_u64).map(|n| format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&n.to_le_bytes()))));
    assert_has(&load_error(&format!("-- {noise}")), &["900 KiB"]);
    let chain = Vec::from_iter((0..40).map(|n| (format!("m{n}.luau"), format!("return require('./m{}')", n + 1))));
    let mut files = Vec::from_iter(chain.iter().map(|(name, text)| (name.as_str(), text.as_bytes())));
    files.push(("game.luau", b"require('./m0')"));
    assert_has(&Package::from_files("test", &files).unwrap_err().to_string(), &["32 deep"]);
    assert_has(
        &Package::from_bytes(&vec![0; vivarium_script::MAX_PACKAGE_BYTES + 1]).unwrap_err().to_string(),
        &["16 MiB"],
    );
}

#[test]
fn a_handler_keeps_only_so_much() {
    let cases = [
        ("room:after(1, 't', string.rep('a', 17000))", "16 KiB"),
        ("room:after(1, 't', table.unpack(table.create(17, 1)))", "16 arguments"),
        ("room:send(player, 'cave', string.rep('a', 17000))", "16384 bytes"),
        ("for i = 1, 1001 do player.progress[`n{i}`] = 1 end", "1000 numbers"),
        ("room:spawn('book', vector.one, { text = string.rep('a', 62000) })", "60 KiB"),
        ("room:spawn('dot', vector.one, { size = 33 })", "0 to 32"),
        ("player:show { text = string.rep('a', 5000) }", "4096 bytes"),
    ];
    for (body, expected) in cases {
        let declarations = "game.timer('t', print) game.kind('book', { fields = { text = { 'text', max = 65000 } } })";
        let mut played = Played::new(&format!("{declarations} function game.joined(room, player) {body} end"));
        assert_has(errors(&played.join())[0], &["game.luau:2:", expected]);
    }
}

#[test]
fn a_room_has_only_so_many_bodies() {
    let mut played = Played::new(
        "game.kind('rock', {}) function game.tick(room) for _ = 1, 10000 do room:spawn('rock', room:free_spot()) end end",
    );
    let failed_at =
        (1..20).find(|_| errors(&played.room.step(&[]).unwrap()).iter().any(|error| error.contains("100000 bodies")));
    assert_eq!(failed_at, Some(11));
}

#[test]
fn a_tick_fires_and_prints_and_reports_only_so_much() {
    let mut played = Played::new(
        "game.room_fields { fired = 'int' }
        game.timer('t', function(room, n) print(n) room.fired += 1 assert(n > 10, `timer {n}`) end)
        function game.start(room) for n = 1, 2500 do room:after(0, 't', n) end end
        function game.tick(room) if room.tick > 2 then print(room.fired) end end",
    );
    played.step(&[]);
    let outcome = played.step(&[]);
    assert_eq!((outcome.printed.len(), errors(&outcome).len()), (101, 4));
    assert_eq!(played.step(&[]).printed[0], "2001");
    assert_eq!(played.step(&[]).printed, ["2490"]);
}
