//! A certificate in files, which may be renewed while the server runs.

use super::{certified_key, server_config};
use anyhow::Context;
use rustls::ServerConfig;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;
use vivarium_base::lock;
use vivarium_config::TlsConfig;

pub struct Files {
    paths: TlsConfig,
    loaded: Mutex<Loaded>,
}

struct Loaded {
    changed_at: [Option<SystemTime>; 2],
    config: Arc<ServerConfig>,
}

fn changed_at(paths: &TlsConfig) -> [Option<SystemTime>; 2] {
    [&paths.certificate, &paths.key].map(|path| path.metadata().and_then(|metadata| metadata.modified()).ok())
}

pub fn pem(path: &Path) -> anyhow::Result<String> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {} as PEM text", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

fn read(TlsConfig { certificate, key }: &TlsConfig) -> anyhow::Result<Arc<ServerConfig>> {
    let certified_key = certified_key(&pem(certificate)?, &pem(key)?)
        .with_context(|| format!("{} cannot be used with the key {}", certificate.display(), key.display()))?;
    Ok(server_config(certified_key)?.into())
}

impl Files {
    pub fn open(paths: &TlsConfig) -> anyhow::Result<Self> {
        let loaded = Loaded { changed_at: changed_at(paths), config: read(paths)? };
        Ok(Self { paths: paths.clone(), loaded: loaded.into() })
    }

    /// Returns the configuration for the next connection. While the files cannot be used, as when only one of the two
    /// has been rewritten, the old certificate stays in use.
    pub fn current(&self) -> Arc<ServerConfig> {
        let mut loaded = lock(&self.loaded);
        let now = changed_at(&self.paths);
        if std::mem::replace(&mut loaded.changed_at, now) != now {
            match read(&self.paths) {
                Ok(config) => loaded.config = config,
                Err(error) => tracing::warn!("the certificate from before stays in use: {error:#}"),
            }
        }
        loaded.config.clone()
    }
}
