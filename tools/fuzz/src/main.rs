//! One program for all targets, as each would take minutes to link. `tools/fuzz/run` starts it.

#![no_main]

use std::sync::OnceLock;
use vivarium_fuzz::{TARGETS, Target};

static TARGET: OnceLock<&Target> = OnceLock::new();

libfuzzer_sys::fuzz_target!(
    init: {
        let name = std::env::var("FUZZ_TARGET").unwrap_or_default();
        let target = TARGETS.iter().find(|target| target.name == name).expect("FUZZ_TARGET names a target");
        let corpus = std::path::PathBuf::from(std::env::var_os("FUZZ_CORPUS").expect("FUZZ_CORPUS names a folder"));
        for (number, example) in (target.examples)().iter().enumerate() {
            std::fs::write(corpus.join(format!("example-{number}")), example).expect("the corpus can be written");
        }
        if target.may_catch_panics {
            std::panic::set_hook(Box::new(|_| {}));
        }
        TARGET.get_or_init(|| target);
    },
    |bytes: &[u8]| (TARGET.wait().take)(bytes)
);
