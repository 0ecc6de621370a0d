//! As much of a room as the store sees.

use anyhow::{bail, ensure};
use vivarium_base::names::Name;
use vivarium_store::{Claim, ClaimAnswer, Cut, GameStore, NewAccount, RoomUpdate, SavedCharacter, Store};
use vivarium_sync::UserId;
use vivarium_world::{Action, Answer, Belongings, Goods, JournalEntry, MAX_AMOUNT};

pub const GAME: &str = "bench";
pub const ROOMS: u64 = 100;
pub const SEATS: u64 = 20;

pub struct Room {
    store: Store,
    instance: u64,
    tick: u64,
    entries: u64,
    random: u64,
    pub seats: Vec<(u64, Belongings)>,
}

pub fn name_of(account: u64) -> String {
    format!("hero {account}")
}

pub async fn open_all(store: &Store) -> anyhow::Result<Vec<Room>> {
    let mut rooms = Vec::new();
    for instance in 0..ROOMS {
        let mut room =
            Room { store: store.clone(), instance, tick: 0, entries: 0, random: instance, seats: Vec::new() };
        let mut claims = Vec::new();
        for account in instance * SEATS..(instance + 1) * SEATS {
            let name = || Name::new(&name_of(account));
            store.enrol(&[NewAccount { id: UserId(account), name: name()?, hash: String::new() }], None).await?;
            let character = store.create_character(UserId(account), name()?).await?.id;
            claims.push(Claim { character: Some(character), with_belongings: true, ..Claim::default() });
        }
        let update = RoomUpdate { claims, ..RoomUpdate::new(instance, "room", GAME) };
        let mut purses = Vec::new();
        for (claim, answer) in update.claims.iter().zip(store.update_room(&update).await?.claims) {
            let ClaimAnswer::Granted(grant) = answer else { bail!("a character is held") };
            let character = claim.character.unwrap_or_default();
            room.seats.push((character, grant.belongings.unwrap_or_default()));
            let stacks = ["gold", "ore", "wood", "potion"].map(|asset| (asset.into(), MAX_AMOUNT / 2)).into();
            purses.push(Action::Mint { source: "start".into(), character, goods: Goods { stacks, items: Vec::new() } });
        }
        room.cut(purses, Vec::new()).await?;
        rooms.push(room);
    }
    Ok(rooms)
}

impl Room {
    pub fn below(&mut self, end: u64) -> u64 {
        self.random = xxhash_rust::xxh3::xxh3_64(&self.random.to_le_bytes());
        self.random % end
    }

    /// Saves a cut, and watches every seat's mailbox with it.
    pub async fn cut(&mut self, actions: Vec<Action>, characters: Vec<SavedCharacter>) -> anyhow::Result<Vec<Answer>> {
        self.tick += 1;
        let entry = |(number, action)| JournalEntry { number, tick: self.tick, action };
        let journal = Vec::from_iter((self.entries..).zip(actions).map(entry));
        self.entries += journal.len() as u64;
        let update = RoomUpdate {
            tick: self.tick,
            cut: Some(Cut { journal, characters, ..Cut::default() }),
            watched: self.seats.iter().map(|(character, belongings)| (*character, belongings.mailbox.stamp)).collect(),
            ..RoomUpdate::new(self.instance, "room", GAME)
        };
        let answer = self.store.update_room(&update).await?;
        ensure!(!answer.is_fenced, "a room has been fenced");
        for (character, mailbox) in answer.mailboxes {
            if let Some((_, belongings)) = self.seats.iter_mut().find(|(seated, _)| *seated == character) {
                belongings.mailbox = mailbox;
            }
        }
        Ok(answer.answers.into_iter().map(|(_, answer)| answer).collect())
    }
}
