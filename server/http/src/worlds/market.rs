//! Searching a game's market from outside its rooms.

use crate::access::Caller;
use crate::request::{PathParams, QueryParams};
use crate::{ApiState, Routes};
use axum::Json;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;
use vivarium_api::{MarketListing, MarketOrder, MarketPage, ShownGoods, ShownItem};
use vivarium_base::error::{ServerResult, require};
use vivarium_world::{Item, Listing, MAX_LISTINGS_A_PAGE, MAX_SEARCHED_ASSETS, Search, SortBy, WorldSchema};

const USUAL_COUNT: u32 = 20;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(market))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct MarketQuery {
    /// Finds the assets whose labels or names hold this text, in any case.
    text: Option<String>,
    /// Finds only the asset of this name.
    asset: Option<String>,
    #[param(inline)]
    sort: Option<MarketOrder>,
    /// The `next` of the page before.
    after: Option<String>,
    /// From 1 to 50. The default is 20.
    count: Option<u32>,
}

impl MarketQuery {
    /// The assets to find, or `None` for all.
    fn assets(&self, schema: &WorldSchema) -> ServerResult<Option<Vec<String>>> {
        let text = self.text.as_deref().unwrap_or_default().trim();
        if text.is_empty() && self.asset.is_none() {
            return Ok(None);
        }
        let mut assets = schema.assets_matching(text);
        assets.retain(|name| self.asset.as_ref().is_none_or(|asset| asset == name));
        require!(
            assets.len() <= MAX_SEARCHED_ASSETS,
            Invalid,
            "more than {MAX_SEARCHED_ASSETS} sorts of goods match that: type more"
        );
        Ok(Some(assets))
    }
}

fn shown(Listing { id, seller, goods, currency, price, seconds_left, .. }: Listing) -> MarketListing {
    let item = |Item { id, asset, is_bound, .. }| ShownItem { id, asset, is_bound };
    let goods = ShownGoods { stacks: goods.stacks, items: goods.items.into_iter().map(item).collect() };
    MarketListing { id, seller, goods, currency, price, seconds_left }
}

/// One page of what is for sale. Players buy and list inside the game.
#[utoipa::path(
    get, path = "/api/v1/worlds/{game}/market", params(MarketQuery), responses((status = 200, body = MarketPage)),
)]
async fn market(
    api: ApiState,
    caller: Caller,
    PathParams(game): PathParams<String>,
    QueryParams(query): QueryParams<MarketQuery>,
) -> ServerResult<Json<MarketPage>> {
    caller.count_against(&api.limits.searches)?;
    let schema = api.world(&game).await?.schema;
    require!(schema.market.is_some(), NotFound, "that game has no market");
    let count = query.count.unwrap_or(USUAL_COUNT);
    require!((1..=MAX_LISTINGS_A_PAGE).contains(&count), Invalid, "`count` must be from 1 to {MAX_LISTINGS_A_PAGE}");
    let sort_by = if query.sort == Some(MarketOrder::Newest) { SortBy::Newest } else { SortBy::Cheapest };
    let search = Search { assets: query.assets(&schema)?, is_own: false, sort_by, after: query.after, count };
    let found = api.store.search(&game, None, &search).await?;
    Ok(Json(MarketPage { listings: found.listings.into_iter().map(shown).collect(), next: found.next }))
}
