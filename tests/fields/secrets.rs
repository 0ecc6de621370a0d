use super::*;
use rand::{RngExt, SeedableRng};
use vivarium_client::fields::Chance;
use vivarium_soak::Sample;

fn field_names(harness: &Harness, viewer: Who, of: Who) -> Vec<String> {
    let mirror = harness.mirror(viewer);
    let of_body = agent(harness, viewer, of).map(|body| body.fields(mirror.manifest())).unwrap_or_default();
    of_body.keys().chain(mirror.seat_fields(harness.mirror(of).player()).keys()).cloned().collect()
}

fn spectator(harness: &mut Harness, conditions: Conditions) -> Who {
    let who = harness.connect(conditions);
    harness.client(who).session.join("den", Role::Spectator).unwrap();
    harness.until("watching", |harness| harness.seated(who).is_some_and(|mirror| mirror.is_whole()));
    who
}

#[test]
fn each_field_goes_to_all_to_the_team_or_to_the_owner() {
    let mut harness = room(0, "");
    let [ada, mate, rival] = agents(&mut harness);
    let watcher = spectator(&mut harness, Conditions::default());
    for (who, team) in [(ada, 1), (mate, 1), (rival, 2)] {
        type_in(&mut harness, who, &format!("enlist {team}"));
    }
    assert_eq!(field_names(&harness, ada, ada), ["health", "plan", "hand", "level", "signal", "purse"]);
    assert_eq!(field_names(&harness, mate, ada), ["health", "plan", "level", "signal"]);
    assert_eq!(field_names(&harness, rival, ada), ["health", "level"]);
    assert_eq!(field_names(&harness, watcher, ada), ["health", "level"]);
    let fields = agent(&harness, ada, ada).unwrap().fields(harness.mirror(ada).manifest());
    assert_eq!(
        Value::from(fields),
        json!({"health": 100, "plan": {"to": {"x": 38400, "y": 38400}, "against": null}, "hand": ["ace"]})
    );
    assert_eq!(harness.mirror(watcher).room_fields()["round"], 0);

    type_in(&mut harness, mate, "enlist 2");
    assert_eq!(field_names(&harness, mate, ada), ["health", "level"]);
    assert_eq!(field_names(&harness, ada, mate), ["health", "level"]);
    assert_eq!(field_names(&harness, mate, rival), ["health", "plan", "level", "signal"]);
}

#[test]
fn a_hidden_body_costs_its_rivals_no_byte_however_it_moves() {
    let mut harness = room(0, "");
    let [ada, mate, rival] = agents(&mut harness);
    for (who, line) in [(ada, "enlist 1"), (mate, "enlist 1"), (ada, "hide")] {
        type_in(&mut harness, who, line);
    }
    assert!(agent(&harness, mate, ada).is_some() && agent(&harness, rival, ada).is_none());
    let bytes_while = |harness: &mut Harness, speed: i32| {
        let before = harness.path(rival).sent_bytes();
        for turn in 0..10 {
            harness.send(ada, Input::Steer(Vec2::new(speed * (1 - turn % 2 * 2), 0)));
            harness.run(ms(100));
        }
        harness.path(rival).sent_bytes() - before
    };
    assert_eq!(bytes_while(&mut harness, 0), bytes_while(&mut harness, 20 * UNIT));
}

#[test]
fn mirrors_are_exact_and_keep_no_secret_under_loss_and_a_small_budget() {
    each_seed(8, |seed| {
        let budget = if seed % 2 == 0 { 4000 } else { 64_000 };
        let config =
            format!("clients.down_bytes_per_second = {budget}\nrooms.den = {{ game = 'covert', rules.chaos = 12 }}");
        let mut harness = Harness::new(seed, &config);
        let players = [0, 10, 10, 20].map(|loss| harness.join("den", weather(loss, 30)));
        spectator(&mut harness, weather(10, 30));
        harness.network.bus.get_mut("den").unwrap().frames.conditions.loss = 0.02;
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(seed);
        for round in 0..150 {
            let who = players[round % players.len()];
            if round % 50 == 49 {
                harness.reconnect(who);
            } else if let Some(mirror) = harness.seated(who) {
                let below = &mut |end| random.random_range(0..end);
                let command = Chance { below, player: mirror.player(), area: mirror.area(), bodies: &mirror.bodies() }
                    .command(mirror.manifest());
                let steer = Input::Steer(Vec2::new(random.random_range(-9000..9000), random.random_range(-9000..9000)));
                let now = harness.now();
                for input in command.into_iter().chain([steer]) {
                    drop(harness.client(who).session.send(now, input));
                }
            }
            harness.run(ms(100));
        }
        let findings = harness.check();
        assert!(findings.problems.is_empty() && findings.checks > 1000, "{findings:?}");
    });
}

#[test]
fn the_oracle_catches_a_mirror_that_has_a_secret_or_lacks_a_field() {
    let mut harness = room(0, "");
    let [ada, rival] = agents(&mut harness);
    harness.run(ms(200));
    let own_view = Vec::from_iter(harness.mirror(ada).sectors());
    let rivals_view = Vec::from_iter(harness.mirror(rival).sectors());
    assert_eq!(harness.check().mismatches, 0);
    harness.samples.push(Sample::with_sectors(harness.mirror(rival), &own_view));
    harness.samples.push(Sample::with_sectors(harness.mirror(ada), &rivals_view));
    assert_eq!(harness.check().mismatches, 2);
}

#[test]
fn a_name_is_sent_once_its_player_is_seen_and_is_dropped_when_they_leave() {
    let mut harness = room(0, "");
    let [ada] = agents(&mut harness);
    type_in(&mut harness, ada, "jump 10 10");
    let [bob] = agents(&mut harness);
    harness.run(ms(500));
    let players = [ada, bob].map(|who| harness.mirror(who).player());
    let names = |harness: &Harness| players.map(|player| harness.mirror(ada).name_of(player).map(String::from));
    assert_eq!(names(&harness), [Some("user 0".into()), None]);
    assert!(harness.mirror(ada).seat_fields(players[1]).is_empty());

    type_in(&mut harness, bob, "jump 20 20");
    assert_eq!(names(&harness)[1].as_deref(), Some("user 1"));
    assert_eq!(harness.mirror(ada).seat_fields(players[1])["level"], 1);
    assert_eq!(harness.mirror(bob).name_of(players[0]), Some("user 0"));

    harness.client(bob).session.leave();
    harness.until("the name to go", |harness| names(harness)[1].is_none());
    assert!(harness.mirror(ada).seat_fields(players[1]).is_empty());
}
