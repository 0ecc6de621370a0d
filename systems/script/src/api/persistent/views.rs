//! Bags, trades, letters, parties and the store's answers, as the tables that a script reads.

use crate::api::{Context, Handle};
use crate::plain::Plain;
use mlua::{Lua, Value};
use serde::Serialize;
use vivarium_sim::{Persistent, Players};
use vivarium_sync::PlayerId;
use vivarium_world::{Answer, Goods, Item, Letter, Listing, Member, Party, Rank};

/// The word that JSON has for a variant.
fn word(variant: impl Serialize) -> Plain {
    Plain::from_json(&serde_json::json!(variant))
}

fn lot(persistent: &Persistent, asset: &str, amount: i64, item: Option<&Item>) -> Plain {
    let is_bound = item.is_some_and(|item| item.is_bound);
    Plain::record([
        ("asset", asset.into()),
        ("amount", amount.into()),
        ("label", persistent.schema().label(asset).into()),
        ("icon", persistent.schema().assets.get(asset).and_then(|asset| asset.icon).map(u64::from).into()),
        ("id", item.map(|item| item.id).into()),
        ("properties", item.and_then(|item| Plain::from_saved(&item.properties).ok()).into()),
        ("is_bound", is_bound.into()),
        ("is_tradable", (!is_bound && persistent.is_tradable(asset)).into()),
    ])
}

pub fn item(persistent: &Persistent, item: &Item) -> Plain {
    lot(persistent, &item.asset, 1, Some(item))
}

fn lots<'a>(persistent: &'a Persistent, goods: &'a Goods) -> impl Iterator<Item = Plain> + 'a {
    let stacks = goods.stacks.iter().map(|(asset, amount)| lot(persistent, asset, *amount, None));
    stacks.chain(goods.items.iter().map(|single| item(persistent, single)))
}

pub fn goods(persistent: &Persistent, goods: &Goods) -> Plain {
    Plain::list(lots(persistent, goods))
}

fn trade(persistent: &Persistent, player: PlayerId) -> Option<Plain> {
    let own = persistent.trade(player)?;
    let partners = persistent.trade(own.partner)?;
    Some(Plain::record([
        ("partner", Plain::Handle(Handle::Player(own.partner))),
        ("stage", word(own.stage)),
        ("revision", own.revision.into()),
        ("mine", goods(persistent, &own.offer)),
        ("theirs", goods(persistent, &partners.offer)),
        ("has_confirmed", own.has_confirmed.into()),
        ("partner_has_confirmed", partners.has_confirmed.into()),
    ]))
}

fn letter(persistent: &Persistent, letter: &Letter) -> Plain {
    Plain::record([
        ("id", letter.id.into()),
        ("kind", word(letter.kind)),
        ("from", letter.from.as_str().into()),
        ("text", letter.text.as_str().into()),
        ("goods", goods(persistent, &letter.goods)),
    ])
}

fn party(context: &Context, party: &Party) -> Plain {
    let member = |member: &Member| {
        let here = context.world.resource::<Players>().of_user(member.user);
        let playing = here.filter(|player| context.persistent().bag(*player).is_some());
        Plain::record([
            ("name", member.name.as_str().into()),
            ("is_leader", (member.user == party.leader).into()),
            ("player", playing.map(|player| Plain::Handle(Handle::Player(player))).into()),
            ("room", member.room.as_deref().into()),
        ])
    };
    Plain::record([("id", party.id.into()), ("members", Plain::list(party.members.iter().map(member)))])
}

/// One of a player's [`PROPERTIES`](super::PROPERTIES), or `None` if the key is not among those.
pub fn get(lua: &Lua, context: &Context, player: PlayerId, key: &[u8]) -> Option<mlua::Result<Value>> {
    let persistent = context.persistent();
    let plain: Plain = match key {
        b"is_guest" => (!vivarium_sim::dynamic::has_character(&context.world, player)).into(),
        b"bag" => Plain::list(persistent.bag(player).into_iter().flat_map(|bag| lots(persistent, bag))),
        b"free_slots" => persistent.free_slots(player).into(),
        b"trade" => trade(persistent, player).into(),
        b"mail" => Plain::list(persistent.letters(player).iter().map(|one| letter(persistent, one))),
        b"mail_count" => (persistent.letters(player).len() as u64).into(),
        b"tokens" => persistent.tokens(player).into(),
        b"party" => persistent.party(player).map(|own| party(context, own)).into(),
        b"invited_by" => Plain::list(persistent.membership(player).invited_by.iter().map(|name| name.as_str().into())),
        _ => return None,
    };
    Some(plain.to_lua(lua))
}

fn listing(persistent: &Persistent, listing: &Listing) -> Plain {
    Plain::record([
        ("id", listing.id.into()),
        ("seller", listing.seller.as_str().into()),
        ("is_own", listing.is_own.into()),
        ("lot", lots(persistent, &listing.goods).next().into()),
        ("price", listing.price.into()),
        ("seconds_left", listing.seconds_left.into()),
    ])
}

fn rank(rank: &Rank) -> Plain {
    Plain::record([
        ("rank", rank.rank.into()),
        ("name", rank.name.as_str().into()),
        ("score", rank.score.into()),
        ("is_own", rank.is_own.into()),
    ])
}

/// All of an answer but the `value` of a record, which may need a migration.
pub fn answer(persistent: &Persistent, answer: &Answer) -> Plain {
    let mut parts: Vec<(&str, Plain)> = match answer {
        Answer::Denied(denied) => {
            vec![("reason", denied.to_string().as_str().into()), ("code", denied.code().as_str().into())]
        }
        Answer::Listed(id) => vec![("listing", (*id).into())],
        Answer::Listings(page) => vec![
            ("listings", Plain::list(page.listings.iter().map(|one| listing(persistent, one)))),
            ("next", page.next.as_deref().into()),
        ],
        Answer::Ranking(ranking) => vec![
            ("ranks", Plain::list(ranking.ranks.iter().map(rank))),
            ("season", ranking.season.as_str().into()),
            ("total", ranking.total.into()),
        ],
        Answer::Record { revision, .. } | Answer::Written(revision) => vec![("revision", (*revision).into())],
        _ => Vec::new(),
    };
    parts.push(("ok", (!matches!(answer, Answer::Denied(_))).into()));
    Plain::record(parts)
}
