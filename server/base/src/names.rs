//! Names and other text that users choose.
//!
//! A name has two keys. Its *folded* form is the same however keyboards and languages spell and case it, and finds it
//! when someone types it. Its *look* is the same for names that a reader could take for each other, and keeps a new name
//! from passing for one that is taken. Both are stored: after a change to either, a migration must empty the `look`
//! columns, which makes the store work them out again.

use crate::error::{ServerResult, require};
use caseless::default_case_fold_str;
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};
use unicode_security::skeleton;
use vivarium_sync::chat::rearranges_text;

pub const MAX_NAME_CHARS: usize = 32;
/// The manual and the commands call the owner of the built-in bots this.
const THE_HOUSE: &str = "the house";

/// A name as it is shown, with its two keys. Each key must be unique.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Name {
    pub shown: String,
    pub folded: String,
    pub look: String,
}

impl Name {
    pub fn new(text: &str) -> ServerResult<Self> {
        let shown = line("a name", text, 1, MAX_NAME_CHARS)?;
        let name = Self { folded: fold(&shown), look: look(&shown), shown };
        let is_visible = !name.folded.is_empty() && !name.look.is_empty();
        require!(is_visible, Invalid, "a name needs a character that can be seen");
        // Its keys could change with the next version of Unicode.
        let is_known = |c: char| c.general_category() != GeneralCategory::Unassigned;
        let is_assigned = name.shown.chars().all(is_known);
        require!(is_assigned, Invalid, "a name cannot hold characters that Unicode does not have yet");
        let is_the_house = name.folded == THE_HOUSE || name.look == look(THE_HOUSE);
        require!(!is_the_house, Invalid, "the name \"{THE_HOUSE}\" is kept for the server's own bots");
        Ok(name)
    }

    /// Checks the name of an account or a character, which must not pass for a guest's.
    pub fn permanent(text: &str) -> ServerResult<Self> {
        let name = Self::new(text)?;
        let is_a_guests = name.folded.starts_with("guest-") || name.look.starts_with(&look("guest-"));
        require!(!is_a_guests, Invalid, "names that begin with guest- are for guests");
        Ok(name)
    }

    /// The message for someone who asks for this name when it is taken.
    pub fn taken(&self) -> String {
        format!("the name {} is taken, or looks too much like one that is", self.shown)
    }
}

/// Checks one line of text, and returns it in NFC with single spaces. `what` names the text in a refusal.
pub fn line(what: &str, text: &str, min_chars: usize, max_chars: usize) -> ServerResult<String> {
    require!(!text.trim().chars().any(rearranges_text), Invalid, "{what} cannot hold control characters");
    let line: String = single_spaced(text).nfc().collect();
    require!(
        (min_chars..=max_chars).contains(&line.chars().count()),
        Invalid,
        "{what} has from {min_chars} to {max_chars} characters"
    );
    Ok(line)
}

fn single_spaced(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// Phones and word processors replace the punctuation that is typed, and keyboards differ in which they have.
fn plain_punctuation(c: char) -> char {
    match c {
        '`' | '´' | '‘' | '’' | '‚' | '‛' | '′' | 'ʹ' | 'ʻ' | 'ʼ' | 'ʽ' | '׳' | '｀' => '\'',
        '“' | '”' | '„' | '‟' | '″' | '«' | '»' | '״' => '"',
        '\u{2010}'..='\u{2015}' | '−' | '־' => '-',
        other => other,
    }
}

fn is_invisible(c: char) -> bool {
    let is_filler = matches!(c, '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{2800}');
    let is_selector = matches!(c, '\u{180b}'..='\u{180f}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}');
    is_filler || is_selector || c.general_category() == GeneralCategory::Format
}

/// Decomposes the text, and removes widths, ligatures, typographic punctuation and invisible characters.
fn plain(text: &str) -> String {
    // Punctuation comes first too, because an acute accent alone decomposes into a space and a mark.
    let decomposed = text.chars().map(plain_punctuation).nfkd().map(plain_punctuation);
    single_spaced(&String::from_iter(decomposed.filter(|c| !is_invisible(*c))))
}

/// The one spelling of a decomposed, case-folded character that follows `previous`. `None` if it is left out.
fn usual_spelling(previous: Option<char>, c: char) -> Option<char> {
    match (previous, c) {
        // Turkish pairs I with ı and İ with i, and other languages pair I with i.
        (_, 'ı') => Some('i'),
        (Some('i'), '\u{307}') => None,
        // Greek capitals lose their accent.
        (Some('α'..='ω' | '\u{308}'), '\u{301}') => None,
        // Russian is mostly written with е for ё.
        (Some('е'), '\u{308}') => None,
        // Romanian keyboards put either a comma or a cedilla under s and t.
        (_, '\u{326}') => Some('\u{327}'),
        // Persian and Arabic keyboards have their own yeh, kaf and digits. The tatweel only stretches a word.
        (_, '\u{6cc}' | '\u{649}') => Some('\u{64a}'),
        (_, '\u{6a9}') => Some('\u{643}'),
        (_, '\u{660}'..='\u{669}' | '\u{6f0}'..='\u{6f9}') => char::from_digit(u32::from(c) % 16, 10),
        (_, '\u{640}') => None,
        _ => Some(c),
    }
}

/// The key by which a name that someone has typed is found.
pub fn fold(text: &str) -> String {
    let mut folded = String::new();
    for c in default_case_fold_str(&plain(text)).nfkd() {
        folded.extend(usual_spelling(folded.chars().next_back(), c));
    }
    single_spaced(&String::from_iter(folded.nfkc()))
}

/// The skeleton of Unicode's Technical Standard 39, made blind to case. A capital I passes for l, so i counts as l too.
pub fn look(text: &str) -> String {
    let as_shown = String::from_iter(skeleton(&plain(text)));
    skeleton(&default_case_fold_str(&as_shown)).map(|c| if c == 'i' { 'l' } else { c }).collect()
}

/// Whether two spellings differ in nothing but case and spacing. It tells apart names that fold alike.
pub fn is_spelt_alike(one: &str, other: &str) -> bool {
    caseless::canonical_caseless_match_str(&single_spaced(one), &single_spaced(other))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_fold_alike_and_other_names_do_not() {
        let groups = [
            &["Zoë Ann", "ZOE\u{308}  ANN", " ｚｏë\u{a0}ann ", "Zo\u{200b}ë Ann\u{3164}"][..],
            &["Straße", "STRASSE"],
            &["ΟΔΥΣΣΕΥΣ", "οδυσσευς", "Οδυσσεύς"],
            &["O'Pupil", "O’Pupil", "o‘pupil", "O`Pupil", "O´Pupil", "OʼPupil", "O＇Pupil"],
            &["Anne-Marie", "Anne–Marie", "Anne\u{2011}Marie"],
            &["Işık", "IŞIK", "ışık"],
            &["İpek", "ipek", "IPEK", "İPEK"],
            &["Ștefan", "Ştefan"],
            &["Пётр", "ПЕТР"],
            &["علي٢", "علی۲", "علـي2"],
            &["Zoe Ann"],
            &["Anne Marie"],
            &["小明"],
        ];
        let folded = groups.map(|group| Name::new(group[0]).unwrap().folded);
        for (at, group) in groups.iter().enumerate() {
            assert!(group.iter().all(|name| Name::new(name).unwrap().folded == folded[at]), "{group:?}");
            assert!(!folded[..at].contains(&folded[at]));
            assert_eq!(fold(&folded[at]), folded[at]);
        }
        for bad in ["", " ", "\u{200b}", "\u{3164}", "a\nb", "a\u{202e}b", &"x".repeat(33), "Guest-0001"] {
            assert!(Name::permanent(bad).is_err(), "{bad:?}");
        }
    }

    #[test]
    fn names_that_a_reader_would_mix_up_have_one_look() {
        let groups = [
            &["ada", "\u{430}da", "\u{410}DA", "\u{391}da"][..],
            &["Bob", "\u{412}\u{43e}b", "B0b"],
            &["Ian", "lan", "1an", "\u{456}an"],
            &["Sam", "Sarn", "SAM"],
            &["Zoë"],
            &["Zoe"],
            &["Ада"],
        ];
        for (at, group) in groups.iter().enumerate() {
            assert!(group.iter().all(|name| look(name) == look(group[0])), "{group:?}");
            assert!(groups[..at].iter().all(|other| look(other[0]) != look(group[0])), "{group:?}");
        }
        for reserved in ["the house", "The  House", "the h\u{43e}use", "THE H0USE", "gu\u{435}st–0001"] {
            assert!(Name::permanent(reserved).is_err(), "{reserved:?}");
        }
    }
}
