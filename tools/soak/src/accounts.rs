//! Makes an account and a character for each client, as a studio's backend would. So no password is hashed.

use crate::{Plan, progress};
use anyhow::Context;
use std::thread;
use vivarium_client::service::Service;

/// So many accounts are made at once.
const THREADS: usize = 4;

#[derive(Clone)]
pub struct Account {
    pub token: String,
    pub character: u64,
}

/// The accounts depend on the seed, so a soak with the same seed plays on with the same characters.
pub fn make(url: &str, admin: &Service, plan: &Plan, tokens: i64) -> anyhow::Result<Vec<Account>> {
    let bar = progress("enrolling", plan.clients.into(), "accounts");
    let make_one = |number: &u32| {
        let tag = format!("{:x}-{number}", plan.seed);
        let vouched = admin.vouch_for(&format!("soak:{tag}"), &format!("soak-{tag}"))?;
        admin.credit_tokens(vouched.id, &format!("soak:{tag}"), tokens)?;
        let own = admin.clone().with_token(&vouched.token);
        let character = match own.characters()?.pop() {
            Some(character) => character,
            None => own.create_character(&format!("hero-{tag}"))?,
        };
        own.choose_character(Some(character.id))?;
        bar.inc(1);
        anyhow::Ok(Account { token: vouched.token, character: character.id })
    };
    let numbers = Vec::from_iter(1..=plan.clients);
    let shares = numbers.chunks(numbers.len().div_ceil(THREADS).max(1));
    let made = thread::scope(|scope| {
        let threads = Vec::from_iter(shares.map(|share| scope.spawn(|| Vec::from_iter(share.iter().map(make_one)))));
        let results = threads.into_iter().flat_map(|thread| thread.join().expect("making accounts does not panic"));
        results.collect::<anyhow::Result<_>>()
    });
    made.with_context(|| format!("cannot make accounts at {url}, which needs the admin secret"))
}
