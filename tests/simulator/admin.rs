//! A studio's backend and an admin, who credit shop tokens, and grant and take back medals, whatever the rooms are doing.

use super::players::Player;
use super::roles::Environment;
use crate::simulated::{random, wait_for};
use std::collections::BTreeMap;
use vivarium_base::lock;
use vivarium_puppet::Puppet;
use vivarium_puppet::world::MEDAL;
use vivarium_sim::Game;
use vivarium_store::AuditRecord;
use vivarium_world::Goods;

/// An account has only so many keys, so that many a credit is a repeat.
const KEYS: usize = 3;

/// Does one thing to one trader.
pub fn act(environment: &Environment, players: &[Player]) -> anyhow::Result<()> {
    let characters = players.iter().flat_map(|player| player.characters.iter().map(|(id, _)| (player.user.id, *id)));
    let (account, character) = random::pick(characters).unwrap();
    let store = &environment.database.store;
    let books = &mut lock(&environment.record).books;
    let audit = AuditRecord { by: None, action: "simulate", detail: String::new() };
    let number = 1 + random::below(KEYS) as i64;
    match random::below(4) {
        0 | 1 => {
            wait_for(store.credit_tokens(account, &format!("{}-{number}", account.0), number, audit))?;
            books.note_credit(account, number);
        }
        2 => {
            let medals = Goods::stack(MEDAL, number);
            wait_for(store.grant_goods(Puppet::NAME, character, &medals, "", audit))?;
            books.note_grant(character, &medals);
        }
        _ => {
            let medals = BTreeMap::from([(MEDAL.into(), number)]);
            let taken = wait_for(store.take_back_goods(Puppet::NAME, character, &medals, &[], audit))?.taken;
            books.take(character, &super::books::goods_of(&taken))?;
        }
    }
    Ok(())
}
