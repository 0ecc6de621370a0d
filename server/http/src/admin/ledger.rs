//! Reading the books, and where goods have been. Records may hold a game's secrets, so these need the admin secret.

use crate::access::{AdminOnly, GameMaster};
use crate::request::{Before, PathParams, QueryParams};
use crate::{Api, ApiState, Routes};
use axum::Json;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;
use vivarium_api::{FoundCharacter, ItemHistory, Ledger, LedgerTransfer, SavedBelongings};
use vivarium_base::error::{OrNotFound, ServerResult};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(ledger))
        .routes(routes!(find_character))
        .routes(routes!(belongings))
        .routes(routes!(character_history))
        .routes(routes!(item_history))
}

/// Names a character in the audit. It refuses one that does not exist.
pub async fn character_label(api: &Api, id: u64) -> ServerResult<String> {
    let (_, name) = api.store.character_owner(id).await?.or_not_found("such character")?;
    Ok(format!("{name} (character {id})"))
}

/// Sums the books as of one moment, and checks that they balance. It reads the whole ledger, so it can take minutes,
/// and a second request meanwhile gets 429.
#[utoipa::path(get, path = "/api/v1/admin/ledger", security(("admin" = [])), responses((status = 200, body = Ledger)))]
async fn ledger(api: ApiState, _: AdminOnly) -> ServerResult<Json<Ledger>> {
    api.store.audit_ledger().await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct CharacterQuery {
    /// The whole name.
    name: String,
}

/// Finds the character that has a name.
#[utoipa::path(
    get, path = "/api/v1/admin/characters", security(("master" = [])), params(CharacterQuery),
    responses((status = 200, body = FoundCharacter)),
)]
async fn find_character(
    api: ApiState,
    _: GameMaster,
    QueryParams(query): QueryParams<CharacterQuery>,
) -> ServerResult<Json<FoundCharacter>> {
    let (id, account, name) = api.store.character_by_name(&query.name).await?.or_not_found("character of that name")?;
    Ok(Json(FoundCharacter { id, name, account: account.0, tokens: api.store.tokens(account).await? }))
}

/// A character's records, bag, mail and listings in each game, as they were last saved.
#[utoipa::path(
    get, path = "/api/v1/admin/characters/{id}/belongings", security(("admin" = [])),
    responses((status = 200, body = Vec<SavedBelongings>)),
)]
async fn belongings(
    api: ApiState,
    _: AdminOnly,
    PathParams(id): PathParams<u64>,
) -> ServerResult<Json<Vec<SavedBelongings>>> {
    api.store.belongings(id).await.map(Json)
}

/// Up to 50 transfers to or from a character, newest first. A deleted character's are kept.
#[utoipa::path(
    get, path = "/api/v1/admin/characters/{id}/history", security(("admin" = [])), params(Before),
    responses((status = 200, body = Vec<LedgerTransfer>)),
)]
async fn character_history(
    api: ApiState,
    _: AdminOnly,
    PathParams(id): PathParams<u64>,
    QueryParams(before): QueryParams<Before>,
) -> ServerResult<Json<Vec<LedgerTransfer>>> {
    api.store.character_history(id, before.number()).await.map(Json)
}

/// Where an item is, and up to 50 of its transfers, newest first.
#[utoipa::path(
    get, path = "/api/v1/admin/items/{id}", security(("admin" = [])), params(Before),
    responses((status = 200, body = ItemHistory)),
)]
async fn item_history(
    api: ApiState,
    _: AdminOnly,
    PathParams(id): PathParams<u64>,
    QueryParams(before): QueryParams<Before>,
) -> ServerResult<Json<ItemHistory>> {
    api.store.item_history(id, before.number()).await.map(Json)
}
