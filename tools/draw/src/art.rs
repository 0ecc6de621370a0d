//! The files of art that have been loaded. Fetching them is the caller's job.

use crate::map::Map;
use crate::picture::Picture;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use vivarium_sync::{ArtId, MAX_ART_BYTES, Manifest, Scenery, Sheet};

/// The most pixels in all the pictures of one [`Art`], which take four bytes each.
pub const MAX_ART_PIXELS: usize = 64 << 20;

/// Whatever is not here is drawn as plain shapes.
#[derive(Default)]
pub struct Art {
    pictures: BTreeMap<ArtId, Arc<Picture>>,
    maps: BTreeMap<ArtId, Map>,
    /// These files cannot be read, so there is no use in fetching them again.
    refused: BTreeSet<ArtId>,
}

impl Art {
    /// The files that a game needs, and that have not been added. A scenery names more pictures, so ask again after adding one.
    pub fn missing(&self, manifest: &Manifest) -> Vec<ArtId> {
        let mut wanted = BTreeSet::from_iter(manifest.pictures.iter().map(|(_, id)| *id));
        wanted.extend(manifest.scenery);
        wanted.extend(manifest.scenery.and_then(|id| self.maps.get(&id)).iter().flat_map(|map| &map.scenery.pictures));
        wanted.into_iter().filter(|id| !self.has(*id) && !self.refused.contains(id)).collect()
    }

    fn has(&self, id: ArtId) -> bool {
        self.pictures.contains_key(&id) || self.maps.contains_key(&id)
    }

    /// Takes a PNG file or a [`Scenery`].
    pub fn add(&mut self, id: ArtId, bytes: &[u8]) -> Result<(), String> {
        self.read(id, bytes).map_err(|why| {
            self.refused.insert(id);
            format!("cannot use the art {id}: {why}")
        })
    }

    fn read(&mut self, id: ArtId, bytes: &[u8]) -> Result<(), String> {
        if self.has(id) {
            return Ok(());
        }
        if bytes.len() > MAX_ART_BYTES {
            return Err(format!("it has {} bytes, and the limit is {MAX_ART_BYTES}", bytes.len()));
        }
        if ArtId::of(bytes) != id {
            return Err("the file has another hash".into());
        }
        if vivarium_sync::is_picture(bytes) {
            let used: usize = self.pictures.values().map(|picture| picture.pixels.len()).sum();
            self.pictures.insert(id, Picture::from_png(id, bytes, MAX_ART_PIXELS - used)?.into());
        } else {
            let scenery = Scenery::from_bytes(bytes).map_err(|_| "it is neither a PNG file nor a map's scenery")?;
            self.maps.insert(id, Map::new(id, scenery)?);
        }
        Ok(())
    }

    /// Adds all that a game needs and that `find` has, and returns why any file was refused.
    pub fn load<B: AsRef<[u8]>>(
        &mut self,
        manifest: &Manifest,
        mut find: impl FnMut(ArtId) -> Option<B>,
    ) -> Vec<String> {
        let mut refusals = Vec::new();
        // The second round is for the pictures that the scenery names.
        for _ in 0..2 {
            for id in self.missing(manifest) {
                refusals.extend(find(id).and_then(|bytes| self.add(id, bytes.as_ref()).err()));
            }
        }
        refusals
    }

    /// The picture of a panel's icon, and its left, top, width and height there.
    pub fn icon(&self, manifest: &Manifest, frame: u16) -> Option<(Arc<Picture>, [u32; 4])> {
        self.frame(manifest, manifest.icons.as_ref()?, frame.into())
    }

    /// It is `None` if the picture is missing, or is too small to have that frame.
    pub(crate) fn frame(&self, manifest: &Manifest, sheet: &Sheet, frame: u32) -> Option<(Arc<Picture>, [u32; 4])> {
        let picture = self.pictures.get(&manifest.picture_of(sheet)?)?;
        let width = u32::from(sheet.frame_width);
        let height = u32::from(sheet.frame_height);
        let columns = picture.width.checked_div(width)?;
        let top = frame.checked_div(columns)?.checked_mul(height)?;
        let source = [frame % columns * width, top, width, height];
        picture.has(source).then(|| (picture.clone(), source))
    }

    /// A game's map and its pictures in order, once all of them are here.
    pub(crate) fn map(&self, manifest: &Manifest) -> Option<(&Map, Vec<&Arc<Picture>>)> {
        let map = self.maps.get(&manifest.scenery?)?;
        let pictures = map.scenery.pictures.iter().map(|id| self.pictures.get(id));
        Some((map, pictures.collect::<Option<_>>()?))
    }
}
