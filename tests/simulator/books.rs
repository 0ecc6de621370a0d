//! A second set of books, which shares no code with the store's. It takes each entry of a room's journal once, with the
//! answer that the room was given, and knows only what each character owns: in its bag, its mail and its listings together.

use super::checks::Tally;
use super::players::Player;
use crate::simulated::wait_for;
use anyhow::{Context, bail, ensure};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use vivarium_client::service::{HeldGoods, SavedBelongings};
use vivarium_puppet::world::{CHECKSUM, COIN, CROWN, Chronicle, DEALS, Diary, LISTING_FEE, SALE_PERCENT, checksum};
use vivarium_sim::SavedRecord;
use vivarium_store::Store;
use vivarium_sync::UserId;
use vivarium_world::{Action, Answer, Denied, FIRST_GUEST_ITEM, Goods, Item, JournalEntry, PROGRESS_RECORD};

struct Listing {
    seller: u64,
    goods: Goods,
    price: i64,
    is_sold: bool,
    is_withdrawn: bool,
}

#[derive(Default)]
pub struct Books {
    /// The characters, by name.
    pub names: BTreeMap<String, u64>,
    /// The name of each instance.
    pub rooms: BTreeMap<u64, String>,
    /// By instance and number. An answer can come later than its entry, or never.
    entries: BTreeMap<(u64, u64), (JournalEntry, Option<Answer>)>,
    /// By character. Crowns are left out, since a purchase may be completed with no room to hear of it.
    wealth: BTreeMap<u64, Goods>,
    /// All that have ever been made.
    items: BTreeSet<u64>,
    ended_letters: BTreeSet<u64>,
    listings: BTreeMap<u64, Listing>,
    /// The revision of the game's one record.
    revision: u64,
    /// A credit's key and its amount are the same number.
    credits: BTreeSet<(UserId, i64)>,
    tally: Tally,
}

pub fn goods_of(held: &HeldGoods) -> Goods {
    let mut goods = Goods { stacks: held.stacks.clone(), items: Vec::new() };
    for item in held.items.iter().cloned() {
        goods.items.push(Item { id: item.id, asset: item.asset, properties: item.properties, is_bound: item.is_bound });
    }
    goods.items.sort_by_key(|item| item.id);
    goods
}

/// A number in one of the records. It is 0 if there is none.
fn number_in(saved: &SavedBelongings, record: &str, name: &str) -> i64 {
    let json = saved.records.iter().find(|other| other.name == record).map_or("{}", |record| &record.json);
    serde_json::from_str::<Value>(json).unwrap()[name].as_i64().unwrap_or_default()
}

/// Reads what the store has of a character. Its bag and its record must be of the same tick as its progress.
pub fn stored(store: &Store, character: u64) -> anyhow::Result<SavedBelongings> {
    let saved = wait_for(store.belongings(character))?.pop().context("the store has nothing of a character")?;
    ensure!(
        checksum(&goods_of(&saved.bag)) == number_in(&saved, PROGRESS_RECORD, CHECKSUM),
        "the stored bag of character {character} is not the one that its room had: {saved:?}"
    );
    ensure!(
        number_in(&saved, Diary::NAME, DEALS) == number_in(&saved, PROGRESS_RECORD, DEALS),
        "the stored record of character {character} is not the one that its room had: {saved:?}"
    );
    Ok(saved)
}

impl Books {
    pub fn count(&mut self, what: &str) {
        self.tally.count(what, 1);
    }

    pub fn note_credit(&mut self, account: UserId, key: i64) {
        let is_new = self.credits.insert((account, key));
        self.count(if is_new { "credits" } else { "credits that were repeated" });
    }

    pub fn note_grant(&mut self, character: u64, goods: &Goods) {
        self.put(character, goods);
        self.count("grants");
    }

    fn put(&mut self, character: u64, goods: &Goods) {
        self.wealth.entry(character).or_default().add(goods);
    }

    pub fn take(&mut self, character: u64, goods: &Goods) -> anyhow::Result<()> {
        let wealth = self.wealth.entry(character).or_default();
        ensure!(wealth.part_of(goods) == *goods, "character {character} parts with {goods:?}, but owns {wealth:?}");
        wealth.remove(goods);
        Ok(())
    }

    fn hand_over(&mut self, from: u64, to: u64, goods: &Goods) -> anyhow::Result<()> {
        self.take(from, goods).map(|()| self.put(to, goods))
    }

    /// Takes a cut that has been committed. An entry that comes again must be the same, and have the same answer.
    pub fn note_cut(
        &mut self,
        instance: u64,
        journal: &[JournalEntry],
        answers: &[(u64, Answer)],
    ) -> anyhow::Result<()> {
        let saved_tick =
            self.entries.range((instance, 0)..=(instance, u64::MAX)).next_back().map(|(_, (entry, _))| entry.tick);
        for entry in journal {
            let answer = answers.iter().find(|(number, _)| *number == entry.number).map(|(_, answer)| answer);
            let known = self.entries.get(&(instance, entry.number)).cloned();
            ensure!(known.as_ref().is_none_or(|(first, _)| first == entry), "{entry:?} was {known:?} before");
            if known.is_none() {
                ensure!(saved_tick < Some(entry.tick), "{entry:?} is saved apart from the rest of its tick");
                self.apply(&entry.action).with_context(|| format!("{entry:?}"))?;
            }
            match (known.and_then(|(_, first)| first), answer) {
                (Some(first), _) => {
                    ensure!(answer.is_none_or(|again| *again == first), "{entry:?} is answered in two ways")
                }
                (None, answer) => {
                    answer
                        .map(|answer| self.settle(&entry.action, answer))
                        .transpose()
                        .with_context(|| format!("{entry:?}"))?;
                    self.entries.insert((instance, entry.number), (entry.clone(), answer.cloned()));
                }
            }
        }
        Ok(())
    }

    /// Does what takes no answer.
    fn apply(&mut self, action: &Action) -> anyhow::Result<()> {
        match action {
            Action::Mint { character, goods, .. } | Action::Award { character, goods, .. } => {
                let is_new = |item: &Item| item.id < FIRST_GUEST_ITEM && self.items.insert(item.id);
                ensure!(goods.items.iter().all(is_new), "an item's id is a guest's, or has been used before");
                self.put(*character, goods);
            }
            Action::Burn { character, goods, .. } => self.take(*character, goods)?,
            Action::Give { from, to, goods, .. } => self.hand_over(*from, *to, goods)?,
            Action::Alter { character, item } => {
                let mut items = self.wealth.entry(*character).or_default().items.iter_mut();
                *items.find(|other| other.id == item.id).context("the character does not own that item")? =
                    item.clone();
            }
            Action::Collect { letter, .. } => {
                ensure!(self.ended_letters.insert(*letter), "a letter is collected twice")
            }
            Action::Surrender { character, letter, goods } => {
                ensure!(self.ended_letters.insert(*letter), "a demand is met twice");
                self.take(*character, goods)?;
                self.tally.count("demands that a room met", (!goods.is_empty()).into());
            }
            _ => {}
        }
        Ok(())
    }

    /// Does what an answer says was done. Whatever was denied comes back, and so its owner stays the same.
    fn settle(&mut self, action: &Action, answer: &Answer) -> anyhow::Result<()> {
        match (action, answer) {
            (Action::Buy { listing, .. }, Answer::Denied(Denied::ListingGone)) => {
                let is_sold = self.listings.get(listing).is_some_and(|listing| listing.is_sold);
                self.tally.count("buyers who lost a race", is_sold.into());
            }
            (_, Answer::Denied(denied)) => self.count(&format!("answers: denied, {}", denied.code())),
            (&Action::List { character, ref goods, price, .. }, Answer::Listed(id)) => {
                let listing =
                    Listing { seller: character, goods: goods.clone(), price, is_sold: false, is_withdrawn: false };
                ensure!(self.listings.insert(*id, listing).is_none(), "two listings have one id");
                self.take(character, &Goods::stack(COIN, LISTING_FEE))?;
                self.count("answers: list");
            }
            (&Action::Buy { character, listing, price, .. }, Answer::Done) => {
                let listing = self.open_listing(listing)?;
                ensure!(listing.price == price && listing.seller != character, "the price or the buyer is wrong");
                listing.is_sold = true;
                let seller = listing.seller;
                let goods = listing.goods.clone();
                self.hand_over(seller, character, &goods)?;
                self.take(character, &Goods::stack(COIN, price))?;
                self.put(seller, &Goods::stack(COIN, price - price * i64::from(SALE_PERCENT) / 100));
                self.count("answers: buy");
            }
            (Action::Withdraw { character, listing }, Answer::Done) => {
                let listing = self.open_listing(*listing)?;
                ensure!(listing.seller == *character, "the listing is another's");
                listing.is_withdrawn = true;
                self.count("answers: withdraw");
            }
            (Action::Send { character, to, goods, .. }, Answer::Done) => {
                self.hand_over(*character, *self.names.get(to).context("no character has that name")?, goods)?;
                self.count("answers: send");
            }
            (Action::Purchase { .. }, Answer::Done) => self.count("answers: purchase"),
            (Action::Write { if_revision, .. }, Answer::Written(revision)) => {
                ensure!(*if_revision == Some(self.revision), "a write has passed over revision {}", self.revision);
                self.revision = *revision;
                self.count("answers: write");
            }
            _ => bail!("it is answered with {answer:?}"),
        }
        Ok(())
    }

    fn open_listing(&mut self, id: u64) -> anyhow::Result<&mut Listing> {
        let listing = self.listings.get_mut(&id).filter(|listing| !listing.is_sold && !listing.is_withdrawn);
        listing.with_context(|| format!("the listing {id} has been sold or withdrawn already, or never was"))
    }

    /// The store's audit must balance, and the store must have what these books have. `seen` are the answers that players saw.
    pub fn check(&self, store: &Store, players: &[Player], seen: &[(String, u64, Answer)]) -> anyhow::Result<Tally> {
        let mut tally = Tally::default();
        tally.add(&self.tally);
        let ledger = wait_for(store.audit_ledger())?;
        ensure!(ledger.ok, "the books do not balance: {:?}", ledger.faults);
        ensure!(ledger.tokens.pending_purchases == 0, "a purchase is neither delivered nor refused");
        tally.count("ledger transfers", ledger.transfers as usize);
        for (room, number, answer) in seen {
            let instances = self.rooms.iter().filter(|(_, name)| *name == room);
            let given = Vec::from_iter(
                instances.filter_map(|(instance, _)| self.entries.get(&(*instance, *number))?.1.as_ref()),
            );
            ensure!(
                given.contains(&answer),
                "a player saw {answer:?} for request {number} of {room}, but the store answered {given:?}"
            );
        }
        tally.count("answers that players saw", seen.len());
        let mut listed = BTreeSet::new();
        for player in players.iter().filter(|player| !player.characters.is_empty()) {
            let saved = player.characters.iter().map(|(character, _)| Ok((*character, stored(store, *character)?)));
            let saved = saved.collect::<anyhow::Result<Vec<_>>>()?;
            let deals: i64 = saved.iter().map(|(_, saved)| number_in(saved, Diary::NAME, DEALS)).sum();
            let chronicled = number_in(&saved[0].1, Chronicle::NAME, DEALS);
            ensure!(
                deals == chronicled,
                "{} has made {deals} deals, and its record has {chronicled}",
                player.user.name
            );
            let mut crowns = 0;
            for (character, saved) in &saved {
                crowns += self.check_wealth(*character, saved)?;
                listed.extend(saved.listings.iter().map(|listing| listing.id));
            }
            let credits = self.credits.iter().filter(|(account, _)| *account == player.user.id);
            let debited = credits.map(|(_, amount)| amount).sum::<i64>() - wait_for(store.tokens(player.user.id))?;
            ensure!(debited == crowns, "{} has paid {debited} tokens for {crowns} crowns", player.user.name);
        }
        let has_expired =
            |(id, listing): &(&u64, &Listing)| !listing.is_sold && !listing.is_withdrawn && !listed.contains(id);
        tally.count("listings that expired", self.listings.iter().filter(has_expired).count());
        Ok(tally)
    }

    /// Each item is in the one place that these books have it in. It gives the character's crowns.
    fn check_wealth(&self, character: u64, saved: &SavedBelongings) -> anyhow::Result<i64> {
        let letters = saved.mail.iter().filter(|letter| letter.kind != "demand").map(|letter| &letter.goods);
        let mut owned = goods_of(&saved.bag);
        for held in letters.chain(saved.listings.iter().map(|listing| &listing.goods)) {
            owned.add(&goods_of(held));
        }
        let crowns = owned.stacks.remove(CROWN).unwrap_or_default();
        let expected = self.wealth.get(&character).cloned().unwrap_or_default();
        ensure!(owned == expected, "character {character} should own {expected:?}, but the store has {owned:?}");
        let paid = |with: Option<Answer>| -> i64 {
            let entries = self.entries.values().filter(|(_, answer)| *answer == with);
            let tokens = |(entry, _): &(JournalEntry, _)| match entry.action {
                Action::Purchase { character: buyer, tokens, .. } if buyer == character => tokens,
                _ => 0,
            };
            entries.map(tokens).sum()
        };
        let confirmed = paid(Some(Answer::Done));
        let is_in_range = (confirmed..=confirmed + paid(None)).contains(&crowns);
        ensure!(is_in_range, "character {character} was told of {confirmed} crowns, and has {crowns}");
        Ok(crowns)
    }
}
