//! Routes about rooms.

use super::access::Caller;
use super::request::Given;
use super::{Api, Shared};
use crate::center::{Listing, Wish};
use crate::config::house_bot;
use crate::refused::{Answer, Ground, require};
use crate::scene::BotPlan;
use axum::Json;
use axum::extract::{FromRequest, Request};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use std::sync::Arc;
use vivarium_bots::house_bots_for;
use vivarium_sync::UserId;
use vivarium_sync::login::{OpenedRoom, RoomListing, RoomRequest};

/// The most bots that one request can ask for.
const MAX_BOTS: usize = 16;

/// Every room that is listed.
#[utoipa::path(get, path = "/api/v1/rooms", responses((status = 200, body = Vec<RoomListing>)))]
pub async fn list_rooms(api: Shared) -> Json<Vec<RoomListing>> {
    let room = |it: Listing| RoomListing {
        name: it.name.to_string(),
        from: it.from.to_string(),
        house_bots: house_bots_for(&it.game).map(String::from).collect(),
        players: it.sum(|room| room.players.get()),
        bots: it.sum(|room| room.bots.get()),
        max_players: it.max_players,
        tick: it.rooms.first().filter(|_| !it.is_template).map_or(0, |room| room.tick.get()),
        recorded: it.sum(|room| room.unrecorded.get()) == 0,
        on_demand: it.is_template,
        copies: it.copies,
        line: it.line,
        game: it.game,
    };
    Json(api.directory.listings(false).into_iter().map(room).collect())
}

/// The page's address, as the caller reached it. Nothing, if the request does not say.
fn origin(api: &Api, caller: &Caller, headers: &HeaderMap) -> String {
    let is_secure = caller.is_proxied && headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    host.map(|host| format!("{}://{host}", if is_secure { "https" } else { api.config.scheme() })).unwrap_or_default()
}

/// Opens a copy of a room that allows it, and makes the caller its host. No stranger is sent to it.
#[utoipa::path(
    post, path = "/api/v1/rooms", request_body = RoomRequest, security(("login" = []), ("admin" = [])),
    responses((status = 200, body = OpenedRoom)),
)]
pub async fn open_room(api: Shared, caller: Caller, request: Request) -> Answer<Json<OpenedRoom>> {
    let user = if caller.is_admin() { None } else { Some(caller.visitor(&api).await?.id) };
    caller.count_against(&api.limits.entries)?;
    let origin = origin(&api, &caller, request.headers());
    let Given(request) = Given::<RoomRequest>::from_request(request, &()).await?;
    // A house bot is compiled when it is first asked for.
    let opened = tokio::task::spawn_blocking(move || open_for(&api, user, &request)).await;
    let name = opened.map_err(|error| Ground::Failed.because(error))??;
    Ok(Json(OpenedRoom { name: name.to_string(), invitation: format!("{origin}/?room={name}") }))
}

fn open_for(api: &Api, user: Option<UserId>, request: &RoomRequest) -> Answer<Arc<str>> {
    require!(request.bots.len() <= MAX_BOTS, Invalid, "a request can ask for at most {MAX_BOTS} bots");
    let manifest =
        api.games.manifest(&api.directory.template(&request.from)?.spec).map_err(|why| Ground::Invalid.because(why))?;
    let mut bots: Vec<BotPlan> = Vec::new();
    for (place, bot) in (1..).zip(&request.bots) {
        let (name, program) = house_bot(&api.bots, bot, &manifest).map_err(|why| Ground::Invalid.because(why))?;
        let name = if bots.iter().any(|other| other.name == name) { format!("{name} {place}") } else { name.into() };
        bots.push(BotPlan { name, program, owner: user.map_or(0, |user| user.0) });
    }
    api.directory.open(&request.from, Wish { bots, listed: !request.unlisted, user }).map(|door| door.name)
}
