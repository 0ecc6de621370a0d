//! A game's fields and commands as a list of functions, which is the same in every language.

use heck::ToSnakeCase;
use std::collections::HashSet;
use vivarium_sync::{Field, Manifest, Panel, SeenBy, Type};

/// The words that a parameter cannot be called in one of the languages, and the names that the functions use themselves.
const RESERVED: &str = "abstract and arguments as assert async auto await become bool box break case catch char class const continue \
    crate debugger def default del delete do double dyn elif else enum eval except export extends extern false field fields final \
    finally float fn for from function gen global goto if impl implements import in inline instanceof int interface is lambda let \
    list long loop macro match mod more move mut new nonlocal not null or override package pass priv private protected pub public \
    raise ref register restrict return self send short signed sizeof static str struct super switch this throw trait true try type \
    typedef typeof union unsafe unsigned unsized use var virtual void volatile where while with yield";

/// What a single value is. A list stands for its length.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Plain {
    Number,
    Flag,
    Text,
    Choice(Vec<String>),
    Point,
    Body,
    Player,
}

/// What a function reads a field from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    Body,
    OwnSeat,
    OtherSeat,
    Room,
}

impl Holder {
    /// The name of the function's first parameter, and in upper case of its type.
    pub fn name(self) -> &'static str {
        match self {
            Self::Body => "body",
            Self::OtherSeat => "seat",
            Self::OwnSeat | Self::Room => "view",
        }
    }

    /// The member of that which has the fields.
    pub fn fields(self) -> &'static str {
        match self {
            Self::Body | Self::OtherSeat => "fields",
            Self::OwnSeat => "seat_fields",
            Self::Room => "room_fields",
        }
    }

    fn prefix_and_owner(self) -> (&'static str, &'static str) {
        match self {
            Self::Body => ("body", "A body's"),
            Self::OwnSeat => ("my", "This bot's"),
            Self::OtherSeat => ("seat", "Another player's"),
            Self::Room => ("room", "The room's"),
        }
    }
}

/// Reads one value. Names are in snake case.
pub struct Getter {
    pub name: String,
    pub holder: Holder,
    /// A star stands for an index, which is a further parameter.
    pub path: String,
    pub holds: Plain,
    /// True if the value is a list, which it counts.
    pub is_length: bool,
    pub meaning: String,
}

impl Getter {
    pub fn indices(&self) -> impl Iterator<Item = String> {
        (1..=self.path.matches('*').count())
            .map(|number| if number == 1 { "index".into() } else { format!("index{number}") })
    }

    /// The path, with each index as `write` has it.
    pub fn path_with(&self, write: impl Fn(&str) -> String) -> String {
        self.indices().fold(self.path.clone(), |path, index| path.replacen('*', &write(&index), 1))
    }
}

pub struct Parameter {
    pub name: String,
    pub path: String,
    pub holds: Plain,
}

/// Makes the input for one command.
pub struct Command {
    pub name: String,
    /// What the game calls it.
    pub own_name: String,
    pub parameters: Vec<Parameter>,
    /// True if it has lists or optional arguments, which a last parameter takes as fields.
    pub takes_more: bool,
    pub is_for_panels: bool,
    pub meaning: String,
}

pub struct Schema {
    pub getters: Vec<Getter>,
    pub commands: Vec<Command>,
}

/// Makes names that differ from each other in any language's way of writing them.
#[derive(Default)]
pub struct Names(HashSet<String>);

impl Names {
    /// The name is in snake case.
    pub fn make(&mut self, words: &str) -> String {
        let name = words.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_").to_snake_case();
        let is_fit = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && !RESERVED.split(' ').any(|word| word == name);
        let name = if is_fit { name } else { format!("the_{name}").to_snake_case() };
        let mut numbered = (1..).map(|number| if number == 1 { name.clone() } else { format!("{name}_{number}") });
        numbered.find(|name| self.0.insert(name.replace('_', ""))).expect("there is no end of numbers")
    }
}

/// Calls `take` for each single value within a type, with its path and its own type, and whether it is always there.
fn visit(path: &str, type_: &Type, is_required: bool, take: &mut impl FnMut(&str, Plain, &Type, bool)) {
    let plain = match type_ {
        Type::Optional(inner) => return visit(path, inner, false, take),
        Type::Record(parts) => {
            return parts.iter().for_each(|(name, part)| visit(&format!("{path}.{name}"), part, is_required, take));
        }
        Type::List { item, .. } => {
            take(path, Plain::Number, type_, false);
            return visit(&format!("{path}.*"), item, false, take);
        }
        Type::Int { .. } => Plain::Number,
        Type::Choice(names) => Plain::Choice(names.clone()),
        Type::Text { .. } => Plain::Text,
        Type::Point => Plain::Point,
        Type::Body => Plain::Body,
        Type::Player => Plain::Player,
        _ => Plain::Flag,
    };
    take(path, plain, type_, is_required);
}

fn in_words(type_: &Type) -> String {
    match type_ {
        Type::List { .. } => "the length of the list".into(),
        Type::Marker => "true if it is there".into(),
        Type::Point => "a point".into(),
        _ => type_.to_string(),
    }
}

impl Schema {
    pub fn of(manifest: &Manifest) -> Self {
        let mut names = Names::default();
        let mut getters = Vec::new();
        let seat_fields = || manifest.seat_fields.iter().filter(|field| field.name != Panel::FIELD);
        let holders: [(Holder, Vec<&Field>); 4] = [
            (Holder::Body, manifest.body_fields.iter().collect()),
            (Holder::OwnSeat, seat_fields().collect()),
            (Holder::OtherSeat, seat_fields().filter(|field| field.seen_by != SeenBy::Owner).collect()),
            (Holder::Room, manifest.room_fields.iter().collect()),
        ];
        for (holder, field) in holders.iter().flat_map(|(holder, fields)| fields.iter().map(|field| (*holder, field))) {
            let (prefix, owner) = holder.prefix_and_owner();
            visit(&field.name, &field.type_, true, &mut |path, holds, type_, _| {
                let is_length = matches!(type_, Type::List { .. });
                let suffix = if is_length { " length" } else { "" };
                let name = names.make(&format!("{prefix} {path}{suffix}"));
                getters.push(Getter {
                    name,
                    holder,
                    path: path.into(),
                    holds,
                    is_length,
                    meaning: format!("{owner} `{path}`: {}", in_words(type_)),
                });
            });
        }
        let commands = manifest.controls.commands.iter().map(|command| Command::of(command, &mut names)).collect();
        Self { getters, commands }
    }
}

impl Command {
    fn of(command: &vivarium_sync::Command, names: &mut Names) -> Self {
        let mut parameter_names = Names::default();
        let mut parameters = Vec::new();
        let mut meaning = format!("The input for the command `{}`", command.name);
        let mut takes_more = false;
        for (name, type_) in command.parameters() {
            visit(name, type_, true, &mut |path, holds, type_, is_required| {
                let place = if is_required { "" } else { ", in `more`," };
                meaning += &format!(". `{path}`{place} is {}", in_words(type_));
                takes_more |= !is_required;
                parameters.extend(is_required.then(|| Parameter {
                    name: parameter_names.make(path),
                    path: path.into(),
                    holds,
                }));
            });
        }
        let name = names.make(&format!("command {}", command.name));
        Self {
            name,
            own_name: command.name.clone(),
            parameters,
            takes_more,
            is_for_panels: command.is_for_panels,
            meaning,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_identifiers_in_every_language_and_never_the_same() {
        let mut names = Names::default();
        let made =
            ["hit-points", "hit_points", "hitPoints", "class", "2nd", "größe", "名", "字"].map(|name| names.make(name));
        assert_eq!(
            made,
            ["hit_points", "hit_points_2", "hit_points_3", "the_class", "the_2nd", "gr_e", "the", "the_2"]
        );
    }
}
