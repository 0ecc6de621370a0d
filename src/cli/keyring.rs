//! The login tokens that `vivarium login` keeps: a private file for each server.

use super::address::Address;
use crate::files;
use anyhow::Context;
use std::path::PathBuf;
use std::{env, fs, io};
use vivarium_client::Error;

const TOKEN_VARIABLE: &str = "VIVARIUM_TOKEN";

fn path(server: &Address) -> Option<PathBuf> {
    let chosen = env::var_os("VIVARIUM_LOGINS").filter(|path| !path.is_empty()).map(PathBuf::from);
    let folder = chosen.or_else(|| Some(dirs::data_local_dir()?.join("vivarium").join("logins")))?;
    Some(folder.join(server.file_name()))
}

/// The token in the environment, which wins over a saved one.
pub fn given() -> Option<String> {
    env::var(TOKEN_VARIABLE).ok().map(|token| token.trim().to_owned()).filter(|token| !token.is_empty())
}

pub fn saved(server: &Address) -> anyhow::Result<Option<String>> {
    let Some(path) = path(server) else { return Ok(None) };
    match fs::read_to_string(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => Ok(Some(read.with_context(|| format!("cannot read {}", path.display()))?.trim().into())),
    }
}

/// Whom to act as on this server.
pub fn token(server: &Address) -> anyhow::Result<Option<String>> {
    given().map_or_else(|| saved(server), |token| Ok(Some(token)))
}

pub fn save(server: &Address, token: &str) -> anyhow::Result<()> {
    let path = path(server).context("you have no home folder: set VIVARIUM_LOGINS to a folder for logins")?;
    files::put(&path, token.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
}

pub fn forget(server: &Address) -> anyhow::Result<()> {
    path(server)
        .iter()
        .try_for_each(|it| fs::remove_file(it).with_context(|| format!("cannot remove {}", it.display())))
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
