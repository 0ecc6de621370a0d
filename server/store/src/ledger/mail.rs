//! Letters. Anyone can add one to a mailbox, and only the room that has its character takes one away.

use super::Holder::{self, Character};
use super::books::{Books, broken};
use super::escrow::StoredLetter;
use super::goods::goods_of;
use super::journal::Actor;
use crate::bulk::among_ids;
use crate::sql::{Db, sql, to_json, unsigned};
use crate::{Store, admin, characters, tokens};
use std::collections::BTreeMap;
use vivarium_api::Sanction;
use vivarium_base::error::ServerResult;
use vivarium_sync::UserId;
use vivarium_world::{Answer, Denied, Goods, Letter, LetterKind, MAX_LETTER_TEXT_BYTES, Mailbox, SHOWN_LETTERS};
use xxhash_rust::xxh3::xxh3_64;

/// The most messages that wait for one character in one game, and the most of those from one account. Other letters
/// have goods that are the character's own, so they are never refused.
pub const MAX_MESSAGES: usize = 100;
pub const MAX_MESSAGES_OF_A_SENDER: usize = 10;

impl Books<'_> {
    pub async fn send(&mut self, sender: Actor<'_>, to: &str, text: &str, goods: &Goods) -> ServerResult<Answer> {
        let recipient = match self.recipient(sender, to, text).await? {
            Ok(recipient) => recipient,
            Err(denied) => return self.turn_back(sender, LetterKind::Returned, &[goods], denied).await,
        };
        self.begin("send").await?;
        let letter = StoredLetter::new(recipient, LetterKind::Message, sender.name.unwrap_or_default(), text);
        let letter = self.post(StoredLetter { sender_account: Some(sender.account), ..letter }).await?;
        self.move_goods(Character(sender.id), letter, goods)?;
        Ok(Answer::Done)
    }

    /// The character that the name `to` means, if it takes this message.
    async fn recipient(&mut self, sender: Actor<'_>, to: &str, text: &str) -> ServerResult<Result<u64, Denied>> {
        if sender.name.is_none() {
            return Ok(Err(Denied::NoSeat));
        }
        if text.len() > MAX_LETTER_TEXT_BYTES {
            return Ok(Err(Denied::Invalid(format!("a letter has at most {MAX_LETTER_TEXT_BYTES} bytes"))));
        }
        if let Some(mute) = admin::active_sanction(self.db, UserId(sender.account), Sanction::Mute).await? {
            return Ok(Err(Denied::Invalid(mute.message("muted"))));
        }
        let found = if to.contains('\0') { None } else { characters::by_name(self.db, to).await? };
        let Some((recipient, account, _)) = found else { return Ok(Err(Denied::NoRecipient)) };
        let blocks = sql!(
            "SELECT COUNT(*) FROM ties WHERE account = $1 AND other = $2 AND is_block = 1",
            account,
            sender.account
        );
        let is_blocked = blocks.count(self.db).await? > 0;
        let senders = self.senders_to(recipient).await?;
        let is_full = senders.len() >= MAX_MESSAGES
            || senders.iter().filter(|other| **other == sender.account).count() >= MAX_MESSAGES_OF_A_SENDER;
        Ok(if is_blocked || is_full { Err(Denied::Undeliverable) } else { Ok(recipient) })
    }

    /// The sender's account of each message that waits for the character.
    async fn senders_to(&mut self, recipient: u64) -> ServerResult<Vec<u64>> {
        let stored = sql!(
            "SELECT id, sender_account FROM letters WHERE recipient = $1 AND game = $2 AND sender_account IS NOT NULL",
            recipient,
            self.game
        );
        let stored = stored.map_all(self.db, |(id, account)| (unsigned(id), unsigned(account))).await?;
        let stored = stored.into_iter().filter(|(id, _)| !self.letters.is_removed(id)).map(|(_, account)| account);
        let posted = self.letters.written().filter(|(_, letter)| letter.recipient == recipient);
        Ok(stored.chain(posted.filter_map(|(_, letter)| letter.sender_account)).collect())
    }

    /// Denies a request, and mails back what has left the bag for it.
    pub async fn turn_back(
        &mut self,
        actor: Actor<'_>,
        kind: LetterKind,
        parts: &[&Goods],
        denied: Denied,
    ) -> ServerResult<Answer> {
        if parts.iter().any(|goods| !goods.is_empty()) {
            self.begin(if kind == LetterKind::Refund { "refund" } else { "return" }).await?;
            let letter = self.post(StoredLetter::new(actor.id, kind, "", "")).await?;
            parts.iter().try_for_each(|goods| self.move_goods(Character(actor.id), letter, goods))?;
        }
        Ok(Answer::Denied(denied))
    }

    fn take_letter(&mut self, actor: Actor<'_>, id: u64, is_demand: bool) -> ServerResult<StoredLetter> {
        let letter = self.letters.get(&id);
        let letter = letter.filter(|letter| letter.recipient == actor.id && letter.demanded.is_some() == is_demand);
        let letter = letter.cloned().ok_or_else(|| broken(format!("the character {} has no letter {id}", actor.id)))?;
        self.letters.remove(&id);
        Ok(letter)
    }

    pub async fn collect(&mut self, actor: Actor<'_>, id: u64) -> ServerResult<()> {
        let letter = self.take_letter(actor, id, false)?;
        self.begin("collect").await?;
        self.move_all(letter.holder(), Character(actor.id))
    }

    pub async fn surrender(&mut self, actor: Actor<'_>, id: u64, goods: &Goods) -> ServerResult<()> {
        self.take_letter(actor, id, true)?;
        self.begin("take_back").await?;
        self.move_goods(Character(actor.id), Holder::TAKE_BACKS, goods)
    }
}

/// The letters that a room is shown of each of the characters.
async fn letters_of(db: &mut Db, game: &str, characters: Vec<u64>) -> ServerResult<BTreeMap<u64, Vec<Letter>>> {
    let text = "SELECT id FROM (SELECT id, ROW_NUMBER() OVER (PARTITION BY recipient ORDER BY demanded IS NULL, id) \
                AS place FROM letters WHERE recipient IN $1 AND game = $2) AS placed WHERE place <= $3";
    let first = among_ids(db, text, characters).bind(game).bind(SHOWN_LETTERS as u64);
    let ids = first.map_all(db, |(id,)| unsigned(id)).await?;
    let mut stored = StoredLetter::load(db, game, ids).await?;
    stored.sort_by_key(|letter| (letter.demanded.is_none(), letter.id));
    let goods = goods_of(db, game, stored.iter().map(StoredLetter::holder).collect()).await?;
    let mut letters = BTreeMap::<u64, Vec<Letter>>::new();
    for (StoredLetter { id, recipient, kind, sender_name, text, demanded, .. }, goods) in stored.into_iter().zip(goods)
    {
        let letter = Letter { id, kind, from: sender_name, text, goods: demanded.unwrap_or(goods) };
        letters.entry(recipient).or_default().push(letter);
    }
    Ok(letters)
}

pub(super) async fn letters(db: &mut Db, game: &str, character: u64) -> ServerResult<Vec<Letter>> {
    Ok(letters_of(db, game, vec![character]).await?.remove(&character).unwrap_or_default())
}

/// The mailboxes of those of the characters that a room has ever had, but without their letters.
///
/// A stamp is a hash of the tokens and of sums of the letters' ids. A counter would be a row that a seller's room and
/// every buyer's had to wait for.
async fn stamps(db: &mut Db, game: &str, characters: Vec<u64>) -> ServerResult<BTreeMap<u64, Mailbox>> {
    let text = "SELECT holder, account FROM checkouts WHERE holder IN $1 AND game = $2";
    let accounts = among_ids(db, text, characters.clone()).bind(game);
    let accounts = accounts.map_all(db, |(character, account)| (unsigned(character), unsigned(account))).await?;
    let tokens = tokens::balances(db, accounts.iter().map(|(_, account)| *account).collect()).await?;
    let text = "SELECT recipient, COUNT(*), CAST(SUM(id % 4294967291) AS BIGINT), \
                CAST(SUM((id % 1000003) * (id % 1000003)) AS BIGINT) \
                FROM letters WHERE recipient IN $1 AND game = $2 GROUP BY recipient";
    let sums = among_ids(db, text, characters).bind(game).all::<(i64, i64, i64, i64)>(db).await?;
    let sums = BTreeMap::from_iter(sums.into_iter().map(|sums| (unsigned(sums.0), sums)));
    let stamped = |(character, account)| {
        let tokens = tokens.get(&account).copied().unwrap_or_default();
        let stamp = xxh3_64(to_json(&(tokens, sums.get(&character))).as_bytes()).max(1);
        (character, Mailbox { letters: Vec::new(), tokens, stamp })
    };
    Ok(accounts.into_iter().map(stamped).collect())
}

/// The stamp is read first, so a letter that comes meanwhile makes it differ the next time.
pub async fn mailbox(db: &mut Db, game: &str, character: u64) -> ServerResult<Mailbox> {
    let stamped = stamps(db, game, vec![character]).await?.remove(&character).unwrap_or_default();
    Ok(Mailbox { letters: letters(db, game, character).await?, ..stamped })
}

impl Store {
    /// Each of the `watched` is a character, and the stamp that its room has.
    pub(crate) async fn changed_mailboxes(
        &self,
        game: &str,
        watched: &[(u64, u64)],
    ) -> ServerResult<Vec<(u64, Mailbox)>> {
        let mut changed = Vec::new();
        if watched.is_empty() {
            return Ok(changed);
        }
        let mut db = self.snapshot().await?;
        let mut stamped = stamps(&mut db, game, watched.iter().map(|(character, _)| *character).collect()).await?;
        for &(character, stamp) in watched {
            changed.extend(stamped.remove_entry(&character).filter(|(_, mailbox)| mailbox.stamp != stamp));
        }
        let mut letters = letters_of(&mut db, game, changed.iter().map(|(character, _)| *character).collect()).await?;
        for (character, mailbox) in &mut changed {
            mailbox.letters = letters.remove(character).unwrap_or_default();
        }
        Ok(changed)
    }
}
