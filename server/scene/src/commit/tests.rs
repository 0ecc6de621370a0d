use super::*;
use crate::{Journal, LiveRoom, RoomDirectory, RoomPlan, segments_of};
use bytes::Bytes;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;
use vivarium_base::error::{Refusal, ServerResult};
use vivarium_base::lock;
use vivarium_base::platform::Platform;
use vivarium_bots::{Host, Limits};
use vivarium_bus::center::RoomRoute;
use vivarium_bus::{Mailbox, MessageBus, Subscription, message};
use vivarium_config::Config;
use vivarium_sim::Games;
use vivarium_store::Store;
use vivarium_sync::{Frame, Role, Tick, UserId};
use vivarium_world::{PartyRequest, Placement};

struct NoCenter;

#[async_trait]
impl RoomDirectory for NoCenter {
    fn report(&self, _: &Arc<str>, _: RoomChange) {}

    async fn settle(&self, _: &Arc<str>) {}

    fn party_requests(&self, _: Vec<(UserId, PartyRequest)>) {}

    async fn route(&self, _: Arc<str>, _: String, _: UserId, _: Role, _: Placement) -> ServerResult<(RoomRoute, Role)> {
        Err(Refusal::no_such_room())
    }

    async fn may_be_running(&self, _: String, _: u64) -> ServerResult<bool> {
        Ok(true)
    }
}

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

fn open_room() -> (Config, Arc<RoomInfo>, LiveRoom, Batch) {
    let games = Games::new().with::<vivarium_puppet::Puppet>();
    let text = "[rooms.stage]\ngame = 'puppet'\nsleeps = false\n[replays]\nsnapshot_interval = '1s'";
    let config = Config::parse("the test's configuration", text, &games).unwrap();
    let plan = RoomPlan::all(&config, &games, &Host::in_process(Limits::default()).unwrap()).unwrap().remove(0);
    let info = Arc::new(RoomInfo::of(&plan, Default::default(), Arc::new(|_, _| {})));
    let (room, opening) = LiveRoom::open(games, plan, 1).unwrap();
    (config, info, room, opening)
}

#[tokio::test]
async fn no_frame_is_published_before_its_tick_is_in_the_log() {
    let (mut config, info, mut room, opening) = open_room();
    let folder = tempfile::tempdir().unwrap();
    config.data = folder.path().into();
    let witness = Arc::new(Witness { replays: config.replay_folder(), seen: Mutex::default() });
    let journal = Journal::start(&config, witness.clone(), Platform::OS, Default::default()).unwrap();
    let store = Arc::new(Store::absent().await.unwrap());
    let effects = Effects { store, bus: witness.clone(), directory: Arc::new(NoCenter) };
    let mut committer = Committer::new(journal.log(), effects, Handle::current());

    let ticks = (1..=70).map(|tick| room.work(Duration::from_secs(tick) / 30));
    for batch in std::iter::once(opening).chain(ticks) {
        let (sender, mut batches) = batch_channel();
        sender.send(&info, batch);
        drop(sender);
        assert_eq!(committer.run(&mut batches).await.unwrap(), Stop::Suspended);
    }
    assert_eq!(*lock(&witness.seen), Vec::from_iter((1..=70).map(|tick| (tick, Some(tick)))));
}

#[test]
fn a_room_pauses_once_too_many_of_its_ticks_are_unwritten() {
    let (_, info, mut room, _) = open_room();
    let (sender, _batches) = batch_channel();
    for count in 0..=32 {
        sender.send(&info, room.work(Duration::ZERO));
        assert_eq!(info.is_paused(), count == 32);
    }
}
