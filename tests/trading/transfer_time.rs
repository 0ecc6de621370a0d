//! Measures transfers: the time from sending the input to having a mirror of the other room, at 30 ticks a second.
//! It prints its figures and fails on none of them, as they depend on the machine. Run it with
//! `cargo test --release --test product transfer_time -- --ignored --nocapture --test-threads 1`.

use super::*;
use std::time::{Duration, Instant};
use vivarium_checks::services::{Nats, Postgres};

const TRAVELLERS: u64 = 8;
const TRANSFERS_EACH: u64 = 50;
const GOAL_AT_P95: Duration = Duration::from_millis(150);

fn go_back_and_forth(mut trader: Trader, number: u64) -> Vec<Duration> {
    let mut times = Vec::new();
    for (trip, room) in (0..TRANSFERS_EACH).zip(["yard", "square"].into_iter().cycle()) {
        // An arrival comes just after a tick. The pause varies, so that inputs are sent at every moment of one.
        let leaves_at = Instant::now() + Duration::from_millis(200 + (7 * trip + 13 * number) % 33);
        trader.until(|_| Instant::now() >= leaves_at);
        let sent_at = Instant::now();
        trader.send(Order::Travel { room: room.into(), gold: 60 });
        trader.until(|trader| trader.is_in(room));
        times.push(sent_at.elapsed());
        assert_eq!(trader.value("gold"), 100);
    }
    times
}

fn measure(title: &str, server: &Running) {
    let enter = |number| Account::new(server, &format!("Traveller {number}")).enter_with_gold(server);
    let traders = Vec::from_iter((0..TRAVELLERS).map(enter));
    let mut times = std::thread::scope(|scope| {
        let spawn = |(trader, number)| scope.spawn(move || go_back_and_forth(trader, number));
        let threads = Vec::from_iter(traders.into_iter().zip(0..).map(spawn));
        Vec::from_iter(threads.into_iter().flat_map(|thread| thread.join().unwrap()))
    });
    times.sort();
    let [p50, p95, longest] = [50, 95, 100].map(|percent| times[(times.len() * percent).div_ceil(100) - 1]);
    let verdict = if p95 <= GOAL_AT_P95 { "met" } else { "missed" };
    println!("{title}, {} transfers: p50 {p50:.0?}, p95 {p95:.0?}, longest {longest:.0?}", times.len());
    println!("the goal of {GOAL_AT_P95:?} at p95 is {verdict}");
}

#[test]
#[ignore = "a measurement"]
fn in_one_process() {
    measure("one process", &start());
}

#[test]
#[ignore = "a measurement"]
fn in_a_cluster() {
    let nats = Nats::start().unwrap();
    let postgres = Postgres::start().unwrap();
    // The center comes last, so that it has both scene hosts to place the rooms on.
    let nodes = ["login", "gate", "scene", "scene", "center"].map(|role| {
        let mut config = parse_config(LONG_TIMEOUT);
        config.roles = Some(role.parse().unwrap());
        config.bus = Some(nats.url());
        config.store = Some(postgres.url());
        start_with(Data::new(), config)
    });
    let login = &nodes[0];
    wait_for(|| {
        std::thread::sleep(Duration::from_millis(100));
        login.api().get("/readyz").is_ok() && vivarium_client::rooms(&login.url).is_ok_and(|rooms| !rooms.is_empty())
    });
    measure("a cluster", login);
}
