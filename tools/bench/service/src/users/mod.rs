//! Users who sign up, upload bots, get matched and follow the ladder, whatever becomes of the server. They note in a
//! [`Ledger`] all that it acknowledged or showed them, and [`audit`] looks for it afterwards.

mod audit;
mod ledger;
mod member;

pub use audit::audit;
pub use ledger::{Ledger, Notes};

use crate::wait::wait_for;
use anyhow::Context;
use member::Member;
use std::thread::{Scope, ScopedJoinHandle};
use vivarium_client::{Error, RefusalCode};

/// For a configuration: the duels that they play.
pub const DUEL_ROOM: &str =
    "rooms.duel = { game = 'snake', max_players = 2, on_demand = true, rules = { walls = 0, step_time = 0.1 } }";

/// Each has a thread, which ends when the ledger is no longer open. So many `members` play.
pub fn start<'a>(
    scope: &'a Scope<'a, '_>,
    url: &'a str,
    ledger: &'a Ledger,
    members: u64,
    seed: u64,
) -> Vec<ScopedJoinHandle<'a, ()>> {
    let member = move |number| Member::new(url, ledger, seed, number);
    let players = (0..members).map(|number| scope.spawn(move || member(number).keep_playing()));
    let others = [
        scope.spawn(|| member::follow_the_ladder(url, ledger)),
        scope.spawn(move || member(members).keep_signing_up()),
    ];
    players.chain(others).collect()
}

/// Whether this is how a cluster answers while a part of it is away.
pub fn is_put_off(error: &Error) -> bool {
    matches!(error, Error::Denied { status: 503, .. }) && error.code() == Some(RefusalCode::Unavailable)
}

/// Tries again for as long as it is told to.
pub fn patiently<T>(what: &str, mut ask: impl FnMut() -> Result<T, Error>) -> anyhow::Result<T> {
    wait_for(what, || match ask() {
        Err(error) if is_put_off(&error) => Ok(None),
        answer => answer.map(Some).with_context(|| format!("while waiting until {what}")),
    })
}
