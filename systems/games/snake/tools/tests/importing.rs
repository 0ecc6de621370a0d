//! King of Bots records.

use serde_json::{Value, json};
use vivarium_sim::Games;
use vivarium_snake::Snake;
use vivarium_snake_tools::Imported;

const MAP: &str = "11111 10001 10101 10001 11111";

fn judge(keys: Value) -> anyhow::Result<Imported> {
    let mut record = json!({"map": MAP, "rows": 5, "columns": 5});
    record.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    Imported::judge(&Games::new().with::<Snake>(), record.to_string().as_bytes(), 0)
}

#[test]
fn a_missing_or_invalid_move_loses_in_any_spelling() {
    let cases = [
        (json!("000"), json!("223"), "A", 3),
        (json!([0, 0, "0"]), json!("[2, 2, 3]"), "A", 3),
        (json!("00"), json!("2"), "B", 2),
        (json!([0, null]), json!([2, 2]), "A", 2),
        (json!("04"), json!("22"), "A", 2),
        (json!([0, 0]), json!([2, -1]), "B", 2),
        (json!([0, 10]), json!([2, 2.5]), "all", 2),
        (json!(""), json!(null), "all", 1),
    ];
    for (a, b, loser, steps) in cases {
        let imported = judge(json!({"a_steps": a, "bSteps": b})).unwrap();
        assert_eq!((imported.loser(), imported.ending.ticks), (loser.into(), steps), "{a} and {b}");
    }
}

#[test]
fn a_record_is_judged_by_its_moves_and_not_by_its_verdict() {
    let imported = judge(json!({"a_steps": "3000", "b_steps": "2222", "loser": "B"})).unwrap();
    assert_eq!((imported.loser(), imported.recorded_loser, imported.unplayed), ("A".into(), Some("B".into()), 3));
}

#[test]
fn a_bad_record_is_told_why() {
    let cases = [
        (json!({"a_steps": "0"}), "it has no `b_steps`"),
        (json!({"a_steps": 10, "b_steps": "22"}), "`a_steps` must be a string of digits"),
        (json!({"rows": 6}), "the map has 25 cells, but 6 rows of 5 make 30"),
        (json!({"map": "'\nrows = 9"}), "the map has '\\'' in it"),
        (json!({"a_sx": 2}), "`a_sx` is 2"),
    ];
    for (keys, expected) in cases {
        let message = judge(keys).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
