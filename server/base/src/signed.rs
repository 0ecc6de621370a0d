//! A value that only this server can have made: bincode of (expiry, value), then its HMAC-SHA256.

use ring::hmac;
use serde::{Serialize, de::DeserializeOwned};
use std::time::Duration;
use vivarium_sync::codec::{self, SMALL};

const TAG_BYTES: usize = 32;

pub enum Invalid {
    Forged,
    Expired,
}

/// One key signs one type of value.
#[derive(Clone)]
pub struct Signer(hmac::Key);

impl Signer {
    pub fn new(key: &[u8; 32]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, key))
    }

    pub fn sign(&self, expires_at: Duration, value: &impl Serialize) -> Vec<u8> {
        let mut bytes = codec::encode(&(expires_at, value));
        bytes.extend_from_slice(hmac::sign(&self.0, &bytes).as_ref());
        bytes
    }

    /// The value, and when it expires.
    pub fn open<T: DeserializeOwned>(&self, now: Duration, signed: &[u8]) -> Result<(Duration, T), Invalid> {
        let (bytes, tag) = signed.split_last_chunk::<TAG_BYTES>().ok_or(Invalid::Forged)?;
        hmac::verify(&self.0, bytes, tag).map_err(|_| Invalid::Forged)?;
        let (expires_at, value) = codec::decode::<(Duration, T), SMALL>(bytes).map_err(|_| Invalid::Forged)?;
        if now < expires_at { Ok((expires_at, value)) } else { Err(Invalid::Expired) }
    }
}
