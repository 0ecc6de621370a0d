//! JavaScript, with componentize-qjs. The component is QuickJS, stopped after the top level of the source has run.

use super::{Job, ask, find, installation, player, strings};
use crate::source::Files;
use crate::{Language, embedded, words};
use anyhow::Context;
use std::path::PathBuf;
use vivarium_bots::{Wit, World};

const INSTALL: &str = "install Node.js 18 or later, then `npm install --global componentize-qjs@0.5`";

/// The object that a bot exports, and its method.
fn names(world: World) -> (&'static str, &'static str) {
    match world {
        World::Duel => ("duelPlayer", "nextMove"),
        World::DuelText => ("textPlayer", "nextMove"),
        World::Scene => ("scenePlayer", "decide"),
        World::Room => ("roomPlayer", "decide"),
    }
}

/// The host's own module is frozen, so it cannot be mended in place. Each line keeps its number.
fn import_host_through_wrapper(files: &mut Files, wit: Wit) {
    let scripts = files.names().filter(|name| Language::of_file(name) == Some(Language::JavaScript));
    for name in Vec::from_iter(scripts.map(String::from)) {
        let wrapper = format!("./{}vivarium-host.js", "../".repeat(name.matches('/').count()));
        if let Some(text) =
            files.text(&name).filter(|text| text.contains(wit.host)).map(|text| text.replace(wit.host, &wrapper))
        {
            files.add(&name, text);
        }
    }
}

pub fn job(files: &mut Files) -> anyhow::Result<Job> {
    let defines = |text: &str, world| words::of_code(text).contains(&names(world).0);
    let expected = "no .js file exports `duelPlayer`, `textPlayer`, `scenePlayer` or `roomPlayer`";
    let (main, world) = player(files, Language::JavaScript, defines, expected)?;
    let (object, method) = names(world);
    let main = serde_json::to_string(&format!("./{main}"))?;
    let entry = format!(
        "import {{ watched }} from './vivarium-prelude.js';\n\
         import {{ {object} as player }} from {main};\n\
         export const {object} = watched('{object}', player, '{method}');\n"
    );
    import_host_through_wrapper(files, world.wit());
    files.add("vivarium-entry.js", entry);
    for (name, text) in embedded::under("support/javascript").filter(|(name, _)| name.starts_with("vivarium-")) {
        files.add(name, text.replace(Wit::V1.host, world.wit().host));
    }
    let (wit, world) = files.add_wit_with_fuel(world);

    let script = find("componentize-qjs", INSTALL)?.canonicalize()?;
    let package = script.ancestors().nth(2).filter(|package| package.join("package.json").is_file());
    let package = package.with_context(|| format!("{} is not from npm: {INSTALL}", script.display()))?;
    let version = std::fs::read_to_string(package.join("package.json"))?;
    // The one on the path may be a version manager's stand-in.
    let program = PathBuf::from(ask(&find("node", INSTALL)?, &["--print", "process.execPath"])?);

    let mut reads = installation(&program);
    // Its native code is in a package of its own, within it or beside it.
    reads.extend([package.into(), package.with_file_name("@andreiltd")]);
    let mut arguments = strings([&script.to_string_lossy(), "--sync", "--wit", wit]);
    arguments.extend(strings(["--world", &world, "--js", "vivarium-entry.js", "--output", "bot.wasm"]));
    Ok(Job { program, version, arguments, reads, result: "bot.wasm".into(), ..Job::default() })
}
