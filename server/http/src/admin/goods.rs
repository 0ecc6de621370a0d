//! Granting goods to a character, and taking them back.

use super::ledger::character_label;
use crate::access::AdminOnly;
use crate::request::{JsonBody, PathParams};
use crate::{ApiState, Routes};
use axum::Json;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use utoipa::ToSchema;
use utoipa_axum::routes;
use vivarium_api::{HeldGoods, TakenBack};
use vivarium_base::error::{ErrorKind, ServerResult, require};
use vivarium_base::names::line;
use vivarium_world::{Form, Goods, Item, MAX_AMOUNT, MAX_LETTER_ITEMS, MAX_PROPERTIES_BYTES, WorldSchema};

const MAX_TEXT_CHARS: usize = 200;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(grant)).routes(routes!(take_back))
}

fn form_of(schema: &WorldSchema, asset: &str) -> ServerResult<Form> {
    let known = schema.assets.get(asset);
    known.map(|asset| asset.form).ok_or_else(|| ErrorKind::Invalid.because(format!("the game has no asset {asset:?}")))
}

fn check_amount(amount: i64) -> ServerResult<()> {
    require!((1..=MAX_AMOUNT).contains(&amount), Invalid, "an amount is from 1 to {MAX_AMOUNT}");
    Ok(())
}

fn check_lots(count: usize) -> ServerResult<()> {
    require!((1..=MAX_LETTER_ITEMS).contains(&count), Invalid, "name 1 to {MAX_LETTER_ITEMS} stacks and items");
    Ok(())
}

/// Describes goods for the audit.
fn describe(amounts: &BTreeMap<String, i64>, items: &[u64]) -> String {
    let amounts = amounts.iter().map(|(asset, amount)| format!("{amount} {asset}"));
    Vec::from_iter(amounts.chain(items.iter().map(|id| format!("item {id}")))).join(", ")
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct GrantRequest {
    game: String,
    /// How much to make of each asset. They come to at most 32 stacks and items, and must fit an empty bag.
    amounts: BTreeMap<String, i64>,
    /// The properties of each single item that is made, as the game reads them. The default is `{}`.
    #[schema(value_type = Option<HashMap<String, serde_json::Value>>)]
    properties: Option<serde_json::Value>,
    /// What the letter says. Up to 200 characters.
    #[serde(default)]
    text: String,
}

impl GrantRequest {
    /// The items have no ids yet.
    fn goods(&self, schema: &WorldSchema) -> ServerResult<Goods> {
        let properties = self.properties.as_ref().map_or("{}".into(), ToString::to_string);
        require!(
            properties.len() <= MAX_PROPERTIES_BYTES,
            Invalid,
            "an item's properties take at most {MAX_PROPERTIES_BYTES} bytes"
        );
        let mut goods = Goods::default();
        for (asset, &amount) in &self.amounts {
            check_amount(amount)?;
            if form_of(schema, asset)? == Form::Single {
                let count = usize::try_from(amount).unwrap_or(usize::MAX);
                check_lots(count.saturating_add(goods.items.len()))?;
                let item = Item { id: 0, asset: asset.clone(), properties: properties.clone(), is_bound: false };
                goods.items.extend(std::iter::repeat_n(item, count));
            } else {
                goods.stacks.insert(asset.clone(), amount);
            }
        }
        check_lots(goods.stacks.len() + goods.items.len())?;
        require!(self.properties.is_none() || !goods.items.is_empty(), Invalid, "only single items have properties");
        // A letter is collected whole, so one that no bag can hold would wait for ever.
        let slots = schema.bag_slots;
        require!(schema.slots_of(&goods) <= slots.into(), Invalid, "that is more than a bag's {slots} slots hold");
        Ok(goods)
    }
}

/// Makes goods, and sends them to a character in a letter. It answers with the goods, whose items now have ids.
#[utoipa::path(
    post, path = "/api/v1/admin/characters/{id}/grants", security(("admin" = [])), request_body = GrantRequest,
    responses((status = 200, body = HeldGoods)),
)]
async fn grant(
    api: ApiState,
    admin: AdminOnly,
    PathParams(id): PathParams<u64>,
    JsonBody(request): JsonBody<GrantRequest>,
) -> ServerResult<Json<HeldGoods>> {
    let GrantRequest { game, amounts, text, .. } = &request;
    let goods = request.goods(&api.newest_world(game).await?.schema)?;
    let text = line("a letter's text", text, 0, MAX_TEXT_CHARS)?;
    let detail = format!("{} in {game}: {}", character_label(&api, id).await?, describe(amounts, &[]));
    api.store.grant_goods(game, id, &goods, &text, admin.audit_record("grant", detail)).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct TakeBackRequest {
    game: String,
    /// How much to take of each asset that stacks.
    #[serde(default)]
    amounts: BTreeMap<String, i64>,
    /// The ids of single items.
    #[serde(default)]
    items: BTreeSet<u64>,
}

/// Takes as much of these goods as a character's bag has, and ends them.
#[utoipa::path(
    post, path = "/api/v1/admin/characters/{id}/take-backs", security(("admin" = [])), request_body = TakeBackRequest,
    responses((status = 200, body = TakenBack)),
)]
async fn take_back(
    api: ApiState,
    admin: AdminOnly,
    PathParams(id): PathParams<u64>,
    JsonBody(TakeBackRequest { game, amounts, items }): JsonBody<TakeBackRequest>,
) -> ServerResult<Json<TakenBack>> {
    let schema = api.newest_world(&game).await?.schema;
    let items = Vec::from_iter(items);
    check_lots(amounts.len() + items.len())?;
    let label = character_label(&api, id).await?;
    let saved = api.store.belongings(id).await?.into_iter().find(|saved| saved.game == game);
    for (asset, &amount) in &amounts {
        check_amount(amount)?;
        // A bag may hold what a later version of the game no longer has.
        if !saved.as_ref().is_some_and(|saved| saved.bag.stacks.contains_key(asset)) {
            require!(form_of(&schema, asset)? != Form::Single, Invalid, "each {asset} is a single item: give its id");
        }
    }
    let audit = admin.audit_record("take back", format!("{label} in {game}: {}", describe(&amounts, &items)));
    api.store.take_back_goods(&game, id, &amounts, &items, audit).await.map(Json)
}
