//! A component is compiled once.

use super::bench::*;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use vivarium_bots::{Bot, CodeCache, Host, compile};

/// What several runs of the program would share.
#[derive(Clone, Default)]
struct Machine {
    entries: Arc<Mutex<BTreeMap<String, Vec<u8>>>>,
    compilations: Arc<AtomicUsize>,
}

impl CodeCache for Machine {
    fn get(&self, name: &str) -> Option<Vec<u8>> {
        self.entries.lock().unwrap().get(name).cloned()
    }

    fn put(&self, name: &str, entry: &[u8]) {
        self.entries.lock().unwrap().insert(name.into(), entry.into());
    }
}

impl Machine {
    fn host(&self, shelved: bool) -> Host {
        let compilations = self.compilations.clone();
        let compiler = move |component: &[u8], _| {
            compilations.fetch_add(1, Relaxed);
            compile(component)
        };
        Host::new(
            limits(),
            Some(vivarium_snake_tools::DUEL),
            Box::new(compiler),
            shelved.then(|| Box::new(self.clone()) as _),
        )
        .unwrap()
    }

    fn compilations(&self) -> usize {
        self.compilations.load(Relaxed)
    }
}

/// Loads and asks a bot that answers `direction`.
fn play(host: &Host, direction: u16) {
    let program = host.load(&binary(&text_bot("", &format!("(i32.const {direction})")))).unwrap();
    assert_eq!(action(program.instance(0).ask(&duel())), direction);
}

#[test]
fn threads_that_load_the_same_bytes_share_one_compilation() {
    let machine = Machine::default();
    let host = machine.host(false);
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| play(&host, 1)))));
    assert_eq!(machine.compilations(), 1);
    play(&host, 2);
    assert_eq!(machine.compilations(), 2);
}

#[test]
fn a_later_run_finds_it_on_the_shelf() {
    let machine = Machine::default();
    play(&machine.host(true), 1);
    play(&machine.host(true), 1);
    assert_eq!(machine.compilations(), 1);
}

#[test]
fn a_damaged_entry_is_compiled_again_and_replaced() {
    let machine = Machine::default();
    play(&machine.host(true), 1);
    let damages: [fn(&mut Vec<u8>); 3] = [|entry| entry[4200] ^= 1, |entry| entry.truncate(4200), Vec::clear];
    for (count, damage) in (2..).zip(damages) {
        machine.entries.lock().unwrap().values_mut().for_each(damage);
        play(&machine.host(true), 1);
        play(&machine.host(true), 1);
        assert_eq!(machine.compilations(), count);
    }
}

#[test]
fn an_entry_under_another_name_is_not_run() {
    let machine = Machine::default();
    play(&machine.host(true), 1);
    let first = machine.entries.lock().unwrap().values().next().unwrap().clone();
    play(&machine.host(true), 2);
    machine.entries.lock().unwrap().values_mut().for_each(|entry| entry.clone_from(&first));
    play(&machine.host(true), 2);
}

#[test]
fn house_bots_need_no_compiler() {
    let machine = Machine::default();
    machine.host(true).house("random").unwrap().unwrap();
    assert_eq!((machine.compilations(), machine.entries.lock().unwrap().len()), (0, 1));
}
