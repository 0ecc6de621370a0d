//! What is known of each server's certificate: a file for each host and port, in the user's configuration folder.
//! It holds a fingerprint in hexadecimal, or the word `authority`.

use super::Fingerprint;
use crate::address::Address;
use std::net::IpAddr;
use std::path::PathBuf;
use std::{env, fs, io, process};

pub const FOLDER_VARIABLE: &str = "VIVARIUM_PINS";
const AUTHORITY: &str = "authority";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pin {
    /// An authority has vouched for the server, so a certificate that it makes itself is never taken on trust.
    Authority,
    Certificate(Fingerprint),
}

/// One server's file. The path is `None` if the user has no home folder.
pub struct PinFile(Option<PathBuf>);

impl PinFile {
    /// The host must be a valid name or address, as it is after a handshake.
    pub fn of(server: &Address) -> Self {
        let chosen = env::var_os(FOLDER_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        let folder = chosen.or_else(|| Some(dirs::config_dir()?.join("vivarium").join("pins")));
        // Spellings of one host share a file, and Windows allows no colon in its name.
        let host = server.host().trim_matches(['[', ']', '.']);
        let host = host.parse::<IpAddr>().map_or(host.into(), |address| address.to_string().replace(':', "+"));
        Self(folder.map(|folder| folder.join(format!("{host}_{}", server.port()))))
    }

    pub fn read(&self) -> Result<Option<Pin>, String> {
        let Some(path) = &self.0 else { return Ok(None) };
        let text = match fs::read_to_string(path) {
            Ok(text) => text,
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            Err(error) => return Err(format!("its pin in {} cannot be read: {error}", path.display())),
        };
        match text.trim() {
            AUTHORITY => Ok(Some(Pin::Authority)),
            digits => match Fingerprint::parse(digits) {
                Some(fingerprint) => Ok(Some(Pin::Certificate(fingerprint))),
                None => Err(format!("its pin in {} is damaged", path.display())),
            },
        }
    }

    /// Another process sees the old pin or the new one, and never a part.
    pub fn write(&self, pin: Pin) -> Result<(), String> {
        let path = self.0.as_ref().ok_or("you have no home folder")?;
        let text = match pin {
            Pin::Authority => format!("{AUTHORITY}\n"),
            Pin::Certificate(fingerprint) => format!("{fingerprint}\n"),
        };
        let draft = path.with_file_name(format!(".draft-{}", process::id()));
        let write = || {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let mut file = fs::File::create(&draft)?;
            io::Write::write_all(&mut file, text.as_bytes())?;
            file.sync_all()?;
            fs::rename(&draft, path)
        };
        write().map_err(|error| format!("{} cannot be written: {error}", path.display()))
    }
}
