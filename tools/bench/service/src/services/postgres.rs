//! PostgreSQL, with a data folder made for the occasion.

use super::daemon::{Daemon, find_program};
use super::{Certificates, Relay, USER, percent_encoded};
use crate::process::complete;
use anyhow::Context;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

/// Only the server is ever stopped, never the machine, so what it has written is safe without `fsync`.
const SETTINGS: &str = "listen_addresses = '127.0.0.1'
unix_socket_directories = ''
max_connections = 200
shared_buffers = 32MB
fsync = off";
const TLS_SETTINGS: &str = "ssl = on\nssl_cert_file = '../server.pem'\nssl_key_file = '../server.key'";

pub struct Postgres {
    daemon: Daemon,
    programs: PathBuf,
    password: String,
    /// What ends its URLs.
    query: String,
    databases: AtomicU32,
}

impl Postgres {
    /// It asks for no password.
    pub fn start() -> anyhow::Result<Self> {
        let postgres = Self::new("unused", String::new())?;
        postgres.set_up("", "host all all 127.0.0.1/32 trust")
    }

    /// It takes only TLS, and only this password. The certificates must outlive it.
    pub fn start_secured(certificates: &Certificates, password: &str) -> anyhow::Result<Self> {
        let query = format!("?sslmode=verify-full&sslrootcert={}", certificates.authority().display());
        let postgres = Self::new(password, query)?;
        // It takes a key only if that is its own user's.
        fs::copy(certificates.certificate(), postgres.path("server.pem"))?;
        fs::copy(certificates.key(), postgres.path("server.key"))?;
        postgres.set_up(TLS_SETTINGS, "hostssl all all 127.0.0.1/32 scram-sha-256")
    }

    fn new(password: &str, query: String) -> anyhow::Result<Self> {
        let (daemon, programs) = (Daemon::new("postgres", "QUIT")?, find_programs()?);
        Ok(Self { daemon, programs, password: password.into(), query, databases: AtomicU32::new(0) })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.daemon.folder().join(name)
    }

    fn set_up(mut self, settings: &str, access: &str) -> anyhow::Result<Self> {
        fs::write(self.path("password"), &self.password)?;
        let mut initdb = self.owners_command("initdb")?;
        initdb.args(["--username", USER, "--pwfile=password", "--auth=scram-sha-256"]);
        complete(initdb.args(["--encoding=UTF8", "--locale=C", "--no-sync"]))?;
        let port = self.daemon.port;
        fs::write(self.path("data/postgresql.conf"), format!("port = {port}\n{SETTINGS}\n{settings}\n"))?;
        fs::write(self.path("data/pg_hba.conf"), format!("{access}\n"))?;
        self.restart().map(|()| self)
    }

    /// A program that works on the data folder.
    fn owners_command(&self, name: &str) -> anyhow::Result<Command> {
        let mut command = Command::new(self.programs.join(name));
        command.env_clear().current_dir(self.daemon.folder()).arg("-D").arg(self.path("data"));
        #[cfg(unix)]
        shed_root(&mut command, self.daemon.folder())?;
        Ok(command)
    }

    fn psql(&self, statement: &str) -> Command {
        let mut command = Command::new(self.programs.join("psql"));
        command.env_clear().args(["--no-psqlrc", "--no-password", "--command", statement, &self.url()]);
        command
    }

    fn url_of(&self, database: &str) -> String {
        let (password, port) = (percent_encoded(&self.password), self.daemon.port);
        format!("postgres://{USER}:{password}@127.0.0.1:{port}/{database}{}", self.query)
    }

    /// Of the database `postgres`, which is empty at first.
    pub fn url(&self) -> String {
        self.url_of("postgres")
    }

    /// A relay to it, and the URL of the database `postgres` through that.
    pub fn relayed(&self) -> anyhow::Result<(Relay, String)> {
        let relay = Relay::to(self.daemon.port)?;
        let url = self.url().replace(&format!(":{}/", self.daemon.port), &format!(":{}/", relay.port));
        Ok((relay, url))
    }

    /// Makes an empty database, and returns its URL.
    pub fn new_database(&self) -> anyhow::Result<String> {
        let name = format!("vivarium_{}", self.databases.fetch_add(1, Ordering::Relaxed));
        complete(&mut self.psql(&format!("CREATE DATABASE {name} TEMPLATE template0"))).map(|()| self.url_of(&name))
    }

    /// In immediate mode: as after a crash, the next start recovers from the write-ahead log.
    pub fn stop(&mut self) -> anyhow::Result<()> {
        self.daemon.stop()
    }

    /// Stops it if it runs, and starts it on the same port and data.
    pub fn restart(&mut self) -> anyhow::Result<()> {
        let mut question = self.psql("SELECT 1");
        self.daemon.start(self.owners_command("postgres")?, || complete(&mut question).is_ok())
    }
}

/// The folder of `initdb` and its fellows. Debian keeps one for each version, off the `PATH`.
fn find_programs() -> anyhow::Result<PathBuf> {
    let mut versions = Vec::from_iter(fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten());
    versions.sort_by_key(|version| version.file_name().to_str().and_then(|name| name.parse::<u32>().ok()));
    let initdb = find_program("initdb", versions.iter().rev().map(|version| version.path().join("bin")));
    let initdb = initdb.context("initdb is not on the PATH or in /usr/lib/postgresql: install PostgreSQL")?;
    Ok(initdb.canonicalize()?.parent().map(Path::to_owned).unwrap_or_default())
}

/// PostgreSQL refuses to run as root. Only root can give the folder away, so for anyone else this changes nothing.
#[cfg(unix)]
fn shed_root(command: &mut Command, folder: &Path) -> std::io::Result<()> {
    use std::os::unix::{fs::chown, process::CommandExt};
    const NOBODY: u32 = 65534;
    if chown(folder, Some(NOBODY), Some(NOBODY)).is_ok() {
        fs::read_dir(folder)?.try_for_each(|entry| chown(entry?.path(), Some(NOBODY), Some(NOBODY)))?;
        command.uid(NOBODY).gid(NOBODY);
    }
    Ok(())
}
