use super::*;

/// What the viewer is sent in a second, in which the other player types this line once.
fn bytes_with(harness: &mut Harness, [viewer, other]: [Who; 2], line: &str) -> usize {
    let input = harness.mirror(other).manifest().command_from_text(line).unwrap();
    let before = harness.path(viewer).sent_bytes();
    harness.send(other, input);
    harness.run(ms(1000));
    harness.path(viewer).sent_bytes() - before
}

#[test]
fn a_changed_byte_of_a_field_costs_a_viewer_four_bytes_at_most_and_an_unchanged_field_nothing() {
    let mut harness = room(0, "");
    let both @ [viewer, other] = agents(&mut harness);
    // In the middle of the world a body lies in four sectors, and each of those has a copy.
    type_in(&mut harness, other, "jump 170 170");
    // By now a piece's number takes two bytes, and it will for a long time.
    harness.run(ms(5000));
    let idle = bytes_with(&mut harness, both, "raise no no");
    assert_eq!(idle, bytes_with(&mut harness, both, "raise no no"));
    assert!(idle <= 30 * 6, "an idle second takes {idle} bytes");
    let id = agent(&harness, viewer, other).unwrap().id;
    for line in [format!("strike {id}"), "raise no yes".into(), "raise yes no".into()] {
        let cost = bytes_with(&mut harness, both, &line) - idle;
        assert!((1..=4).contains(&cost), "{line} costs {cost} bytes");
    }
    assert_eq!(agent(&harness, viewer, other).unwrap().fields(harness.mirror(viewer).manifest())["health"], 99);
    assert_eq!(harness.mirror(viewer).room_fields()["round"], 1);
    assert_eq!(harness.mirror(viewer).seat_fields(harness.mirror(other).player())["level"], 2);
}
