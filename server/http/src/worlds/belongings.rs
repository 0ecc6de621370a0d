//! What an account sees of its own: its characters' belongings, and its shop tokens.
//!
//! A game may save what it never shows, such as a treasure's place. So records and items' properties are for admins.

use crate::access::{AccountUser, Caller};
use crate::request::{Before, PathParams, QueryParams};
use crate::{Api, ApiState, Routes};
use axum::Json;
use utoipa_axum::routes;
use vivarium_api::{
    HeldGoods, HeldItem, MarketListing, OwnBelongings, SavedBelongings, SavedLetter, SavedListing, ShownGoods,
    ShownItem, ShownLetter, TokenEntry,
};
use vivarium_base::error::{OrNotFound, ServerResult};
use vivarium_sync::UserId;
use vivarium_world::PROGRESS_RECORD;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(own_belongings)).routes(routes!(own_tokens))
}

/// Refuses another's character as one that does not exist.
pub async fn own_character_name(api: &Api, account: UserId, character: u64) -> ServerResult<String> {
    let owner = api.store.character_owner(character).await?;
    owner.filter(|(owner, _)| *owner == account).map(|(_, name)| name).or_not_found("such character of yours")
}

fn shown(goods: HeldGoods) -> ShownGoods {
    let item = |HeldItem { id, asset, is_bound, .. }| ShownItem { id, asset, is_bound };
    ShownGoods { stacks: goods.stacks, items: goods.items.into_iter().map(item).collect() }
}

fn for_owner(
    SavedBelongings { game, room, records, bag, mail, listings }: SavedBelongings,
    name: &str,
) -> OwnBelongings {
    let progress = records.iter().find(|record| record.name == PROGRESS_RECORD && !record.is_of_account);
    let letter =
        |SavedLetter { id, kind, from, text, goods }| ShownLetter { id, kind, from, text, goods: shown(goods) };
    let listing = |SavedListing { id, goods, currency, price, seconds_left }| MarketListing {
        id,
        seller: name.into(),
        goods: shown(goods),
        currency,
        price,
        seconds_left,
    };
    OwnBelongings {
        game,
        room,
        progress: progress.and_then(|record| serde_json::from_str(&record.json).ok()).unwrap_or_default(),
        bag: shown(bag),
        mail: mail.into_iter().filter(|letter| letter.kind != "demand").map(letter).collect(),
        listings: listings.into_iter().map(listing).collect(),
    }
}

/// The progress, bag, mail and listings of one of the account's characters in each game, as they were last saved.
#[utoipa::path(
    get, path = "/api/v1/characters/{id}/belongings", security(("account" = [])),
    responses((status = 200, body = Vec<OwnBelongings>)),
)]
async fn own_belongings(
    api: ApiState,
    caller: Caller,
    AccountUser(user): AccountUser,
    PathParams(id): PathParams<u64>,
) -> ServerResult<Json<Vec<OwnBelongings>>> {
    caller.count_against(&api.limits.searches)?;
    let name = own_character_name(&api, user.id, id).await?;
    Ok(Json(api.store.belongings(id).await?.into_iter().map(|saved| for_owner(saved, &name)).collect()))
}

/// Up to 50 changes of the account's shop tokens, newest first.
#[utoipa::path(
    get, path = "/api/v1/me/tokens", security(("account" = [])), params(Before),
    responses((status = 200, body = Vec<TokenEntry>)),
)]
async fn own_tokens(
    api: ApiState,
    AccountUser(user): AccountUser,
    QueryParams(before): QueryParams<Before>,
) -> ServerResult<Json<Vec<TokenEntry>>> {
    api.store.token_history(user.id, before.number()).await.map(Json)
}
