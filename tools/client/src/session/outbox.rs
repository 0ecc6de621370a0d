//! Inputs that the room has not applied yet. They are numbered, and repeated until it has.

use crate::Error;
use std::collections::VecDeque;
use vivarium_sync::refusal::RefusalCode;
use vivarium_sync::{Input, MAX_INPUT_BYTES, Manifest, Tick, codec};

/// The most inputs that wait at once.
const MAX_WAITING: usize = 256;
/// An input's number, at its longest.
const NUMBER_BYTES: usize = 9;

#[derive(Default)]
pub struct Outbox {
    /// Each entry is a number, its input, and the encoded size of that input.
    waiting: VecDeque<(u64, Input, usize)>,
    last_number: u64,
}

impl Outbox {
    pub fn push(&mut self, input: Input) -> Result<u64, Error> {
        let bytes = codec::encode(&input).len();
        if bytes > MAX_INPUT_BYTES {
            return Err(Error::refused(
                RefusalCode::TooLarge,
                format!("an input of {bytes} bytes is over the limit of {MAX_INPUT_BYTES}"),
            ));
        }
        self.waiting.pop_back_if(|(_, last, _)| input.supersedes(last));
        if self.waiting.len() == MAX_WAITING {
            return Err(Error::refused(
                RefusalCode::Busy,
                format!("{MAX_WAITING} inputs are waiting for the room already"),
            ));
        }
        self.last_number = self.last_number.saturating_add(1);
        self.waiting.push_back((self.last_number, input, bytes));
        Ok(self.last_number)
    }

    pub fn on_applied(&mut self, number: u64) {
        self.last_number = self.last_number.max(number);
        while self.waiting.pop_front_if(|(waiting, ..)| *waiting <= number).is_some() {}
    }

    /// Rewrites the waiting inputs for a `new` manifest, and returns how many have no meaning in it. Each of those keeps
    /// its number, for which someone may wait, but only says that the client has seen `tick`.
    pub fn carry_over(&mut self, old: &Manifest, new: &Manifest, tick: Tick) -> usize {
        let mut lost = 0;
        for (_, input, bytes) in &mut self.waiting {
            let carried = translate(input, old, new).filter(|input| codec::encode(input).len() <= MAX_INPUT_BYTES);
            lost += usize::from(carried.is_none());
            *input = carried.unwrap_or(Input::Saw(tick));
            *bytes = codec::encode(input).len();
        }
        lost
    }

    pub fn ends_with_saw(&self) -> bool {
        matches!(self.waiting.back(), Some((_, Input::Saw(_), _)))
    }

    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    /// Returns as many of the oldest inputs as fit in one packet.
    pub fn oldest(&self) -> Vec<(u64, Input)> {
        let mut total = 0;
        let fits = |(_, _, bytes): &&(u64, Input, usize)| {
            total += bytes + NUMBER_BYTES;
            total <= MAX_INPUT_BYTES + NUMBER_BYTES
        };
        self.waiting.iter().take_while(fits).map(|(number, input, _)| (*number, input.clone())).collect()
    }
}

/// An input names a command, an action or a setting by its place in the manifest. This finds it again by its name.
fn translate(input: &Input, old: &Manifest, new: &Manifest) -> Option<Input> {
    match input {
        _ if old.controls == new.controls => Some(input.clone()),
        Input::Game(bytes) => {
            let (place, arguments) = old.read_command(bytes).ok()?;
            new.command(&old.controls.commands[place].name, arguments).ok()
        }
        Input::Act { action, step } => {
            let name = old.controls.all_actions().nth(usize::from(*action))?;
            let action = new.controls.all_actions().position(|other| other == name)?.try_into().ok()?;
            Some(Input::Act { action, step: *step })
        }
        Input::Set { setting, value } => {
            let name = &old.controls.settings.get(usize::from(*setting))?.name;
            let setting = new.controls.settings.iter().position(|other| other.name == *name)?.try_into().ok()?;
            Some(Input::Set { setting, value: *value })
        }
        _ => Some(input.clone()),
    }
}
