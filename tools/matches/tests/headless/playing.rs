//! Many games, on many threads.

use super::bots::{careful, failed, games, plan, scripted, silent};
use std::fs;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use vivarium_bots::{Answer, Cause, Failure};
use vivarium_matches::{ATTEMPTS, Entrant, Episode, Format, MAX_LOG_BYTES, Match, Pairing, Plan, Sprt, Tournament};
use vivarium_snake::{Position, Side};
use vivarium_sync::Input;

fn play(plan: &Plan, first: &Entrant, second: &Entrant) -> Match {
    Match::play(plan, &[first, second], None, |_| {}).unwrap()
}

#[test]
fn each_map_is_played_from_both_sides_and_the_seed_fixes_maps_and_dice() {
    let openings = |seed| {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let noting = seen.clone();
        let spy = scripted("spy", move |told, dice| {
            let map = Position::from_notices(&told.notices).unwrap().board().to_map();
            noting.lock().unwrap().push((map, Side::of(&told.seat).unwrap(), dice.below(u64::MAX)));
            careful(told, dice)
        });
        let mut plan = plan(5, 1, None);
        plan.seed = seed;
        assert_eq!(play(&plan, &spy, &silent("silent")).pairs.0, [0, 0, 0, 0, 2]);
        seen.lock().unwrap().clone()
    };
    let games = openings(1);
    assert_eq!(games.iter().map(|game| game.1).collect::<Vec<_>>(), [Side::A, Side::B, Side::A, Side::B, Side::A]);
    assert!(games[0].0 == games[1].0 && games[1].0 != games[2].0 && games[2].0 == games[3].0);
    assert_eq!(openings(1), games);
    assert!(openings(2).iter().zip(&games).all(|(other, game)| other.0 != game.0 && other.2 != game.2));
}

#[test]
fn where_a_test_stops_and_what_it_keeps_do_not_depend_on_the_threads() {
    let clumsy = scripted("clumsy", |told, dice| match dice.chance(1, 20) {
        true => failed(Failure::Bot { cause: Cause::Trap, detail: "tripped".into() }),
        false => careful(told, dice),
    });
    let sprt = Sprt { elo0: 0.0, elo1: 60.0, alpha: 0.05, beta: 0.05 };
    let outcomes = [1, 7].map(|threads| {
        let folder = tempfile::tempdir().unwrap();
        let plan = plan(5000, threads, Some(folder.path()));
        let results = Match::play(&plan, &[&scripted("careful", careful), &clumsy], Some(sprt), |_| {}).unwrap();
        let is_replay =
            |item: &std::io::Result<fs::DirEntry>| item.as_ref().unwrap().path().extension().unwrap() == "replay";
        assert_eq!(fs::read_dir(folder.path()).unwrap().filter(is_replay).count() as u64, results.totals.games);
        (results.totals, results.pairs)
    });
    assert_eq!(outcomes[0], outcomes[1]);
    assert!(sprt.passed(outcomes[0].1) == Some(true) && outcomes[0].0.games < 500, "{outcomes:?}");
}

#[test]
fn a_game_in_which_the_host_fails_is_played_again_and_nobody_forfeits() {
    let asked = AtomicU32::new(0);
    let unlucky = scripted("unlucky", move |told, dice| match asked.fetch_add(1, Ordering::Relaxed) {
        2 | 3 => failed(Failure::Host("no memory".into())),
        _ => careful(told, dice),
    });
    let (steady, plan) = (scripted("steady", careful), plan(6, 1, None));
    let (shaken, calm) = (play(&plan, &unlucky, &steady), play(&plan, &steady, &steady));
    assert_eq!((shaken.bots, shaken.totals.digest, shaken.totals.reruns), (calm.bots, calm.totals.digest, 2));
}

#[test]
fn a_host_that_keeps_failing_ends_a_match_and_voids_only_those_games_of_a_tournament() {
    let asked = Arc::new(AtomicU32::new(0));
    let counting = asked.clone();
    let doomed = scripted("doomed", move |_, _| {
        counting.fetch_add(1, Ordering::Relaxed);
        failed(Failure::Host("no memory".into()))
    });
    let error = Match::play(&plan(1, 1, None), &[&doomed, &silent("silent")], None, |_| {}).unwrap_err();
    assert!(format!("{error:#}").starts_with("game 1 is void") && format!("{error:#}").ends_with("no memory"));
    assert_eq!(asked.load(Ordering::Relaxed), ATTEMPTS);

    let results =
        Tournament::play(&plan(2, 2, None), Pairing::RoundRobin, &[doomed, silent("x"), scripted("y", careful)], || {})
            .unwrap();
    assert_eq!((results.totals.games, results.void.unwrap().0), (2, 4));
    assert_eq!(results.standings.iter().map(|row| row.tally.losses).collect::<Vec<_>>(), [0, 0, 2]);
}

#[test]
fn a_log_is_bounded_private_and_safe_to_print_and_ends_with_the_forfeit() {
    let chatty = scripted("../chatty", |_, _| Answer {
        log: "\x1b[2Jhello\n".repeat(MAX_LOG_BYTES / 10),
        ..failed(Failure::Bot { cause: Cause::Fuel, detail: "all gone".into() })
    });
    let folder = tempfile::tempdir().unwrap();
    play(&plan(1, 1, Some(folder.path())), &chatty, &scripted("quiet", careful));
    let path = folder.path().join("0001-___chatty-vs-quiet.a.log");
    let log = fs::read_to_string(&path).unwrap();
    assert!(log.starts_with("step 1: \\u{1b}[2Jhello\n") && log.contains("the log is full"));
    assert!(log.strip_suffix("step 1: [forfeit: fuel] all gone\n").unwrap().len() <= MAX_LOG_BYTES);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
}

#[test]
fn a_tournament_ranks_by_points_and_its_tables_hold_no_formula() {
    let entrants = [silent("=1+1"), scripted("a, b", careful), silent("c")];
    let (results, folder) = (
        Tournament::play(&plan(2, 2, None), Pairing::RoundRobin, &entrants, || {}).unwrap(),
        tempfile::tempdir().unwrap(),
    );
    results.write_tables(folder.path()).unwrap();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let standings = "rank,name,points,games,wins,draws,losses,forfeits,fuel,memory,trap,timeout,bad_move\n\
                     1,\"a, b\",4,4,4,0,0,0,0,0,0,0,0\n2,'=1+1,1,4,0,2,2,4,0,0,0,0,4\n2,c,1,4,0,2,2,4,0,0,0,0,4\n";
    assert_eq!(read("standings.csv"), standings);
    assert_eq!(read("crosstable.csv"), "name,\"a, b\",'=1+1,c\n\"a, b\",,2,2\n'=1+1,0,,1\nc,0,1,\n");
}

#[test]
fn a_used_room_gives_the_same_replay_as_a_new_one() {
    let replay = |seed| {
        let format = plan(1, 1, None).format;
        let mut duel = Episode::new(&format, seed, &["a", "b"], Some(0)).unwrap();
        let mut play = || {
            let step = Some(duel.next_tick());
            duel.play([0, 2].map(|action| Ok(vec![Input::Act { action, step }])).into_iter().enumerate().collect())
                .unwrap()
        };
        std::iter::repeat_with(&mut play).flatten().next().unwrap().replay.unwrap()
    };
    for seed in 0..20 {
        assert_eq!(replay(seed), std::thread::spawn(move || replay(seed)).join().unwrap(), "seed {seed}");
    }
}

#[test]
fn a_swiss_tournament_has_no_rematch_shares_out_its_byes_and_finds_the_best() {
    for count in 2..=20 {
        let entrant = |at| if at == 1 { scripted("best", careful) } else { silent(&format!("{at}")) };
        let entrants = Vec::from_iter((0..count).map(entrant));
        let rounds = count / 2;
        let pairing = Pairing::swiss(count, Some(rounds)).unwrap();
        assert!(Pairing::swiss(count, Some(rounds + 1)).is_err());
        let results = Tournament::play(&plan(2, 2, None), pairing, &entrants, || {}).unwrap();
        assert_eq!(results, Tournament::play(&plan(2, 1, None), pairing, &entrants, || {}).unwrap());
        assert_eq!(results.totals.games as usize, rounds * (count / 2) * 2);
        assert!(results.standings.iter().any(|row| row.name == "best" && row.rank == 1));
        for row in &results.standings {
            assert!(row.byes <= count % 2, "{row:?}");
            assert_eq!(row.against.iter().flatten().count() + row.byes, rounds, "of {count}: {row:?}");
        }
    }
}

#[test]
fn a_bot_whose_inputs_would_fill_the_replay_forfeits() {
    let wordy = scripted("wordy", |told, dice| {
        let mut answer = careful(told, dice);
        answer.inputs.as_mut().unwrap().extend(vec![Input::Game(vec![0; 800]); 3000]);
        answer
    });
    let plan = Plan { format: Format::new(&games(), "snake", "walls = 0").unwrap(), ..plan(1, 1, None) };
    let results = play(&plan, &wordy, &scripted("careful", careful));
    let forfeit = &results.bots[0].forfeits[&Cause::BadMove];
    assert_eq!((forfeit.step, &*forfeit.detail), (3, "its inputs have taken over 4 MB"));
}
