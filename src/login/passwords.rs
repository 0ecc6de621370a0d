//! Hashing passwords with Argon2id, on threads of their own, and limiting guesses.

use crate::allowance::Allowances;
use crate::background::{Background, cores};
use crate::refused::{Answer, Ground, require};
use crate::{lock, random};
use argon2::{Argon2, PasswordHash, PasswordHasher, PasswordVerifier};
use std::io;
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::sync::Mutex;
use std::time::Duration;
use unicode_normalization::UnicodeNormalization;

const CHARS: RangeInclusive<usize> = 8..=256;
/// A hash takes 19 MiB while it is worked out, so the threads bound the memory.
const MAX_THREADS: usize = 4;
const MAX_WAITING: usize = 512;

pub fn check_password(password: &str) -> Answer<()> {
    let (least, most) = CHARS.into_inner();
    require!(CHARS.contains(&password.chars().count()), Invalid, "a password has from {least} to {most} characters");
    Ok(())
}

/// Keyboards differ in how they compose letters.
fn bytes_of(password: &str) -> Vec<u8> {
    password.nfkc().collect::<String>().into()
}

pub struct Passwords {
    threads: Background,
    /// Wrong guesses at a name: from one address, and from all.
    guesses: Mutex<(Allowances<(String, IpAddr)>, Allowances<String>)>,
}

impl Passwords {
    pub fn start() -> io::Result<Self> {
        let guesses = (Allowances::new(10, Duration::from_secs(300)), Allowances::new(100, Duration::from_secs(600)));
        Ok(Self {
            threads: Background::start("logins", cores().min(MAX_THREADS), MAX_WAITING)?,
            guesses: guesses.into(),
        })
    }

    /// As a PHC string.
    pub async fn hash(&self, password: &str) -> Answer<String> {
        check_password(password)?;
        let password = bytes_of(password);
        let hash = move || Argon2::default().hash_password_with_salt(&password, &random::bytes::<16>());
        self.threads.run(move || hash().map(|hash| hash.to_string()).map_err(|why| Ground::Failed.because(why))).await
    }

    /// Whether `password` is that of `hash`. A guess counts from the start, so that many at once gain nothing, and is
    /// given back unless it was wrong. With no `address` it does not count.
    pub async fn verify(
        &self,
        now: Duration,
        (name, address): (&str, Option<IpAddr>),
        password: &str,
        hash: &str,
    ) -> Answer<bool> {
        let key = address.map(|address| (name.to_owned(), address));
        if let Some(key) = &key {
            let (one, all) = &mut *lock(&self.guesses);
            let is_allowed = one.spend(now, key.clone()) && all.spend(now, name.into());
            require!(is_allowed, Busy, "too many wrong passwords for this name: try again in a minute");
        }
        let (password, hash) =
            (bytes_of(password), PasswordHash::new(hash).map_err(|why| Ground::Failed.because(why))?);
        let verdict = self.threads.run(move || Ok(Argon2::default().verify_password(&password, &hash).is_ok())).await;
        if let Some(key) = key.filter(|_| !matches!(verdict, Ok(false))) {
            let (one, all) = &mut *lock(&self.guesses);
            one.refund(&key);
            all.refund(&key.0);
        }
        verdict
    }
}
