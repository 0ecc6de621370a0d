//! Routes about rooms.

use super::refusal::{RawBody, read_json};
use super::{Api, Refused, Shared};
use crate::center::{self, Listing, Wish};
use crate::config::house_bot;
use crate::metrics::RoomMetrics;
use crate::scene::BotPlan;
use axum::Json;
use axum::extract::ConnectInfo;
use axum::http::{HeaderMap, StatusCode};
use std::net::SocketAddr;
use vivarium_bots::house_bots_for;
use vivarium_sync::UserId;
use vivarium_sync::login::{OpenedRoom, Refusal, RoomListing, RoomRequest};

/// The most bots that one request can ask for.
const MAX_BOTS: usize = 16;

/// Every room that is listed.
#[utoipa::path(get, path = "/api/v1/rooms", responses((status = 200, body = Vec<RoomListing>)))]
pub async fn list(api: Shared) -> Json<Vec<RoomListing>> {
    let room = |Listing { name, from, game, max_players, on_demand, copies, rooms }| {
        let sum = |count: fn(&RoomMetrics) -> i64| rooms.iter().map(count).sum::<i64>();
        RoomListing {
            name: name.to_string(),
            from: from.to_string(),
            house_bots: house_bots_for(&game).map(String::from).collect(),
            game,
            players: sum(|it| it.players.get()),
            bots: sum(|it| it.bots.get()),
            max_players,
            tick: rooms.first().filter(|_| !on_demand).map_or(0, |it| it.tick.get()),
            recorded: sum(|it| it.unrecorded.get()) == 0,
            on_demand,
            copies,
        }
    };
    Json(api.directory.listings().into_iter().map(room).collect())
}

impl From<center::Refusal> for Refused {
    fn from(refusal: center::Refusal) -> Self {
        match refusal {
            center::Refusal::Invalid(why) => Self::bad_request(why),
            center::Refusal::Busy(why) => Self::new(StatusCode::TOO_MANY_REQUESTS, why),
        }
    }
}

/// Opens a copy of a room that allows it, and makes the caller its host. No stranger is sent to it.
#[utoipa::path(
    post, path = "/api/v1/rooms", request_body = RoomRequest, security(("login" = []), ("admin" = [])),
    responses(
        (status = 200, body = OpenedRoom),
        (status = 400, body = Refusal),
        (status = 401, body = Refusal),
        (status = 429, body = Refusal),
    ),
)]
pub async fn open(
    api: Shared,
    from: ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    body: RawBody,
) -> Result<Json<OpenedRoom>, Refused> {
    api.limit(*from, &headers)?;
    let user = if api.is_admin(&headers) { None } else { Some(api.user(&headers)?.id) };
    let request: RoomRequest = read_json(body)?;
    // A house bot is compiled when it is first asked for.
    let opened = tokio::task::spawn_blocking(move || open_for(&api, user, &request)).await;
    opened.map_err(|error| Refused::new(StatusCode::INTERNAL_SERVER_ERROR, error))?.map(Json)
}

fn open_for(api: &Api, user: Option<UserId>, request: &RoomRequest) -> Result<OpenedRoom, Refused> {
    if request.bots.len() > MAX_BOTS {
        return Err(Refused::bad_request(format!("a request can ask for at most {MAX_BOTS} bots")));
    }
    let manifest = api.games.manifest(&api.directory.template(&request.from)?.spec).map_err(Refused::bad_request)?;
    let mut bots: Vec<BotPlan> = Vec::new();
    for (place, bot) in (1..).zip(&request.bots) {
        let (name, program) = house_bot(&api.bots, bot, &manifest).map_err(Refused::bad_request)?;
        let name = if bots.iter().any(|other| other.name == name) { format!("{name} {place}") } else { name.into() };
        bots.push(BotPlan { name, program, owner: user.map_or(0, |user| user.0) });
    }
    let door = api.directory.open(&request.from, Wish { bots, listed: !request.unlisted, user })?;
    Ok(OpenedRoom { name: door.name.to_string() })
}
