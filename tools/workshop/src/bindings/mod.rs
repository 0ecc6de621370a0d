//! A game's schema as a module of functions with types, and a starter that uses them.
//!
//! `support/typed` has the fixed part of each module, and each starter. A line of those that has a word between two `@` gets the
//! game's own text in its place, and is left out if the game has none.

mod c;
mod javascript;
mod python;
mod rust;
pub mod schema;

pub use schema::Schema;

use crate::source::Files;
use crate::{Language, Member, embedded};
use schema::{Command, Getter, Holder, Plain};
use vivarium_sync::Manifest;

/// How one language writes a schema.
trait Dialect {
    /// The module's path in a bot's folder.
    fn file_name(&self) -> &'static str;
    /// A function's or a parameter's name, from the one in snake case.
    fn name(&self, name: &str) -> String {
        name.into()
    }
    /// The type of a text that is one of these.
    fn choice(&self, names: &[String]) -> String;
    fn getter(&self, getter: &Getter) -> String;
    fn command(&self, command: &Command) -> String;
}

/// A string literal, which is the same in all four languages for the letters that a name can have.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace(|letter: char| letter.is_control() || "\"\\*".contains(letter), " "))
}

pub fn joined(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    Vec::from_iter(items).join(separator)
}

pub struct Bindings<'a> {
    language: Language,
    dialect: &'static dyn Dialect,
    manifest: &'a Manifest,
    schema: Schema,
}

impl<'a> Bindings<'a> {
    /// Java has none.
    pub fn new(language: Language, manifest: &'a Manifest) -> Option<Self> {
        let dialect: &dyn Dialect = match language {
            Language::JavaScript => &javascript::JavaScript,
            Language::Python => &python::Python,
            Language::Rust => &rust::Rust,
            Language::C => &c::C,
            Language::Java => return None,
        };
        Some(Self { language, dialect, manifest, schema: Schema::of(manifest) })
    }

    pub fn file_name(&self) -> &'static str {
        self.dialect.file_name()
    }

    fn fill(&self, path: &str) -> String {
        let Self { dialect, manifest, schema, .. } = self;
        let kinds = Vec::from_iter(manifest.kinds.iter().map(|kind| kind.name.clone()));
        let actions = &manifest.controls.actions;
        let field = schema.getters.iter().find(|getter| {
            getter.holder == Holder::Body && getter.holds == Plain::Number && !getter.path.contains('*')
        });
        let is_aimed = |command: &&Command| {
            !command.is_for_panels
                && !command.takes_more
                && matches!(&command.parameters[..], [only] if only.holds == Plain::Point)
        };
        let words = [
            ("@KINDS@", Some(dialect.choice(&kinds))),
            ("@ACTIONS@", Some(dialect.choice(actions))),
            ("@ACTION_NAMES@", (!actions.is_empty()).then(|| joined(actions.iter().map(|name| quoted(name)), ", "))),
            ("@ACTION_COUNT@", (!actions.is_empty()).then(|| actions.len().to_string())),
            ("@FIELD@", field.map(|getter| dialect.name(&getter.name))),
            ("@FIELD_PATH@", field.map(|getter| getter.path.clone())),
            ("@AIMED@", schema.commands.iter().find(is_aimed).map(|command| dialect.name(&command.name))),
            ("@STEER@", manifest.controls.steer.then(|| "steer".into())),
        ];
        let filled = |line: &str| {
            let mut used = words.iter().filter(|(word, _)| line.contains(word));
            used.try_fold(format!("{line}\n"), |line, (word, text)| Some(line.replace(word, text.as_ref()?)))
        };
        let name = path.rsplit('/').next().unwrap_or(path);
        embedded::support(&format!("typed/{name}")).lines().filter_map(filled).collect()
    }

    /// The text of the module.
    pub fn text(&self) -> String {
        let getters = self.schema.getters.iter().map(|getter| self.dialect.getter(getter));
        let commands = self.schema.commands.iter().map(|command| self.dialect.command(command));
        joined([self.fill(self.file_name())].into_iter().chain(getters).chain(commands), "\n")
    }

    /// The text of a small bot that uses the module.
    pub fn starter(&self) -> String {
        self.fill(self.language.main_file())
    }

    pub fn members(&self) -> Vec<Member> {
        let member = |name: &str, parameters: Vec<String>, meaning: &str| Member {
            owner: "schema".into(),
            name: self.dialect.name(name),
            detail: format!("({})", joined(parameters.iter().map(|parameter| self.dialect.name(parameter)), ", ")),
            holds: None,
            meaning: meaning.into(),
        };
        let mut members = vec![
            member("kind_of", vec!["body".into()], "The name of a body's kind"),
            member("steer", vec!["x".into(), "y".into()], "The input that asks for this velocity"),
            member("act", vec!["name".into()], "The input for one of the game's actions"),
        ];
        for getter in &self.schema.getters {
            members.push(member(
                &getter.name,
                [getter.holder.name().into()].into_iter().chain(getter.indices()).collect(),
                &getter.meaning,
            ));
        }
        for command in &self.schema.commands {
            members.push(member(
                &command.name,
                command.parameters.iter().map(|parameter| parameter.name.clone()).collect(),
                &command.meaning,
            ));
        }
        members
    }
}

/// True if JavaScript or Python imports the module.
pub fn is_imported(files: &Files, language: Language) -> bool {
    let signs: &[&str] = match language {
        Language::JavaScript => &["./schema.js"],
        Language::Python => &["import schema", "from schema "],
        _ => &[],
    };
    let mut texts =
        files.names().filter(|name| Language::of_file(name) == Some(language)).filter_map(|name| files.text(name));
    texts.any(|text| signs.iter().any(|sign| text.contains(sign)))
}

/// Gives the module to a source that imports it and has no such file.
pub fn add_if_imported(files: &mut Files, language: Language, manifest: &Manifest) {
    if is_imported(files, language)
        && let Some(bindings) = Bindings::new(language, manifest)
        && files.text(bindings.file_name()).is_none()
    {
        files.add(bindings.file_name(), bindings.text());
    }
}
