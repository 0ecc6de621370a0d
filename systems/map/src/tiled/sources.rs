//! Opens the files that a map refers to: each once, and only so many.

use crate::{Art, Image};
use anyhow::{Context, ensure};
use bytes::Bytes;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use vivarium_sync::ArtId;

const MAX_FILES: usize = 1024;
const MAX_TOTAL_BYTES: usize = 128 << 20;
const MAX_PICTURES: usize = 256;
const MAX_TOTAL_PIXELS: usize = 64 << 20;

/// Gives the contents of the file at a path.
pub type Reader<'a> = &'a dyn Fn(&str) -> anyhow::Result<Bytes>;

/// A picture's file, and what is done to its colours. That is done here, so that no client has to know of it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Recipe {
    pub path: String,
    pub transparent: Option<[u8; 4]>,
    pub tint: Option<[u8; 4]>,
}

#[derive(Clone, Copy)]
pub struct Picture {
    /// Its place among the scenery's pictures.
    pub index: u32,
    pub width: u32,
    pub height: u32,
}

pub struct Sources<'a> {
    reader: Reader<'a>,
    known: BTreeMap<Recipe, Picture>,
    total_bytes: usize,
    total_pixels: usize,
    /// The path of each file that was opened.
    pub paths: Vec<String>,
    pub pictures: Vec<ArtId>,
    pub art: Art,
}

impl<'a> Sources<'a> {
    pub fn new(reader: Reader<'a>) -> Self {
        Self {
            reader,
            known: BTreeMap::new(),
            total_bytes: 0,
            total_pixels: 0,
            paths: Vec::new(),
            pictures: Vec::new(),
            art: Art::default(),
        }
    }

    fn read(&mut self, path: &str) -> anyhow::Result<Bytes> {
        ensure!(self.paths.len() < MAX_FILES, "the map uses over {MAX_FILES} files");
        let file = (self.reader)(path)?;
        self.total_bytes += file.len();
        ensure!(self.total_bytes <= MAX_TOTAL_BYTES, "the map's files come to over 128 MiB");
        self.paths.push(path.into());
        Ok(file)
    }

    /// `kind` is `map`, `tileset` or `template`.
    pub fn document<T: DeserializeOwned>(&mut self, path: &str, kind: &str) -> anyhow::Result<T> {
        super::document::parse(&self.read(path)?, kind)
    }

    pub fn picture(&mut self, recipe: Recipe) -> anyhow::Result<Picture> {
        if let Some(picture) = self.known.get(&recipe) {
            return Ok(*picture);
        }
        let picture = self.make(&recipe).with_context(|| format!("the picture {}", recipe.path))?;
        self.known.insert(recipe, picture);
        Ok(picture)
    }

    fn make(&mut self, recipe: &Recipe) -> anyhow::Result<Picture> {
        ensure!(self.pictures.len() < MAX_PICTURES, "the map uses over {MAX_PICTURES} pictures");
        let mut file = self.read(&recipe.path)?;
        let mut image = Image::from_png(&file)?;
        self.total_pixels += image.pixels.len();
        ensure!(self.total_pixels <= MAX_TOTAL_PIXELS, "the map's pictures have over {MAX_TOTAL_PIXELS} pixels");
        if let Some(colour) = recipe.transparent {
            image.clear_colour(colour);
        }
        if let Some(colour) = recipe.tint {
            image.tint(colour);
        }
        if recipe.transparent.or(recipe.tint).is_some() {
            file = image.to_png()?.into();
        }
        ensure!(file.len() <= vivarium_sync::MAX_ART_BYTES, "it is over the limit of 64 MiB once it is coloured");
        self.pictures.push(self.art.add(file));
        Ok(Picture { index: self.pictures.len() as u32 - 1, width: image.width, height: image.height })
    }
}
