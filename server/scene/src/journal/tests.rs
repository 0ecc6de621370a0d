use super::*;
use crate::RoomPlan;
use crate::{LiveRoom, segments_of};
use bytes::Bytes;
use std::path::PathBuf;
use std::sync::Mutex;
use vivarium_base::lock;
use vivarium_base::metrics::RoomMetrics;
use vivarium_bots::{Host, Limits};
use vivarium_bus::{Mailbox, MessageBus, Subscription};
use vivarium_sim::Games;
use vivarium_sync::{Frame, Tick};

/// A bus that reads the log at the very moment at which a frame is published. A client could only look later, and by
/// then the log would have caught up.
struct Witness {
    replays: PathBuf,
    /// Each frame's tick, and the last tick that the files then held.
    seen: Mutex<Vec<(Tick, Option<Tick>)>>,
}

impl MessageBus for Witness {
    fn subscribe(&self, _: Topic, _: &Arc<str>, _: &Mailbox) -> Subscription {
        Box::new(())
    }

    fn publish(&self, topic: Topic, _: &Arc<str>, bytes: Bytes) {
        if topic == Topic::Frames {
            let frame: Frame = message::open(&bytes).unwrap();
            let last_tick = |(path, _): &(PathBuf, u64)| Some(vivarium_replay::Log::open(path).ok()?.span().ok()?.1);
            lock(&self.seen).push((frame.tick, segments_of(&self.replays).iter().filter_map(last_tick).max()));
        }
    }
}

#[test]
fn no_frame_is_published_before_its_tick_is_in_the_log() {
    let games = Games::new().with::<vivarium_puppet::Puppet>();
    let folder = tempfile::tempdir().unwrap();
    let text = "[rooms.stage]\ngame = 'puppet'\nsleeps = false\n[replays]\nsnapshot_interval = '1s'";
    let mut config = Config::parse("the test's configuration", text, &games).unwrap();
    config.data = folder.path().into();
    let plan = RoomPlan::all(&config, &games, &Host::in_process(Limits::default()).unwrap()).unwrap().remove(0);
    let book = Arc::new(RoomInfo::of(&plan, RoomMetrics::default()));
    let witness = Arc::new(Witness { replays: config.replay_folder(), seen: Mutex::default() });

    let journal = Journal::start(&config, witness.clone(), Tray::new().0).unwrap();
    let (mut room, opening) = LiveRoom::open(games, plan, 1).unwrap();
    journal.slot().write(&book, opening);
    for tick in 1..=70 {
        journal.slot().write(&book, room.work(Duration::from_secs(tick) / 30));
    }
    drop(journal);
    assert_eq!(*lock(&witness.seen), Vec::from_iter((1..=70).map(|tick| (tick, Some(tick)))));
}
