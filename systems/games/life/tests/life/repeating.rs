//! Random play: the layouts show the same colours, and a restore changes nothing.

use super::scene::{HOST, LAYOUTS, RUN, Scene, games, join};
use vivarium_sim::vocabulary::{Input, Role};
use vivarium_sim::{Dice, Entry, Room};

const RULES: &str = "width = 150\nheight = 70\nspeed = 45\nbank = 60";

fn random_entries(scene: &mut Scene, dice: &mut Dice) -> Vec<Entry> {
    let players: Vec<_> = scene.room.roster().map(|player| player.id).collect();
    let player = players[dice.below(players.len() as u64) as usize];
    let (x, y) = (dice.between(0, 2) * 64, dice.between(0, 1) * 64);
    let cells = (0..8).map(|_| (x + dice.between(-2, 2), y + dice.between(-2, 2))).collect();
    match dice.below(200) {
        0..3 if player != HOST => vec![Entry::Leave { player }],
        3..8 => vec![join(10 + scene.room.tick(), Role::Player)],
        8 => vec![scene.entry(HOST, scene.action("clear"))],
        9..14 => vec![scene.entry(player, Input::Paint { cells, alive: false })],
        14..40 => vec![scene.entry(player, Input::Paint { cells, alive: true })],
        _ => Vec::new(),
    }
}

#[test]
fn both_layouts_show_the_same_cells_in_the_same_colours() {
    for seed in 0..6 {
        let mut both = LAYOUTS.map(|layout| (Scene::seated(layout, RULES), Dice::new(seed)));
        both.iter_mut().for_each(|(scene, _)| scene.host("resume"));
        let mut most_coloured = 0;
        for tick in 0..300 {
            let [tile, cell] = both.each_mut().map(|(scene, dice)| {
                let entries = random_entries(scene, dice);
                (scene.tick(&entries), scene.cells(), scene.value(HOST, "cells"))
            });
            assert_eq!(tile, cell, "seed {seed}, tick {tick}");
            most_coloured = most_coloured.max(tile.1.values().flatten().count());
        }
        assert!(most_coloured > 30);
    }
}

#[test]
fn restoring_at_any_tick_changes_nothing() {
    for layout in LAYOUTS {
        let (mut scene, mut dice) = (Scene::seated(layout, RULES), Dice::new(7));
        scene.host("resume");
        for _ in 0..40 {
            let mut restored = Room::restore(&games(), &scene.spec, RUN, &scene.room.snapshot()).unwrap();
            for _ in 0..7 {
                let entries = random_entries(&mut scene, &mut dice);
                scene.tick(&entries);
                assert_eq!(restored.step(&entries).unwrap().hash, scene.room.hash());
            }
            assert_eq!((scene.room.hash_afresh(), scene.room.snapshot()), (restored.hash(), restored.snapshot()));
        }
    }
}
