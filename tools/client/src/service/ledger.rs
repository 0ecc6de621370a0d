//! Looking after a persistent world. Game masters can find a character and remove a score; the rest needs the admin
//! secret. A history has up to 50 entries, newest first. For more, give the last one's `number` as `before`.

use super::worlds::{board_path, page_before};
use super::{Service, escaped};
use crate::Error;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{self, Write};
use vivarium_api::{
    FoundCharacter, HeldGoods, ItemHistory, Ledger, LedgerTransfer, ReplayPlace, SavedBelongings, SeasonInfo,
    TakenBack, TokenBalance, TokenEntry,
};

impl Service {
    /// Sums the books, and checks that they balance.
    pub fn ledger(&self) -> Result<Ledger, Error> {
        self.call("GET", "admin/ledger").slow().answer()
    }

    /// Finds the character that has this whole name.
    pub fn find_character(&self, name: &str) -> Result<FoundCharacter, Error> {
        self.get(&format!("admin/characters?name={}", escaped(name)))
    }

    /// Gets all that any character has in each game, as it was last saved.
    pub fn belongings_of(&self, character: u64) -> Result<Vec<SavedBelongings>, Error> {
        self.get(&format!("admin/characters/{character}/belongings"))
    }

    pub fn character_history(&self, character: u64, before: Option<u64>) -> Result<Vec<LedgerTransfer>, Error> {
        self.get(&format!("admin/characters/{character}/history{}", page_before(before)))
    }

    pub fn item_history(&self, item: u64, before: Option<u64>) -> Result<ItemHistory, Error> {
        self.get(&format!("admin/items/{item}{}", page_before(before)))
    }

    /// Finds the file that has the `instance` and the `tick` of a transfer.
    pub fn find_replay(&self, instance: &str, tick: u64) -> Result<ReplayPlace, Error> {
        self.call("GET", &format!("admin/replays/{}?tick={tick}", escaped(instance))).slow().answer()
    }

    /// Writes that file, as far as the server has written it.
    pub fn download_replay(&self, place: &ReplayPlace, to: &mut impl Write) -> Result<(), Error> {
        let path = format!("rooms/{}/replays/{}", escaped(&place.room), escaped(&place.file));
        let mut body = self.call("GET", &path).slow().send()?;
        io::copy(&mut body.as_reader(), to).map(drop).map_err(Error::closed)
    }

    /// Makes so much of each asset, and sends it in a letter that says `text`. Each single item has these `properties`.
    pub fn grant(
        &self,
        character: u64,
        game: &str,
        amounts: &BTreeMap<String, i64>,
        properties: Option<&Value>,
        text: &str,
    ) -> Result<HeldGoods, Error> {
        let request = json!({"game": game, "amounts": amounts, "properties": properties, "text": text});
        self.send("POST", &format!("admin/characters/{character}/grants"), request)
    }

    /// Takes as much of these amounts and items as the character's bag has.
    pub fn take_back(
        &self,
        character: u64,
        game: &str,
        amounts: &BTreeMap<String, i64>,
        items: &[u64],
    ) -> Result<TakenBack, Error> {
        let request = json!({"game": game, "amounts": amounts, "items": items});
        self.send("POST", &format!("admin/characters/{character}/take-backs"), request)
    }

    /// Credits shop tokens once for each `key`, so it is safe to repeat. Returns the account's tokens.
    pub fn credit_tokens(&self, account: u64, key: &str, amount: i64) -> Result<i64, Error> {
        let answer = self.send("POST", &format!("admin/users/{account}/tokens"), json!({"key": key, "amount": amount}));
        answer.map(|balance: TokenBalance| balance.tokens)
    }

    /// Takes back what was credited for `key`, once. Returns the account's tokens, which may now be below 0.
    pub fn refund_tokens(&self, account: u64, key: &str) -> Result<i64, Error> {
        let answer = self.send("POST", &format!("admin/users/{account}/tokens/refunds"), json!({"key": key}));
        answer.map(|balance: TokenBalance| balance.tokens)
    }

    pub fn token_history_of(&self, account: u64, before: Option<u64>) -> Result<Vec<TokenEntry>, Error> {
        self.get(&format!("admin/users/{account}/tokens{}", page_before(before)))
    }

    /// Ends the season of this name, which must be under way. Returns the next.
    pub fn end_season(&self, game: &str, board: &str, season: &str) -> Result<SeasonInfo, Error> {
        self.call("POST", &format!("admin/{}/seasons/{}/end", board_path(game, board), escaped(season))).answer()
    }

    pub fn remove_score(&self, game: &str, board: &str, season: &str, character: u64) -> Result<(), Error> {
        self.delete(&format!("admin/{}/seasons/{}/scores/{character}", board_path(game, board), escaped(season)))
    }
}
