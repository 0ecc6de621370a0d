use super::*;

#[test]
fn state_outside_fields_is_refused_by_name_and_line() {
    let cases = [
        ("local count = 0\nfunction game.tick() count += 1 end", "game.luau:3: this changes `count`"),
        ("function game.tick()\ntotal = 1 end", "game.luau:3: this changes the global `total`"),
        ("local n = 0\nfunction game.tick() pcall(function()\nn = 1 end) end", "game.luau:4: this changes `n`"),
        (
            "local function ids() local last = 0 return function()\nlast += 1 end end\nlocal t = { { ids() } }\nfunction game.tick() t[1][1]() end",
            "game.luau:3: this changes `last`",
        ),
        ("local words = string.gmatch('a b', '%a') function game.tick() words() end", "an iterator"),
        ("local keys = pairs({ a = 1 }) function game.tick() keys() end", "an iterator"),
        ("local seen = setmetatable({}, { __mode = 'k' }) function game.tick() print(seen) end", "weak"),
    ];
    for (body, expected) in cases {
        assert_has(&load_error(body), &[expected]);
    }
    let mut played = Played::new("local seen = {}\nfunction game.joined(room, player)\n  seen[player] = true\nend");
    assert_has(errors(&played.join())[0], &["game.luau:4: `seen[player] = true` changes a table that is frozen"]);
    for body in [
        "math.pi = 3",
        "getmetatable('').__index = nil",
        "game.tick = nil",
        "room.rules.a = 1",
        "getmetatable(vector.one).x = 1",
        "rawset(vivarium, 1, 1)",
    ] {
        assert_has(&error_in_start(body), &["frozen"]);
    }
}

#[test]
fn locals_that_change_only_while_loading_or_within_a_call_are_fine() {
    let body = "local sum = 0 local function add(n) sum += n end add(2) add(3)
        function game.start() local calls = 0 pcall(function() calls += 1 end) print(sum, calls) end";
    assert_eq!(Played::new(body).step(&[]).printed, ["5\t1"]);
}

#[test]
fn a_misspelt_name_gets_the_nearest_one() {
    assert_has(&load_error("game.think('dto', function() end)"), &["game.luau:2:", "did you mean `dot`"]);
    assert_has(&load_error("game.kind('a', { sped = 1 })"), &["game.luau:2:", "did you mean `speed`"]);
    assert_has(&load_error("game.knid('a', {})"), &["game.luau:2:", "did you mean `kind`"]);
    assert_has(&load_error("function game.joinde() end"), &["game.luau:2:", "did you mean `joined`"]);
    assert!(load_error("\nlocal x = = 1").starts_with("game.luau:3: "));
    assert_has(&error_in_start("room:spawn('dott', vector.one)"), &["game.luau:2:", "did you mean `dot`"]);
    assert_has(&error_in_start("print(room:spawn('dot', vector.one).bga)"), &["game.luau:2:", "did you mean `bag`"]);
    assert_has(&error_in_start("room:spwan('dot', vector.one)"), &["did you mean `spawn`"]);
    assert_has(&error_in_start("room.spawn('dot', vector.one)"), &["with a colon"]);
    assert_has(&error_in_start("room:spawn('dot', vector.one).n = 1.5"), &["`n` must be a whole number", "not 1.5"]);
}

#[test]
fn a_declaration_that_would_be_ignored_or_is_wrong_is_refused_with_its_line() {
    let cases = [
        (
            "function game.start() end\nfunction game.start() end",
            "game.luau:3: the game has a handler `start` already, at game.luau:2",
        ),
        (
            "game.room_fields { hand = { record = { card = { 'int', seen_by = 'owner' } } } }",
            "game.luau:2: `card` cannot have a `seen_by`",
        ),
        ("game.room_fields { on = 'bool' }", "did you mean `flag`"),
        ("game.kind('a', { bars = { { field = 'health' } } })", "game.luau:2: the kind \"a\" uses `health`"),
        ("game.command('a', {}, print)\ngame.command('a', {}, print)", "game.luau:3: of the commands"),
        ("\n\0 function game.start() end", "game.luau:3: it has a NUL byte"),
        ("local now = os.time()", "game.luau:2: a script has no `os`"),
        ("local at = vector.one at.x = 2", "a vector cannot be changed"),
    ];
    for (body, expected) in cases {
        assert_has(&load_error(body), &[expected]);
    }
}

#[test]
fn a_field_names_a_player_until_their_leaving_has_been_handled() {
    let mut played = Played::new(
        "game.room_fields { king = 'player' } function game.joined(room, player) room.king = player end
        function game.left(room, player) print(room.king == player) end function game.tick(room) print(room.king) end",
    );
    assert_eq!(played.join().printed, ["Ann"]);
    assert_eq!(played.step(&[Entry::Leave { player: PlayerId(1) }]).printed, ["true", "nil"]);
}

#[test]
fn a_package_has_only_the_files_that_its_script_uses_and_none_from_outside() {
    let main = format!("{HEAD} local lib = require('./lib') function game.start() print(lib.price) end");
    let read = |secret: &str| {
        let files = [
            ("game.luau", main.as_bytes()),
            ("lib/init.luau", b"\xef\xbb\xbfreturn require('../items.toml').apple\r\n"),
            ("items.toml", b"[apple]\r\nprice = 3"),
            ("secrets.toml", secret.as_bytes()),
        ];
        Package::from_files("test", &files).unwrap()
    };
    let package = read("key = 1");
    assert_eq!(package.to_bytes(), read("key = 2").to_bytes());
    let package = Package::from_bytes(&package.to_bytes()).unwrap();
    let mut room = Room::new(&with_luau(Games::new()), &spec_of(&package), None).unwrap();
    assert_eq!(room.step(&[]).unwrap().printed, ["3"]);
    for path in ["../game", "/etc/passwd", "./a/../../b", ".git/config.json", "C:/a"] {
        assert_has(&load_error(&format!("require('{path}')")), &["within the game's folder"]);
    }
    assert_has(&load_error("require('./game')"), &["requires itself"]);
}
