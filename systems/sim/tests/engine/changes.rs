//! The room looks only at what changed, and must miss none of it.

use super::dots::*;
use vivarium_sim::vocabulary::{Rect, UNIT, Vec2};
use vivarium_sim::{Grid, Id, Kind, Position, Room, Velocity};

fn listed(room: &Room, area: Rect) -> Vec<Id> {
    let mut found = Vec::new();
    room.world().resource::<Grid>().near(area, &[Kind(0)], &mut found);
    found.iter().map(|near| near.id).collect()
}

#[test]
fn one_change_among_resting_bodies_is_found_in_any_row_even_if_the_body_then_changes_table() {
    let mut room = room();
    let bodies: Vec<_> = (0..70).map(|_| room.spawn(Kind(0))).collect();
    room.step(&[]).unwrap();
    for (nth, &(id, entity)) in bodies.iter().enumerate() {
        let spot = Vec2::new(nth as i32 * UNIT, 90 * UNIT);
        let mut body = room.world_mut().entity_mut(entity);
        body.get_mut::<Position>().unwrap().0 = spot;
        if nth % 3 == 0 {
            body.insert(Velocity::default());
        }
        room.step(&[]).unwrap();
        assert_eq!(room.hash(), room.hash_afresh());
        assert!(listed(&room, Rect::around(spot, 0)).contains(&id));
    }
}

#[test]
fn a_change_to_state_in_a_sparse_set_is_hashed() {
    let mut room = room();
    let (_, entity) = room.spawn(Rare(0));
    for value in 1..4 {
        room.step(&[]).unwrap();
        assert_eq!(room.hash(), room.hash_afresh());
        room.world_mut().get_mut::<Rare>(entity).unwrap().0 = value;
    }
}

#[test]
fn a_body_leaves_the_grid_though_another_takes_its_entity_index_in_the_same_tick() {
    let mut room = room();
    let old: Vec<_> = (0..500).map(|_| room.spawn(Kind(0)).1).collect();
    room.step(&[]).unwrap();
    old.iter().for_each(|&entity| assert!(room.world_mut().despawn(entity)));
    let (ids, new): (Vec<_>, Vec<_>) = (0..500).map(|_| room.spawn(Kind(0))).unzip();
    assert!(new.iter().any(|new| old.iter().any(|old| old.index() == new.index())), "no index was reused");
    room.step(&[]).unwrap();
    assert_eq!(listed(&room, Rect::around(Vec2::ZERO, UNIT)), ids);
}
