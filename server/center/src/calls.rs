//! All that other roles can ask of the center. In one process a call is a function's; in a cluster it travels as JSON,
//! by its name and the names of its arguments. So a later release may add calls, and arguments that are optional.

use crate::oversight::Rules;
use crate::{CenterService, FromGate, MatchRequest, NewRoom, RoomReport, ToGate};
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::sync::Arc;
use vivarium_api::{Challenge, Inbox, Matching, Overview, Person};
use vivarium_base::error::{ErrorKind, ServerResult};
use vivarium_base::user::User;
use vivarium_bus::center::RoomRoute;
use vivarium_sim::RoomSpec;
use vivarium_store::ProgressByGame;
use vivarium_sync::chat::{Channel, Note};
use vivarium_sync::login::RoomListing;
use vivarium_sync::refusal::NoteKind;
use vivarium_sync::{Role, UserId};

/// The way to a center on another node.
pub trait Far: Send + Sync {
    fn call(&self, call: Call) -> BoxFuture<'_, ServerResult<Value>>;
}

#[derive(Clone)]
pub enum Center {
    Here(Arc<CenterService>),
    Far(Arc<dyn Far>),
}

macro_rules! calls {
    (|$it:ident, $now:ident| $($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) -> $output:ty $body:block)*) => {
        #[derive(Serialize, Deserialize)]
        #[allow(non_camel_case_types)]
        pub enum Call {
            $($name { $($argument: $type),* }),*
        }

        impl Center {
            $($(#[$doc])* pub async fn $name(&self, $($argument: $type),*) -> ServerResult<$output> {
                match self {
                    Self::Here($it) => {
                        #[allow(unused_variables)]
                        let $now = $it.clock.now();
                        let output: $output = $body;
                        Ok(output)
                    }
                    Self::Far(far) => serde_json::from_value(far.call(Call::$name { $($argument),* }).await?)
                        .map_err(|error| ErrorKind::Failed.because(format!("the center's answer makes no sense: {error}"))),
                }
            })*

            pub async fn answer(&self, call: Call) -> ServerResult<Value> {
                match call {
                    $(Call::$name { $($argument),* } => Ok(serde_json::json!(self.$name($($argument),*).await?))),*
                }
            }
        }
    };
}

calls! { |it, now|
    /// Makes sure that the hub knows a user who is about to connect or to chat.
    meet(user: User) -> () { it.meet(&user).await? }
    /// Gives the hub a user's guild, blocks and mute as they are now.
    refresh(user: UserId) -> () { it.refresh(user).await? }
    has_standing(user: UserId) -> bool { it.hub.has_standing(user) }
    ask_for_place(user: User) -> () { it.hub.ask_for_place(now, &user, false)? }
    /// Gives a place, and reads all that the user's gate will ask for.
    admit(user: User) -> () { it.admit(&user).await? }
    expel(user: UserId, sessions: Option<Vec<u64>>, why: String) -> () { it.hub.expel(now, user, sessions, why) }
    kick(user: UserId, why: String) -> () {
        it.matchmaker.cancel(user);
        it.hub.kick(now, user, why)
    }
    people(ids: Vec<u64>, with_unlisted: bool) -> Vec<Option<Person>> { it.people(&ids, with_unlisted) }
    guests(start: String, most: usize) -> Vec<Person> { it.hub.guests(now, &start, most) }
    plays_as(user: UserId, character: u64) -> bool { it.hub.plays_as(user, character) }
    progress(character: u64) -> ProgressByGame { it.progress(character).await? }

    say(user: User, channel: Channel, text: String) -> () {
        it.meet(&user).await?;
        it.hub.say(now, user.id, channel, &text)?
    }
    tell(user: UserId, kind: NoteKind, text: String) -> () { it.hub.tell(user, Note::personal(kind, text)) }
    announce(text: String) -> () { it.hub.announce(&text) }
    /// With `after`, it waits for a note.
    inbox(user: User, after: Option<u64>) -> Inbox { it.inbox(&user, after).await? }

    rooms() -> Vec<RoomListing> { it.rooms() }
    overview() -> Overview { it.overview() }
    template(name: String) -> RoomSpec { it.directory.template(&name)?.spec }
    open_room(template: String, wish: NewRoom) -> Arc<str> { it.directory.open(&template, wish)?.name }
    open_lasting(from: String, name: String) -> String { it.directory.open_lasting(&from, &name)? }
    close_room(by: Option<String>, name: String) -> () { it.close_room(by.as_deref(), &name).await? }
    rules(room: String) -> Rules { it.rules(&room)? }
    change_rules(by: Option<String>, room: String, wanted: Rules) -> Rules {
        it.change_rules(by.as_deref(), &room, wanted).await?
    }

    expect_seeker(user: UserId) -> () { it.matchmaker.expect(user) }
    seek(seeker: MatchRequest) -> () { it.matchmaker.seek(now, seeker)? }
    matching(user: UserId) -> Matching { it.matchmaker.status(now, user) }
    cancel_matching(user: UserId) -> () { it.matchmaker.cancel(user) }
    forget_seeker(user: UserId) -> () { it.matchmaker.forget(user) }
    withdraw_bot(bot: u64) -> () { it.matchmaker.withdraw_bot(bot) }
    part(one: UserId, other: UserId) -> () { it.matchmaker.part(one, other) }
    challenge(from: MatchRequest, to: (UserId, String)) -> Challenge { it.matchmaker.challenge(now, from, to)? }
    challenges(user: UserId) -> Vec<Challenge> { it.matchmaker.challenges(user) }
    accept_challenge(id: u64, seeker: MatchRequest) -> () { it.accept_challenge(id, seeker).await? }
    drop_challenge(id: u64, user: UserId) -> () { it.matchmaker.drop_challenge(id, user)? }

    enlist(node: u64, gate: u64) -> () { it.hub.enlist(now, node, gate) }
    /// This and the next are refused as missing until the gate has enlisted with this center.
    hear(gate: u64, batch: u64, words: Vec<FromGate>) -> () { it.hub.hear_batch(now, &it.directory, (gate, batch), words)? }
    orders(gate: u64, fetched: u64) -> Vec<ToGate> { it.orders(gate, fetched).await? }
    /// This and the rest are from scene hosts.
    take_news(rooms: Vec<RoomReport>) -> () { rooms.into_iter().for_each(|report| it.directory.take_news(report)) }
    route_transfer(from: Arc<str>, to: String, user: UserId, role: Role) -> (RoomRoute, Role) {
        it.route_transfer(&from, &to, user, role)?
    }
    may_be_running(room: String, instance: u64) -> bool { it.directory.may_be_running(&room, instance) }
}
