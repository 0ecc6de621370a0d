//! A room's side of the market. Goods and payments leave a bag at once, and whatever comes of them arrives by mail.

use super::{Asked, Persistent, RequestId};
use vivarium_sync::PlayerId;
use vivarium_world::{Action, Denied, Lot, Market, Query, Search};
use vivarium_world::{MAX_AMOUNT, MAX_LISTINGS_A_PAGE, MAX_SEARCHED_ASSETS};

const MAX_CURSOR_BYTES: usize = 64;

fn check_price(price: i64) -> Result<(), Denied> {
    let is_in_range = (1..=MAX_AMOUNT).contains(&price);
    is_in_range.then_some(()).ok_or_else(|| Denied::Invalid(format!("a price must be from 1 to {MAX_AMOUNT}")))
}

impl Persistent {
    fn market(&self) -> Result<Market, Denied> {
        self.schema.market.clone().ok_or_else(|| Denied::Mistake("the game has declared no market".into()))
    }

    /// Offers one stack or one item for a price, and pays the listing fee. The answer is [`Listed`](vivarium_world::Answer::Listed).
    pub fn list(&mut self, player: PlayerId, lot: Lot, price: i64) -> Result<RequestId, Denied> {
        let market = self.market()?;
        let character = self.addressee(player)?;
        check_price(price)?;
        let goods = self.find_tradable(player, std::slice::from_ref(&lot))?;
        if goods.amounts().count() != 1 || goods.count(&market.currency) > 0 {
            return Err(Denied::Invalid(
                "a listing has one stack or one item, and not the market's own currency".into(),
            ));
        }
        let with_fee = self.find(player, &[lot, Lot::of(&market.currency, market.listing_fee)])?;
        self.hand_in(player, &with_fee, Action::List { character, goods, price, market })
    }

    /// Pays for a listing at the price that the player saw. The goods come by mail, or else the payment comes back. The answer is
    /// [`Done`](vivarium_world::Answer::Done).
    pub fn buy(&mut self, player: PlayerId, listing: u64, price: i64) -> Result<RequestId, Denied> {
        let Market { currency, .. } = self.market()?;
        let character = self.addressee(player)?;
        check_price(price)?;
        let payment = self.find(player, &[Lot::of(&currency, price)])?;
        if !payment.items.is_empty() {
            return Err(Denied::Lacks(self.schema.label(&currency).into()));
        }
        self.hand_in(player, &payment, Action::Buy { character, listing, currency, price })
    }

    /// Cancels a player's own listing, whose goods come back by mail. The answer is [`Done`](vivarium_world::Answer::Done).
    pub fn withdraw(&mut self, player: PlayerId, listing: u64) -> Result<RequestId, Denied> {
        let character = self.character_of(player)?;
        self.ask(Some(player), Asked::Action(Action::Withdraw { character, listing }))
    }

    /// Asks for a page of listings, which comes as [`Listings`](vivarium_world::Answer::Listings). Guests can look too.
    pub fn search(&mut self, player: PlayerId, search: Search) -> Result<RequestId, Denied> {
        self.market()?;
        let is_cursor = |after: &String| {
            after.len() <= MAX_CURSOR_BYTES
                && after.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
        };
        let assets = search.assets.as_deref().unwrap_or_default();
        let problem = match () {
            _ if !(1..=MAX_LISTINGS_A_PAGE).contains(&search.count) => {
                Some(format!("a page has from 1 to {MAX_LISTINGS_A_PAGE} listings"))
            }
            _ if assets.len() > MAX_SEARCHED_ASSETS => Some("that fits too many sorts of goods: be more exact".into()),
            _ if !search.after.iter().all(is_cursor) => Some("there is no such page".into()),
            _ => assets.iter().find_map(|asset| vivarium_world::WorldSchema::check_name(asset).err()),
        };
        problem.map_or(Ok(()), |problem| Err(Denied::Invalid(problem)))?;
        let character = self.bag_of(player)?.character;
        self.ask(Some(player), Asked::Query(Query::Market { character, search }))
    }
}
