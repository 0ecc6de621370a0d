//! What a game's bots printed, from the files beside its log.
//!
//! ```text
//! INSTANCE-botN.log     from a server's Nth bot; each line begins "tick 12: "
//! NAME.a.log, .b.log    from a match; each line begins "step 12: "
//! ```

use crate::{Error, Log, Record};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use vivarium_sim::Entry;
use vivarium_sync::{Input, Role, Tick};

/// Twice what is ever written.
const MAX_FILE_BYTES: u64 = 2 << 20;
const MAX_BOTS: usize = 32;

/// For each bot: its name, and what it printed by the tick that it was asked about.
#[derive(Default)]
pub struct Notes(Vec<(String, BTreeMap<Tick, String>)>);

impl Notes {
    pub fn beside(path: &Path) -> Result<Self, Error> {
        let mut log = Log::open(path)?;
        let (mut bots, mut ticks_of_steps, mut last) = (Vec::new(), BTreeMap::new(), 0);
        while let Ok(Some(record)) = log.next_record() {
            let Record::Tick { tick, entries, .. } = record else { continue };
            last = tick.saturating_sub(1);
            for entry in entries {
                match entry {
                    Entry::Join { name, role: Role::Bot, .. } if bots.len() < MAX_BOTS && !bots.contains(&name) => {
                        bots.push(name)
                    }
                    Entry::Input { input: Input::Act { step: Some(step), .. }, .. } => {
                        _ = ticks_of_steps.entry(step).or_insert(last)
                    }
                    _ => {}
                }
            }
        }
        // Bots join in order at the start, so only the first segment can name them.
        bots.retain(|_| log.header().segment == 0);
        let instance = log.header().run.instance;
        let of_server =
            (0..MAX_BOTS).map(|place| (place, path.with_file_name(format!("{instance:016x}-bot{}.log", place + 1))));
        let of_match = ["a.log", "b.log"].into_iter().map(|extension| path.with_extension(extension)).enumerate();
        let tick_of = |line: &str| match line.split_once(':')?.0.split_once(' ')? {
            ("tick", number) => number.parse().ok(),
            ("step", number) => Some(ticks_of_steps.get(&number.parse().ok()?).copied().unwrap_or(last)),
            _ => None,
        };
        let read = |(place, file): (usize, PathBuf)| {
            let mut bytes = Vec::new();
            File::open(file).ok()?.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
            let (mut printed, mut tick) = (BTreeMap::<Tick, String>::new(), 0);
            for line in String::from_utf8_lossy(&bytes).lines() {
                tick = tick_of(line).unwrap_or(tick);
                printed.entry(tick).or_default().extend([line, "\n"]);
            }
            Some((bots.get(place).cloned().unwrap_or_else(|| format!("bot {}", place + 1)), printed))
        };
        Ok(Self(of_server.chain(of_match).filter_map(read).collect()))
    }

    /// Each bot's name, and what it printed when it was last asked, at this tick or before.
    pub fn at(&self, tick: Tick) -> Vec<(String, String)> {
        let newest = |(name, printed): &(String, BTreeMap<Tick, String>)| {
            Some((name.clone(), printed.range(..=tick).next_back()?.1.trim_end().to_owned()))
        };
        self.0.iter().filter_map(newest).collect()
    }
}
