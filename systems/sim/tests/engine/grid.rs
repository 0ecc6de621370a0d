use super::dots::*;
use vivarium_sim::vocabulary::{Rect, UNIT, Vec2};
use vivarium_sim::{Dice, Grid, Kind, Position, Size, Velocity};

#[test]
fn the_grid_finds_what_a_scan_finds_as_bodies_come_move_grow_and_go() {
    let (mut room, mut dice) = (room(), Dice::new(1));
    let beyond_the_edges = Rect { min: Vec2::ZERO, max: room.manifest().world }.grown(20 * UNIT);
    let (mut entities, mut found, mut hits) = (Vec::new(), Vec::new(), 0);
    for _ in 0..100 {
        for _ in 0..3 {
            let velocity = Velocity(dice.point_in(Rect::around(Vec2::ZERO, UNIT)));
            let (kind, size) = (Kind(dice.below(2) as u8), Size(dice.between(0, 5 * UNIT)));
            let (_, entity) = room.spawn((kind, Position(dice.point_in(beyond_the_edges)), size));
            if dice.chance(1, 2) {
                room.world_mut().entity_mut(entity).insert(velocity);
            }
            entities.push(entity);
        }
        room.world_mut().despawn(entities.swap_remove(dice.below(entities.len() as u64) as usize));
        room.world_mut().entity_mut(entities[0]).insert(Size(dice.between(0, 30 * UNIT)));
        room.step(&[]).unwrap();
        assert_eq!(room.hash(), room.hash_afresh());

        let bodies: Vec<_> = room.bodies().into_iter().filter(|body| body.kind == 1).collect();
        for _ in 0..10 {
            let area = Rect::around(dice.point_in(beyond_the_edges), dice.between(0, 20 * UNIT));
            room.world().resource::<Grid>().near(area, &[Kind(1)], &mut found);
            let listed = found.iter().map(|near| bodies.iter().find(|body| body.id == near.id.into()).unwrap());
            let by_grid: Vec<_> = listed.filter(|body| body.bounds().overlaps(area)).collect();
            assert_eq!(by_grid, bodies.iter().filter(|body| body.bounds().overlaps(area)).collect::<Vec<_>>());
            hits += by_grid.len();
        }
    }
    assert!(hits > 500);
}
