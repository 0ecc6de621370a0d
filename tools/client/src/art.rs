//! Fetches the files that a manifest names by their hashes.

use crate::Error;
use crate::api::Api;
use vivarium_sync::refusal::RefusalCode;
use vivarium_sync::{ArtId, MAX_ART_BYTES};

/// A file of art from the server at `url`: a PNG picture, or a map's scenery. It blocks, and checks the file's hash.
pub fn art(url: &str, id: ArtId) -> Result<Vec<u8>, Error> {
    let api = Api::new(url, None)?;
    let mut body = api.get(&format!("/api/v1/art/{id}"))?;
    let file = body.with_config().limit(MAX_ART_BYTES as u64 + 1).read_to_vec();
    let file = file.map_err(|error| Error::Unreachable { url: api.address().url(), cause: error.to_string() })?;
    if ArtId::of(&file) != id {
        return Err(Error::refused(RefusalCode::Invalid, format!("the art {id} came damaged from the server")));
    }
    Ok(file)
}
