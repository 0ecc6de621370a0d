//! What a player can ask of a game, beyond steering. A command travels as an [`Input::Game`]: one byte with its index in the
//! manifest, and then its arguments, encoded as a value of its type.

use super::{Type, Value};
use crate::message::Printable;
use crate::{Input, MAX_INPUT_BYTES, Manifest};
use serde::{Deserialize, Serialize};

/// An input's own framing takes the rest.
const MAX_COMMAND_BYTES: usize = MAX_INPUT_BYTES - 4;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Command {
    pub name: String,
    /// A record of named arguments, the type of the only argument, or a marker if there are none.
    pub arguments: Type,
    /// True if only panels' buttons send it, so that a client gives it no button or click of its own.
    pub is_for_panels: bool,
}

/// What a command is aimed at, if a click or a tap is all that it needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    Point,
    Body,
}

impl Command {
    /// The name and the type of each argument. An only argument with no name has that of the command.
    pub fn parameters(&self) -> Vec<(&str, &Type)> {
        match &self.arguments {
            Type::Marker => Vec::new(),
            Type::Record(parts) => parts.iter().map(|(name, part)| (name.as_str(), part)).collect(),
            only => vec![(&self.name, only)],
        }
    }

    /// Puts one value for each parameter together.
    pub fn arguments_from(&self, values: impl IntoIterator<Item = Value>) -> Value {
        let mut values = values.into_iter();
        match &self.arguments {
            Type::Record(parts) => Value::Object(parts.iter().map(|(name, _)| name.clone()).zip(values).collect()),
            _ => values.next().unwrap_or_default(),
        }
    }

    pub fn aim(&self) -> Option<Aim> {
        match self.parameters()[..] {
            [(_, Type::Point)] => Some(Aim::Point),
            [(_, Type::Body)] => Some(Aim::Body),
            _ => None,
        }
    }

    /// How it is typed, such as `buy ITEM AMOUNT`.
    pub fn usage(&self) -> String {
        let word = |(name, type_): (&str, &Type)| match type_ {
            Type::Point => " X Y".into(),
            Type::Body => " BODY".into(),
            Type::Choice(names) if names.len() <= 4 => format!(" {}", names.join("|")),
            Type::Optional(_) => format!(" [{}]", name.to_uppercase()),
            _ if name == self.name => " VALUE".into(),
            _ => format!(" {}", name.to_uppercase()),
        };
        self.name.clone() + &String::from_iter(self.parameters().into_iter().map(word))
    }
}

impl Manifest {
    fn find_command(&self, name: &str) -> Result<(usize, &Command), String> {
        let commands = &self.controls.commands;
        let named = |is_same: fn(&str, &str) -> bool| {
            commands.iter().enumerate().find(|(_, command)| is_same(&command.name, name))
        };
        named(str::eq).or_else(|| named(str::eq_ignore_ascii_case)).ok_or_else(|| {
            let known = Vec::from_iter(commands.iter().map(|command| &*command.name)).join(", ");
            let known = if known.is_empty() { "none" } else { &known };
            format!("there is no command \"{}\"; this game has {known}", Printable(name))
        })
    }

    /// Makes the input for a command. `arguments` are what the game's own type would give to serde, such as
    /// `json!({"item": "apple", "amount": 2})`. The error says which is wrong.
    pub fn command(&self, name: &str, arguments: impl Serialize) -> Result<Input, String> {
        let (index, command) = self.find_command(name)?;
        let arguments = serde_json::to_value(arguments).map_err(|error| error.to_string())?;
        let mut bytes = vec![index as u8];
        command.arguments.encode(&command.name, &arguments, &mut bytes)?;
        if bytes.len() > MAX_COMMAND_BYTES {
            return Err(format!("the arguments take {} bytes, and the limit is {MAX_COMMAND_BYTES}", bytes.len()));
        }
        Ok(Input::Game(bytes))
    }

    /// Makes the input for a line such as `buy apple 2` or `throw 30 12.5`. Text with spaces goes in quotes, unless it is the
    /// last argument. Points are in units, and lists and records are JSON.
    pub fn command_from_text(&self, line: &str) -> Result<Input, String> {
        let line = line.trim();
        let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let (_, command) = self.find_command(name)?;
        let parameters = command.parameters();
        let ends_in_text = parameters.last().is_some_and(|(_, last)| matches!(last.required(), Type::Text { .. }));
        let words = split_words(rest, ends_in_text)?;
        let mut words = &words[..];
        let mut values = Vec::from_iter(parameters.iter().map(|(_, type_)| type_.take_words(&mut words)));
        if let Some(Value::String(text)) = values.last_mut().filter(|_| ends_in_text) {
            text.extend(std::mem::take(&mut words).iter().map(|word| format!(" {word}")));
        }
        let input = match words {
            [] => self.command(name, command.arguments_from(values)),
            _ => Err("there are too many arguments".into()),
        };
        input.map_err(|why| format!("{why}: type `{}`", command.usage()))
    }

    /// Reads the bytes of an [`Input::Game`], in a game that has commands. Gives the command's index and its arguments.
    pub fn read_command(&self, bytes: &[u8]) -> Result<(usize, Value), String> {
        let (index, arguments) = bytes.split_first().ok_or("a command is empty")?;
        let command = self.controls.commands.get(usize::from(*index)).ok_or("this game has no such command")?;
        let arguments = command.arguments.decode(arguments);
        Ok((
            usize::from(*index),
            arguments.map_err(|_| format!("the arguments of `{}` are not as it declares them", command.name))?,
        ))
    }
}

/// Splits a line at spaces. A word that begins with a quote or a bracket runs to where that closes, and loses its quotes. Within
/// a word a quote is only a letter, as in "it's". With `is_lenient`, so is an opening that never closes.
fn split_words(mut line: &str, is_lenient: bool) -> Result<Vec<String>, String> {
    let mut words = Vec::new();
    loop {
        line = line.trim_start();
        let mut json = serde_json::Deserializer::from_str(line).into_iter::<Value>();
        let plain = line.split(char::is_whitespace).next().unwrap_or_default();
        let (word, length) = match line.chars().next() {
            None => return Ok(words),
            Some('"' | '[' | '{') => match json.next() {
                Some(Ok(Value::String(text))) => (text, json.byte_offset()),
                Some(Ok(_)) => (line[..json.byte_offset()].into(), json.byte_offset()),
                _ if is_lenient => (plain.into(), plain.len()),
                _ => return Err("a quote or a bracket is not closed, or what it holds is not JSON".into()),
            },
            Some('\'') if let Some((text, _)) = line[1..].split_once('\'') => (text.into(), text.len() + 2),
            Some(_) => (plain.into(), plain.len()),
        };
        words.push(word);
        line = &line[length..];
    }
}
