//! Makes scripts that give the API the wrong things. Random bytes seldom get past Luau's parser.

/// What goes in place of each `_`. Where a name is not in scope, it is nil.
pub const VALUES: &[&str] = &[
    "nil",
    "true",
    "0",
    "1",
    "-1",
    "0.5",
    "65536",
    "2^31",
    "-2^31",
    "2^53",
    "-2^63",
    "1e308",
    "1e-320",
    "1/0",
    "-1/0",
    "0/0",
    "''",
    "'hero'",
    "'later'",
    "'hunt'",
    "'int'",
    "'\\255\\0'",
    "'../x'",
    "string.rep('é', 40000)",
    "vector.zero",
    "vector.create(5, 5)",
    "vector.create(0/0, 1/0)",
    "vector.create(-3e38, 3e38)",
    "vector.create(8e6, -8e6)",
    "room",
    "hero",
    "beast",
    "gone",
    "player",
    "content",
    "print",
    "buffer.create(4)",
    "newproxy and newproxy(true)",
    "{}",
    "{ player, 1 }",
    "{ [1e9] = 1, [true] = {} }",
    "{ [{}] = 1, [{}] = 2 }",
    "table.create(5000, 1)",
    "{ position = vector.create(9e6, 0), size = vector.create(1e30, -1), number = 1 }",
    "(function() local t = {} t[1] = t t.list = t t.record = { t = t } return t end)()",
    "(function() local t = {} for i = 1, 500 do t = { t } end return t end)()",
    "(function() local t = { 1 } for i = 1, 40 do t = { t, t } end return t end)()",
    "setmetatable({}, { __index = error, __len = error, __iter = error, __tostring = error })",
    "setmetatable({}, { __index = function() hero:despawn() return 1 end, __tostring = function() return room:count('hero') end })",
    "function() return 'nowhere', {} end",
];

/// What a handler can do.
pub const STATEMENTS: &[&str] = &[
    "room:spawn(_, _)",
    "room:spawn('hero', _, _)",
    "room:spawn('beast', hero.position, { size = _, velocity = _ })",
    "room:spawn('puff', hero.position, { [_] = _ })",
    "room:bodies(_)",
    "room:count(_)",
    "room:near('hero', _, _, _)",
    "room:nearest('beast', _, _)",
    "room:free_spot(_, _)",
    "room:is_wall(_)",
    "room:can_see(_, _)",
    "room:objects(_)",
    "room:object(_)",
    "room:object_at('place', _)",
    "room:after(_, 'later', _)",
    "room:after(0, _)",
    "room:cancel(_)",
    "room:score(_, _)",
    "room:tell(_)",
    "room:death(player, _, _)",
    "room:finish(_, 'why')",
    "room:finish({ _ }, _)",
    "room:send(player, 'there', _)",
    "room:send(_, _)",
    "room.number = _",
    "room.body = _",
    "room[_] = _",
    "room.rules[_] = _",
    "room.spawn(_, 'hero', _)",
    "hero.position = _",
    "hero.velocity = _",
    "beast.velocity = _",
    "hero.size = _",
    "hero.speed = _",
    "beast.speed = _",
    "hero.owner = _",
    "beast.owner = _",
    "hero.team = _",
    "hero.hidden = _",
    "beast.state = _",
    "hero.number = _",
    "hero.text = _",
    "hero.point = _",
    "hero.body = _",
    "hero.player = _",
    "hero.choice = _",
    "hero.list = _",
    "hero.record = { number = _, text = _ }",
    "hero[_] = _",
    "gone[_] = _",
    "print(hero[_], _)",
    "beast:go_to(_)",
    "hero.despawn(_)",
    "hero:distance_to(_)",
    "hero:position_at(_)",
    "player.team = _",
    "player.score = _",
    "player.camera = _",
    "player.progress[_] = _",
    "player.progress.gold = _",
    "player.list = { _ }",
    "player:show(_)",
    "player:show { title = _, rows = { { label = 'a', icon = _, number = _ } } }",
    "player:show { buttons = { { label = _, command = _ } } }",
    "player:tell(_) player:refuse(_)",
    "player:mint(_, _)",
    "player:mint('hero', { gold = _, { asset = 'sword', properties = _ } })",
    "player:burn('hero', { _, [_] = 1 })",
    "player:award('hero', _, _)",
    "player:give(_, _)",
    "print(player:count(_), player:item(_), player:has_space(_))",
    "player:alter(1, _) player:bind(_, _)",
    "player:propose(_) player:offer(_) player:confirm(_)",
    "player:collect(_)",
    "player:send_mail('ada', _, _, 'later', _)",
    "player:list({ sword = 1 }, _, _, _)",
    "player:search({ text = _, after = _, count = _ }, 'later')",
    "player:buy(_, _) player:withdraw(_)",
    "player:purchase('hero', _, _)",
    "player:ranking('hero', _, 'later') player:submit('hero', _)",
    "player:invite(_) player:accept(_) player:expel(_)",
    "player.kept = _",
    "room:write('hero', _, _, _) room:read('hero', 'key', 'later')",
    "room:send_party(player, 'there', nil, { line = _ })",
    "room:send(player, 'there', nil, { instance = { goal = _ } })",
    "error(_, _)",
    "hero.number = math.random(_, _)",
    "hero.text = tostring(_) .. string.format('%*', _)",
    "for key in _ do hero.text = type(key) end",
    "module.kept = _ require(_) vivarium.content(_)",
];

/// What a script can do as it loads.
pub const DECLARATIONS: &[&str] = &[
    "game.kind(_, _)",
    "game.kind('new', { size = _ })",
    "game.kind('new', { speed = _, solid = _ })",
    "game.kind('new', { wakes = _ })",
    "game.kind('new', { lasts = _ })",
    "game.kind('new', { sprite = _, colour = _ })",
    "game.kind('new', { sprite = { picture = 'tiles.png', frame = _, size = _ } })",
    "game.kind('new', { sprite = { picture = 'tiles.png', animations = { { first = _, count = _, rate = _ } } } })",
    "game.kind('new', { bars = { { field = _ } }, label = _ })",
    "game.room_fields { new = _ }",
    "game.room_fields { new = { 'int', min = _, max = _ } }",
    "game.player_fields { new = { 'text', default = _, max = _ } }",
    "game.room_fields { new = { list = _, min = _ } }",
    "game.room_fields { new = { record = _, choice = _ } }",
    "game.rules { new = { default = _, min = _ } }",
    "game.command('new', _, print)",
    "game.near('hero', 'beast', _, print)",
    "game.touch(_, 'hero', print)",
    "game.every(_, print)",
    "game.think('hero', _)",
    "game.states('hero', _, { hunt = _ })",
    "game.migrate(_, _)",
    "game.asset('new', { stack = _, icon = _ })",
    "game.leaderboard('new', { keep = _, progress = _ })",
    "game.record('new', _)",
    "game.player_fields { new = { 'int', saved = 'account', version = _ } }",
    "game.left = _",
    "vivarium.game(_)",
];

/// Puts values in place of the holes, in order.
pub fn filled<'a>(template: &str, mut values: impl Iterator<Item = &'a str>) -> String {
    let mut code = String::new();
    for (at, letter) in template.char_indices() {
        let is_in_name = template[..at].ends_with(|before: char| before.is_alphanumeric());
        match letter {
            '_' if !is_in_name => code.extend(["(", values.next().unwrap_or("nil"), ")"]),
            _ => code.push(letter),
        }
    }
    code
}

/// A handler that runs at every tick while there is a player. If it catches the errors of its statements, their changes last.
pub fn handler(statements: &[String], catches: bool) -> String {
    let body = String::from_iter(statements.iter().map(|statement| match catches {
        true => format!("pcall(function() {statement} end)\n"),
        false => format!("do {statement} end\n"),
    }));
    format!(
        "game.every(1 / 30, function(room)
local player, hero, beast = room:players()[1], room:bodies('hero')[1], room:bodies('beast')[1]
if not player then return end
local gone = room:spawn('puff', vector.one)
gone:despawn()
{body}end)\n"
    )
}

/// Each five bytes choose where a line goes, its template, and three values.
pub fn generate(bytes: &[u8]) -> String {
    let mut code = String::new();
    let mut statements = Vec::new();
    for &[place, template, ref values @ ..] in bytes.as_chunks::<5>().0.iter().take(32) {
        let values = values.iter().map(|value| VALUES[usize::from(*value) % VALUES.len()]);
        if place == u8::MAX {
            code.extend([&filled(DECLARATIONS[usize::from(template) % DECLARATIONS.len()], values), "\n"]);
            continue;
        }
        statements.push(filled(STATEMENTS[usize::from(template) % STATEMENTS.len()], values));
        if place % 4 == 0 {
            code += &handler(&std::mem::take(&mut statements), place % 8 == 0);
        }
    }
    code + &handler(&statements, true)
}
