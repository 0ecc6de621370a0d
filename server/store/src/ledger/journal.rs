//! Applies a room's journal to the books.

use super::Holder::{self, Character};
use super::books::{Books, Needs, broken};
use super::escrow::StoredLetter;
use super::market::ListingCounts;
use crate::locks::Lock;
use crate::rooms::Checkouts;
use crate::sql::Db;
use crate::{RoomUpdate, game_records};
use vivarium_base::error::ServerResult;
use vivarium_base::names::fold;
use vivarium_world::{Action, Answer, Item, JournalEntry, LetterKind};

/// The most transfers, listings and letters that one action with an answer makes.
const NUMBERS_OF_A_REQUEST: u64 = 3;

/// The character that does an action.
#[derive(Clone, Copy)]
pub(super) struct Actor<'a> {
    pub id: u64,
    pub account: u64,
    /// It is `None` if the character has been deleted while its room has it.
    pub name: Option<&'a str>,
}

pub fn characters_of(action: &Action) -> impl Iterator<Item = u64> + use<> {
    use Action::*;
    let named = match action {
        Give { from, to, .. } => [Some(*from), Some(*to)],
        Write { .. } => [None, None],
        Mint { character, .. }
        | Burn { character, .. }
        | Alter { character, .. }
        | Award { character, .. }
        | Collect { character, .. }
        | Surrender { character, .. }
        | Score { character, .. }
        | List { character, .. }
        | Buy { character, .. }
        | Withdraw { character, .. }
        | Send { character, .. }
        | Purchase { character, .. } => [Some(*character), None],
    };
    named.into_iter().flatten()
}

fn ids(items: &[Item]) -> Vec<u64> {
    items.iter().map(|item| item.id).collect()
}

pub fn items_made_by(action: &Action) -> Vec<u64> {
    match action {
        Action::Mint { goods, .. } | Action::Award { goods, .. } | Action::Purchase { goods, .. } => ids(&goods.items),
        _ => Vec::new(),
    }
}

/// The lock on what the action shares with other rooms. All else belongs to characters that its own room has.
pub fn lock_for(action: &Action) -> Option<Lock> {
    match action {
        Action::Buy { listing, .. } | Action::Withdraw { listing, .. } => Some(Lock::Listing(*listing)),
        Action::Send { to, .. } => Some(Lock::Mailbox(fold(to))),
        Action::Write { name, key, .. } => Some(Lock::Record(name.clone(), key.clone())),
        _ => None,
    }
}

fn needs_of(journal: &[JournalEntry]) -> Needs {
    use Action::*;
    let mut needs = Needs::default();
    for JournalEntry { action, .. } in journal {
        if matches!(action, Score { .. } | Write { .. }) {
            continue;
        }
        needs.characters.extend(characters_of(action));
        needs.new_items.extend(items_made_by(action));
        needs.numbers += if action.awaits_mail().is_some() { NUMBERS_OF_A_REQUEST } else { 1 };
        match action {
            Burn { goods, .. } | Give { goods, .. } | List { goods, .. } | Send { goods, .. } => {
                needs.items.extend(ids(&goods.items));
            }
            Alter { item, .. } => needs.items.push(item.id),
            Collect { letter, .. } => needs.letters.push(*letter),
            Surrender { letter, goods, .. } => {
                needs.letters.push(*letter);
                needs.items.extend(ids(&goods.items));
            }
            Buy { listing, .. } | Withdraw { listing, .. } => needs.listings.push(*listing),
            _ => {}
        }
    }
    needs
}

/// Applies all but the scores, and returns the answers to all but the purchases, which it leaves pending.
pub async fn apply_journal(
    db: &mut Db,
    now: u64,
    update: &RoomUpdate,
    journal: &[JournalEntry],
    checkouts: &Checkouts,
) -> ServerResult<Vec<(u64, Answer)>> {
    if !journal.is_sorted_by(|one, next| one.number < next.number) {
        return Err(broken("the journal's numbers do not rise".into()));
    }
    let actor = |id: u64| match checkouts.get(&id).filter(|checkout| checkout.instance == Some(update.instance)) {
        Some(checkout) => Ok(Actor { id, account: checkout.account, name: checkout.name.as_deref() }),
        None => Err(broken(format!("the room does not have the character {id}"))),
    };
    let mut counts = ListingCounts::load(db, &update.game, now, journal).await?;
    let mut books = Books::open(db, &update.game, now, needs_of(journal)).await?;
    books.instance = Some(update.instance);
    let mut answers = Vec::new();
    for entry in journal {
        books.tick = Some(entry.tick);
        let answer = apply(&mut books, &mut counts, entry, &actor).await?;
        answers.extend(answer.map(|answer| (entry.number, answer)));
    }
    books.save().await?;
    Ok(answers)
}

async fn apply<'a>(
    books: &mut Books<'_>,
    counts: &mut ListingCounts,
    entry: &JournalEntry,
    actor: &(impl Fn(u64) -> ServerResult<Actor<'a>> + Sync),
) -> ServerResult<Option<Answer>> {
    let bag = |character: &u64| actor(*character).map(|actor| Character(actor.id));
    match &entry.action {
        Action::Mint { source, character, goods } => {
            books.begin("mint").await?;
            books.move_goods(Holder::Source(source), bag(character)?, goods)?;
        }
        Action::Burn { sink, character, goods } => {
            books.begin("burn").await?;
            books.move_goods(bag(character)?, Holder::Sink(sink), goods)?;
        }
        Action::Give { from, to, goods, is_trade } => {
            books.begin(if *is_trade { "trade" } else { "give" }).await?;
            books.move_goods(bag(from)?, bag(to)?, goods)?;
        }
        Action::Alter { character, item } => books.alter(bag(character)?, item)?,
        Action::Award { source, character, goods, text } => {
            books.begin("award").await?;
            let letter = books.post(StoredLetter::new(actor(*character)?.id, LetterKind::Award, "", text)).await?;
            books.move_goods(Holder::Source(source), letter, goods)?;
        }
        Action::Collect { character, letter } => books.collect(actor(*character)?, *letter).await?,
        Action::Surrender { character, letter, goods } => books.surrender(actor(*character)?, *letter, goods).await?,
        Action::Score { .. } => {}
        Action::List { character, goods, price, market } => {
            return books.list(counts, actor(*character)?, goods, *price, market).await.map(Some);
        }
        Action::Buy { character, listing, currency, price } => {
            return books.buy(counts, actor(*character)?, *listing, currency, *price).await.map(Some);
        }
        Action::Withdraw { character, listing } => {
            return books.withdraw(counts, actor(*character)?, *listing).await.map(Some);
        }
        Action::Send { character, to, text, goods } => {
            return books.send(actor(*character)?, to, text, goods).await.map(Some);
        }
        Action::Purchase { character, product, tokens, goods } => {
            books.begin_purchase(entry.number, actor(*character)?, product, *tokens, goods).await?;
        }
        Action::Write { name, key, record, if_revision } => {
            return game_records::write(books.db, books.game, name, key, record.as_ref(), *if_revision).await.map(Some);
        }
    }
    Ok(None)
}
