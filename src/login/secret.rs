//! The admin secret of a server that was given none.

use crate::{files, random};
use anyhow::{Context, ensure};
use std::fs;
use std::path::Path;

pub const ADMIN_TOKEN_FILE: &str = "admin.token";

/// Makes the file if there is none.
pub fn admin_token(path: &Path) -> anyhow::Result<String> {
    let context = || format!("cannot use {}", path.display());
    if !path.exists() {
        files::put(path, format!("{}\n", hex::encode(random::bytes::<24>())).as_bytes()).with_context(context)?;
    }
    let text = fs::read_to_string(path).with_context(context)?;
    let token = text.trim_start_matches('\u{feff}').trim();
    ensure!(!token.is_empty(), "{} is empty: delete it, and the server makes a new secret", path.display());
    Ok(token.into())
}
