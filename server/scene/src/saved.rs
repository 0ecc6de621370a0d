//! What a room has passed on of each character's progress, so that it passes on only what changes, with the number of
//! the visit.

use std::collections::{BTreeMap, HashMap};
use vivarium_sim::{Progress, Save};

#[derive(Default)]
pub struct Saved(HashMap<u64, BTreeMap<String, i64>>);

impl Saved {
    pub fn changes(&mut self, mut saves: Vec<Save>) -> Vec<Save> {
        for Save { progress, has_left } in &mut saves {
            let known = self.0.entry(progress.character).or_default();
            progress
                .values
                .retain(|name, value| known.insert(name.clone(), *value) != Some(*value) || name == Progress::VISITS);
            if *has_left {
                self.0.remove(&progress.character);
            }
        }
        saves
    }
}
