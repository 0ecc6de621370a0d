//! An account's shop tokens.

use super::output::{Output, newest, table, time};
use super::users::UserArgument;
use serde_json::json;
use vivarium_client::service::{Service, TokenEntry};
use vivarium_sync::message::Printable;

pub const HELP: &str = "\
A key counts once, so a credit is safe to repeat.

Examples:
  vivarium admin tokens ada
  vivarium admin tokens ada --credit 500 --key order-1042";

#[derive(clap::Args)]
pub struct TokensArguments {
    #[command(flatten)]
    user: UserArgument,
    /// Credit so many
    #[arg(long, value_name = "AMOUNT", requires = "key")]
    credit: Option<i64>,
    /// The id of the payment
    #[arg(long, requires = "credit")]
    key: Option<String>,
    /// How many of the newest changes to list
    #[arg(long, value_name = "N", default_value_t = 50, conflicts_with = "credit")]
    last: usize,
}

fn balance(name: &str, tokens: i64) -> String {
    format!("{name} has {tokens} shop token{}", if tokens == 1 { "" } else { "s" })
}

pub fn show_or_credit(service: &Service, arguments: &TokensArguments) -> anyhow::Result<Output> {
    let (id, name) = arguments.user.find(service)?;
    if let Some((amount, key)) = arguments.credit.zip(arguments.key.as_ref()) {
        let tokens = service.credit_tokens(id, key, amount)?;
        return Ok(Output::line(&balance(&name, tokens), json!({"tokens": tokens})));
    }
    let page = |before| service.token_history_of(id, before);
    let entries = newest(arguments.last.max(1), |entry: &TokenEntry| entry.number, page)?;
    let tokens = entries.last().map_or(0, |entry| entry.balance);
    let row = |TokenEntry { at, kind, key, amount, balance, .. }: &TokenEntry| {
        [time(*at), kind.clone(), format!("{amount:+}"), balance.to_string(), key.clone()]
    };
    let history = table(["time", "kind", "amount", "balance", "key"], entries.iter().map(row));
    let text = format!("{history}\n{}\n", Printable(&balance(&name, tokens)));
    Ok(Output { text, json: json!({"tokens": tokens, "history": entries}) })
}

pub fn refund(service: &Service, user: &UserArgument, key: &str) -> anyhow::Result<Output> {
    let (id, name) = user.find(service)?;
    let tokens = service.refund_tokens(id, key)?;
    Ok(Output::line(&format!("refunded: {}", balance(&name, tokens)), json!({"tokens": tokens})))
}
