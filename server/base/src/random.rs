//! Secrets and ids, from the operating system.

use crate::platform::Platform;
use ring::rand::{SecureRandom, SystemRandom};

pub(crate) fn fill(bytes: &mut [u8]) {
    SystemRandom::new().fill(bytes).expect("the operating system gives random numbers");
}

pub fn bytes<const N: usize>() -> [u8; N] {
    Platform::OS.random_bytes()
}

/// Returns 53 random bits, which is as many as JSON carries exactly.
pub fn number() -> u64 {
    Platform::OS.random_number()
}

/// Returns a code for a person to type: three groups of four characters, 59 bits, and no letter that looks like a
/// digit.
pub fn code() -> String {
    const ALPHABET: &[u8; 32] = b"abcdefghjkmnpqrstuvwxyz23456789+";
    let characters =
        std::iter::repeat_with(|| ALPHABET[usize::from(bytes::<1>()[0] % 32)]).filter(u8::is_ascii_alphanumeric);
    let characters: String = characters.take(12).map(char::from).collect();
    format!("{}-{}-{}", &characters[..4], &characters[4..8], &characters[8..])
}
