//! The soak, and that it can fail.

use crate::harness::{Harness, ms, weather};
use crate::live::program::{Finished, command, run};
use crate::live::{ADMIN_TOKEN, Data, Running};
use vivarium_client::MirrorSector;
use vivarium_soak::Sample;

#[test]
fn a_corrupted_mirror_is_a_mismatch() {
    let corruptions: [fn(&mut MirrorSector); 6] = [
        |sector| sector.bodies[0].position.x += 1,
        |sector| sector.bodies[0].velocity.y -= 1,
        |sector| sector.bodies[0].size += 1,
        |sector| drop(sector.bodies.pop()),
        |sector| sector.bodies.push(sector.bodies[0].clone()),
        |sector| sector.stamp += 1000,
    ];
    let mut it = Harness::new(0, "");
    let who = it.join("balls", weather(0, 0));
    assert_eq!(it.check().mismatches, 0);
    for corrupt in corruptions {
        let mut sectors: Vec<_> = it.mirror(who).sectors().collect();
        corrupt(sectors.iter_mut().find(|sector| !sector.bodies.is_empty()).unwrap());
        it.samples.extend([Sample::of(it.mirror(who)), Sample::with_sectors(it.mirror(who), &sectors)]);
        let findings = it.check();
        assert_eq!((findings.checks, findings.mismatches), (2, 1));
    }
}

#[test]
fn a_view_smaller_than_the_manifest_promises_is_a_mismatch() {
    let mut it = Harness::stage(0, "blinkered = true");
    it.join("stage", weather(0, 0));
    it.run(ms(200));
    let findings = it.check();
    assert!(
        findings.mismatches == findings.checks && findings.problems[0].contains("the view is too small"),
        "{findings:?}"
    );
}

#[test]
fn a_soak_on_a_bad_network_passes_with_every_key_and_its_log_verifies() {
    let data = Data::new();
    let arguments = "soak --room balls --clients 12 --duration 3s --transport mixed --steer always --loss 5 --latency 20ms \
                     --jitter 10ms --churn 10 --seed 1 --json --require connected>=12 --keep";
    let keep = data.path("");
    let finished = run(&Vec::from_iter(arguments.split_whitespace().chain([keep.as_str()])));
    assert_eq!(finished.status, 0, "{finished:?}");
    let report = &finished.json()[0];
    let keys = "clients connected mirror_checks bodies_in_view_mean states_per_client_s tick_ms_p50 tick_ms_p99 replaced \
                input_to_state_ms_p50 input_to_state_ms_p99 down_bytes_per_client_s server_cpu_cores server_rss_mb";
    keys.split_whitespace()
        .for_each(|key| assert!(report[key].as_f64().is_some_and(|it| it > 0.0), "{key} in {report}"));
    assert!(
        report["disconnects"] == 0
            && report["mirror_mismatches"] == 0
            && report["stale_ticks_p99"].is_number()
            && report["late_ticks"].is_number()
    );
    assert!(report["input_to_state_ms_p50"].as_f64().unwrap() >= 20.0);
    assert_eq!(run(&["replay", "verify", &keep]).status, 0);
}

#[test]
fn a_soak_exits_1_on_a_view_that_is_too_small_and_on_a_requirement_that_fails() {
    let data = Data::new();
    let config = data.write("narrow.toml", "[rooms.balls]\ngame = \"balls\"\nrules = { world = 600, view = 40 }");
    let soak = ["soak", "--room", "balls", "--clients", "3", "--duration", "500ms", "--config", &config];
    let narrow = run(&[&soak[..], &["--view", "200"]].concat());
    assert!(narrow.status == 1 && narrow.out.contains("the view is too small"), "{narrow:?}");
    let demanding = run(&[&soak[..], &["--require", "mirror_mismatches = 0", "--require", "clients>3"]].concat());
    assert!(
        demanding.status == 1 && demanding.out.ends_with("FAILED\n  clients>3 is required, but it is 3\n"),
        "{demanding:?}"
    );
}

#[test]
fn a_soak_of_a_running_server_needs_the_admin_secret_to_pass_and_fails_if_the_room_is_too_small() {
    let server = Running::start("[rooms.balls]\ngame = \"balls\"\nmax_players = 4\nlines = 1");
    let soak = |clients, token| {
        let mut command =
            command(&["soak", &server.url, "--room", "balls", "--clients", clients, "--duration", "500ms"]);
        Finished::of(command.env("VIVARIUM_ADMIN_TOKEN", token).spawn().unwrap())
    };
    let (with, without, crowded) = (soak("2", ADMIN_TOKEN), soak("2", ""), soak("5", ADMIN_TOKEN));
    assert_eq!(with.status, 0, "{with:?}");
    assert!(without.status == 1 && without.out.contains("VIVARIUM_ADMIN_TOKEN"), "{without:?}");
    assert!(crowded.status == 1 && crowded.out.contains("the room is full"), "{crowded:?}");
}

#[test]
fn bad_arguments_exit_2_before_anything_starts() {
    let cases = [
        ("--room", "nowhere", "balls, classic"),
        ("--clients", "0", "1..="),
        ("--duration", "5", "like 500ms"),
        ("--loss", "101", "0 to 100"),
        ("--require", "speed>1", "no key"),
    ];
    for (flag, value, cause) in cases {
        let rest = [["--room", "balls"], ["--clients", "1"], ["--duration", "1s"]]
            .into_iter()
            .filter(|pair| pair[0] != flag)
            .flatten();
        let finished = run(&Vec::from_iter(["soak", flag, value].into_iter().chain(rest)));
        assert!(finished.status == 2 && finished.err.contains(cause), "{finished:?}");
    }
}
