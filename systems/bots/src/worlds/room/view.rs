//! A perception as the argument of `decide`.

use super::fields::Flattener;
use super::{Buttons, wit};
use crate::worlds::scene;
use std::collections::BTreeMap;
use vivarium_sync::{Body, Button, Manifest, Notice, Panel, Perception, PlayerId, to_units};

pub(in crate::worlds) fn view(perception: &Perception) -> (wit::View, Buttons) {
    let Perception { manifest, seat, player, .. } = perception;
    let mut scores = Vec::new();
    let mut notices = Vec::new();
    let mut holders = BTreeMap::<Option<PlayerId>, Vec<&Notice>>::new();
    for notice in &perception.notices {
        match notice {
            Notice::Scores(rows) => {
                scores.extend(rows.iter().map(|row| wit::Score { player: row.player.0, points: row.points }));
            }
            Notice::Game { key, data } => notices.push(wit::Notice { key: *key, data: data.clone() }),
            Notice::Field { key, .. } => holders.entry(key.player).or_default().push(notice),
            _ => {}
        }
    }
    let mut take_fields = |holder| manifest.read_fields(holder, holders.remove(&holder).unwrap_or_default());
    let mut own_fields = take_fields(Some(*player));
    let shown = Panel::of(&own_fields);
    if shown.is_some() {
        own_fields.remove(Panel::FIELD);
    }

    // What matters most to the bot comes first, in case the view is full before the end.
    let mut flattener = Flattener::default();
    let seat_fields = flattener.flatten(&manifest.seat_fields, &own_fields);
    let room_fields = flattener.flatten(&manifest.room_fields, &take_fields(None));
    let mut bodies = Vec::from_iter(perception.bodies.iter().map(|seen| body(seen, manifest)));
    for is_own in [true, false] {
        for (seen, body) in perception.bodies.iter().zip(&mut bodies) {
            if (seen.owner == Some(*player)) == is_own && !manifest.body_fields.is_empty() && !flattener.is_over() {
                body.fields = flattener.flatten(&manifest.body_fields, &seen.fields(manifest));
            }
        }
    }
    let other_seats = Vec::from_iter(holders.into_iter().filter_map(|(holder, notices)| {
        let values = (!flattener.is_over()).then(|| manifest.read_fields(holder, notices))?;
        Some(wit::Seat { player: holder?.0, fields: flattener.flatten(&manifest.seat_fields, &values) })
    }));

    let mut buttons = Buttons::new();
    let [left, top, right, bottom] = scene::edges(perception.area);
    let values = manifest.seat_values.iter().zip(&seat.values);
    let view = wit::View {
        tick: perception.tick,
        me: player.0,
        team: seat.team.map(|team| team.0.into()),
        top_speed: to_units(seat.top_speed),
        turn: seat.turn,
        values: values.map(|(name, &value)| wit::SeatValue { name: name.clone(), value }).collect(),
        area: wit::Area { left, top, right, bottom },
        bodies,
        scores,
        notices,
        seat_fields,
        room_fields,
        other_seats,
        panel: shown.map(|shown| panel(shown, &mut buttons)),
        lacks_fields: flattener.is_over(),
    };
    (view, buttons)
}

fn body(body: &Body, manifest: &Manifest) -> wit::Body {
    let [x, y] = body.position.to_units();
    let [vx, vy] = scene::velocity(body, manifest);
    wit::Body {
        id: body.id.0,
        kind: body.kind.into(),
        owner: body.owner.map_or(0, |owner| owner.0),
        x,
        y,
        vx,
        vy,
        size: to_units(body.size),
        link: body.link.map(|link| link.0),
        data: scene::own_data(body, manifest),
        fields: Vec::new(),
    }
}

fn panel(panel: Panel, commands: &mut Buttons) -> wit::Panel {
    let mut numbered = |buttons: Vec<Button>| {
        Vec::from_iter(buttons.into_iter().map(|button| {
            let number = commands.len() as u32;
            commands.push(button.command.clone());
            wit::Button { number, label: button.label, command: button.command }
        }))
    };
    let rows = panel.rows.into_iter();
    let rows =
        rows.map(|row| wit::Row { label: row.label, number: row.number, buttons: numbered(row.buttons) }).collect();
    wit::Panel { title: panel.title, text: panel.text, rows, buttons: numbered(panel.buttons) }
}
