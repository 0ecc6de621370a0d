//! Routes that read what games keep beyond their rooms. Goods change hands only inside rooms, so none of these writes.

mod belongings;
mod leaderboards;
mod market;
mod schemas;

pub use leaderboards::board_named;
pub use schemas::{World, Worlds};

use crate::request::PathParams;
use crate::{ApiState, Routes};
use axum::Json;
use utoipa_axum::routes;
use vivarium_api::{AssetForm, AssetInfo, MarketTerms, WorldInfo, WorldListing};
use vivarium_base::error::ServerResult;
use vivarium_world::{Asset, Form, Market};

pub fn routes() -> Routes {
    let own = Routes::new().routes(routes!(worlds)).routes(routes!(world));
    own.merge(belongings::routes()).merge(leaderboards::routes()).merge(market::routes())
}

/// The games that have belongings or leaderboards, by name.
#[utoipa::path(get, path = "/api/v1/worlds", responses((status = 200, body = Vec<WorldListing>)))]
async fn worlds(api: ApiState) -> ServerResult<Json<Vec<WorldListing>>> {
    let listing = |(game, world): (&String, &World)| WorldListing {
        game: game.clone(),
        is_persistent: world.schema.is_persistent,
        has_market: world.schema.market.is_some(),
        has_leaderboards: !world.schema.leaderboards.is_empty(),
    };
    let listings = Vec::from_iter(api.all_worlds().await?.iter().map(listing));
    Ok(Json(listings.into_iter().filter(|world| world.is_persistent || world.has_leaderboards).collect()))
}

fn asset_info(asset: &Asset) -> AssetInfo {
    let (form, stack_size) = match asset.form {
        Form::Currency => (AssetForm::Currency, None),
        Form::Stack(size) => (AssetForm::Stack, Some(size)),
        Form::Single => (AssetForm::Single, None),
    };
    let Asset { name, label, icon, is_tradable, .. } = asset.clone();
    AssetInfo { name, label, icon, form, stack_size, is_tradable }
}

fn market_terms(Market { currency, listing_fee, sale_percent, seconds, max_listings }: Market) -> MarketTerms {
    MarketTerms { currency, listing_fee, sale_percent, seconds, max_listings }
}

/// A game's assets, the terms of its market, and its leaderboards.
#[utoipa::path(get, path = "/api/v1/worlds/{game}", responses((status = 200, body = WorldInfo)))]
async fn world(api: ApiState, PathParams(game): PathParams<String>) -> ServerResult<Json<WorldInfo>> {
    let World { schema, icons } = api.world(&game).await?;
    Ok(Json(WorldInfo {
        game,
        is_persistent: schema.is_persistent,
        assets: schema.assets.values().map(asset_info).collect(),
        icons,
        bag_slots: schema.bag_slots,
        market: schema.market.clone().map(market_terms),
        leaderboards: schema.leaderboards.iter().map(leaderboards::board_info).collect(),
    }))
}
