//! Makes `docs/luau-reference.md` from the API's definitions.

use std::fs;
use std::mem::take;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/luau-reference.md");
const INTRODUCTION: &str = "\
# Luau reference

This page lists all that a script can use. [Write a game in Luau](luau.md) and
[Build a persistent world](persistent-world.md) teach it. The page is made from `vivarium.luau`, the types that `vivarium new` puts in a game's folder.

Lengths are in units, of which a tile is 4 wide. Times are in seconds. A point is a `vector`, whose z is not used. A type
that ends in `?` can be `nil`, or be left out.
";
/// The types in the order in which a reader meets them. Each that a script holds has the name that it usually has there.
const TYPES: [(&str, &str); 31] = [
    ("Vivarium", "vivarium"),
    ("Game", "game"),
    ("Room", "room"),
    ("Body", "body"),
    ("Player", "player"),
    ("Options", ""),
    ("Kind", ""),
    ("Type", ""),
    ("Rule", ""),
    ("Sprite", ""),
    ("Animation", ""),
    ("State", ""),
    ("Contest", ""),
    ("Panel", ""),
    ("Row", ""),
    ("Button", ""),
    ("Object", "object"),
    ("Economy", ""),
    ("Asset", ""),
    ("Goods", ""),
    ("Lot", "lot"),
    ("Trade", "trade"),
    ("Letter", "letter"),
    ("Market", ""),
    ("Search", ""),
    ("Listing", "listing"),
    ("Leaderboard", ""),
    ("Answer", "answer"),
    ("Party", "party"),
    ("Placement", ""),
    ("TestRoom", "room"),
];

pub struct Definition {
    pub name: &'static str,
    comment: Vec<&'static str>,
    pub members: Vec<Member>,
}

pub struct Member {
    pub name: &'static str,
    comment: Vec<&'static str>,
    type_text: &'static str,
}

/// The file has each type's opening and each member on a line of its own, under its `---` comment.
pub fn definitions() -> Vec<Definition> {
    let mut definitions = Vec::new();
    let mut comment = Vec::new();
    for line in vivarium_script::DEFINITIONS.lines() {
        if let Some(words) = line.trim_start().strip_prefix("--- ") {
            comment.push(words);
        } else if let Some(opening) = line.strip_prefix("export type ") {
            let name = opening.split(' ').next().unwrap();
            definitions.push(Definition { name, comment: take(&mut comment), members: Vec::new() });
        } else if let Some((name, type_text)) = line.strip_prefix('\t').and_then(|member| member.split_once(": ")) {
            let member = Member { name, comment: take(&mut comment), type_text: type_text.trim_end_matches(',') };
            definitions.last_mut().unwrap().members.push(member);
        }
    }
    definitions
}

/// A member as a script would write it, such as `room:count(kind: string) -> number`.
fn signature(holder: &str, Member { name, type_text, .. }: &Member) -> String {
    let call = type_text.strip_suffix(" -> ()").unwrap_or(type_text);
    if holder.is_empty() {
        format!("{name}: {type_text}")
    } else if let Some(after_self) = call.strip_prefix("(self: ") {
        let rest = after_self.trim_start_matches(char::is_alphabetic).trim_start_matches(", ");
        format!("{holder}:{name}({rest}")
    } else if call.starts_with("(room: Room") {
        format!("function {holder}.{name}{call}")
    } else if call.starts_with('(') && type_text.contains(" -> ") {
        format!("{holder}.{name}{call}")
    } else {
        format!("{holder}.{name}: {type_text}")
    }
}

fn page() -> String {
    let definitions = definitions();
    assert_eq!(definitions.len(), TYPES.len(), "each type needs a place in TYPES");
    let links = TYPES.map(|(name, _)| format!("[{name}](#{})", name.to_lowercase()));
    let mut page = format!("{INTRODUCTION}\n{}\n", links.join(" ·\n"));
    for (name, holder) in TYPES {
        let definition = definitions.iter().find(|definition| definition.name == name).unwrap();
        page += &format!("\n## {name}\n\n{}\n\n", definition.comment.join("\n"));
        // The type's own comment tells of the fields that `[string]` stands for.
        for member in definition.members.iter().filter(|member| member.name != "[string]") {
            assert!(!member.comment.is_empty(), "{name}.{} has no comment", member.name);
            page += &format!("- `{}`\\\n  {}\n", signature(holder, member), member.comment.join("\n  "));
        }
    }
    page
}

#[test]
fn the_reference_is_made_from_the_definitions() {
    if std::env::var_os("WRITE_LUAU_REFERENCE").is_some() {
        fs::write(PAGE, page()).unwrap();
    }
    let is_current = fs::read_to_string(PAGE).unwrap().replace('\r', "") == page();
    assert!(is_current, "docs/luau-reference.md is out of date: run this test with WRITE_LUAU_REFERENCE=1");
}
