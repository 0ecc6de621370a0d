//! C, with clang alone. `support/c` stands in for the C library and for generated bindings.

use super::{Job, ask, find, installation, player, strings};
use crate::source::Files;
use crate::{Language, embedded};
use vivarium_bots::World;

const INSTALL: &str = "install it with `sudo apt install clang lld`, or `brew install llvm lld`";

pub fn world(files: &Files) -> anyhow::Result<World> {
    let expected = "no .c file includes \"vivarium/duel.h\", \"vivarium/duel-text.h\", \"vivarium/scene.h\" or \"vivarium/room.h\"";
    Ok(player(files, Language::C, includes, expected)?.1)
}

pub fn job(files: &mut Files, world: World) -> anyhow::Result<Job> {
    let sources = files.names().filter(|name| Language::of_file(name) == Some(Language::C));
    let sources: Vec<_> = sources.map(|name| format!("./{name}")).collect();
    for (name, text) in embedded::under("support/c") {
        files.add(&format!(".support/{name}"), text);
        // Two copies of a header would define everything twice.
        if name.starts_with("vivarium/") {
            files.remove(name);
        }
    }
    files.add_wit(world.wit());
    for header in ["math", "stdio", "stdlib", "string"] {
        files.add(&format!(".support/{header}.h"), "#include \"vivarium/base.h\"\n");
    }

    let program = find("clang", INSTALL)?.canonicalize()?;
    let linker = ask(&program, &["--target=wasm32", "-print-prog-name=wasm-ld"])?;
    let linker = find(linker, INSTALL)?.canonicalize()?;
    let mut arguments = strings(["--target=wasm32", "-O2", "-Wall", "-ffreestanding", "-nostdlib", "-mbulk-memory"]);
    // With the stack first, one that overflows traps instead of running into the data.
    arguments.extend(strings(["-Wl,--no-entry,--stack-first,-z,stack-size=1048576", "-I.support", "-I."]));
    arguments.extend(strings(["-o", "bot.wasm", "-x", "c", ".support/memory.c", ".support/library.c"]));
    arguments.push(format!(".support/{world}.c"));
    arguments.push(format!("-DVIVARIUM_WIT_VERSION={}", world.wit().version));
    arguments.extend(sources);
    let reads = [&program, &linker].into_iter().flat_map(|path| installation(path)).collect();
    let version = ask(&program, &["--version"])?;
    Ok(Job { program, version, arguments, reads, result: "bot.wasm".into(), ..Job::default() })
}

fn includes(text: &str, world: World) -> bool {
    let header = format!("vivarium/{world}.h");
    text.split(['\r', '\n']).any(|line| line.trim_start().starts_with('#') && line.contains(&header))
}
