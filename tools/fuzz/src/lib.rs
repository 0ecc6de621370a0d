//! Internal to Vivarium: a target for each thing that it parses. None may panic, hang or take much memory.

mod fields;
mod files;
mod maps;
mod packets;
mod rooms;
mod scripts;
mod viewer;

pub struct Target {
    pub name: &'static str,
    pub take: fn(&[u8]),
    /// Sound inputs, made by the real writers, for the fuzzer to begin with.
    pub examples: fn() -> Vec<Vec<u8>>,
    /// A file can hold any state, and a game that panics on that gives an error.
    pub may_catch_panics: bool,
}

const fn target(name: &'static str, take: fn(&[u8]), examples: fn() -> Vec<Vec<u8>>) -> Target {
    Target { name, take, examples, may_catch_panics: false }
}

pub static TARGETS: [Target; 16] = [
    target("to_gate", packets::to_gate, packets::from_clients),
    target("to_client", packets::to_client, packets::from_gates),
    target("frames", packets::frames, packets::from_rooms),
    target("posts", rooms::posts, rooms::from_gates),
    Target { may_catch_panics: true, ..target("logs", files::log, files::logs) },
    Target { may_catch_panics: true, ..target("snapshots", files::snapshot, files::snapshots) },
    target("patterns", files::pattern, files::patterns),
    target("duels", files::duel, files::duels),
    target("maps", maps::map, maps::maps),
    target("scenery", maps::scenery, maps::sceneries),
    target("art", maps::art, maps::art_files),
    target("fields", fields::values, fields::examples),
    target("viewer", viewer::take, viewer::examples),
    target("scripts", scripts::script, scripts::scripts),
    target("packages", scripts::package, scripts::packages),
    Target { may_catch_panics: true, ..target("script_snapshots", scripts::snapshot, scripts::snapshots) },
];

/// An input of several messages has, for each, a byte that says how it is sent, and its length in two bytes.
fn messages(mut bytes: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let (&[way, low, high], rest) = bytes.split_first_chunk()?;
        let message;
        (message, bytes) = rest.split_at(rest.len().min(u16::from_le_bytes([low, high]).into()));
        Some((way, message))
    })
    .take(64)
}

fn join<T: AsRef<[u8]>>(messages: impl IntoIterator<Item = (u8, T)>) -> Vec<u8> {
    let framed = |(way, message): (u8, T)| {
        [&[way], &(message.as_ref().len() as u16).to_le_bytes()[..], message.as_ref()].concat()
    };
    messages.into_iter().flat_map(framed).collect()
}

#[test]
fn each_target_takes_its_examples_whole_cut_and_with_extreme_bytes() {
    for target in &TARGETS {
        let examples = (target.examples)();
        assert!(
            examples.len() > 1 && examples.iter().all(|example| (10..1 << 16).contains(&example.len())),
            "{}",
            target.name
        );
        for example in examples {
            (target.take)(&example);
            for at in (0..example.len()).step_by(example.len() / 12 + 1) {
                (target.take)(&example[..at]);
                (target.take)(&[&example[..at], &[0xfd; 1], &[0xff; 8], &example[at + 1..]].concat());
            }
        }
    }
}
