//! What a room's ticks do outside the room: storing results, saving characters, and delivering transfers. Each effect
//! can be repeated any number of times, and counts once.

use crate::ScriptStatus;
use async_trait::async_trait;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::timeout;
use vivarium_api::ScriptError;
use vivarium_base::error::{ErrorKind, ServerResult};
use vivarium_base::retry::retry;
use vivarium_bus::center::RoomRoute;
use vivarium_bus::message::{self, Applicant, Holding, RoomRequest, RoomRequests};
use vivarium_bus::{Bus, Topic};
use vivarium_sim::Progress;
use vivarium_store::{ClaimAnswer, GameResult, GameStore, Holder, RoomAnswer, RoomUpdate};
use vivarium_sync::{PlayerId, Role, UserId};
use vivarium_world::{PartyRequest, Placement};

/// What the center is asked is asked again soon, so a slow answer is not waited for.
const CENTER_PATIENCE: Duration = Duration::from_secs(1);

pub struct StoreRequest {
    pub update: RoomUpdate,
    /// These are made once the store has the update.
    pub deliveries: Vec<Delivery>,
}

/// Asks another room to take in a player whom this one has sent on.
pub struct Delivery {
    pub player: PlayerId,
    pub to: String,
    pub placement: Placement,
    pub applicant: Applicant,
}

pub enum StoreReply {
    Answered(RoomAnswer),
    /// The center knows no room that this player could be delivered to.
    NoRoute(PlayerId),
}

/// Takes replies to the instance of a room that asked.
pub type ReplyTo = Arc<dyn Fn(u64, StoreReply) + Send + Sync>;

/// What has changed of a room, as far as the center is concerned.
#[derive(Default)]
pub struct RoomChange {
    pub instance: u64,
    /// The people who play.
    pub seated: Option<Vec<UserId>>,
    /// Their characters' progress, which the store may not have yet.
    pub progress: Option<Vec<Progress>>,
    pub script: Option<ScriptStatus>,
    pub script_errors: Vec<ScriptError>,
    /// True if its game has got a result.
    pub is_over: bool,
}

/// A scene host's way to the center.
#[async_trait]
pub trait RoomDirectory: Send + Sync {
    /// It must not block.
    fn report(&self, room: &Arc<str>, change: RoomChange);

    /// Frees the two sides of this room's game for another, as the store has its result.
    async fn settle(&self, room: &Arc<str>);

    /// The room that a user gets who is sent to the name `to`, and their role there.
    async fn route(
        &self,
        from: Arc<str>,
        to: String,
        user: UserId,
        role: Role,
        placement: Placement,
    ) -> ServerResult<(RoomRoute, Role)>;

    /// Passes on what a game does for its players' parties. It must not block.
    fn party_requests(&self, requests: Vec<(UserId, PartyRequest)>);

    /// False only if that instance of the room is known to have ended.
    async fn may_be_running(&self, room: String, instance: u64) -> ServerResult<bool>;
}

#[derive(Clone)]
pub struct Effects {
    pub store: Arc<dyn GameStore>,
    pub bus: Bus,
    pub directory: Arc<dyn RoomDirectory>,
}

/// What the store may lack of a game that a log holds.
pub struct Settlement {
    pub instance: u64,
    pub result: Option<GameResult>,
    /// The last update of a room that does not go on.
    pub closing: Option<RoomUpdate>,
}

impl Settlement {
    /// Returns once the store has it, however long that takes.
    pub async fn store(&self, store: &dyn GameStore) {
        if let Some(result) = &self.result {
            retry("store a result", || store.record_result(result)).await;
        }
        if let Some(update) = &self.closing {
            retry("save a room's characters", || store.update_room(update)).await;
        }
    }
}

impl Effects {
    /// Returns once the store has answered, however long that takes. What is left to do then is returned, as it needs
    /// the center, which the room's next request should not wait for.
    pub async fn carry_out(self, request: StoreRequest, reply_to: ReplyTo) -> impl Future<Output = ()> {
        let StoreRequest { update, mut deliveries } = request;
        let answer = retry("save a room's characters", || self.store.update_room(&update)).await;
        deliveries.retain(|delivery| !answer.is_fenced && !answer.arrived.contains(&delivery.player));
        let mut overdue = Vec::new();
        for (claim, answer) in update.claims.iter().zip(&answer.claims) {
            let ClaimAnswer::Held(holder) = answer else { continue };
            if claim.may_recall {
                let holding = holder
                    .transfer
                    .map(Holding::Transfer)
                    .or(holder.character.or(claim.character).map(Holding::Character));
                let recall = holding.map(|holding| RoomRequest::Recall { instance: holder.instance, holding });
                self.post(&holder.room.as_str().into(), Vec::from_iter(recall));
                overdue.extend(claim.is_overdue.then(|| holder.clone()));
            }
        }
        let instance = update.instance;
        reply_to(instance, StoreReply::Answered(answer));
        let from: Arc<str> = update.room.into();
        async move {
            let deliveries = deliveries.into_iter().map(|delivery| self.deliver(&from, instance, delivery, &reply_to));
            let fences = overdue.into_iter().map(|holder| self.fence_if_ended(holder));
            tokio::join!(futures_util::future::join_all(deliveries), futures_util::future::join_all(fences));
        }
    }

    async fn deliver(&self, from: &Arc<str>, instance: u64, delivery: Delivery, reply_to: &ReplyTo) {
        let Delivery { player, to, placement, applicant } = delivery;
        match timeout(
            CENTER_PATIENCE,
            self.directory.route(from.clone(), to, applicant.user, applicant.role, placement),
        )
        .await
        {
            Ok(Ok((route, role))) if route.name != *from => {
                let mut requests = Vec::from_iter(route.displaces.map(RoomRequest::Displace));
                requests
                    .push(RoomRequest::Arrive { applicant: Applicant { role, ..applicant }, from: (instance, player) });
                self.post(&route.name, requests);
            }
            Ok(Err(refusal)) if matches!(refusal.kind, ErrorKind::Unavailable | ErrorKind::Busy) => {}
            Ok(_) => reply_to(instance, StoreReply::NoRoute(player)),
            Err(_) => {}
        }
    }

    /// Frees what a room holds that has ended with no log to settle it from, so that nobody is locked out.
    async fn fence_if_ended(&self, Holder { room, instance, .. }: Holder) {
        if let Ok(Ok(false)) = timeout(CENTER_PATIENCE, self.directory.may_be_running(room.clone(), instance)).await {
            tracing::warn!(
                room,
                "a room has ended without handing its characters back, so they start from their last save"
            );
            let closing = RoomUpdate { is_closing: true, ..RoomUpdate::new(instance, &room, "") };
            // If this fails, the claim is still overdue the next time.
            drop(self.store.update_room(&closing).await);
        }
    }

    fn post(&self, room: &Arc<str>, asks: Vec<RoomRequest>) {
        self.bus.publish(Topic::Posts, room, message::seal(&RoomRequests { run: None, asks }));
    }
}
