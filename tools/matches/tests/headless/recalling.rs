//! A replay gives back the questions that were asked.

use super::bots::{careful, games, plan, scripted};
use std::path::Path;
use std::sync::{Arc, Mutex};
use vivarium_matches::Match;
use vivarium_replay::{Encoder, Header, Record};
use vivarium_sim::{Dice, Entry, Room};
use vivarium_snake::Side;
use vivarium_snake_tools::{Moment, Recall};
use vivarium_sync::{Input, PlayerId, Role, Run, UserId};

#[test]
fn a_match_replay_gives_every_question_and_the_seed() {
    let (folder, asked) = (tempfile::tempdir().unwrap(), Arc::new(Mutex::new(Vec::new())));
    let noting = asked.clone();
    let spy = scripted("spy", move |told, dice| {
        noting.lock().unwrap().push((told.clone(), dice.clone().below(u64::MAX)));
        careful(told, dice)
    });
    Match::play(&plan(1, 1, Some(folder.path())), &[&scripted("other", careful), &spy], None, |_| {}).unwrap();
    let (asked, file) = (asked.lock().unwrap(), folder.path().join("0001-other-vs-spy.replay"));

    let mut recall = Recall::open(&games(), &file, Side::B, Moment::Tick(asked.len() as u64)).unwrap();
    assert_eq!((recall.step as usize, Dice::new(recall.seed).below(u64::MAX)), (asked.len(), asked[0].1));
    for (step, (told, _)) in (1..).zip(asked.iter()) {
        assert_eq!(&recall.question(step).unwrap(), told);
    }
    assert!(Recall::open(&games(), &file, Side::B, Moment::Step(asked.len() as u32 + 1)).is_err());
}

/// A spectator joins at tick 1, A at 2 and B at 4. Step 1 is played at tick 7, and at tick 10 A leaves.
fn write_live_replay(file: &Path) -> Header {
    let spec = games().spec("snake", "walls = 0").unwrap();
    let header = Header { room: "duel".into(), run: Run { instance: 1, epoch: 0 }, segment: 0, spec, follows: None };
    let (mut room, mut bytes) = (Room::new(&games(), &header.spec, None).unwrap(), Vec::new());
    let mut encoder = Encoder::new(&header, &mut bytes);
    encoder.append(&Record::snapshot(&room, 0), &mut bytes).unwrap();
    let join = |user, role| Entry::Join { user: UserId(user), name: user.to_string(), role };
    let act =
        |id, action| Entry::Input { player: PlayerId(id), number: 1, input: Input::Act { action, step: Some(1) } };
    for tick in 1..=12 {
        let entries = match tick {
            1 => vec![join(1, Role::Spectator)],
            2 => vec![join(2, Role::Player)],
            4 => vec![join(3, Role::Bot)],
            5 => vec![act(3, 2)],
            7 => vec![act(2, 0)],
            10 => vec![Entry::Leave { player: PlayerId(2) }],
            _ => Vec::new(),
        };
        let outcome = room.step(&entries).unwrap();
        encoder
            .append(&Record::Tick { tick, entries, events: outcome.events, hash: outcome.hash }, &mut bytes)
            .unwrap();
    }
    std::fs::write(file, bytes).unwrap();
    header
}

#[test]
fn a_live_replays_tick_names_the_question_that_was_open_or_answered_then() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let header = write_live_replay(file.path());
    let open = |tick| Recall::open(&games(), file.path(), Side::B, Moment::Tick(tick));
    let steps = [3, 4, 5, 7, 8, 10, 11].map(|tick| open(tick).ok().map(|recall| recall.step));
    assert_eq!(steps, [None, Some(1), Some(1), Some(1), Some(2), Some(2), None]);
    assert_eq!(open(3).err().unwrap().to_string(), "nothing was asked at tick 3: the duel has ticks 4 to 10");

    let mut recall = open(10).unwrap();
    assert_eq!(
        (recall.seed, recall.recorded(1), recall.recorded(2)),
        (header.spec.bot_seed(PlayerId(3)), Some(2), None)
    );
    assert_eq!([1, 2].map(|step| recall.question(step).unwrap().tick), [4, 7]);
}
