//! The admin secret: making one for a server that was given none, and refusing a weak one.

use anyhow::{Context, ensure};
use std::fs;
use std::path::Path;
use vivarium_base::files;
use vivarium_base::random;

pub const ADMIN_TOKEN_FILE: &str = "admin.token";
const MIN_SECRET_CHARS: usize = 16;

/// Reads the admin secret from this file, which it first makes if there is none.
pub fn admin_token(path: &Path) -> anyhow::Result<String> {
    let context = || format!("cannot use {}", path.display());
    if !path.exists() {
        files::put(path, format!("{}\n", hex::encode(random::bytes::<24>())).as_bytes()).with_context(context)?;
    }
    let text = fs::read_to_string(path).with_context(context)?;
    let token = text.trim_start_matches('\u{feff}').trim();
    ensure!(!token.is_empty(), "{} is empty: delete it, and the server makes a new secret", path.display());
    check_secret(&path.display().to_string(), token)?;
    Ok(token.into())
}

/// Refuses a secret that could be guessed. `source` names where it was found.
pub fn check_secret(source: &str, secret: &str) -> anyhow::Result<()> {
    ensure!(
        secret.chars().count() >= MIN_SECRET_CHARS,
        "the secret in {source} has fewer than {MIN_SECRET_CHARS} characters: make one with `openssl rand -hex 24`"
    );
    Ok(())
}
