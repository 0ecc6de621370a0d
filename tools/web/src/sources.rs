//! The hashes of the engine's sources. `rebuild` stores them, and a test compares them with the files as they are.
//!
//! A hash covers a file's tokens, so a change to its comments or its layout needs no new engine.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use ring::digest::{SHA256, digest};
use std::collections::BTreeMap;
use std::path::Path;

/// The folders and files that the engine is built from, relative to the top of the repository.
const FOLDERS: &[&str] = &[
    "systems/games/life/cells/src",
    "systems/sync/src",
    "tools/client/src/by_name",
    "tools/client/src/error.rs",
    "tools/client/src/session",
    "tools/client/src/smooth",
    "tools/draw/src",
    "tools/web/engine/src",
];

/// The hash of each Rust file in those folders, by its path.
pub fn hashes(repository: &Path) -> BTreeMap<String, String> {
    let mut hashes = BTreeMap::new();
    for entry in FOLDERS.iter().flat_map(|folder| walkdir::WalkDir::new(repository.join(folder))) {
        let file = entry.unwrap().into_path();
        if file.extension().is_some_and(|extension| extension == "rs") {
            let name = file.strip_prefix(repository).unwrap().to_string_lossy().replace('\\', "/");
            hashes.insert(name, hash(&std::fs::read_to_string(&file).unwrap()));
        }
    }
    hashes
}

fn hash(source: &str) -> String {
    let tokens = source.replace("\r\n", "\n").parse().expect("the source is Rust");
    hex::encode(digest(&SHA256, canonical_text(tokens, Delimiter::None).as_bytes()))
}

/// The tokens of one group, with a space after each but within an operator such as `&&`.
fn canonical_text(tokens: TokenStream, delimiter: Delimiter) -> String {
    let mut tokens = without_docs(tokens);
    // rustfmt adds a last comma when it breaks a line. It means something only in a tuple of one.
    let commas = tokens.iter().filter(|token| is_punct(token, ',')).count();
    if delimiter != Delimiter::Parenthesis || commas > 1 {
        tokens.pop_if(|token| is_punct(token, ','));
    }
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        let is_followed = index + 1 < tokens.len();
        text += &match token {
            TokenTree::Group(group) => {
                format!("<{:?} {}> ", group.delimiter(), canonical_text(group.stream(), group.delimiter()))
            }
            TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint && is_followed => punct.to_string(),
            other => format!("{other} "),
        };
    }
    text
}

/// The lexer drops plain comments, but turns doc comments into `#[doc = ".."]` and `#![doc = ".."]`.
fn without_docs(tokens: TokenStream) -> Vec<TokenTree> {
    let is_doc = |token: &TokenTree| {
        matches!(token, TokenTree::Group(group)
            if group.delimiter() == Delimiter::Bracket && group.stream().to_string().starts_with("doc ="))
    };
    let mut kept: Vec<TokenTree> = Vec::new();
    for token in tokens {
        let opening = match &kept[..] {
            [.., hash, bang] if is_punct(hash, '#') && is_punct(bang, '!') => 2,
            [.., hash] if is_punct(hash, '#') => 1,
            _ => 0,
        };
        if opening > 0 && is_doc(&token) {
            kept.truncate(kept.len() - opening);
        } else {
            kept.push(token);
        }
    }
    kept
}

fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_engine_is_of_the_present_source() {
        let advice = "run tools/web/rebuild, and commit what it writes";
        let mut present = hashes(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
        for line in include_str!("../built/sources.sha256").lines() {
            let (hash, name) = line.split_once("  ").unwrap();
            assert_eq!(present.remove(name).as_deref(), Some(hash), "{name} has changed: {advice}");
        }
        assert!(present.is_empty(), "{:?} are new: {advice}", present.keys());
    }

    #[test]
    fn comments_and_layout_leave_a_hash_as_it_is_and_code_does_not() {
        let commented = "//! A file.\r\n/// A type.\nstruct A {\n    /** A field. */\n    b: Vec<u8>, // Bytes.\n}\n";
        assert_eq!(hash(commented), hash("struct A { b: Vec<u8> }"));
        for (before, after) in [
            ("a && b", "a & &b"),
            ("(a,)", "(a)"),
            ("[a]", "(a)"),
            ("\"a // b\"", "\"a // c\""),
            ("#[inline] fn a() {}", "fn a() {}"),
        ] {
            assert_ne!(hash(before), hash(after), "{before}");
        }
    }
}
