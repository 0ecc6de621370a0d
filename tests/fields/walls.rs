use super::*;
use covert::{AGENT_SIZE, TILE, WALL_COLUMN};
use rand::{RngExt, SeedableRng};
use vivarium_client::{Rect, Walls};
use vivarium_sync::codec::{self, SMALL};

#[test]
fn at_100_ms_each_way_a_player_who_walks_into_a_wall_is_never_drawn_inside_it() {
    each_seed(4, |seed| {
        let mut harness = room(seed, "");
        let mut conditions = weather(5, 100);
        conditions.jitter = ms(15);
        let who = harness.join("den", conditions);
        let mut furthest = 0;
        let mut last = Vec2::ZERO;
        for frame in 0..600 {
            // It runs at the wall, backs off, and runs at it again at an angle.
            if let Some(course) = [(1, 0), (-1, 0), (1, 0), (2, 1)].get(frame / 60).filter(|_| frame % 60 == 0) {
                harness.send(who, Input::Steer(Vec2::new(course.0, course.1).with_length(24 * UNIT)));
            }
            harness.run(ms(16));
            let now = harness.now();
            last = harness.client(who).session.scene(now).unwrap().own_bodies().next().unwrap().position;
            furthest = furthest.max(last.x + AGENT_SIZE);
        }
        assert_eq!(furthest, WALL_COLUMN * TILE, "it reaches the wall, and goes no further");
        assert!(last.y > 220 * UNIT, "it slides along the wall, to {last:?}");
    });
}

fn random_walls(random: &mut impl RngExt) -> Walls {
    Walls::new(Vec2::new(48, 32), 12, 9, |_, _| random.random_ratio(1, 5)).unwrap()
}

#[test]
fn no_step_ends_in_a_wall_or_stops_short_of_one() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    for _ in 0..300 {
        let walls = random_walls(&mut random);
        assert_eq!(codec::decode::<Walls, SMALL>(&codec::encode(&walls)).unwrap(), walls);
        for _ in 0..100 {
            let size = random.random_range(0..30);
            let from = Vec2::new(random.random_range(0..576), random.random_range(0..288));
            let wanted = Vec2::new(random.random_range(-200..200), random.random_range(-200..200));
            let is_free = |point| !walls.blocks(Rect::around(point, size));
            let mut at = from;
            for (way, length) in
                [(Vec2::new(wanted.x.signum(), 0), wanted.x), (Vec2::new(0, wanted.y.signum()), wanted.y)]
            {
                for _ in 0..length.abs() {
                    at = if is_free(at + way) { at + way } else { at };
                }
            }
            assert!(!is_free(from) || from + walls.slide(from, size, wanted) == at, "{from:?} {size} {wanted:?}");
        }
    }
}

#[test]
fn a_line_of_sight_is_the_same_both_ways_and_is_blocked_by_any_wall_on_it() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut clear = 0;
    for _ in 0..20_000 {
        let walls = random_walls(&mut random);
        let [from, to] = [(); 2].map(|()| Vec2::new(random.random_range(-9..300), random.random_range(-9..200)));
        let is_seen = walls.line_of_sight(from, to);
        let comes_within = |margin| {
            (0..=400).any(|step| walls.blocks(Rect::around(from + (to - from).scaled(step, 400), 0).grown(margin)))
        };
        assert_eq!(is_seen, walls.line_of_sight(to, from));
        // Rounding moves a point of the line by up to 1.
        let is_deep_in_a_wall = (0..=400).map(|step| from + (to - from).scaled(step, 400)).any(|point| {
            [(-1, -1), (1, -1), (-1, 1), (1, 1)]
                .iter()
                .all(|&(x, y)| walls.blocks(Rect::around(point + Vec2::new(x, y), 0)))
        });
        assert!(if is_seen { !is_deep_in_a_wall } else { comes_within(2) }, "{from:?} {to:?}");
        clear += usize::from(is_seen);
    }
    assert!(clear > 2000, "{clear}");
}

#[test]
fn a_map_is_at_most_1024_tiles_a_side() {
    let walls = |side| Walls::new(Vec2::splat(TILE), side, 1, |_, _| false);
    assert!(walls(1024).is_ok() && walls(1025).is_err() && walls(0).is_err());
}
