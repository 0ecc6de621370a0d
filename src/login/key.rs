//! The key that signs login tokens. It is kept, so that a restart logs nobody out.

use crate::random;
use anyhow::Context;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::Path;

pub fn load_or_make(data: &Path) -> anyhow::Result<[u8; 32]> {
    let path = data.join("login.key");
    match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => make(data, &path),
        bytes => bytes.map_err(Into::into).and_then(|bytes| {
            bytes.try_into().ok().context("it is damaged; deleting it logs everyone out, and loses nothing else")
        }),
    }
    .with_context(|| format!("cannot use {}", path.display()))
}

/// A temporary file is private to its owner, and takes the name only once it is whole.
fn make(data: &Path, path: &Path) -> anyhow::Result<[u8; 32]> {
    let (key, mut file) = (random::bytes(), tempfile::NamedTempFile::new_in(data)?);
    file.write_all(&key).and_then(|()| file.as_file().sync_all())?;
    file.persist(path)?;
    Ok(key)
}
