//! Saved fields, goods and requests, with each tick made again in a copy that was restored just before it.

use super::reloading::reload;
use super::*;
use vivarium_sim::{Asked, Departing, MemoryStore, Place};
use vivarium_world::{Action, Answer, Belongings, Goods, Letter, LetterKind, Mailbox, Scope, StoredRecord};

const ANN: PlayerId = PlayerId(1);
const GOODS: &str = "game.asset('gold', { currency = true }) game.asset('gem', {})
    game.economy { sources = { 'luck' }, sinks = { 'fire' }, market = { currency = 'gold' } }";

fn saved(version: u32, json: &str) -> StoredRecord {
    StoredRecord { version, json: json.into() }
}

impl Played {
    /// Seats the character 7, which has these belongings.
    fn bring(&mut self, belongings: Belongings) -> Outcome {
        let user = UserId(7);
        self.step(&[
            Entry::Join { user, name: "Ann".into(), role: Role::Player },
            Entry::Character { user, character: Some(7), progress: Some(Default::default()) },
            Entry::Belongings {
                user,
                character: Some(7),
                belongings: Belongings { item_ids: 100..10_000, ..belongings }.into(),
            },
        ])
    }

    fn bring_record(&mut self, name: &str, stored: StoredRecord) -> Outcome {
        self.bring(Belongings {
            records: [(Scope::Character, [(name.into(), stored)].into())].into(),
            ..Belongings::default()
        })
    }

    fn unsaved(&self) -> Vec<(&str, u32, &str)> {
        let records = self.room.persistent().unwrap().unsaved_records();
        records.map(|(_, (_, name), _, stored)| (&**name, stored.version, &*stored.json)).collect()
    }

    fn actions(&self) -> Vec<&Action> {
        let journal = self.room.persistent().unwrap().journal().values();
        journal
            .filter_map(|request| if let Asked::Action(action) = &request.asked { Some(action) } else { None })
            .collect()
    }

    fn count(&self, asset: &str) -> i64 {
        self.room.persistent().unwrap().count(ANN, asset)
    }
}

fn refusals(outcome: &Outcome) -> Vec<&str> {
    let reasons = outcome.events.iter().filter_map(|event| match event {
        Event::Refused { reason } | Event::NotAdmitted { reason } => Some(&**reason),
        _ => None,
    });
    reasons.collect()
}

fn with_rank(declared: &str, more: &str) -> String {
    format!("{HEAD}\ngame.player_fields {{ rank = {{ {declared}, saved = 'character' }} }} {more}")
}

const TIMES_TEN: &str =
    "game.migrate('player.rank', function(room, player, old, version) player.rank = old * 10 + version end)";

#[test]
fn an_older_record_is_migrated_once_when_its_character_comes() {
    for (stored, unsaved) in [(saved(1, "4"), vec![("rank", 2, "41")]), (saved(2, "41"), vec![])] {
        let mut played = Played::of(&with_rank("'int', version = 2", TIMES_TEN));
        played.bring_record("rank", stored);
        assert_eq!(played.unsaved(), unsaved);
    }
}

#[test]
fn a_record_that_cannot_be_read_is_left_as_it_is_and_its_character_turned_away() {
    let failing = "game.migrate('player.rank', function(room, player) player.rank = 5 error('oh') end)";
    let cases =
        [("", saved(3, "4"), "version 3"), ("", saved(2, "\"high\""), "does not fit"), (failing, saved(1, "4"), "oh")];
    for (more, stored, why) in cases {
        let mut played = Played::of(&with_rank("'int', version = 2", more));
        let outcome = played.bring_record("rank", stored);
        assert_has(errors(&outcome)[0], &[why]);
        assert_has(refusals(&outcome)[0], &["cannot read"]);
        assert!(played.unsaved().is_empty() && played.room.roster().count() == 0);
    }
}

#[test]
fn a_reload_migrates_those_who_play_and_reads_what_it_newly_saves() {
    let mut played = Played::new("");
    played.bring_record("rank", saved(1, "4"));
    reload(&mut played, &with_rank("'int'", ""), false).unwrap();
    assert_eq!(played.unsaved(), []);
    reload(&mut played, &with_rank("'int', version = 2", TIMES_TEN), false).unwrap();
    assert_eq!(played.unsaved(), [("rank", 2, "41")]);
    reload(&mut played, &with_rank("'int', version = 2, max = 99", TIMES_TEN), false).unwrap();
    assert_eq!(played.unsaved(), [("rank", 2, "41")]);
    assert_has(&reload(&mut played, &with_rank("'int'", ""), false).unwrap_err(), &["go back from version 2"]);
}

#[test]
fn what_a_reload_changes_is_not_taken_for_saved_by_the_cut_before_it() {
    let mut played = Played::of(&with_rank("'int'", ""));
    played.bring_record("rank", saved(1, "4"));
    let rules = spec_of(&package(&with_rank("'int', version = 2", TIMES_TEN)).unwrap()).rules;
    played.step(&[Entry::Reload { rules, may_drop: false }, Entry::Saved { tick: played.room.tick() }]);
    assert_eq!(played.unsaved(), [("rank", 2, "41")]);
}

#[test]
fn a_handler_that_fails_or_hits_a_limit_leaves_no_goods_and_no_request() {
    for ending in
        ["error('no')", "while true do end", "player:deny('no')", "pcall(player.deny, player, 'no') error('other')"]
    {
        let work = "player:mint('luck', { gold = 5, gem = 2 }) player:list({ gem = 1 }, 9) player.rank = 3";
        let command = format!("{GOODS} game.command('go', nil, function(room, player) {work} {ending} end)");
        let mut played = Played::of(&with_rank("'int'", &command));
        played.bring_record("rank", saved(1, "1"));
        let before = played.room.persistent().unwrap().belongings(ANN);
        let outcome = played.command("go");
        assert_eq!(errors(&outcome).is_empty(), ending == "player:deny('no')", "{ending}");
        assert_eq!(refusals(&outcome).len(), usize::from(errors(&outcome).is_empty()), "{ending}");
        assert_eq!(played.room.persistent().unwrap().belongings(ANN), before);
        assert!(played.actions().is_empty() && played.unsaved().is_empty());
    }
}

#[test]
fn a_letter_that_is_collected_but_not_yet_saved_is_not_offered_again() {
    let mut played = Played::new(&format!(
        "{GOODS} function game.mailed(room, player) for _, letter in player.mail do player:collect(letter.id) end end"
    ));
    let letter =
        |id, kind| Letter { id, kind, from: String::new(), text: String::new(), goods: Goods::stack("gold", 5) };
    let mailbox = |letters: &[Letter]| Mailbox { letters: letters.into(), tokens: 0, stamp: letters.len() as u64 };
    let mut letters = vec![letter(1, LetterKind::Sold)];
    played.bring(Belongings { mailbox: mailbox(&letters), ..Belongings::default() });
    for (next, gold) in
        [(letter(2, LetterKind::Sold), 10), (letter(3, LetterKind::Demand), 5), (letter(4, LetterKind::Award), 10)]
    {
        letters.push(next);
        played.step(&[Entry::Mailbox { character: 7, mailbox: mailbox(&letters) }]);
        assert_eq!(played.count("gold"), gold);
    }
    assert_eq!(played.actions().len(), 4);
    assert_eq!(played.actions()[2], &Action::Surrender { character: 7, letter: 3, goods: Goods::stack("gold", 5) });
}

#[test]
fn an_answer_is_heard_once_and_only_an_answer_ends_its_request() {
    let mut played = Played::new(&format!(
        "{GOODS} game.answer('heard', function(room, player, answer, word) print(player, answer.listing, word) end)
        game.command('go', nil, function(room, player) player:list(player:mint('luck', {{ gem = 1 }}), 9, 'heard', 'kept') end)"
    ));
    played.bring(Belongings::default());
    played.command("go");
    played.step(&[Entry::Saved { tick: played.room.tick() }]);
    assert!(matches!(played.actions()[..], [Action::List { .. }]));
    let answer = Entry::Answer { request: 2, answer: Answer::Listed(55) };
    assert_eq!(played.step(&[answer.clone(), answer.clone()]).printed, ["Ann\t55\tkept"]);
    assert!(played.step(&[answer]).printed.is_empty() && played.actions().is_empty());
}

#[test]
fn a_games_own_record_is_migrated_when_it_is_read() {
    let mut played = Played::new(
        "game.record('king', { record = { name = 'text', seat = 'point' }, version = 2 })
        game.migrate('record.king', function(room, _, old, version) return { name = old .. version, seat = vector.one } end)
        game.answer('read', function(room, _, answer) print(answer.value.name, answer.value.seat.x, answer.revision) end)
        function game.start(room) room:read('king', 'north', 'read') end",
    );
    played.step(&[]);
    let answer = Answer::Record { record: Some(saved(1, "\"Olaf\"")), revision: 8 };
    assert_eq!(played.step(&[Entry::Answer { request: 1, answer }]).printed, ["Olaf1\t1\t8"]);
}

#[test]
fn a_player_who_is_sent_on_at_admission_is_never_heard_of() {
    let mut played = Played::new(
        "function game.admit(room, player) if room.line > 1 then room:send(player, 'town.1') end end
        function game.joined() print('joined') end function game.left() print('left') end
        function game.tick(room) assert(#room:players() == 0 and room.name ~= 'town') end",
    );
    played.step(&[Entry::Place(Place { room: "town.2".into(), family: "town".into(), line: 2 })]);
    let outcome = played.bring(Belongings::default());
    assert!(outcome.printed.is_empty() && outcome.departures == [ANN] && errors(&outcome).is_empty());
    assert_eq!(played.room.seat::<Departing>(ANN).unwrap().room(), "town.1");

    let user = UserId(7);
    let luggage = vivarium_sim::Luggage { from: "town.2".into(), seat: (1, ANN), bytes: Default::default() };
    let join = Entry::Join { user, name: "Ann".into(), role: Role::Player };
    let outcome = played.step(&[Entry::Leave { player: ANN }, join, Entry::Returned { user, luggage }]);
    assert!(outcome.printed.is_empty() && played.room.roster().count() == 0);
    assert_has(refusals(&outcome)[0], &["town.1 is full"]);
}

#[test]
fn a_character_returns_to_its_last_room_but_may_change_its_line() {
    let source = "local game = vivarium.game { returns_to_last_room = true }";
    for (last, goes_to) in [("field", Some("field.3")), ("town", None)] {
        let mut played = Played::of(source);
        played.step(&[Entry::Place(Place { room: "town".into(), family: "town".into(), line: 1 })]);
        played
            .bring_record("vivarium:place", saved(1, &format!(r#"{{"room":"{last}.3","family":"{last}","line":3}}"#)));
        assert_eq!(played.room.seat::<Departing>(ANN).map(Departing::room), goes_to);
        assert_eq!(played.unsaved().len(), usize::from(goes_to.is_none()));
    }
}

#[test]
fn a_player_can_have_only_so_much_waiting_for_the_store() {
    let mut played = Played::new(&format!(
        "{GOODS} game.answer('none', print)
        game.command('ask', 'int', function(room, player, count) for _ = 1, count do player:search({{}}, 'none') end end)
        game.command('earn', 'int', function(room, player, count) for _ = 1, count do player:mint('luck', {{ gold = 1 }}) end end)"
    ));
    played.bring(Belongings::default());
    let mut store = MemoryStore::default();
    for (line, is_refused) in
        [("ask 21", true), ("ask 20", false), ("ask 1", true), ("earn 1980", false), ("earn 1", true)]
    {
        assert_eq!(refusals(&played.command(line)).len(), usize::from(is_refused), "{line}");
    }
    played.step(&store.save(&played.room));
    assert_eq!(refusals(&played.command("earn 1")), [""; 0]);
    assert_has(refusals(&played.command("ask 5"))[0], &["too much at once"]);
    assert_eq!(played.count("gold"), 1981);
}

#[test]
fn goods_and_records_are_only_so_large() {
    let long = "string.rep('x', 1025)";
    let cases = [
        (format!("player:mint('luck', {{ {{ asset = 'gem', properties = {{ {long} }} }} }})"), "up to 1024 bytes"),
        ("player:mint('luck', { gold = 1e12 }) player:mint('luck', { gold = 1 })".into(), "bag is full"),
        ("player:mint('luck', { gem = 1e12 })".into(), "bag is full"),
        ("player:award('luck', { gem = 33 }, '')".into(), "at most 32"),
        (format!("player:send_mail('Bob', {long})"), "up to 1000 bytes"),
        ("player:search({ count = 51 }, 'none')".into(), "from 1 to 50"),
        (format!("room:read('big', {long}, 'none')"), "up to 200 bytes"),
        ("room:write('big', '', table.create(30000, { a_long_name = true }))".into(), "256 KiB"),
    ];
    for (work, why) in cases {
        let mut played = Played::new(&format!(
            "{GOODS} game.answer('none', print) game.record('big', {{ list = {{ record = {{ a_long_name = 'flag' }} }}, max = 30000 }})
            function game.joined(room, player) {work} end"
        ));
        let outcome = played.bring(Belongings::default());
        assert_has(&[errors(&outcome), refusals(&outcome)].concat().concat(), &[why]);
    }
}

#[test]
fn mistakes_in_declaring_what_lasts_are_named() {
    let cases = [
        ("game.room_fields { gold = { 'int', saved = 'character' } }", "only a player's field"),
        ("game.player_fields { foe = { 'body', saved = 'character' } }", "no body"),
        ("game.player_fields { gold = { 'int', version = 2 } }", "is not `saved`"),
        ("game.asset('a b', {})", "letters, digits"),
        ("game.asset('gem', {}) game.asset('gem', {})", "already"),
        ("game.asset('gem', {}) game.player_fields { bag = 'int' }", "another name"),
        ("game.asset('gem', {}) game.economy { market = { currency = 'gem' } }", "must be a currency"),
        ("game.economy { slots = 1001 }", "from 0 to 1000"),
        ("for n = 1, 65 do game.asset(`coin{n}`, { currency = true }) end", "at most 64"),
        ("game.leaderboard('best', { keep = 'most' })", "\"latest\""),
    ];
    for (body, why) in cases {
        assert_has(&load_error(body), &[why]);
    }
}

#[test]
fn a_field_can_have_the_name_of_what_a_game_does_not_use() {
    let mut played = Played::new(
        "game.player_fields { mail = 'int', count = 'int' }
        function game.joined(room, player) player.count += 2 print(player.mail, player.count, player:count('gold')) end",
    );
    assert_eq!(played.join().printed, ["0\t2\t0"]);
}
