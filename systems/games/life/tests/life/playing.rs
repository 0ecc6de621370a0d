//! Banks, colours, scores and the host's controls, in both layouts.

use super::scene::{ADA, BOB, HOST, LAYOUTS, Scene, join};
use vivarium_sim::Entry;
use vivarium_sim::vocabulary::{Input, Notice, PlayerId, Role, Score};

const BLOCK: [(i32, i32); 4] = [(0, 0), (1, 0), (0, 1), (1, 1)];

fn in_both(rules: &str, test: impl Fn(Scene)) {
    LAYOUTS.into_iter().for_each(|layout| test(Scene::seated(layout, rules)));
}

#[test]
fn the_default_room_has_the_default_boards_populations() {
    for layout in LAYOUTS {
        let mut scene = Scene::new(&format!("layout = '{layout}'\nspeed = 30"));
        for (generation, population) in [(0, 2341), (1, 1736), (2, 1205), (10, 783), (100, 301)] {
            scene.idle(generation - scene.room.tick() as u32);
            assert_eq!(scene.cells().len(), population);
        }
    }
}

#[test]
fn painting_costs_a_cell_of_the_bank_for_each_that_was_dead_and_is_refused_whole() {
    in_both("", |mut scene| {
        scene.paint(ADA, &BLOCK);
        scene.paint(BOB, &[(0, 0), (5, 5), (5, 5), (69, 69)]);
        assert_eq!([scene.value(ADA, "bank"), scene.value(BOB, "bank")], [8, 11]);
        assert_eq!((scene.cells()[&(0, 0)], scene.cells()[&(5, 5)]), (Some(ADA), Some(BOB)));
        let row: Vec<_> = (0..9).map(|x| (x, 9)).collect();
        assert_eq!(scene.paint(ADA, &row), ["your bank is 1 cell short: that costs 9, and you have 8"]);
        assert_eq!(scene.cells().len(), 5);
    });
}

#[test]
fn a_bank_gains_a_cell_every_six_generations_up_to_its_limit() {
    in_both("speed = 30\nbank_limit = 15", |mut scene| {
        scene.host("resume");
        scene.idle(10);
        assert_eq!(scene.value(ADA, "bank"), 13);
        scene.idle(1);
        assert_eq!(scene.value(ADA, "bank"), 14);
        scene.idle(60);
        assert_eq!(scene.value(ADA, "bank"), 15);
    });
}

#[test]
fn a_newborn_takes_the_colour_of_most_of_its_parents_or_else_of_the_first() {
    for (parents, heir) in [([ADA, BOB, BOB], BOB), ([BOB, ADA, BOB], BOB), ([ADA, HOST, BOB], ADA)] {
        in_both("width = 128", |mut scene| {
            // Across the edge of a tile, and that of the torus.
            parents.into_iter().zip(63..).for_each(|(player, x)| drop(scene.paint(player, &[(x, 0)])));
            scene.host("step");
            assert_eq!(
                scene.cells(),
                [((64, 63), Some(heir)), ((64, 0), Some(parents[1])), ((64, 1), Some(heir))].into()
            );
        });
    }
}

#[test]
fn a_score_is_a_players_live_cells_and_those_of_one_who_leaves_turn_neutral() {
    in_both("", |mut scene| {
        scene.paint(ADA, &BLOCK);
        scene.paint(BOB, &[(9, 9)]);
        scene.idle(30);
        let scores = [(ADA, 4), (BOB, 1), (HOST, 0)].map(|(player, points)| Score { player, points });
        assert!(scene.room.notices().any(|notice| *notice == Notice::Scores(scores.into())));
        scene.tick(&[Entry::Leave { player: ADA }, join(4, Role::Player)]);
        assert_eq!([scene.value(PlayerId(4), "colour"), scene.value(PlayerId(4), "cells")], [2, 0]);
        assert_eq!(BLOCK.map(|cell| scene.cells()[&cell]), [None; 4]);
    });
}

#[test]
fn past_255_players_a_newcomer_paints_neutral_cells() {
    in_both("", |mut scene| {
        scene.tick(&Vec::from_iter((4..=256).map(|user| join(user, Role::Player))));
        scene.paint(PlayerId(255), &[(1, 1)]);
        scene.paint(PlayerId(256), &[(2, 2)]);
        assert_eq!(scene.cells(), [((1, 1), Some(PlayerId(255))), ((2, 2), None)].into());
    });
}

#[test]
fn only_a_host_erases_the_cells_of_others() {
    in_both("", |mut scene| {
        scene.paint(ADA, &BLOCK);
        let erase = |cell| Input::Paint { cells: vec![cell], alive: false };
        assert!(scene.send(BOB, erase((0, 0)))[0].contains("only your own colour"));
        scene.send(ADA, erase((0, 0)));
        scene.send(HOST, erase((1, 0)));
        assert_eq!(Vec::from_iter(scene.cells().into_keys()), [(0, 1), (1, 1)]);
    });
}

#[test]
fn a_host_pauses_steps_clears_randomises_and_sets_the_speed_and_nobody_else_can() {
    in_both("", |mut scene| {
        assert!(scene.send(ADA, scene.action("randomise"))[0].contains("whoever opened the room"));
        assert!(scene.send(ADA, Input::Set { setting: 0, value: 5 })[0].contains("whoever opened the room"));
        assert!(scene.send(HOST, Input::Set { setting: 0, value: 0 })[0].starts_with("speed must be from 1 to"));
        scene.host("randomise");
        assert!(
            (1300..1800).contains(&scene.cells().len()) && scene.status("population") == scene.cells().len() as i64
        );
        scene.host("step");
        scene.idle(30);
        assert_eq!([scene.status("generation"), scene.status("paused")], [1, 1]);
        scene.send(HOST, Input::Set { setting: 0, value: 45 });
        scene.host("resume");
        scene.idle(29);
        scene.host("pause");
        assert_eq!([scene.status("generation"), scene.status("speed")], [46, 45]);
        scene.host("clear");
        assert_eq!((scene.room.bodies().len(), scene.status("population")), (0, 0));
    });
}

#[test]
fn cells_at_the_ends_of_the_range_wrap() {
    in_both("width = 100\nheight = 3", |mut scene| {
        scene.paint(ADA, &[(i32::MIN, i32::MAX), (-1, -1)]);
        assert_eq!(Vec::from_iter(scene.cells().into_keys()), [(52, 1), (99, 2)]);
    });
}
