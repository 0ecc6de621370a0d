//! Where goods have been: a character's transfers, an item's, and the replay that shows one.

use super::goods::CharacterArgument;
use super::output::{Output, newest, table, time};
use anyhow::Context;
use serde_json::json;
use std::path::{Path, PathBuf};
use vivarium_client::service::{ItemHistory, LedgerHolder, LedgerLine, LedgerTransfer, Service};
use vivarium_sync::message::Printable;

/// Says whose bag, listing or letter a holder is.
fn holder(LedgerHolder { holder, name, .. }: &LedgerHolder) -> String {
    let place = holder.replacen(':', " ", 1);
    match name {
        Some(name) if holder.starts_with("character:") => format!("{name}'s bag"),
        Some(name) => format!("{name}'s {place}"),
        None => place,
    }
}

fn movement(LedgerLine { from, to, asset, amount, item, .. }: &LedgerLine) -> String {
    let goods = item.map_or_else(|| format!("{amount} {asset}"), |id| format!("{asset} #{id}"));
    format!("{goods}: {} -> {}", holder(from), holder(to))
}

/// A row for each line, and the command that shows the last transfer that a room made.
fn describe(transfers: &[LedgerTransfer]) -> String {
    let mut rows = Vec::new();
    for LedgerTransfer { at, game, reason, room, instance, tick, lines, .. } in transfers {
        let mut head = [
            time(*at),
            game.clone(),
            room.clone().unwrap_or_default(),
            instance.clone().unwrap_or_default(),
            tick.map(|tick| tick.to_string()).unwrap_or_default(),
            reason.replace('_', " "),
        ];
        for line in lines {
            let [at, game, room, instance, tick, reason] = std::mem::take(&mut head);
            rows.push([at, game, room, instance, tick, reason, movement(line)]);
        }
    }
    let last = transfers.iter().rev().find_map(|transfer| transfer.instance.as_ref().zip(transfer.tick));
    let hint = last.map(|(instance, tick)| {
        format!("\nto see the last in its replay: vivarium admin replay {} {tick}\n", Printable(instance))
    });
    table(["time", "game", "room", "replay", "tick", "reason", "goods"], rows) + &hint.unwrap_or_default()
}

pub fn of_character(service: &Service, character: &CharacterArgument, last: usize) -> anyhow::Result<Output> {
    let (id, _) = character.find(service)?;
    let transfers =
        newest(last, |transfer: &LedgerTransfer| transfer.number, |before| service.character_history(id, before))?;
    Ok(Output { text: describe(&transfers), json: json!(transfers) })
}

pub fn of_item(service: &Service, id: u64, last: usize) -> anyhow::Result<Output> {
    let mut history = service.item_history(id, None)?;
    let page = |before| service.item_history(id, before).map(|history| history.transfers);
    history.transfers = newest(last, |transfer: &LedgerTransfer| transfer.number, page)?;
    let ItemHistory { item, holder: place, transfers, .. } = &history;
    let state = match (item, place) {
        (Some(item), Some(place)) => {
            let mut holders = transfers.iter().flat_map(|transfer| &transfer.lines).map(|line| &line.to);
            let place = holders.rfind(|known| known.holder == *place).map_or_else(|| place.clone(), holder);
            let bound = if item.is_bound { ", bound" } else { "" };
            format!("{} #{id} is in {place}{bound}, with the properties {}", item.asset, item.properties)
        }
        _ => format!("item #{id} has ended"),
    };
    Ok(Output { text: format!("{}\n\n{}", Printable(&state), describe(transfers)), json: json!(history) })
}

/// Downloads the file of a room's log that has a tick.
pub fn replay(service: &Service, instance: &str, tick: u64, out: Option<PathBuf>) -> anyhow::Result<Output> {
    let place = service.find_replay(instance, tick)?;
    // The name is the server's word, so it must not lead out of this folder.
    let path = out.or_else(|| Path::new(&place.file).file_name().map(|name| Path::new(name).with_extension("replay")));
    let path = path.context("the server named no file")?;
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let cannot_write = || format!("cannot write {}", path.display());
    let mut draft = tempfile::NamedTempFile::new_in(folder).with_context(cannot_write)?;
    service.download_replay(&place, &mut draft)?;
    draft.persist(&path).with_context(cannot_write)?;
    let file = path.display().to_string();
    let shown = Printable(&file);
    let text = format!("wrote {shown}\n  vivarium replay show {shown} --tick {tick}\n  vivarium replay view {shown}\n");
    Ok(Output { text, json: json!({"file": file, "room": place.room, "tick": tick}) })
}
