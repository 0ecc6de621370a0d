//! What every bus must do.

use crate::*;
use std::time::{Duration, Instant};
use vivarium_checks::services;

const PATIENCE: Duration = Duration::from_secs(30);

/// Two ends of one bus.
struct Ends {
    near: Bus,
    far: Bus,
    metrics: BusMetrics,
}

impl Ends {
    /// Returns once the far end's messages arrive.
    fn listen(&self, topic: Topic, room: &str) -> (Subscription, Receiver<Delivered>) {
        let (mailbox, letters) = inbox();
        let probe = Arc::from(format!("{room}-probe"));
        let subscription = self.near.subscribe(topic, &room.into(), &mailbox);
        let (mailbox, probes) = inbox();
        let _probing = self.near.subscribe(topic, &probe, &mailbox);
        let began = Instant::now();
        while probes.recv_timeout(Duration::from_millis(10)).is_err() {
            assert!(began.elapsed() < PATIENCE);
            self.far.publish(topic, &probe, Bytes::new());
        }
        (subscription, letters)
    }

    fn send(&self, topic: Topic, room: &str, bytes: impl Into<Bytes>) {
        self.far.publish(topic, &room.into(), bytes.into());
    }
}

fn next(letters: &Receiver<Delivered>) -> Bytes {
    letters.recv_timeout(PATIENCE).unwrap().bytes
}

fn each_listener_gets_its_own_rooms_messages_in_order(ends: &Ends) {
    let gates = [ends.listen(Topic::Frames, "balls"), ends.listen(Topic::Frames, "balls")];
    let line = ends.listen(Topic::Frames, "balls.2");
    let room = ends.listen(Topic::Posts, "balls");
    (0..=255).for_each(|number| ends.send(Topic::Frames, "balls", vec![number]));
    ends.send(Topic::Frames, "balls.2", "line");
    ends.send(Topic::Posts, "balls", "post");
    assert!(gates.iter().all(|(_, letters)| (0..=255).all(|number| next(letters) == vec![number])));
    assert_eq!([next(&line.1), next(&room.1)], ["line", "post"]);
}

fn a_message_of_any_size_arrives_whole(ends: &Ends) {
    let (_subscription, letters) = ends.listen(Topic::Frames, "large");
    for length in [0, 1, (64 << 10) - 512, 64 << 10, 1 << 20, (5 << 20) + 1] {
        let bytes = Bytes::from_iter((0..length).map(|at: u32| (at % 251) as u8));
        ends.send(Topic::Frames, "large", bytes.clone());
        assert!(next(&letters) == bytes, "{length}");
    }
}

fn a_subscription_that_is_dropped_lets_go_of_its_inbox(ends: &Ends) {
    let [(gone, unread), (_kept, letters)] = [(); 2].map(|()| ends.listen(Topic::Frames, "left"));
    drop(gone);
    assert_eq!(unread.recv_timeout(PATIENCE).err(), Some(std::sync::mpsc::RecvTimeoutError::Disconnected));
    ends.send(Topic::Frames, "left", "after");
    assert_eq!(next(&letters), "after");
}

fn a_receiver_that_stalls_loses_messages_and_holds_up_nobody(ends: &Ends) {
    let stalled = ends.listen(Topic::Frames, "stalled");
    let other = ends.listen(Topic::Frames, "other");
    let before = ends.metrics.dropped.get();
    let began = Instant::now();
    (0..INBOX_MESSAGES + 100).for_each(|_| ends.send(Topic::Frames, "stalled", "frame"));
    while ends.metrics.dropped.get() < before + 100 {
        ends.send(Topic::Frames, "other", "still here");
        assert!(next(&other.1) == "still here" && began.elapsed() < PATIENCE);
    }
    assert_eq!(stalled.1.try_iter().count(), INBOX_MESSAGES);
}

fn keeps_the_contract(ends: &Ends) {
    each_listener_gets_its_own_rooms_messages_in_order(ends);
    a_message_of_any_size_arrives_whole(ends);
    a_subscription_that_is_dropped_lets_go_of_its_inbox(ends);
    a_receiver_that_stalls_loses_messages_and_holds_up_nobody(ends);
}

#[test]
fn channels_keep_the_contract() {
    let metrics = BusMetrics::default();
    let bus = in_process(&metrics);
    keeps_the_contract(&Ends { near: bus.clone(), far: bus, metrics });
}

#[test]
#[ignore = "needs nats-server"]
fn nats_keeps_the_contract() {
    let server = services::Nats::start_with("max_payload: 65536").unwrap();
    let metrics = BusMetrics::default();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let [near, far] =
        [(); 2].map(|()| runtime.block_on(async { Nats::connect(&server.url(), &metrics).await.unwrap().bus() }));
    keeps_the_contract(&Ends { near, far, metrics });
}
