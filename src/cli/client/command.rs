//! What a person, or a script, types to the text client.

use std::io::{self, BufRead, Read};
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;
use vivarium_client::{Input, Manifest, Role, Vec2};

const MAX_LINE_BYTES: u64 = 4096;

#[derive(Debug, PartialEq)]
pub enum Command {
    Send(Input),
    /// With no name: the room it was last in.
    Join(Option<String>, Role),
    Leave,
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
    /// `manifest` names the game's own actions.
    pub fn parse(line: &str, manifest: Option<&Manifest>) -> Result<Self, String> {
        let line = line.trim_start_matches('\u{feff}').split('#').next().unwrap_or_default().to_lowercase();
        let words: Vec<&str> = line.split_whitespace().collect();
        let actions = manifest.map_or(&[][..], |manifest| &manifest.controls.actions);
        Ok(match words[..] {
            [] => Self::Nothing,
            ["shift", x, y] => Self::Send(Input::Steer(vector(x, y)?)),
            ["look", x, y] => Self::Send(Input::Look(vector(x, y)?)),
            [word @ ("shift" | "look"), ..] => return Err(format!("{word} takes two numbers, like `{word} 10 -2.5`")),
            ["stop"] => Self::Send(Input::Steer(Vec2::ZERO)),
            [word @ ("enter" | "join" | "watch"), ref room @ ..] if room.len() <= 1 => Self::Join(
                room.first().map(|&room| room.into()),
                if word == "watch" { Role::Spectator } else { Role::Player },
            ),
            ["leave"] => Self::Leave,
            ["list"] => Self::List,
            ["wait", "result"] => Self::WaitForResult,
            ["wait", ref time @ ..] => {
                let time = humantime::parse_duration(&time.join(" "));
                Self::Wait(time.map_err(|_| "wait takes a time, like `wait 500ms` or `wait 2s`, or is `wait result`")?)
            }
            ["help" | "?"] => Self::Help,
            ["quit" | "exit"] => Self::Quit,
            _ => match action_named(actions, &words.join(" ")) {
                Some(action) => Self::Send(Input::Act { action: action as u16, step: None }),
                None => return Err(format!("there is no command {:?}; try `help`", words.join(" "))),
            },
        })
    }
}

/// By its name, or by a first letter that no other action has.
fn action_named(actions: &[String], text: &str) -> Option<usize> {
    let mut by_letter =
        (0..actions.len()).filter(|&at| text.len() == 1 && actions[at].to_lowercase().starts_with(text));
    let only = by_letter.next().filter(|_| by_letter.next().is_none());
    actions.iter().position(|action| action.eq_ignore_ascii_case(text)).or(only)
}

fn vector(x: &str, y: &str) -> Result<Vec2, String> {
    let number =
        |text: &str| text.parse().ok().filter(|it: &f64| it.is_finite()).ok_or(format!("{text:?} is not a number"));
    let (x, y) = (number(x)?, number(y)?);
    // Shrinking both alike keeps the direction of a vector that is too long for the wire.
    let excess = (x.abs().max(y.abs()) / 1e6).max(1.0);
    Ok(Vec2::from_units(x / excess, y / excess))
}
