//! The puppet's persistent world, in which players do with goods and parties whatever a test says.
//!
//! After each deal, a character's progress has a checksum of its bag, and the number that its records should have. So
//! whoever has the progress from a log can tell whether the store has the bag and the records of the same tick.

use crate::{Bag, NO_NUMBER, Order, orders_in};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::hash::{DefaultHasher, Hash, Hasher};
use vivarium_sim::vocabulary::{Audience, PlayerId};
use vivarium_sim::*;
use vivarium_sync::SeenBy;
use vivarium_world::{
    Answer, Asset, Denied, Form, Goods, Lot, Market, PartyRequest, Placement, Search, SortBy, StoredRecord,
};

pub const COIN: &str = "coin";
pub const ORE: &str = "ore";
pub const GEM: &str = "gem";
/// Only the shop makes these, one for each token, and nothing ends or moves them.
pub const CROWN: &str = "crown";
/// Only an admin gives and takes these. That can be while no room has the bag, so the checksum leaves them out.
pub const MEDAL: &str = "medal";
pub const LISTING_FEE: i64 = 1;
pub const SALE_PERCENT: u8 = 10;
/// Names in a character's progress.
pub const CHECKSUM: &str = "checksum";
pub const DEALS: &str = "deals";
/// A player is told each answer to their requests in an event of this name, as JSON of the room, the number and the answer.
pub const ANSWER_EVENT: &str = "answer";
/// The same for the id of the listing that a search has found.
pub const FOUND_EVENT: &str = "found";
/// The log has an event of this name for each deal, which says what came of it.
pub const DEAL_EVENT: &str = "deal";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Deal {
    Mint(String, i64),
    Award(String, i64),
    Burn(String),
    /// Changes the properties of the oldest item, and binds it or frees it.
    Alter(bool),
    /// Gives one of this asset to another player.
    Give(String),
    /// Takes a trade with another player one step on, for both. The player offers this asset, and the other a coin.
    Haggle(String),
    List(String, i64),
    Search,
    Buy(u64, i64),
    Withdraw(u64),
    /// Sends one of an asset to the character of this name.
    Mail(String, String),
    /// Collects each letter that fits.
    Collect,
    Purchase(i64),
    /// Reads the game's own [`Census`], and writes it back one higher unless another room has been quicker.
    Count,
    /// The game itself accepts each invitation.
    Party(PartyRequest),
    /// Sends the player and their party to this room.
    Lead(String, Placement),
}

/// How many deals a character has made.
#[derive(Component, Default, Serialize, Deserialize)]
pub struct Diary {
    pub deals: i64,
}

/// How many deals all characters of an account have made.
#[derive(Component, Default, Serialize, Deserialize)]
pub struct Chronicle {
    pub deals: i64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Census {
    pub count: i64,
}

impl SavedRecord for Diary {
    const NAME: &'static str = "diary";
}

impl SavedRecord for Chronicle {
    const NAME: &'static str = "chronicle";
}

impl SavedRecord for Census {
    const NAME: &'static str = "census";
}

/// A field of each seat: the users of its party, as the room knows them. The leader comes first.
#[derive(Component, Serialize, Deserialize)]
struct Company(Vec<u32>);

pub const COMPANY: &str = "company";

/// It is 0 for an empty bag.
pub fn checksum(bag: &Goods) -> i64 {
    fn hash(part: impl Hash) -> i64 {
        let mut hasher = DefaultHasher::new();
        part.hash(&mut hasher);
        (hasher.finish() >> 32) as i64
    }
    let stacks = bag.stacks.iter().filter(|(asset, _)| *asset != MEDAL).map(hash);
    stacks.chain(bag.items.iter().map(|item| hash((item.id, &item.asset, &item.properties, item.is_bound)))).sum()
}

pub(crate) fn declare(schema: &mut Schema) {
    schema.seat_field::<Company>(COMPANY, SeenBy::Owner);
    schema.asset(Asset::new(COIN, Form::Currency));
    schema.asset(Asset::new(ORE, Form::Stack(4)));
    schema.asset(Asset::new(GEM, Form::Single));
    schema.asset(Asset::new(CROWN, Form::Currency).untradable());
    schema.asset(Asset::new(MEDAL, Form::Stack(100)).untradable());
    schema.sources(&["mine"]);
    schema.sinks(&["forge"]);
    schema.bag_slots(4);
    let terms = Market::new(COIN);
    schema.market(Market {
        listing_fee: LISTING_FEE,
        sale_percent: SALE_PERCENT,
        seconds: 5,
        max_listings: 2,
        ..terms
    });
    schema.character_record::<Diary>();
    schema.account_record::<Chronicle>();
}

pub(crate) fn take_news(
    mut persistent: ResMut<Persistent>,
    players: Res<Players>,
    mut events: ResMut<Events>,
    mut commands: Commands,
) {
    for news in persistent.news().to_vec() {
        match news {
            News::Answer { answer: Answer::Record { record, revision }, .. } => {
                let read = |stored: StoredRecord| Census::from_stored(&stored).unwrap();
                let count = record.map(read).unwrap_or_default().count + 1;
                drop(persistent.write("all", Some(&Census { count }), Some(revision)));
            }
            News::Answer { player: Some(player), answer: Answer::Listings(page), .. } => {
                for listing in page.listings {
                    events.tell(Audience::Players(vec![player]), FOUND_EVENT, &listing.id.to_string());
                }
            }
            News::Answer { request, player: Some(player), answer, .. } => {
                let room = persistent.place().map(|place| &place.room);
                let text = serde_json::to_string(&(room, request.0, answer)).unwrap();
                events.tell(Audience::Players(vec![player]), ANSWER_EVENT, &text);
            }
            News::Party(player) => {
                if let Some(inviter) = persistent.membership(player).invited_by.first().cloned() {
                    drop(persistent.ask_for_party(player, PartyRequest::Accept(inviter)));
                }
                let party = persistent.party(player).into_iter();
                let users = party.flat_map(|party| {
                    let others = party.members.iter().map(|member| member.user).filter(|user| *user != party.leader);
                    [party.leader].into_iter().chain(others)
                });
                if let Some(seat) = players.entity(player) {
                    commands.entity(seat).insert(Company(users.map(|user| user.0 as u32).collect()));
                }
            }
            _ => {}
        }
    }
}

pub(crate) fn make_deals(
    inputs: Res<Inputs>,
    roster: Query<&Player>,
    mut persistent: ResMut<Persistent>,
    mut characters: Query<(&Player, &mut Progress, &mut Diary, &mut Chronicle)>,
    mut transfers: Transfers,
    mut events: ResMut<Events>,
) {
    for input in inputs.iter() {
        for order in orders_in(&input.input) {
            let Order::Deal(deal) = order else { continue };
            let people = roster.iter().filter(|other| other.role.is_person_playing() && other.id != input.player);
            let mut others = Vec::from_iter(people.map(|other| other.id));
            others.sort();
            let outcome = match deal {
                Deal::Lead(room, placement) => {
                    let bag: Bag = (NO_NUMBER, Vec::new());
                    let sent = transfers.send_party(&persistent, input.player, &room, placement, &bag);
                    Ok(if sent.is_ok_and(|sent| sent.len() > 1) { "moved a party" } else { "moved alone" })
                }
                deal => make_deal(&mut persistent, input.player, &others, deal),
            };
            let text = outcome.map_or_else(|denied| format!("denied, {}", denied.code()), String::from);
            if persistent.character(input.player).is_some() || text.starts_with("moved") {
                events.tell(Audience::Nobody, DEAL_EVENT, &text);
            }
            if let Ok((_, mut progress, mut diary, mut chronicle)) = characters.get_mut(input.entity) {
                progress.add(DEALS, 1);
                diary.deals += 1;
                chronicle.deals += 1;
            }
            for (player, mut progress, ..) in &mut characters {
                let sum = persistent.bag(player.id).map_or(0, checksum);
                if progress.get(CHECKSUM) != sum {
                    progress.set(CHECKSUM, sum);
                }
            }
        }
    }
}

fn make_deal(
    persistent: &mut Persistent,
    player: PlayerId,
    others: &[PlayerId],
    deal: Deal,
) -> Result<&'static str, Denied> {
    let is_guest = |player| persistent.character(player).is_none();
    let mut peers = others.iter().copied().filter(|other| persistent.bag(*other).is_some());
    let peer = peers.find(|other| is_guest(*other) == is_guest(player)).ok_or(Denied::NoSeat);
    let one = |asset: &str| [Lot::of(asset, 1)];
    // The player is given what the deal needs, if it fits, so that few are denied.
    let needs = match &deal {
        Deal::Haggle(asset) | Deal::List(asset, _) | Deal::Mail(asset, _) => vec![(COIN, 10), (asset.as_str(), 1)],
        Deal::Buy(_, price) => vec![(COIN, *price)],
        _ => Vec::new(),
    };
    for (asset, amount) in needs {
        if persistent.count(player, asset) < amount {
            drop(persistent.mint("mine", player, &[Lot::of(asset, amount)]));
        }
    }
    match deal {
        Deal::Mint(asset, amount) => persistent.mint("mine", player, &[Lot::of(&asset, amount)]).map(|_| "minted"),
        Deal::Award(asset, amount) => {
            persistent.award("mine", player, &[Lot::of(&asset, amount)], "").map(|()| "awarded")
        }
        Deal::Burn(asset) => persistent.burn("forge", player, &one(&asset)).map(|_| "burnt"),
        Deal::Alter(is_bound) => {
            let item = persistent.bag(player).and_then(|bag| bag.items.first()).ok_or(Denied::NoItem)?.id;
            persistent.alter(player, item, &[persistent.count(player, COIN)])?;
            persistent.bind(player, item, is_bound).map(|()| "altered")
        }
        Deal::Give(asset) => persistent.give(player, peer?, &one(&asset)).map(|()| "gave"),
        Deal::Haggle(asset) => haggle(persistent, player, peer?, &asset),
        Deal::List(asset, price) => persistent.list(player, Lot::of(&asset, 1), price).map(|_| "asked"),
        Deal::Search => persistent
            .search(player, Search { sort_by: SortBy::Newest, count: 1, ..Search::default() })
            .map(|_| "asked"),
        Deal::Buy(listing, price) => persistent.buy(player, listing, price).map(|_| "asked"),
        Deal::Withdraw(listing) => persistent.withdraw(player, listing).map(|_| "asked"),
        Deal::Mail(asset, to) => persistent.send_mail(player, &to, "yours", &one(&asset)).map(|_| "asked"),
        Deal::Collect => {
            let letters = Vec::from_iter(persistent.letters(player).iter().map(|letter| letter.id));
            let outcomes = Vec::from_iter(letters.into_iter().map(|letter| persistent.collect(player, letter)));
            match outcomes.contains(&Err(Denied::BagFull)) {
                true => Ok("left a letter for lack of space"),
                false => outcomes.into_iter().next().ok_or(Denied::NoLetter)?.map(|_| "collected"),
            }
        }
        Deal::Purchase(tokens) => {
            persistent.purchase(player, "crowns", tokens, &[Lot::of(CROWN, tokens)]).map(|_| "asked")
        }
        Deal::Count => persistent.read::<Census>("all").map(|_| "asked"),
        Deal::Party(request) => persistent.ask_for_party(player, request).map(|()| "asked"),
        Deal::Lead(..) => unreachable!("it needs the room's transfers"),
    }
}

/// Whatever else happens between two steps may change the offers, or end the trade.
fn haggle(persistent: &mut Persistent, player: PlayerId, peer: PlayerId, asset: &str) -> Result<&'static str, Denied> {
    let Some(trade) = persistent.trade(player).filter(|trade| trade.stage == TradeStage::Open).cloned() else {
        return persistent.all_or_nothing(|persistent| {
            persistent.propose(player, peer)?;
            persistent.propose(peer, player)?;
            persistent.offer(player, &[Lot::of(asset, 1)])?;
            persistent.offer(peer, &[Lot::of(COIN, persistent.count(peer, COIN).min(3))]).map(|()| "offered")
        });
    };
    let has_items = |player| persistent.trade(player).is_some_and(|trade| !trade.offer.items.is_empty());
    let outcome = if has_items(player) || has_items(trade.partner) { "traded an item" } else { "traded stacks" };
    let confirmed =
        persistent.confirm(player, trade.revision).and_then(|_| persistent.confirm(trade.partner, trade.revision));
    persistent.cancel_trade(player);
    confirmed.map(|_| outcome)
}
