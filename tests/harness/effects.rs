//! Carries out what the harness's rooms ask of the store and the center, with the server's own code and in no time.

use async_trait::async_trait;
use bytes::Bytes;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::Duration;
use tokio::runtime::{Builder, Runtime};
use vivarium_base::error::ServerResult;
use vivarium_base::lock;
use vivarium_bus::center::RoomRoute;
use vivarium_bus::{Mailbox, MessageBus, Subscription, Topic};
use vivarium_center::{Directory, SeatRequest};
use vivarium_scene::{Effects, RoomChange, RoomDirectory, StoreReply, StoreRequest};
use vivarium_store::Store;
use vivarium_sync::{Role, UserId};

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_time().build().unwrap());

pub struct Outside {
    directory: Arc<Directory>,
    /// Few tests need it.
    store: OnceLock<Store>,
    now: Mutex<Duration>,
    /// What is to go to other rooms.
    pub posts: Mutex<Vec<(Arc<str>, Bytes)>>,
}

impl Outside {
    pub fn new(directory: Arc<Directory>) -> Arc<Self> {
        Arc::new(Self { directory, store: OnceLock::new(), now: Mutex::default(), posts: Mutex::default() })
    }

    pub fn carry_out(self: &Arc<Self>, now: Duration, request: StoreRequest) -> Vec<(u64, StoreReply)> {
        *lock(&self.now) = now;
        let store = self.store.get_or_init(|| RUNTIME.block_on(Store::absent()).unwrap());
        let effects = Effects { store: Arc::new(store.clone()), bus: self.clone(), directory: self.clone() };
        let (sender, replies) = std::sync::mpsc::channel();
        let reply_to = Arc::new(move |instance, reply| sender.send((instance, reply)).unwrap());
        RUNTIME.block_on(async { effects.carry_out(request, reply_to).await.await });
        replies.try_iter().collect()
    }
}

impl MessageBus for Outside {
    fn subscribe(&self, _: Topic, _: &Arc<str>, _: &Mailbox) -> Subscription {
        Box::new(())
    }

    fn publish(&self, _: Topic, room: &Arc<str>, bytes: Bytes) {
        lock(&self.posts).push((room.clone(), bytes));
    }
}

#[async_trait]
impl RoomDirectory for Outside {
    fn report(&self, room: &Arc<str>, change: RoomChange) {
        self.directory.take_change(room, change);
    }

    async fn settle(&self, room: &Arc<str>) {
        self.directory.settle(room);
    }

    async fn route(&self, from: Arc<str>, to: String, user: UserId, role: Role) -> ServerResult<(RoomRoute, Role)> {
        Ok((
            self.directory.send_on(*lock(&self.now), &to, SeatRequest { user, address: None, role }, &from)?,
            Role::Player,
        ))
    }

    async fn may_be_running(&self, room: String, instance: u64) -> ServerResult<bool> {
        Ok(self.directory.may_be_running(&room, instance))
    }
}
