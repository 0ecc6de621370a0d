//! Luggage on its way from one room to another. A row lasts until the room that sent it knows that it has arrived.

use super::{Claim, ClaimAnswer, Cut, Holder, RoomUpdate, Transfer};
use crate::bulk::among_ids;
use crate::sql::{Db, sql};
use vivarium_base::error::{ErrorKind, ServerResult};
use vivarium_sync::{PlayerId, SeatId};

const UNDELIVERED: &str = "SELECT source, player, sender.room, sender.is_closed, game, luggage, belongings, taker.id, \
    taker.room FROM transfers JOIN instances AS sender ON sender.id = source \
    LEFT JOIN instances AS taker ON taker.id = instance WHERE has_arrived = 0";

type Undelivered = (i64, i64, String, i64, String, String, String, Option<i64>, Option<String>);

fn decode(stored: String) -> ServerResult<Vec<u8>> {
    hex::decode(stored).map_err(|error| ErrorKind::Failed.because(error))
}

fn seat(source: i64, player: i64) -> SeatId {
    (source as u64, PlayerId(player as u32))
}

/// The players whom this instance has sent on, and who have arrived.
pub(super) async fn arrived(db: &mut Db, instance: u64) -> ServerResult<Vec<PlayerId>> {
    let arrived = sql!("SELECT player FROM transfers WHERE source = $1 AND has_arrived = 1 ORDER BY player", instance);
    arrived.map_all(db, |(player,): (i64,)| PlayerId(player as u32)).await
}

/// The luggage that goes with a claim, or the answer that refuses the claim.
pub(super) async fn claimable(
    db: &mut Db,
    update: &RoomUpdate,
    claim: &Claim,
) -> ServerResult<Result<Vec<Transfer>, ClaimAnswer>> {
    let rows = match (claim.transfer, claim.character) {
        (Some((source, player)), _) => {
            sql!(UNDELIVERED + "AND source = $1 AND player = $2", source, i64::from(player.0))
        }
        (None, character) => sql!(UNDELIVERED + "AND traveller = $1 ORDER BY source, player", character),
    };
    let mut transfers = Vec::new();
    for row in rows.all::<Undelivered>(db).await? {
        let (source, player, room, is_orphan, game, luggage, belongings, taker, taker_room) = row;
        let source = seat(source, player);
        let held = |instance, room| {
            Ok(Err(ClaimAnswer::Held(Holder { room, instance, character: None, transfer: Some(source) })))
        };
        match taker.map(|taker| taker as u64).zip(taker_room) {
            Some((taker, room)) if taker != update.instance => return held(taker, room),
            _ if claim.transfer.is_some() => {}
            // A character that is on its way goes nowhere else until it has arrived.
            _ if is_orphan == 0 => return held(source.0, room),
            // Its room has ended meanwhile, so it comes back to the next room of that game which the character enters.
            _ if game != update.game => continue,
            _ => {}
        }
        let belongings = if game == update.game { decode(belongings)? } else { Vec::new() };
        transfers.push(Transfer { source, room, character: claim.character, luggage: decode(luggage)?, belongings });
    }
    Ok(if claim.transfer.is_some() && transfers.is_empty() { Err(ClaimAnswer::Gone) } else { Ok(transfers) })
}

pub(super) async fn check_out(db: &mut Db, update: &RoomUpdate, (source, player): SeatId) -> ServerResult<()> {
    let check_out = sql!(
        "UPDATE transfers SET instance = $3, since = $4 WHERE source = $1 AND player = $2 AND instance IS NULL",
        source,
        i64::from(player.0),
        update.instance,
        update.tick + 1
    );
    check_out.run(db).await.map(drop)
}

pub(super) async fn save(db: &mut Db, update: &RoomUpdate, cut: &Cut) -> ServerResult<()> {
    let held =
        sql!("SELECT source, player, since FROM transfers WHERE instance = $1 AND has_arrived = 0", update.instance);
    let held = held.skipped_if(cut.arrivals.is_empty() && cut.released_transfers.is_empty());
    for (source, player, since) in held.all::<(i64, i64, i64)>(db).await? {
        let seat = seat(source, player);
        if cut.arrivals.contains(&seat) {
            sql!("UPDATE transfers SET has_arrived = 1 WHERE source = $1 AND player = $2", source, player)
                .run(db)
                .await?;
        } else if cut.released_transfers.contains(&seat) && since as u64 <= update.tick {
            sql!("UPDATE transfers SET instance = NULL WHERE source = $1 AND player = $2", source, player)
                .run(db)
                .await?;
        }
    }
    for Transfer { source: (source, player), character, luggage, belongings, .. } in &cut.departures {
        let add = sql!(
            "INSERT INTO transfers VALUES ($1, $2, (SELECT id FROM characters WHERE id = $3), $4, $5, NULL, 0, 0, $6)"
            "ON CONFLICT DO NOTHING",
            *source, i64::from(player.0), *character, &update.game, &hex::encode(luggage), &hex::encode(belongings)
        );
        add.run(db).await?;
    }
    if cut.arrivals.is_empty() { Ok(()) } else { forget_ended(db).await }
}

/// Deletes the rows of those who have `arrived` and whose seats the room no longer keeps, and takes them off that list.
pub(super) async fn forget_arrived(
    db: &mut Db,
    instance: u64,
    cut: &Cut,
    arrived: &mut Vec<PlayerId>,
) -> ServerResult<()> {
    let is_forgotten = |player: &mut PlayerId| cut.departures.iter().all(|departure| departure.source.1 != *player);
    let forgotten = Vec::from_iter(arrived.extract_if(.., is_forgotten).map(|player| u64::from(player.0)));
    let forget = among_ids(db, "DELETE FROM transfers WHERE source = $2 AND player IN $1", forgotten);
    forget.bind(instance).run(db).await.map(drop)
}

/// Deletes the rows of rooms that have ended, unless someone may yet take the luggage in. A guest has nothing outside a
/// room, so a guest's luggage ends with the room that was to take it back.
pub(super) async fn forget_ended(db: &mut Db) -> ServerResult<()> {
    let forget = sql!(
        "DELETE FROM transfers WHERE (has_arrived = 1 OR traveller IS NULL AND instance IS NULL)"
        "AND EXISTS (SELECT 1 FROM instances WHERE id = source AND is_closed = 1)"
    );
    forget.run(db).await.map(drop)
}
