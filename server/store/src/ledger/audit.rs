//! Sums the books as of one moment, while rooms go on writing. The database does the summing, so the server's memory
//! does not grow with the ledger.
//!
//! SQLite's sums fail past 2^63, so amounts are summed in two parts: their multiples of 2^20, and the rest.

use crate::Store;
use crate::sql::{Db, Statement, is_postgres, sql};
use sqlx::AssertSqlSafe;
use std::collections::BTreeMap;
use std::time::Duration;
use vivarium_api::LedgerFaultKind::{self, *};
use vivarium_api::{AssetTotals, Ledger, LedgerFault, TokenTotals};
use vivarium_base::error::{ErrorKind, ServerResult};

const STATEMENT_TIMEOUT: Duration = Duration::from_secs(3600);
const MAX_FAULTS_OF_A_KIND: u64 = 20;

/// Each statement selects a sentence for each fault.
const CHECKS: &[(LedgerFaultKind, &str)] = &[
    (
        Balance,
        "SELECT game || ': ' || holder || ' has ' || (SUM(amount / 1048576) * 1048576 + SUM(amount % 1048576)) \
            || ' more ' || asset || COALESCE(' (item ' || item || ')', '') || ' than its transfers add up to' FROM ( \
            SELECT game, holder, asset, CAST(NULL AS BIGINT) AS item, amount FROM holdings \
            UNION ALL SELECT game, holder, asset, id, 1 FROM items \
            UNION ALL SELECT game, giver, asset, item, amount FROM ledger WHERE giver NOT LIKE 'source:%' \
            UNION ALL SELECT game, taker, asset, item, -amount FROM ledger WHERE taker NOT LIKE 'sink:%' \
         ) AS changes GROUP BY game, holder, asset, item \
         HAVING SUM(amount / 1048576) * 1048576 + SUM(amount % 1048576) <> 0",
    ),
    (
        Amount,
        "SELECT 'the transfer ' || number || ' moves ' || amount || ' ' || asset FROM ledger \
         WHERE amount < 1 OR (item IS NOT NULL AND amount <> 1) \
         UNION ALL SELECT game || ': ' || holder || ' has ' || amount || ' ' || asset FROM holdings WHERE amount < 1",
    ),
    (
        DoubledItem,
        "SELECT 'the item ' || item || ' has been made ' || COUNT(*) || ' times' FROM ledger \
         WHERE item IS NOT NULL AND giver LIKE 'source:%' GROUP BY item HAVING COUNT(*) > 1",
    ),
    (
        NoHolder,
        "SELECT game || ': ' || holder || ' has goods, but does not exist' FROM ( \
            SELECT game, holder FROM holdings UNION SELECT game, holder FROM items \
            EXCEPT SELECT game, 'character:' || holder FROM checkouts \
            EXCEPT SELECT game, 'listing:' || id FROM listings \
            EXCEPT SELECT game, 'letter:' || id FROM letters \
         ) AS strays",
    ),
    (
        Listing,
        "SELECT game || ': ' || holder || ' offers ' || amount || ' ' || asset || ', which it does not hold' FROM ( \
            SELECT game, 'listing:' || id AS holder, asset, amount FROM listings \
            EXCEPT SELECT game, holder, asset, amount FROM holdings \
            EXCEPT SELECT game, holder, asset, 1 FROM items \
         ) AS offers",
    ),
    (
        Tokens,
        "SELECT 'the tokens of the account ' || account || ' differ from its history' FROM ( \
            SELECT account, tokens, entries FROM wallets UNION ALL SELECT account, -amount, -1 FROM token_entries \
         ) AS changes GROUP BY account HAVING SUM(tokens) <> 0 OR SUM(entries) <> 0 \
         UNION ALL SELECT 'the account ' || account || ' has a refund that matches no credit' FROM ( \
            SELECT account, key, amount FROM token_entries WHERE kind = 'refund' \
            EXCEPT SELECT account, key, -amount FROM token_entries WHERE kind = 'credit' \
         ) AS refunds",
    ),
    (
        Purchase,
        "SELECT 'the purchase ' || key || ' was delivered, but not paid for' FROM ( \
            SELECT key, account, tokens FROM purchases WHERE state = 'delivered' \
            EXCEPT SELECT key, account, -amount FROM token_entries WHERE kind = 'purchase' \
         ) AS unpaid UNION ALL SELECT 'the purchase ' || key || ' was paid for, but will not be delivered' FROM ( \
            SELECT key, account, -amount FROM token_entries WHERE kind = 'purchase' \
            EXCEPT SELECT key, account, tokens FROM purchases WHERE state <> 'refused' \
         ) AS undelivered",
    ),
];

/// Selects the game, the asset, the sort of the sum, the source or sink, and the sum's two parts.
const SUMS: &str = "SELECT game, asset, sort, name, CAST(SUM(amount / 1048576) AS BIGINT), \
    CAST(SUM(amount % 1048576) AS BIGINT) FROM ( \
        SELECT game, asset, 'made' AS sort, substr(giver, 8) AS name, amount FROM ledger WHERE giver LIKE 'source:%' \
        UNION ALL SELECT game, asset, 'ended', substr(taker, 6), amount FROM ledger WHERE taker LIKE 'sink:%' \
        UNION ALL SELECT game, asset, CASE WHEN holder LIKE 'character:%' THEN 'held' ELSE 'escrow' END, '', amount \
        FROM (SELECT game, asset, holder, amount FROM holdings UNION ALL SELECT game, asset, holder, 1 FROM items) AS kept \
    ) AS amounts GROUP BY game, asset, sort, name";

fn patient(text: String) -> Statement {
    Statement::new(AssertSqlSafe(text)).with_timeout(STATEMENT_TIMEOUT)
}

/// A total past 2^63 is given as that.
async fn asset_totals(db: &mut Db) -> ServerResult<Vec<AssetTotals>> {
    let mut assets = BTreeMap::<(String, String), AssetTotals>::new();
    let sums = patient(SUMS.into()).all::<(String, String, String, String, i64, i64)>(db).await?;
    for (game, asset, sort, name, high, low) in sums {
        let sum = high.saturating_mul(1 << 20).saturating_add(low);
        let key = (game.clone(), asset.clone());
        let totals = assets.entry(key).or_insert(AssetTotals { game, asset, ..AssetTotals::default() });
        match sort.as_str() {
            "made" => {
                totals.made = totals.made.saturating_add(sum);
                totals.sources.insert(name, sum);
            }
            "ended" => {
                totals.ended = totals.ended.saturating_add(sum);
                totals.sinks.insert(name, sum);
            }
            "held" => totals.held = sum,
            _ => totals.in_escrow = sum,
        }
    }
    Ok(assets.into_values().collect())
}

async fn token_totals(db: &mut Db) -> ServerResult<TokenTotals> {
    let sums = "SELECT kind, CAST(SUM(amount) AS BIGINT) FROM token_entries GROUP BY kind \
                UNION ALL SELECT 'held', CAST(COALESCE(SUM(tokens), 0) AS BIGINT) FROM wallets";
    let sums = BTreeMap::from_iter(patient(sums.into()).all::<(String, i64)>(db).await?);
    let sum = |kind: &str| sums.get(kind).copied().unwrap_or_default();
    Ok(TokenTotals {
        credited: sum("credit"),
        refunded: sum("refund").saturating_neg(),
        spent: sum("purchase").saturating_neg(),
        closed: sum("close").saturating_neg(),
        held: sum("held"),
        pending_purchases: sql!("SELECT COUNT(*) FROM purchases WHERE state = 'pending'").count(db).await?,
    })
}

impl Store {
    pub async fn audit_ledger(&self) -> ServerResult<Ledger> {
        let busy = |_| ErrorKind::Busy.because("the books are being summed already: try again soon");
        let _turn = self.auditing.try_lock().map_err(busy)?;
        let mut db = self.snapshot().await?;
        if is_postgres(&db) {
            sql!("SET LOCAL statement_timeout = '1h'").run(&mut db).await?;
        }
        let mut faults = Vec::new();
        for &(kind, text) in CHECKS {
            let found = patient(format!("{text} LIMIT {MAX_FAULTS_OF_A_KIND}"));
            faults.extend(found.map_all(&mut db, |(detail,)| LedgerFault { kind, detail }).await?);
        }
        Ok(Ledger {
            ok: faults.is_empty(),
            transfers: patient("SELECT COUNT(*) FROM ledger WHERE line = 1".into()).count(&mut db).await?,
            assets: asset_totals(&mut db).await?,
            tokens: token_totals(&mut db).await?,
            faults,
        })
    }
}
