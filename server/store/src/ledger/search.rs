//! Searches the market. A page begins after the last listing of the one before, so a deep page costs what the first does.
//!
//! Each search walks one index in order, or one for each asset. The statements leave the databases no other way.

use super::escrow::StoredListing;
use super::goods::goods_of;
use crate::Store;
use crate::sql::{Db, Statement, is_postgres, sql, to_json, unsigned};
use sqlx::AssertSqlSafe;
use std::collections::BTreeSet;
use vivarium_base::error::{ErrorKind, ServerResult, require};
use vivarium_world::{Listing, Listings, MAX_LISTINGS_A_PAGE, MAX_SEARCHED_ASSETS, Search, SortBy};

/// How many listings of each asset PostgreSQL reads at first. SQLite leaves an asset early by itself.
const FIRST_FEW: &str = "4";

/// Where a page begins.
struct Cursor {
    unit_price: u64,
    id: u64,
}

impl Cursor {
    fn of(search: &Search) -> ServerResult<Self> {
        let Some(text) = &search.after else { return Ok(Self { unit_price: 0, id: u64::MAX }) };
        let parse = |(price, id): (&str, &str)| Some(Self { unit_price: price.parse().ok()?, id: id.parse().ok()? });
        text.split_once('-').and_then(parse).ok_or_else(|| ErrorKind::Invalid.because("there is no such page"))
    }
}

/// The parameters are the game, the time, the cursor's two numbers, the limit, the assets as JSON, and the seller.
fn query_of(search: &Search, is_postgres: bool) -> String {
    let (keys, after, before, start, direction, index) = match search.sort_by {
        SortBy::Cheapest => ("unit_price, id", ">", "<=", "$3, $4", "", "by_price"),
        SortBy::Newest => ("id", "<", ">=", "$4", " DESC", "by_age"),
    };
    let order = format!("{keys}{direction} LIMIT $5");
    let is_on_page = format!("expires_at > $2 AND ({keys}) {after} ({start})");
    let wanted = if is_postgres { "json_array_elements_text($6::json)" } else { "json_each($6)" };
    let is_wanted =
        if search.assets.is_some() { format!("AND asset IN (SELECT value FROM {wanted})") } else { String::new() };
    // Given `column = value`, PostgreSQL might take its order from an index without that column, and filter all of it.
    let walk = |column: &str, value: &str, limit: &str| {
        format!(
            "expires_at > $2 AND {column} {before} {value} AND ({column}, {keys}) {after} ({value}, {start}) \
             ORDER BY {column}{direction}, {keys}{direction} LIMIT {limit}"
        )
    };
    match (search.is_own, search.assets.is_some(), is_postgres) {
        (true, ..) => format!(
            "WITH own AS MATERIALIZED (SELECT * FROM listings WHERE seller = $7 AND game = $1) \
             SELECT id FROM own WHERE {is_on_page} {is_wanted} ORDER BY {order}"
        ),
        (false, false, true) => format!("SELECT id FROM listings WHERE {}", walk("game", "$1", "$5")),
        // Only an asset whose first few are all on the page can have more on it, so only those are walked further.
        (false, true, true) => format!(
            "WITH firsts AS (SELECT value, {keys} FROM {wanted}, \
                LATERAL (SELECT {keys} FROM listings WHERE game = $1 AND {}) AS found ORDER BY {order}) \
             SELECT id FROM (SELECT {keys} FROM firsts UNION SELECT {keys} \
                FROM (SELECT value FROM firsts GROUP BY value HAVING COUNT(*) = {FIRST_FEW}) AS deeper, \
                LATERAL (SELECT {keys} FROM listings WHERE game = $1 AND {}) AS found) AS merged ORDER BY {order}",
            walk("asset", "value", FIRST_FEW),
            walk("asset", "value", "$5")
        ),
        (false, is_of_assets, false) => format!(
            "SELECT id FROM listings INDEXED BY listings_{}{index} WHERE game = $1 {is_wanted} AND {is_on_page} \
             ORDER BY {order}",
            if is_of_assets { "of_asset_" } else { "" }
        ),
    }
}

/// The listings with these ids, in the same order. Each comes with the cursor of the page that begins after it.
pub(super) async fn listings(
    db: &mut Db,
    game: &str,
    now: u64,
    searcher: Option<u64>,
    ids: &[u64],
) -> ServerResult<Vec<(Listing, String)>> {
    let mut stored = StoredListing::load(db, game, ids.to_vec()).await?;
    stored.sort_by_cached_key(|listing| ids.iter().position(|id| *id == listing.id));
    let goods = goods_of(db, game, stored.iter().map(StoredListing::holder).collect()).await?;
    let shown = |(stored, goods): (StoredListing, _)| {
        let cursor = format!("{}-{}", stored.unit_price(), stored.id);
        let listing = Listing {
            id: stored.id,
            seller: stored.seller_name,
            is_own: searcher == Some(stored.seller),
            goods,
            currency: stored.currency,
            price: stored.price,
            seconds_left: stored.expires_at.saturating_sub(now),
        };
        (listing, cursor)
    };
    Ok(stored.into_iter().zip(goods).map(shown).collect())
}

impl Store {
    /// One page of a game's listings that have not expired. `character` is the one who searches.
    pub async fn search(&self, game: &str, character: Option<u64>, search: &Search) -> ServerResult<Listings> {
        let cursor = Cursor::of(search)?;
        let assets = BTreeSet::from_iter(search.assets.iter().flatten().filter(|asset| !asset.contains('\0')));
        require!(assets.len() <= MAX_SEARCHED_ASSETS, Invalid, "a search names at most {MAX_SEARCHED_ASSETS} assets");
        let count = search.count.clamp(1, MAX_LISTINGS_A_PAGE) as usize;
        let now = self.now();
        let mut db = self.snapshot().await?;
        // Without statistics, or in a plan that it keeps, PostgreSQL expects few listings and would sort them all.
        let walk_only =
            sql!("SELECT set_config('enable_sort', 'off', true), set_config('enable_incremental_sort', 'off', true)");
        walk_only.skipped_if(!is_postgres(&db)).run(&mut db).await?;
        let find = Statement::new(AssertSqlSafe(query_of(search, is_postgres(&db)))).bind(game).bind(now);
        let find = find.bind(cursor.unit_price).bind(cursor.id).bind(count as u64 + 1);
        let mut ids = find.bind(&to_json(&assets)).bind(character).map_all(&mut db, |(id,)| unsigned(id)).await?;
        let has_more = ids.len() > count;
        ids.truncate(count);
        let (listings, mut cursors): (_, Vec<_>) =
            listings(&mut db, game, now, character, &ids).await?.into_iter().unzip();
        Ok(Listings { listings, next: cursors.pop().filter(|_| has_more) })
    }
}
