//! Names and other text that users choose.

use crate::refused::{Answer, require};
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};
use vivarium_sync::chat::rearranges_text;

pub const MAX_NAME_CHARS: usize = 32;

/// A name as it is shown, and the form in which it must be unique.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Name {
    pub shown: String,
    pub folded: String,
}

impl Name {
    pub fn new(text: &str) -> Answer<Self> {
        let shown = line("a name", text, 1, MAX_NAME_CHARS)?;
        let folded = fold(&shown);
        require!(!folded.is_empty(), Invalid, "a name needs a character that can be seen");
        // Its folded form could change with the next version of Unicode.
        let is_known = |c: char| c.general_category() != GeneralCategory::Unassigned;
        require!(shown.chars().all(is_known), Invalid, "a name cannot hold characters that Unicode does not have yet");
        Ok(Self { shown, folded })
    }

    /// For an account or a character, which must not pass for a guest.
    pub fn lasting(text: &str) -> Answer<Self> {
        let name = Self::new(text)?;
        require!(!name.folded.starts_with("guest-"), Invalid, "names that begin with guest- are for guests");
        Ok(name)
    }
}

/// One line of text, composed and with single spaces. `what` names it in a refusal.
pub fn line(what: &str, text: &str, least: usize, most: usize) -> Answer<String> {
    require!(!text.trim().chars().any(rearranges_text), Invalid, "{what} cannot hold control characters");
    let line: String = Vec::from_iter(text.split_whitespace()).join(" ").nfc().collect();
    require!((least..=most).contains(&line.chars().count()), Invalid, "{what} has from {least} to {most} characters");
    Ok(line)
}

/// Without case, width, ligatures, or characters that cannot be seen.
pub fn fold(text: &str) -> String {
    let is_unseen = |c: &char| {
        let is_filler = matches!(c, '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{2800}');
        let is_selector = matches!(c, '\u{180b}'..='\u{180f}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}');
        is_filler || is_selector || c.general_category() == GeneralCategory::Format
    };
    let plain: String = text.nfkd().filter(|c| !is_unseen(c)).collect();
    let folded: String = caseless::default_case_fold_str(&plain).nfkc().collect();
    Vec::from_iter(folded.split_whitespace()).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_fold_alike_and_other_names_do_not() {
        let groups = [
            &["Zoë Ann", "ZOE\u{308}  ANN", " ｚｏë\u{a0}ann ", "Zo\u{200b}ë Ann\u{3164}"][..],
            &["Straße", "STRASSE"],
            &["ΟΔΥΣΣΕΥΣ", "οδυσσευς"],
            &["Zoe Ann"],
            &["小明"],
        ];
        let folded = groups.map(|group| Name::new(group[0]).unwrap().folded);
        for (at, group) in groups.iter().enumerate() {
            assert!(group.iter().all(|name| Name::new(name).unwrap().folded == folded[at]), "{group:?}");
            assert!(!folded[..at].contains(&folded[at]));
        }
        for bad in ["", " ", "\u{200b}", "\u{3164}", "a\nb", "a\u{202e}b", &"x".repeat(33), "Guest-0001"] {
            assert!(Name::lasting(bad).is_err(), "{bad:?}");
        }
    }
}
