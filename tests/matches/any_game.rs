//! Contests at games other than the duel.

use super::*;

/// Whoever has moved furthest scores most.
fn race(contest: &str, more: &str) -> String {
    format!(
        "local game = vivarium.game {{ name = 'race', tick_rate = 10 }}
        game.contest {{ {contest} }}
        game.rules {{ bonus = 0 }}
        game.kind('runner', {{ speed = 10 }})
        function game.joined(room, player)
            room:spawn('runner', room:free_spot(), {{ owner = player }})
            player.score = if player.id == 1 then room.rules.bonus else 0
            {more}
        end
        game.think('runner', function(room, runner) runner.owner.score += math.round(vector.magnitude(runner.velocity)) end)"
    )
}

fn desk_with(contest: &str, more: &str) -> Desk {
    let desk = Desk::new();
    desk.write("race/game.luau", race(contest, more));
    desk.write("stuck.wasm", test_bot("scene-loop"));
    desk
}

#[test]
fn seats_rotate_so_copies_tie_even_where_one_seat_always_wins() {
    let desk = desk_with("seats = 3, seconds = 3, rules = { bonus = 100000 }", "");
    let result = desk.json("match wanderer wanderer wanderer --game race --games 5 --replays games");
    assert_eq!((&result["game"], &result["games"], &result["steps"]), (&json!("race"), &json!(6), &json!(180)));
    assert_eq!(
        (&result["wins"], &result["points"], &result["elo"]),
        (&json!([2, 2, 2]), &json!([6.0, 6.0, 6.0]), &Value::Null)
    );
    assert_eq!(desk.lines("replay verify games", 0).len(), 6);
    assert_eq!(
        desk.json("match wanderer wanderer wanderer --game race --games 6 --threads 1")["digest"],
        result["digest"]
    );

    let pair = desk.json("match wanderer wanderer --game race --games 4 --rule bonus=0");
    assert_eq!((&pair["points"], &pair["elo"]), (&json!([2.0, 2.0]), &json!(0.0)));
}

#[test]
fn a_failed_bot_loses_for_its_team_and_its_failure_can_be_repeated() {
    let desk = desk_with("seats = 4, teams = 2, seconds = 3", "player.team = player.id % 2");
    let result = desk.json("match stuck.wasm wanderer --game race --games 2 --fuel 5000000 --replays games");
    assert_eq!((&result["wins"], &result["forfeits"]), (&json!([0, 2]), &json!([{"fuel": 2}, {}])));
    let first = &result["first_forfeits"][0]["fuel"];
    let again = desk.lines(first["repeat"].as_str().unwrap().strip_prefix("vivarium ").unwrap(), 1).remove(0);
    assert_eq!((&again["failure"]["detail"], &again["tick"]), (&first["detail"], &first["step"]));
}

#[test]
fn a_house_bot_beats_the_wanderer_at_balls_and_a_decision_is_asked_again() {
    let desk = Desk::new();
    let result = desk.json("match grazer wanderer --game balls --games 2 --rule tick_rate=5 --replays games");
    assert_eq!(result["wins"], json!([2, 0]), "{result}");
    let again = desk.json("bot ask grazer --replay games/0001-grazer-vs-wanderer.replay --tick 2 --side C");
    assert!(again["inputs"][0].as_str().unwrap().starts_with("steer "), "{again}");
}

#[test]
fn a_tournament_plays_the_named_game_with_its_own_entries_however_deep_they_are() {
    let desk = desk_with("seconds = 2", "");
    desk.write("entries/ada/ada-main/bot.wasm", house_bot("wanderer"));
    desk.write("entries/bob.wasm", house_bot("wanderer"));
    desk.write("entries/cy.wasm", house_bot("wanderer"));
    desk.write("entries/dee.wasm", house_bot("wanderer"));
    assert!(desk.run("tournament entries").err.contains("none of these is a duel bot"));
    desk.write("entries/snake.wasm", house_bot("flood"));
    let results = desk.json("tournament entries --game race --games 2 --format swiss");
    assert_eq!(
        results["left_out"],
        json!([{"entry": "snake.wasm", "reason": "snake is a bot for the duel, and not for race"}])
    );
    for row in results["standings"].as_array().unwrap() {
        assert_eq!((&row["rank"], &row["byes"], &row["games"]), (&json!(1), &json!(0), &json!(4)), "{results}");
    }
}

#[test]
fn a_game_brings_its_own_bots_and_starters() {
    let desk = desk_with("seconds = 1", "");
    desk.write("race/bots/pacer.wasm", house_bot("wanderer"));
    assert_eq!(desk.json("match pacer wanderer --game race --games 2")["bots"], json!(["pacer", "wanderer"]));
    desk.write("race/starters/python/bot.py", "# Run!");
    assert!(desk.run("bot new mine --lang python --game race").out.contains("match mine wanderer --game race"));
    assert!(desk.read("mine/bot.py") == "# Run!" && desk.read("mine/bot.toml").ends_with("game = \"race\"\n"));
}

#[test]
fn mistakes_in_a_contest_name_their_cause() {
    let cases = [
        ("", "", "match flood wanderer --game race", 2, "flood is a bot for the duel, and not for race"),
        ("", "", "match grazer flood", 2, "grazer is a bot for balls, and not for the duel: name its game with --game"),
        ("", "", "match wanderer wanderer", 2, "none of these is a duel bot"),
        ("", "", "match wanderer wanderer --game chess", 2, "there is no game \"chess\""),
        ("", "", "match flood flood flood", 2, "2 sides, so 3 bots need a tournament"),
        ("", "", "match wanderer wanderer --game race --rule bonos=1", 2, "bonos"),
        ("", "", "tournament race --rounds 3", 2, "--rounds needs --format swiss"),
        ("seats = 11", "", "", 2, "game.luau:2: a contest has 2 to 10 seats, not 11"),
        ("seats = 3, teams = 2", "", "", 2, "teams of one size"),
        ("seconds = 20000", "", "", 2, "lasts 1 to 100000 ticks"),
        ("rules = { bonos = 1 }", "", "", 2, "did you mean `bonus`"),
        ("seats = 4, teams = 2", "player.team = player.id // 3", "", 2, "give newcomers to them in turn"),
        ("seconds = 1", "error('oops')", "", 1, "the game's script has failed, first in joined"),
    ];
    for (contest, more, line, status, expected) in cases {
        let line = if line.is_empty() { "match wanderer wanderer --game race --games 2" } else { line };
        let finished = desk_with(contest, more).run(line);
        assert!(finished.status == status && finished.err.contains(expected), "{contest} {line}: {finished:?}");
    }
}
