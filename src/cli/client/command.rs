//! What a person, or a script, types to the text client.

use super::party::PartyCommand;
use std::io::{self, BufRead, Read};
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;
use vivarium_client::{Channel, Controls, Input, Manifest, Role, Vec2};

const MAX_LINE_BYTES: u64 = 4096;

/// A line that begins with one of these is the client's own, whatever commands the game has.
const OWN_WORDS: [&str; 22] = [
    "shift", "look", "paint", "erase", "stamp", "stop", "enter", "join", "watch", "leave", "friends", "list", "wait",
    "help", "quit", "exit", "say", "world", "guild", "tell", "follow", "befriend",
];

#[derive(Debug, PartialEq)]
pub enum Command {
    Send(Input),
    /// If no room is named, the client joins the one that it was last in.
    Join(Option<String>, Role),
    Leave,
    Say(Channel, String),
    Follow(String),
    Befriend(String),
    /// A button of the panel, counted from 1.
    Press(usize),
    Friends,
    Party(PartyCommand),
    List,
    Wait(Duration),
    WaitForResult,
    Help,
    Quit,
    Nothing,
}

/// Reads on a thread of its own. The channel closes at the end of input.
pub fn lines_of_stdin() -> Receiver<Result<String, String>> {
    let (lines, receiver) = sync_channel(16);
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        loop {
            let mut bytes = Vec::new();
            let line = match input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes) {
                Ok(0) | Err(_) => return,
                Ok(length) if length as u64 == MAX_LINE_BYTES && !bytes.ends_with(b"\n") => {
                    drop(input.skip_until(b'\n'));
                    Err(format!("a line is over the limit of {MAX_LINE_BYTES} bytes"))
                }
                Ok(_) => String::from_utf8(bytes).map_err(|_| "a line is not UTF-8 text".into()),
            };
            if lines.send(line).is_err() {
                return;
            }
        }
    });
    receiver
}

impl Command {
    /// `manifest` names the game's own actions and commands.
    pub fn parse(line: &str, manifest: Option<&Manifest>) -> Result<Self, String> {
        let line = line.trim_start_matches('\u{feff}');
        if let Some(command) = Self::social(line)? {
            return Ok(command);
        }
        if let Some(manifest) = manifest
            && let Some(typed) = game_command(line, &manifest.controls)
        {
            return manifest.command_from_text(typed).map(Self::Send);
        }
        if let Some(command) = Self::party(line, manifest) {
            return command;
        }
        let line = line.split('#').next().unwrap_or_default().to_lowercase();
        let words: Vec<&str> = line.split_whitespace().collect();
        let none = Controls::default();
        let controls = manifest.map_or(&none, |manifest| &manifest.controls);
        let setting = |word: &str| controls.settings.iter().position(|setting| setting.name.eq_ignore_ascii_case(word));
        Ok(match words[..] {
            [] => Self::Nothing,
            ["shift", x, y] => Self::Send(Input::Steer(vector(x, y)?)),
            ["look", x, y] => Self::Send(Input::Look(vector(x, y)?)),
            [word @ ("shift" | "look"), ..] => return Err(format!("{word} takes two numbers, like `{word} 10 -2.5`")),
            [word @ ("paint" | "erase"), ref places @ ..] => {
                Self::Send(Input::Paint { cells: cells(places)?, alive: word == "paint" })
            }
            ["stamp", ref rest @ ..] => Self::Send(Input::Paint { cells: stamp(controls, rest)?, alive: true }),
            [word, ref rest @ ..] if let Some(setting) = setting(word) => {
                let value = rest.join(" ").parse().map_err(|_| format!("{word} takes a whole number"))?;
                Self::Send(Input::Set { setting: setting as u16, value })
            }
            ["stop"] => Self::Send(Input::Steer(Vec2::ZERO)),
            [word @ ("enter" | "join" | "watch"), ref room @ ..] if room.len() <= 1 => Self::Join(
                room.first().map(|&room| room.into()),
                if word == "watch" { Role::Spectator } else { Role::Player },
            ),
            ["leave"] => Self::Leave,
            ["friends"] => Self::Friends,
            ["list"] => Self::List,
            ["wait", "result"] => Self::WaitForResult,
            ["wait", ref time @ ..] => {
                let time = humantime::parse_duration(&time.join(" "));
                Self::Wait(time.map_err(|_| "wait takes a time, like `wait 500ms` or `wait 2s`, or is `wait result`")?)
            }
            ["help" | "?"] => Self::Help,
            ["quit" | "exit"] => Self::Quit,
            _ => match action_named(controls, &words.join(" ")) {
                Some(action) => Self::Send(Input::Act { action: action as u16, step: None }),
                None => match words[..] {
                    ["press", number] | [number] if let Ok(number) = number.parse() => Self::Press(number),
                    ["press", ..] => return Err("press takes the number of a button, like `press 1`".into()),
                    _ => return Err(format!("there is no command {:?}; try `help`", words.join(" "))),
                },
            },
        })
    }

    /// A game's own command or action of this name comes first.
    fn party(line: &str, manifest: Option<&Manifest>) -> Option<Result<Self, String>> {
        let (word, rest) = first_word(line);
        let is_action = manifest.is_some_and(|manifest| action_named(&manifest.controls, line.trim()).is_some());
        if !word.eq_ignore_ascii_case("party") || is_action {
            return None;
        }
        let (verb, rest) = first_word(rest);
        Some(match verb.to_lowercase().as_str() {
            "say" if rest.is_empty() => Err("party say takes a text, like `party say hello`".into()),
            "say" => Ok(Self::Say(Channel::Party, rest.into())),
            verb => PartyCommand::parse(verb, quoted(rest).map_or(rest, |(name, _)| name)).map(Self::Party),
        })
    }

    /// These take the rest of the line as it was typed, capitals and `#` included.
    fn social(line: &str) -> Result<Option<Self>, String> {
        let (word, rest) = first_word(line);
        let word = word.to_lowercase();
        let command = match word.as_str() {
            "say" => Self::Say(Channel::Room, rest.into()),
            "world" => Self::Say(Channel::World, rest.into()),
            "guild" => Self::Say(Channel::Guild, rest.into()),
            "tell" => {
                let (name, text) = quoted(rest).unwrap_or(first_word(rest));
                if text.is_empty() {
                    return Err("tell takes a name and a text, like `tell ada hi` or `tell \"Li Wei\" hi`".into());
                }
                Self::Say(Channel::Private(name.into()), text.into())
            }
            "follow" => Self::Follow(quoted(rest).map_or(rest, |(name, _)| name).into()),
            "befriend" => Self::Befriend(quoted(rest).map_or(rest, |(name, _)| name).into()),
            _ => return Ok(None),
        };
        match command {
            Self::Say(..) if rest.is_empty() => Err(format!("{word} takes a text, like `{word} hello`")),
            _ if rest.is_empty() => Err(format!("{word} takes a name, like `{word} ada`")),
            command => Ok(Some(command)),
        }
    }
}

fn is_own_word(word: &str) -> bool {
    OWN_WORDS.iter().any(|own| own.eq_ignore_ascii_case(word))
}

/// The part of a line that is one of the game's commands. Like chat, it keeps its capitals and any `#`.
fn game_command<'a>(line: &'a str, controls: &Controls) -> Option<&'a str> {
    let (word, rest) = first_word(line);
    if controls.commands.iter().any(|command| command.name.eq_ignore_ascii_case(word)) && !is_own_word(word) {
        return Some(line);
    }
    (word.eq_ignore_ascii_case("do") && !controls.commands.is_empty()).then_some(rest)
}

/// And the rest.
fn first_word(text: &str) -> (&str, &str) {
    text.trim().split_once(char::is_whitespace).map_or((text.trim(), ""), |(word, rest)| (word, rest.trim()))
}

/// What is in the quotes that open the text, and the rest.
fn quoted(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix('"')?.split_once('"').map(|(within, rest)| (within, rest.trim()))
}

/// By its name, or by a first letter that no other action has. A host's actions are hard to undo, so they are spelled out.
fn action_named(controls: &Controls, text: &str) -> Option<usize> {
    let has_letter = |(_, name): &(usize, &String)| text.len() == 1 && name.to_lowercase().starts_with(text);
    let mut by_letter = controls.actions.iter().enumerate().filter(has_letter).map(|(at, _)| at);
    let only = by_letter.next().filter(|_| by_letter.next().is_none());
    controls.all_actions().position(|action| action.eq_ignore_ascii_case(text)).or(only)
}

/// Lines of help on what this game adds.
pub fn own_commands(controls: &Controls) -> Vec<String> {
    let settings =
        controls.settings.iter().map(|setting| format!("{} {}..{}", setting.name, setting.least, setting.most));
    let lists = [
        ("This game has", controls.actions.clone()),
        ("Its stamps", controls.stamps.iter().map(|stamp| stamp.name.clone()).collect()),
        ("For its host", controls.host_actions.iter().cloned().chain(settings).collect()),
    ];
    let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
    let mut lines = Vec::from_iter(lists.map(|(title, names)| format!("{title}: {}", names.join(", "))));
    lines.extend((!controls.commands.is_empty()).then(|| "Its commands:".into()));
    lines.extend(controls.commands.iter().map(command_help));
    lines
}

/// Such as `buy ITEM AMOUNT   amount: a whole number from 1 to 9`.
fn command_help(command: &vivarium_client::Command) -> String {
    let usage = format!("{}{}", if is_own_word(&command.name) { "do " } else { "" }, command.usage());
    let parameters = command.parameters();
    let types = parameters.iter().map(|(name, type_)| match *name == command.name {
        true => type_.to_string(),
        false => format!("{name}: {type_}"),
    });
    format!("  {usage:14} {}", Vec::from_iter(types).join("; ")).trim_end().into()
}

fn cells(words: &[&str]) -> Result<Vec<(i32, i32)>, String> {
    let pair = |pair: &[&str]| Some((pair.first()?.parse().ok()?, pair.get(1)?.parse().ok()?));
    let cells: Option<Vec<_>> = words.chunks(2).map(pair).collect();
    cells.filter(|cells| !cells.is_empty()).ok_or("a cell is two whole numbers, its column and its row".into())
}

fn stamp(controls: &Controls, words: &[&str]) -> Result<Vec<(i32, i32)>, String> {
    let (name, place) = words.split_at(words.len().saturating_sub(2));
    let Some(stamp) = controls.stamps.iter().find(|stamp| stamp.name.eq_ignore_ascii_case(&name.join(" "))) else {
        let names: Vec<&str> = controls.stamps.iter().map(|stamp| stamp.name.as_str()).collect();
        return Err(format!("stamp takes a name, a column and a row; this game's stamps are: {}", names.join(", ")));
    };
    let (left, top) = cells(place)?[0];
    Ok(stamp.cells.iter().map(|(column, row)| (left.saturating_add(*column), top.saturating_add(*row))).collect())
}

fn vector(x: &str, y: &str) -> Result<Vec2, String> {
    let number = |text: &str| {
        text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or(format!("{text:?} is not a number"))
    };
    let x = number(x)?;
    let y = number(y)?;
    // Shrinking both alike keeps the direction of a vector that is too long for the wire.
    let excess = (x.abs().max(y.abs()) / 1e6).max(1.0);
    Ok(Vec2::from_units(x / excess, y / excess))
}
