//! Letters, and what the shop sells. Only the room that has a character can take one of its letters away, so collecting
//! takes effect at once.

use super::bags::check_declared;
use super::{Asked, News, Persistent, RequestId};
use std::collections::BTreeSet;
use vivarium_sync::PlayerId;
use vivarium_world::{Action, Denied, Goods, Letter, LetterKind, Lot, Mailbox, WorldSchema};
use vivarium_world::{MAX_AMOUNT, MAX_LETTER_ITEMS, MAX_LETTER_TEXT_BYTES, SHOWN_LETTERS};

/// No character's name is so long.
const MAX_RECIPIENT_BYTES: usize = 200;

pub(super) fn check_parcel(goods: &Goods) -> Result<(), Denied> {
    if goods.amounts().count() > MAX_LETTER_ITEMS {
        return Err(Denied::Invalid(format!("at most {MAX_LETTER_ITEMS} stacks and items can go together")));
    }
    Ok(())
}

fn check_text(text: &str) -> Result<(), Denied> {
    if text.len() > MAX_LETTER_TEXT_BYTES || text.contains(|letter: char| letter.is_control() && letter != '\n') {
        return Err(Denied::Invalid(format!("a letter has up to {MAX_LETTER_TEXT_BYTES} bytes of plain text")));
    }
    Ok(())
}

impl Persistent {
    /// The oldest 50 letters of a player's character. The others come as those are collected.
    pub fn letters(&self, player: PlayerId) -> &[Letter] {
        self.state.mailboxes.get(&player).map_or(&[], |mailbox| &mailbox.letters)
    }

    /// The shop tokens of a player's account, as of a few seconds ago.
    pub fn tokens(&self, player: PlayerId) -> i64 {
        self.state.mailboxes.get(&player).map_or(0, |mailbox| mailbox.tokens)
    }

    /// The stamp of the mailbox that the store last sent.
    #[doc(hidden)]
    pub fn mailbox_stamp(&self, player: PlayerId) -> u64 {
        self.state.mailboxes.get(&player).map_or(0, |mailbox| mailbox.stamp)
    }

    /// Puts a letter's goods in the player's bag, ends the letter, and returns it. If they do not fit, the letter waits.
    pub fn collect(&mut self, player: PlayerId, letter: u64) -> Result<Letter, Denied> {
        let mut mailbox = self.state.mailboxes.get(&player).ok_or(Denied::NoLetter)?.clone();
        let place = mailbox.letters.iter().position(|other| other.id == letter).ok_or(Denied::NoLetter)?;
        let collected = mailbox.letters.remove(place);
        self.all_or_nothing(|this| {
            this.exchange(player, &Goods::default(), &collected.goods)?;
            this.note(player, |character| Action::Collect { character, letter })?;
            this.state.mailboxes.insert(player, mailbox);
            Ok(collected)
        })
    }

    /// The character of a player who asks for something that will bring them a letter. So nobody can pile up letters without end.
    pub(super) fn addressee(&self, player: PlayerId) -> Result<u64, Denied> {
        let character = self.character_of(player)?;
        if self.letters(player).len() >= SHOWN_LETTERS { Err(Denied::MailboxFull) } else { Ok(character) }
    }

    /// Sends a letter to the character of this name, who need not be online. The answer is [`Done`](vivarium_world::Answer::Done).
    pub fn send_mail(&mut self, player: PlayerId, to: &str, text: &str, lots: &[Lot]) -> Result<RequestId, Denied> {
        let character = self.addressee(player)?;
        if to.len() > MAX_RECIPIENT_BYTES || to.contains(char::is_control) {
            return Err(Denied::NoRecipient);
        }
        check_text(text)?;
        let goods = self.find_tradable(player, lots)?;
        check_parcel(&goods)?;
        let action = Action::Send { character, to: to.into(), text: text.into(), goods: goods.clone() };
        self.hand_in(player, &goods, action)
    }

    /// Takes goods, which the bag must hold, and asks for what they pay for or are sent with.
    pub(super) fn hand_in(&mut self, player: PlayerId, goods: &Goods, action: Action) -> Result<RequestId, Denied> {
        self.all_or_nothing(|this| {
            this.take(player, goods)?;
            this.ask(Some(player), Asked::Action(action))
        })
    }

    fn make_parcel(&mut self, player: PlayerId, lots: &[Lot]) -> Result<Goods, Denied> {
        let goods = self.make(player, lots)?;
        check_parcel(&goods)?;
        self.check_fits_a_bag(&goods).map(|()| goods)
    }

    /// Makes goods from one of the game's sources, and sends them to a player's character by mail, however full its bag is.
    pub fn award(&mut self, source: &str, player: PlayerId, lots: &[Lot], text: &str) -> Result<(), Denied> {
        check_declared("source", &self.schema.sources, source)?;
        check_text(text)?;
        self.character_of(player)?;
        self.all_or_nothing(|this| {
            let goods = this.make_parcel(player, lots)?;
            this.note(player, |character| Action::Award { source: source.into(), character, goods, text: text.into() })
        })
    }

    /// Sells a product for shop tokens of the player's account. Its goods are made, and come by mail. The answer is
    /// [`Done`](vivarium_world::Answer::Done).
    pub fn purchase(
        &mut self,
        player: PlayerId,
        product: &str,
        tokens: i64,
        lots: &[Lot],
    ) -> Result<RequestId, Denied> {
        WorldSchema::check_name(product).map_err(Denied::Mistake)?;
        if !(1..=MAX_AMOUNT).contains(&tokens) {
            return Err(Denied::Mistake(format!("a product costs from 1 to {MAX_AMOUNT} tokens")));
        }
        let character = self.addressee(player)?;
        self.all_or_nothing(|this| {
            let goods = this.make_parcel(player, lots)?;
            this.ask(
                Some(player),
                Asked::Action(Action::Purchase { character, product: product.into(), tokens, goods }),
            )
        })
    }

    /// Takes in a mailbox as the store has it, which is as of the last cut.
    pub(super) fn take_mailbox(&mut self, player: PlayerId, character: u64, mailbox: &Mailbox) {
        let ended = self.state.journal.values().filter_map(|request| match request.asked {
            Asked::Action(Action::Collect { letter, .. } | Action::Surrender { letter, .. }) => Some(letter),
            _ => None,
        });
        let ended = if mailbox.letters.is_empty() { BTreeSet::new() } else { BTreeSet::from_iter(ended) };
        let waiting = mailbox.letters.iter().filter(|letter| !ended.contains(&letter.id)).cloned();
        let (demands, letters): (Vec<_>, Vec<_>) = waiting.partition(|letter| letter.kind == LetterKind::Demand);
        if !demands.is_empty() || letters != self.letters(player) || mailbox.tokens != self.tokens(player) {
            self.news.push(News::Mail(player));
        }
        self.state.mailboxes.insert(player, Mailbox { letters, ..*mailbox });
        for demand in demands {
            let goods = self.bag(player).map(|bag| bag.part_of(&demand.goods)).unwrap_or_default();
            if self.take(player, &goods).is_ok() {
                self.append(Some(player), Asked::Action(Action::Surrender { character, letter: demand.id, goods }));
            }
        }
    }
}
