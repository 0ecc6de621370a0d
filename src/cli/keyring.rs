//! The login tokens that `vivarium login` keeps: a private file for each server.

use super::address::Address;
use anyhow::Context;
use std::path::PathBuf;
use std::{env, fs};
use vivarium_base::files;
use vivarium_client::Error;

const TOKEN_VARIABLE: &str = "VIVARIUM_TOKEN";

fn folder() -> Option<PathBuf> {
    let chosen = env::var_os("VIVARIUM_LOGINS").filter(|path| !path.is_empty()).map(PathBuf::from);
    chosen.or_else(|| Some(dirs::data_local_dir()?.join("vivarium").join("logins")))
}

/// The file of the login that is saved for this server, if there is one.
fn saved_path(server: &Address) -> Option<PathBuf> {
    let folder = folder()?;
    let paths = [server.file_name(), server.plain_file_name()].map(|name| folder.join(name));
    paths.into_iter().find(|path| !matches!(path.try_exists(), Ok(false)))
}

/// The token in the environment, which wins over a saved one.
pub fn given() -> Option<String> {
    env::var(TOKEN_VARIABLE).ok().map(|token| token.trim().to_owned()).filter(|token| !token.is_empty())
}

pub fn saved(server: &Address) -> anyhow::Result<Option<String>> {
    let Some(path) = saved_path(server) else { return Ok(None) };
    let token = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(Some(token.trim().into()))
}

/// The token to send to this server: the one in the environment, or else the saved one.
pub fn token(server: &Address) -> anyhow::Result<Option<String>> {
    given().map_or_else(|| saved(server), |token| Ok(Some(token)))
}

pub fn save(server: &Address, token: &str) -> anyhow::Result<()> {
    let folder = folder().context("you have no home folder: set VIVARIUM_LOGINS to a folder for logins")?;
    let path = folder.join(server.file_name());
    let replaced = saved_path(server).filter(|old| *old != path);
    files::put(&path, token.as_bytes()).with_context(|| format!("cannot write {}", path.display()))?;
    replaced.map_or(Ok(()), remove)
}

pub fn forget(server: &Address) -> anyhow::Result<()> {
    saved_path(server).map_or(Ok(()), remove)
}

fn remove(path: PathBuf) -> anyhow::Result<()> {
    fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))
}

/// Says what to do, if the error is that the server no longer knows the token.
pub fn explain(error: Error, server: &Address) -> anyhow::Error {
    match error {
        Error::Denied { status: 401, .. } if given().is_some() => {
            anyhow::anyhow!("{TOKEN_VARIABLE} is not a login to {server}, or it has ended")
        }
        Error::Denied { status: 401, .. } => {
            anyhow::anyhow!("your login has ended: run `vivarium login {server}`")
        }
        other => other.into(),
    }
}
