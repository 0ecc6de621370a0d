//! What guests and traders choose to do in the persistent world.

use super::players::{Observed, PLAYERS};
use crate::simulated::random;
use vivarium_puppet::world::{COIN, Deal, GEM, ORE};
use vivarium_sync::UserId;
use vivarium_world::{PartyRequest, Placement};

/// All listings have this price, so that a buyer need only hear of the id.
const PRICE: i64 = 10;
/// Users invite only those of their own circle, so there are always strangers.
const CIRCLES: [&[u64]; 2] = [&[1, 3, 4], &[2, 5]];

/// A guest makes deals too, though nothing of theirs may reach the store.
pub fn choose(user: UserId, observed: &mut Observed) -> Deal {
    let ware = || random::pick([ORE, GEM]).unwrap().to_owned();
    let amount = 1 + random::below(3) as i64;
    // All want the newest listing, so they race each other, and its seller who withdraws it.
    let listing = observed.newest_listing;
    match random::below(64) {
        0 => Deal::Mint(COIN.into(), PRICE * amount),
        1..5 => Deal::Mint(ware(), amount),
        5 => Deal::Award(ware(), amount),
        6..9 => Deal::Burn(ware()),
        9..11 => Deal::Alter(random::one_in(4)),
        11..13 => Deal::Give(ware()),
        13..27 => Deal::Haggle(ware()),
        27..33 => Deal::List(ware(), PRICE),
        33 => Deal::Search,
        34..42 => Deal::Buy(listing, if random::one_in(10) { PRICE - 1 } else { PRICE }),
        42..44 => Deal::Withdraw(listing),
        // Nobody has a third character.
        44..47 => Deal::Mail(ware(), format!("user{}_{}", 3 + random::below(3), 1 + random::below(3))),
        47..55 => Deal::Collect,
        55..57 => Deal::Purchase(amount),
        57 => Deal::Count,
        58..63 => {
            let circle = CIRCLES.into_iter().find(|circle| circle.contains(&user.0)).unwrap();
            let friend = random::pick(circle.iter().filter(|other| **other != user.0)).unwrap();
            Deal::Party(PartyRequest::Invite(UserId(*friend)))
        }
        _ => {
            let other = UserId(1 + random::below(PLAYERS.len()) as u64);
            let (request, leaver) = match random::below(3) {
                0 => (PartyRequest::Leave, Some(user)),
                1 => (PartyRequest::Expel(other), Some(other)),
                _ => (PartyRequest::HandOver(other), None),
            };
            observed.may_leave_parties.extend(leaver);
            Deal::Party(request)
        }
    }
}

/// Sends a party to a line, or to an instance of its own.
pub fn lead() -> Deal {
    match random::below(4) {
        0 => Deal::Lead("yard".into(), Placement::WithParty),
        1 => Deal::Lead("yard".into(), Placement::Emptiest),
        _ => Deal::Lead(super::roles::VAULT.into(), Placement::Instance("rewind = 1".into())),
    }
}
