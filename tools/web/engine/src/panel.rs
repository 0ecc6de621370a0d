//! A game's panel, as `Panel` in `page/panel.js` describes it.

use serde_json::{Value, json};
use vivarium_draw::Art;
use vivarium_draw::Pictures;
use vivarium_sync::{Manifest, Panel};

pub fn to_json(panel: &Panel, manifest: &Manifest, art: &Art, pictures: &mut Pictures) -> Value {
    let rows = panel.rows.iter().map(|row| {
        let icon = row.icon.and_then(|frame| art.icon(manifest, frame));
        json!({
            "icon": icon.map(|(picture, source)| json!({"picture": pictures.number_of(&picture), "source": source})),
            "label": row.label,
            // JavaScript would round a number past 2^53.
            "number": row.number.map(|number| number.to_string()),
            "buttons": row.buttons,
        })
    });
    json!({"title": panel.title, "text": panel.text, "rows": Vec::from_iter(rows), "buttons": panel.buttons})
}
