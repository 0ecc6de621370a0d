use crate::trajectory::Trajectory;
use crate::truth::{Seen, Truth, check_all};
use crate::{floor, ours, plain};
use std::sync::Arc;
use vivarium_sync::Vec2;

fn tiny(workload: &str) -> Arc<Trajectory> {
    Trajectory::of(workload.parse().unwrap(), 5, 40).into()
}

#[test]
fn each_workload_reaches_its_clients_in_fewer_bytes_than_plain_bincode() {
    for trajectory in ["crowd-turn-100", "crowd-steer-100", "hot-spot"].map(tiny) {
        let (ours, plain) = (ours::run(&trajectory).unwrap(), plain::run(&trajectory).unwrap());
        assert_eq!((ours.checked_views, plain.checked_views), (450, 450));
        assert!(0.0 < ours.bytes_per_client_s && ours.bytes_per_client_s < plain.bytes_per_client_s / 5.0);
    }
}

#[test]
fn a_trajectory_reads_back_and_no_shorter_file_does() {
    let (trajectory, bytes) = (tiny("crowd-steer-9"), tiny("crowd-steer-9").to_bytes());
    assert_eq!(Trajectory::from_bytes(&bytes).unwrap(), *trajectory);
    assert!((0..bytes.len()).step_by(7).all(|length| Trajectory::from_bytes(&bytes[..length]).is_err()));
}

#[test]
fn the_check_finds_a_body_that_is_missing_astray_or_gone() {
    let trajectory = tiny("crowd-turn-9");
    let complaint = |spoil: fn(&mut Vec<Seen>)| {
        let mut truth = Truth::new(&trajectory);
        let outcome = check_all(&trajectory, |tick, nth| {
            trajectory.ticks[tick..=tick].iter().filter(|_| nth == 0).for_each(|moves| truth.advance(moves));
            let mut seen = truth.bodies.clone();
            spoil(&mut seen);
            Ok(seen)
        });
        outcome.err().map(|error| format!("{error:#}")).unwrap_or_default()
    };
    assert_eq!(complaint(|_| {}), "");
    assert!(complaint(|seen| _ = seen.remove(3)).ends_with("body 3 is missing"));
    assert!(complaint(|seen| seen[3].1.x += 16).contains("body 3 is at"));
    assert!(complaint(|seen| seen.push((500, Vec2::ZERO))).contains("body 500 has gone"));
}

#[test]
fn the_floor_reads_what_its_clients_send() {
    assert!(floor::run(20, 30).unwrap().received > 0.0);
}
