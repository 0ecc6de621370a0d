use super::game::{COUNT, DIE, games};
use super::recorder::{Recorder, act, open, steer};
use vivarium_replay::{Comparison, Record, compare};
use vivarium_sim::Entry;

fn compared(a: &Recorder, b: &Recorder) -> Comparison {
    compare(&games(), open(&a.bytes()).unwrap(), open(&b.bytes()).unwrap()).unwrap()
}

/// Two logs that are alike up to tick 20, and take these entries at tick 21.
fn parting(entries: [Vec<Entry>; 2]) -> Comparison {
    let [a, b] = entries.map(|entries| {
        let mut recorder = Recorder::played(20, 8);
        recorder.tick(entries);
        recorder.tick([]);
        recorder
    });
    compared(&a, &b)
}

#[test]
fn the_places_of_snapshots_do_not_count() {
    assert!(compared(&Recorder::played(20, 3), &Recorder::played(20, 7)).is_same());
}

#[test]
fn another_steer_names_the_tick_the_body_the_field_and_the_input() {
    let comparison = parting([vec![steer(1, 21, 5), steer(2, 21, 50)], vec![steer(1, 21, 5), steer(2, 21, 60)]]);
    let state = comparison.state.unwrap();
    let body = state.body.unwrap();
    assert_eq!((state.tick, &*body.field, body.others), (21, "position", 0));
    assert_eq!(body.bodies.map(|body| body.unwrap().velocity.x), [50, 60]);
    assert_eq!(comparison.entries.unwrap().items, [[steer(2, 21, 50)], [steer(2, 21, 60)]]);
}

#[test]
fn with_equal_bodies_the_part_of_the_state_is_named() {
    let state = parting([vec![act(1, 21, COUNT)], vec![act(1, 21, DIE)]]).state.unwrap();
    assert_eq!((state.body, state.parts), (None, vec!["counter"]));
}

#[test]
fn an_input_with_no_effect_is_still_a_difference() {
    let comparison = parting([vec![steer(9, 1, 1)], vec![]]);
    assert_eq!((comparison.is_same(), comparison.first_tick(), comparison.state.is_none()), (false, Some(21), true));
}

#[test]
fn logs_of_different_spans_are_compared_where_both_have_ticks() {
    let mut later = Recorder::played(10, 4);
    later.roll(10);
    for whole in [Recorder::played(20, 8), Recorder::played(5, 8)] {
        let comparison = compared(&whole, &later);
        assert_eq!((comparison.is_same(), comparison.first_tick(), comparison.spans[1]), (false, None, (10, 10)));
    }
}

#[test]
fn a_log_that_does_not_play_is_still_compared_by_its_hashes() {
    let mut odd = Recorder::played(5, 8);
    let Some(Record::Tick { hash, .. }) = odd.records.last_mut() else { panic!("it ends with a tick") };
    *hash ^= 1;
    let state = compared(&Recorder::played(5, 8), &odd).state.unwrap();
    assert_eq!((state.tick, state.unplayable.len()), (5, 1));
}
