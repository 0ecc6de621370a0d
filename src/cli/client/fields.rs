//! The text client's lines for the fields of the room and of seats, and for the panel.

use crate::cli::render::{NameOf, field_text, fields_json, panel_json, panel_lines, player_text};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use vivarium_client::{Fields, Mirror, Notice, Panel, PlayerId};

/// One change: an object of this `kind` in JSON, or else these lines of text.
pub struct Report {
    pub kind: &'static str,
    pub json: Value,
    pub lines: Vec<String>,
}

/// What has been printed. A default one reports all that there is.
#[derive(Default)]
pub struct ShownFields {
    /// The room's are under `None`.
    fields: BTreeMap<Option<PlayerId>, Fields>,
    panel: Option<Panel>,
}

impl ShownFields {
    /// Reports what differs in the mirror. With `only_mine`, it leaves out the seats of others.
    pub fn catch_up(&mut self, mirror: &Mirror, only_mine: bool, name_of: NameOf) -> Vec<Report> {
        let me = Some(mirror.player());
        let panel = mirror.panel();
        // A seat that has lost all its fields is reported, unless it has gone.
        let holders = self.fields.keys().filter(|holder| holder.is_none_or(|player| mirror.name_of(player).is_some()));
        let mut now = BTreeMap::from_iter(holders.map(|holder| (*holder, Fields::new())));
        for notice in mirror.notices() {
            if let Notice::Field { key, .. } = notice
                && (!only_mine || key.player.is_none() || key.player == me)
                && let Some((field, value)) = mirror.manifest().read_field(notice)
                && !(key.player == me && field.name == Panel::FIELD && panel.is_some())
            {
                now.entry(key.player).or_default().insert(field.name.clone(), value);
            }
        }
        let mut reports = Vec::new();
        for (holder, fields) in &now {
            let before = self.fields.remove(holder).unwrap_or_default();
            reports.extend((before != *fields).then(|| report(mirror, *holder, &before, fields, name_of)));
        }
        self.fields = now;
        if panel != self.panel {
            reports.push(match &panel {
                Some(panel) => Report { kind: "panel", json: panel_json(panel), lines: panel_lines(panel) },
                None => Report { kind: "panel_closed", json: json!({}), lines: vec!["the panel has closed".into()] },
            });
            self.panel = panel;
        }
        reports
    }
}

/// The JSON has all of a holder's fields, and the text only those that have changed.
fn report(mirror: &Mirror, holder: Option<PlayerId>, before: &Fields, now: &Fields, name_of: NameOf) -> Report {
    let declared = mirror.manifest().fields_of(holder);
    let changed = declared.iter().filter(|field| before.get(&field.name) != now.get(&field.name));
    let text = Vec::from_iter(changed.map(|field| field_text(field, now.get(&field.name), name_of))).join(", ");
    let fields = fields_json(declared, now);
    let Some(player) = holder else {
        return Report { kind: "room_fields", json: json!({"fields": fields}), lines: vec![format!("room: {text}")] };
    };
    let whose =
        if player == mirror.player() { "you".into() } else { format!("seat of {}", player_text(player, name_of)) };
    let json = json!({"player": player, "name": name_of(player), "fields": fields});
    Report { kind: "seat_fields", json, lines: vec![format!("{whose}: {text}")] }
}
