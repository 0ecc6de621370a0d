//! Watching, opening, closing and tuning rooms.

use crate::bus::message::{self, Ask, Post};
use crate::center::Listing;
use crate::http::access::Master;
use crate::http::request::{At, Given};
use crate::http::{Api, Routes, Shared};
use crate::lock;
use crate::refused::{Answer, Ground, require};
use axum::Json;
use axum::response::NoContent;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use utoipa::ToSchema;
use utoipa_axum::routes;
use vivarium_client::service::{GameKind, Overview, RoomStatus};

const MAX_ROOMS_SHOWN: usize = 200;
/// The bus may lose an ask, so it is repeated until it shows, or for this long.
const REPEAT: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_secs(10);

type Rules = BTreeMap<String, f64>;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(overview, open_lasting_room))
        .routes(routes!(close_room))
        .routes(routes!(rules, change_rules))
}

async fn insist(api: &Api, room: &Arc<str>, ask: Ask, is_done: impl Fn() -> bool) -> Answer<()> {
    let (post, began) = (message::seal(&Post { run: None, asks: vec![ask] }), api.clock.now());
    while !is_done() {
        require!(api.clock.now() < began + PATIENCE, Unavailable, "{room} is not answering");
        api.bus.to_room(room, post.clone());
        tokio::time::sleep(REPEAT).await;
    }
    Ok(())
}

/// How many are online, and each room with its recent ticks.
#[utoipa::path(
    get, path = "/api/v1/admin/rooms", security(("master" = [])), responses((status = 200, body = Overview)),
)]
async fn overview(api: Shared, _: Master) -> Json<Overview> {
    let status = |it: Listing| {
        let recent = it.rooms.first().filter(|_| !it.is_template).map(|room| lock(&room.recent));
        RoomStatus {
            name: it.name.to_string(),
            from: it.from.to_string(),
            game: it.game.clone(),
            is_template: it.is_template,
            listed: it.is_listed,
            players: it.sum(|room| room.players.get()) as u64,
            bots: it.sum(|room| room.bots.get()) as u64,
            recorded: it.sum(|room| room.unrecorded.get()) == 0,
            late_ticks: recent.as_ref().map_or(0, |recent| recent.late_ticks),
            tick_ms: recent.iter().flat_map(|recent| &recent.slowest).map(|(_, ms)| *ms).collect(),
        }
    };
    let (mut rooms, (online, queued)) = (api.directory.listings(true), api.hub.counts(api.clock.now()));
    rooms.sort_by_key(|room| room.name != room.from);
    let rooms = rooms.into_iter().take(MAX_ROOMS_SHOWN).map(status).collect();
    Json(Overview { online: online as u64, queued: queued as u64, rooms, closed: api.directory.dismissed() })
}

#[derive(Deserialize, ToSchema)]
struct LastingRoom {
    /// A room of the configuration.
    from: String,
    /// If it is the same as `from`, that room is opened again.
    name: String,
}

/// Opens a room that lasts until it is closed.
#[utoipa::path(post, path = "/api/v1/admin/rooms", security(("master" = [])), request_body = LastingRoom)]
async fn open_lasting_room(api: Shared, master: Master, Given(room): Given<LastingRoom>) -> Answer<NoContent> {
    let name = api.directory.open_lasting(&room.from, &room.name)?;
    api.store.note(master.deed("open room", name)).await.map(|()| NoContent)
}

/// Closes a room, with its lines. One of the configuration stays closed until it is opened again, or the server
/// restarts.
#[utoipa::path(delete, path = "/api/v1/admin/rooms/{room}", security(("master" = [])))]
async fn close_room(api: Shared, master: Master, At(name): At<String>) -> Answer<NoContent> {
    let doors = api.directory.dismiss(&name)?;
    let noted = api.store.note(master.deed("close room", name.trim())).await;
    for door in doors {
        insist(&api, &door.name, Ask::Close, || door.is_closed()).await?;
    }
    noted.map(|()| NoContent)
}

/// The rules that can change while the room runs, as they are now.
#[utoipa::path(
    get, path = "/api/v1/admin/rooms/{room}/rules", security(("master" = [])),
    responses((status = 200, body = BTreeMap<String, f64>)),
)]
async fn rules(api: Shared, _: Master, At(name): At<String>) -> Answer<Json<Rules>> {
    let (plan, metrics) = api.directory.room(&name)?;
    let rules = api
        .games
        .live_rules(&plan.spec, &lock(&metrics.recent).changed_rules)
        .map_err(|why| Ground::Failed.because(why))?;
    let number = |value: toml::Value| value.as_float().or(value.as_integer().map(|whole| whole as f64));
    Ok(Json(rules.into_iter().filter_map(|(key, value)| Some((key, number(value)?))).collect()))
}

/// Changes some of them, and answers once the room's log has the change. It lasts for the room's present game.
#[utoipa::path(
    patch, path = "/api/v1/admin/rooms/{room}/rules", security(("master" = [])), request_body = BTreeMap<String, f64>,
    responses((status = 200, body = BTreeMap<String, f64>)),
)]
async fn change_rules(
    api: Shared,
    master: Master,
    At(name): At<String>,
    Given(wanted): Given<Rules>,
) -> Answer<Json<Rules>> {
    let (_alone, (plan, metrics)) = (api.tuning.lock().await, api.directory.room(&name)?);
    let is_rated = plan.stakes().is_some_and(|stakes| stakes.kind == GameKind::Match);
    require!(!is_rated, Conflict, "the rules of a rated game cannot change");
    // A rule that takes any number takes a whole one too.
    let value = |it: f64| if it as i64 as f64 == it { toml::Value::Integer(it as i64) } else { it.into() };
    let more: toml::Table = wanted.into_iter().map(|(key, it)| (key, value(it))).collect();
    let detail = format!("{}: {}", plan.name, Vec::from_iter(more.to_string().lines()).join(", "));
    let logged = || lock(&metrics.recent).changed_rules.clone();
    let changes = api.games.change_rules(&plan.spec, &logged(), more).map_err(|why| Ground::Invalid.because(why))?;
    api.store.note(master.deed("change rules", detail)).await?;
    insist(&api, &plan.name, Ask::Tune(changes.clone()), || logged() == changes).await?;
    rules(api.clone(), master, At(name)).await
}
