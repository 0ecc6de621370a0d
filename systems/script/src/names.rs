//! Says which name a misspelt one may stand for.

const MAX_SHOWN_BYTES: usize = 64;
const MAX_LISTED: usize = 12;

/// The start of a text, for a message.
pub fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_SHOWN_BYTES)]
}

/// "there is no kind `con`; did you mean `coin`?" If nothing is near, it lists the `known` names.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let name = shortened(name);
    let known = Vec::from_iter(known);
    let distance = |other: &str| strsim::damerau_levenshtein(&name.to_lowercase(), &shortened(other).to_lowercase());
    let nearest = known.iter().map(|other| (distance(other), other)).min();
    let hint = match nearest {
        Some((distance, other)) if distance <= 1 + name.len() / 3 => format!("; did you mean `{other}`?"),
        Some(_) if known.len() <= MAX_LISTED => format!("; there are: {}", known.join(", ")),
        _ => String::new(),
    };
    format!("there is no {what} `{name}`{hint}")
}
