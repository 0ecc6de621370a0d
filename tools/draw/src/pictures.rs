//! Gives each picture a number, since only numbers cross into JavaScript or GDScript quickly.

use crate::Picture;
use std::collections::BTreeMap;
use std::sync::Arc;
use vivarium_sync::ArtId;

#[derive(Default)]
pub struct Pictures {
    numbers: BTreeMap<ArtId, u32>,
    by_number: Vec<Arc<Picture>>,
}

impl Pictures {
    pub fn number_of(&mut self, picture: &Arc<Picture>) -> u32 {
        *self.numbers.entry(picture.id).or_insert_with(|| {
            self.by_number.push(picture.clone());
            self.by_number.len() as u32 - 1
        })
    }

    pub fn get(&self, number: u32) -> Option<&Picture> {
        self.by_number.get(number as usize).map(Arc::as_ref)
    }
}
