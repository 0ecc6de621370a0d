//! Secrets and ids, from the operating system.

use ring::rand::{SecureRandom, SystemRandom};

pub fn bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).expect("the operating system gives random numbers");
    bytes
}

/// 53 random bits, which JSON carries exactly.
pub fn number() -> u64 {
    u64::from_le_bytes(bytes()) >> 11
}
