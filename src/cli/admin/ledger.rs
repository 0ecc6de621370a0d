//! `vivarium admin ledger`, which sums the books.

use super::output::{Output, table};
use serde_json::json;
use vivarium_client::service::{AssetTotals, Ledger, Service, TokenTotals};
use vivarium_sync::message::Printable;

pub const HELP: &str = "\
For each asset, what was made less what has ended must be in bags or in escrow: in listings and letters.

Exit status: 0 the books balance, 1 they do not.

Examples:
  vivarium admin ledger
  vivarium admin ledger --flows";

fn assets(ledger: &Ledger) -> String {
    let row = |AssetTotals { game, asset, made, ended, held, in_escrow, .. }: &AssetTotals| {
        [game.clone(), asset.clone(), made.to_string(), ended.to_string(), held.to_string(), in_escrow.to_string()]
    };
    table(["game", "asset", "made", "ended", "in bags", "in escrow"], ledger.assets.iter().map(row))
}

fn flows(ledger: &Ledger) -> String {
    let mut rows = Vec::new();
    for AssetTotals { game, asset, sources, sinks, .. } in &ledger.assets {
        let made = sources.iter().map(|(name, amount)| (format!("source {name}"), format!("+{amount}")));
        let ended = sinks.iter().map(|(name, amount)| (format!("sink {name}"), format!("-{amount}")));
        rows.extend(made.chain(ended).map(|(name, amount)| [game.clone(), asset.clone(), name, amount]));
    }
    table(["game", "asset", "through", "amount"], rows)
}

fn tokens(TokenTotals { credited, refunded, spent, closed, held, pending_purchases, .. }: &TokenTotals) -> String {
    let pending = match pending_purchases {
        0 => String::new(),
        count => format!("purchases that are yet to be delivered: {count}\n"),
    };
    format!(
        "shop tokens: {credited} credited, {refunded} refunded, {spent} spent, {closed} of deleted accounts, {held} held\n\
         {pending}"
    )
}

pub fn sum(service: &Service, with_flows: bool) -> anyhow::Result<Output> {
    let ledger = service.ledger()?;
    let mut parts = Vec::new();
    if !ledger.assets.is_empty() {
        parts.push(assets(&ledger));
        parts.extend(with_flows.then(|| flows(&ledger)));
    }
    let faults = String::from_iter(ledger.faults.iter().map(|fault| format!("fault: {}\n", Printable(&fault.detail))));
    let verdict = if ledger.ok { "the books balance" } else { "THE BOOKS DO NOT BALANCE" };
    parts.push(format!("{}transfers: {}\n{faults}{verdict}\n", tokens(&ledger.tokens), ledger.transfers));
    Ok(Output { text: parts.join("\n"), json: json!(ledger) })
}
