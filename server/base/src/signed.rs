//! Signs values that expire, such as tickets. The format is the bincode of (expiry, value), then its HMAC-SHA256.

use ring::hmac;
use serde::{Serialize, de::DeserializeOwned};
use std::time::Duration;
use vivarium_sync::codec::{self, SMALL};

const TAG_BYTES: usize = 32;

pub enum Invalid {
    Forged,
    Expired,
}

/// A key must sign only one type of value, as the signature does not cover the type.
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

    /// Checks the signature and the expiry, and returns the expiry and the value.
    pub fn open<T: DeserializeOwned>(&self, now: Duration, signed: &[u8]) -> Result<(Duration, T), Invalid> {
        let (bytes, tag) = signed.split_last_chunk::<TAG_BYTES>().ok_or(Invalid::Forged)?;
        hmac::verify(&self.0, bytes, tag).map_err(|_| Invalid::Forged)?;
        let (expires_at, value) = codec::decode::<(Duration, T), SMALL>(bytes).map_err(|_| Invalid::Forged)?;
        if now < expires_at { Ok((expires_at, value)) } else { Err(Invalid::Expired) }
    }
}
