//! What a room has passed on of each character's progress, so that it passes on only what changes. A character may
//! have a seat in two rooms of one game, while one of them waits out the grace time.

use std::collections::{BTreeMap, HashMap};
use vivarium_sim::Save;

#[derive(Default)]
pub struct Saved(HashMap<u64, BTreeMap<String, i64>>);

impl Saved {
    pub fn changes(&mut self, mut saves: Vec<Save>) -> Vec<Save> {
        for Save { progress, has_left } in &mut saves {
            let known = self.0.entry(progress.character).or_default();
            progress.values.retain(|name, value| known.insert(name.clone(), *value) != Some(*value));
            if *has_left {
                self.0.remove(&progress.character);
            }
        }
        saves
    }
}
