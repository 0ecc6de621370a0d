//! Stands in for the store in a game's tests. It serves one room, and has no clock: no listing expires, and no season ends.

use super::{Asked, Persistent, RecordKey};
use crate::{Entry, Room};
use std::collections::BTreeMap;
use vivarium_sync::UserId;
use vivarium_world::{
    Action, Answer, Around, Belongings, Denied, Goods, Keep, Leaderboard, Letter, LetterKind, Listing,
};
use vivarium_world::{Listings, Mailbox, Market, Query, Rank, Ranking, SHOWN_LETTERS, Search, SortBy, StoredRecord};
use vivarium_world::{Member, Membership, Party};

/// Each character is given this many ids for items, at each visit.
const ITEM_IDS: u64 = 1 << 20;

#[derive(Default)]
struct Character {
    name: String,
    /// Its mailbox has all of its letters.
    belongings: Belongings,
}

#[derive(Default)]
pub struct MemoryStore {
    characters: BTreeMap<u64, Character>,
    /// By id, each with its seller.
    listings: BTreeMap<u64, (u64, Listing, Market)>,
    /// By board, and then by character.
    scores: BTreeMap<String, BTreeMap<u64, i64>>,
    /// By name and key, each with its revision.
    records: BTreeMap<(String, String), (StoredRecord, u64)>,
    /// The number of the last request that it has carried out.
    applied: u64,
    last_id: u64,
}

impl MemoryStore {
    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn character(&mut self, id: u64) -> &mut Belongings {
        &mut self.characters.entry(id).or_default().belongings
    }

    fn name(&self, character: u64) -> String {
        self.characters.get(&character).map(|character| character.name.clone()).unwrap_or_default()
    }

    pub fn character_named(&self, name: &str) -> Option<u64> {
        let is_named = |character: &Character| character.name.to_lowercase() == name.trim().to_lowercase();
        self.characters.iter().find(|(_, character)| is_named(character)).map(|(id, _)| *id)
    }

    pub fn name_character(&mut self, character: u64, name: &str) {
        self.characters.entry(character).or_default().name = name.into();
    }

    pub fn set_record(&mut self, character: u64, (scope, name): &RecordKey, stored: StoredRecord) {
        self.character(character).records.entry(*scope).or_default().insert(name.clone(), stored);
    }

    /// The entries that put these members in a party, which the first leads. One member alone is in none.
    pub fn group(id: u64, members: Vec<Member>) -> Vec<Entry> {
        let leader = members.first().filter(|_| members.len() > 1).map(|first| first.user);
        let party = leader.map(|leader| Party { id, leader, members: members.clone() });
        let membership = Membership { party, invited_by: Vec::new() };
        members.iter().map(|member| Entry::Party { user: member.user, membership: membership.clone() }).collect()
    }

    /// The entry that follows a character's [`Entry::Character`].
    pub fn check_out(&mut self, user: UserId, character: u64, name: &str) -> Entry {
        let first = self.next_id() * ITEM_IDS;
        self.name_character(character, name);
        let mailbox = self.mailbox(character);
        let belongings = Belongings { item_ids: first..first + ITEM_IDS, mailbox, ..self.character(character).clone() };
        Entry::Belongings { user, character: Some(character), belongings: belongings.into() }
    }

    pub fn credit(&mut self, character: u64, tokens: i64) {
        let mailbox = &mut self.character(character).mailbox;
        mailbox.tokens = mailbox.tokens.saturating_add(tokens);
        mailbox.stamp += 1;
    }

    fn mailbox(&mut self, character: u64) -> Mailbox {
        let mailbox = &self.character(character).mailbox;
        Mailbox { letters: mailbox.letters.iter().take(SHOWN_LETTERS).cloned().collect(), ..*mailbox }
    }

    /// Saves all that the room has done, and returns what the room's next tick must begin with.
    pub fn save(&mut self, room: &Room) -> Vec<Entry> {
        let Some(persistent) = room.persistent() else { return Vec::new() };
        let mut entries = Vec::new();
        if !persistent.journal().is_empty() || persistent.unsaved_records().next().is_some() {
            entries.push(Entry::Saved { tick: room.tick() });
        }
        for (character, key, _, stored) in persistent.unsaved_records() {
            self.set_record(character, key, stored.clone());
        }
        for (&request, line) in persistent.journal().range(self.applied + 1..) {
            self.applied = request;
            let answer = match line.asked.clone() {
                Asked::Action(action) => self.apply(action).unwrap_or_else(Answer::Denied),
                Asked::Query(query) => self.answer(query, room, persistent),
            };
            entries.extend(line.asked.has_answer().then_some(Entry::Answer { request, answer }));
        }
        for (player, character) in persistent.characters() {
            if self.character(character).mailbox.stamp != persistent.mailbox_stamp(player) {
                entries.push(Entry::Mailbox { character, mailbox: self.mailbox(character) });
            }
        }
        // A script that hears an answer finds the letter that came of it.
        entries.sort_by_key(|entry| matches!(entry, Entry::Answer { .. }));
        entries
    }

    fn post(&mut self, to: u64, kind: LetterKind, from: Option<u64>, text: &str, goods: Goods) {
        let from = from.map(|sender| self.name(sender)).unwrap_or_default();
        let letter = Letter { id: self.next_id(), kind, from, text: text.into(), goods };
        let mailbox = &mut self.character(to).mailbox;
        mailbox.letters.push(letter);
        mailbox.stamp += 1;
    }

    fn send_back(&mut self, to: u64, kind: LetterKind, goods: Goods, why: Denied) -> Denied {
        if !goods.is_empty() {
            self.post(to, kind, None, "", goods);
        }
        why
    }

    fn apply(&mut self, action: Action) -> Result<Answer, Denied> {
        match action {
            Action::Mint { character, goods, .. } => self.character(character).bag.add(&goods),
            Action::Burn { character, goods, .. } | Action::Surrender { character, goods, .. } => {
                self.character(character).bag.remove(&goods)
            }
            Action::Give { from, to, goods, .. } => {
                self.character(from).bag.remove(&goods);
                self.character(to).bag.add(&goods);
            }
            Action::Alter { character, item } => {
                let goods = Goods { items: vec![item], ..Goods::default() };
                self.character(character).bag.remove(&goods);
                self.character(character).bag.add(&goods);
            }
            Action::Award { character, goods, text, .. } => self.post(character, LetterKind::Award, None, &text, goods),
            Action::Collect { character, letter } => {
                let Belongings { bag, mailbox, .. } = self.character(character);
                mailbox.letters.extract_if(.., |other| other.id == letter).for_each(|letter| bag.add(&letter.goods));
                mailbox.stamp += 1;
            }
            Action::Score { character, board, score } => self.submit(character, &board, score),
            Action::List { character, goods, price, market } => return self.list(character, goods, price, market),
            Action::Buy { character, listing, currency, price } => self.buy(character, listing, &currency, price)?,
            Action::Withdraw { character, listing } => {
                let own = self.listings.extract_if(listing..=listing, |_, (seller, ..)| *seller == character).next();
                let (_, (_, listing, _)) = own.ok_or(Denied::ListingGone)?;
                self.post(character, LetterKind::Returned, None, "", listing.goods);
            }
            Action::Send { character, to, text, goods } => {
                self.character(character).bag.remove(&goods);
                match self.character_named(&to) {
                    Some(to) => self.post(to, LetterKind::Message, Some(character), &text, goods),
                    None => return Err(self.send_back(character, LetterKind::Returned, goods, Denied::NoRecipient)),
                }
            }
            Action::Purchase { character, tokens, .. } if self.character(character).mailbox.tokens < tokens => {
                return Err(Denied::NoTokens);
            }
            Action::Purchase { character, product, tokens, goods } => {
                self.credit(character, -tokens);
                self.post(character, LetterKind::Purchase, None, &product, goods);
            }
            Action::Write { name, key, record, if_revision } => return self.write((name, key), record, if_revision),
        }
        Ok(Answer::Done)
    }

    fn list(&mut self, seller: u64, goods: Goods, price: i64, market: Market) -> Result<Answer, Denied> {
        let mut with_fee = Goods::stack(&market.currency, market.listing_fee);
        with_fee.add(&goods);
        self.character(seller).bag.remove(&with_fee);
        if self.listings.values().filter(|(other, ..)| *other == seller).count() >= market.max_listings as usize {
            return Err(self.send_back(seller, LetterKind::Returned, with_fee, Denied::TooManyListings));
        }
        let id = self.next_id();
        let currency = market.currency.clone();
        let seconds_left = market.seconds.into();
        let listing = Listing { id, seller: self.name(seller), is_own: false, goods, currency, price, seconds_left };
        self.listings.insert(id, (seller, listing, market));
        Ok(Answer::Listed(id))
    }

    fn buy(&mut self, buyer: u64, id: u64, currency: &str, price: i64) -> Result<(), Denied> {
        let payment = Goods::stack(currency, price);
        self.character(buyer).bag.remove(&payment);
        let (seller, listing, market) = match self.listings.get(&id).filter(|(_, listing, _)| listing.price == price) {
            Some((seller, ..)) if *seller == buyer => Err(Denied::OwnListing),
            found => found.cloned().ok_or(Denied::ListingGone),
        }
        .map_err(|why| self.send_back(buyer, LetterKind::Refund, payment, why))?;
        self.listings.remove(&id);
        let asset = listing.goods.amounts().next().map(|(asset, _)| asset.to_owned()).unwrap_or_default();
        let takings = Goods::stack(currency, price - price * i64::from(market.sale_percent) / 100);
        self.post(buyer, LetterKind::Bought, Some(seller), "", listing.goods);
        self.post(seller, LetterKind::Sold, Some(buyer), &asset, takings);
        Ok(())
    }

    fn submit(&mut self, character: u64, board: &Leaderboard, score: i64) {
        let kept = self.scores.entry(board.name.clone()).or_default().entry(character);
        let keep = |kept: &mut i64| {
            *kept = match board.keep {
                Keep::Best if board.is_lowest_best => score.min(*kept),
                Keep::Best => score.max(*kept),
                Keep::Sum => kept.saturating_add(score),
                Keep::Latest => score,
            }
        };
        kept.and_modify(keep).or_insert(score);
    }

    fn write(
        &mut self,
        key: (String, String),
        record: Option<StoredRecord>,
        if_revision: Option<u64>,
    ) -> Result<Answer, Denied> {
        if if_revision.is_some_and(|wanted| wanted != self.records.get(&key).map_or(0, |(_, revision)| *revision)) {
            return Err(Denied::Conflict);
        }
        let revision = self.next_id();
        match record {
            Some(record) => self.records.insert(key, (record, revision)),
            None => self.records.remove(&key),
        };
        Ok(Answer::Written(revision))
    }

    fn answer(&mut self, query: Query, room: &Room, persistent: &Persistent) -> Answer {
        match query {
            Query::Market { character, search } => Answer::Listings(self.search(character, &search)),
            Query::Ranking { character, board, around, count, seasons_ago } => {
                let mut scores = self.scores.get(&board.name).cloned().unwrap_or_default();
                for (player, character) in persistent.characters() {
                    let progress = room.seat::<crate::Progress>(player).zip(board.progress.as_ref());
                    scores.extend(progress.and_then(|(progress, name)| Some((character, *progress.values.get(name)?))));
                }
                scores.retain(|_, _| seasons_ago == 0);
                Answer::Ranking(self.ranking(&scores, &board, character, around, count as usize))
            }
            Query::Read { name, key } => {
                let (record, revision) = self.records.get(&(name, key)).cloned().unzip();
                Answer::Record { record, revision: revision.unwrap_or_default() }
            }
        }
    }

    fn search(&self, searcher: Option<u64>, search: &Search) -> Listings {
        let listings = self
            .listings
            .values()
            .map(|(seller, listing, _)| Listing { is_own: searcher == Some(*seller), ..listing.clone() });
        let is_wanted = |listing: &Listing| {
            let has_asset = |assets: &Vec<String>| assets.iter().any(|asset| listing.goods.count(asset) > 0);
            (listing.is_own || !search.is_own) && search.assets.as_ref().is_none_or(has_asset)
        };
        let mut listings = Vec::from_iter(listings.filter(is_wanted));
        let amount = |listing: &Listing| i128::from(listing.goods.amounts().map(|(_, amount)| amount).sum::<i64>());
        match search.sort_by {
            SortBy::Cheapest => listings.sort_by(|one, other| {
                (i128::from(one.price) * amount(other)).cmp(&(i128::from(other.price) * amount(one)))
            }),
            SortBy::Newest => listings.reverse(),
        }
        let first: usize = search.after.as_ref().and_then(|after| after.parse().ok()).unwrap_or_default();
        let end = first.saturating_add(search.count as usize);
        let next = (end < listings.len()).then(|| end.to_string());
        Listings { listings: listings.into_iter().take(end).skip(first).collect(), next }
    }

    fn ranking(
        &self,
        scores: &BTreeMap<u64, i64>,
        board: &Leaderboard,
        asker: Option<u64>,
        around: Around,
        count: usize,
    ) -> Ranking {
        let is_better = |one: i64, other: i64| if board.is_lowest_best { one < other } else { one > other };
        let rank = |(character, score): (&u64, &i64)| Rank {
            rank: 1 + scores.values().filter(|other| is_better(**other, *score)).count() as u64,
            name: self.name(*character),
            score: *score,
            is_own: asker == Some(*character),
        };
        let mut ranks = Vec::from_iter(scores.iter().map(rank));
        ranks.sort_by_key(|rank| rank.rank);
        match around {
            Around::Top => {}
            Around::Me => {
                let own = ranks.iter().position(|rank| rank.is_own);
                ranks.drain(..own.map_or(ranks.len(), |own| own.saturating_sub(count / 2)));
            }
            Around::Friends => ranks.retain(|rank| rank.is_own),
        }
        ranks.truncate(count);
        Ranking { season: "1".into(), total: scores.len() as u64, ranks }
    }
}
