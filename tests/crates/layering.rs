//! The server's crates know no game and no client. Dependencies of tests do not count.

use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

/// These do not depend on a game or on the client even through other crates.
const WHOLLY_GENERIC: [&str; 6] = ["bus", "center", "gate", "login", "scene", "store"];

/// Each crate of the workspace, and those of them that it depends on. A crate is named by its folder in the repository.
fn dependencies() -> BTreeMap<PathBuf, Vec<PathBuf>> {
    let arguments = ["metadata", "--no-deps", "--offline", "--format-version", "1"];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let root = metadata["workspace_root"].as_str().unwrap();
    let relative = |path: &str| Path::new(path).strip_prefix(root).unwrap().to_owned();
    let entry = |package: &Value| {
        let folder = relative(package["manifest_path"].as_str().unwrap()).parent().unwrap().to_owned();
        let needed =
            package["dependencies"].as_array().unwrap().iter().filter(|dependency| dependency["kind"] != "dev");
        (folder, needed.filter_map(|dependency| dependency["path"].as_str()).map(relative).collect())
    };
    metadata["packages"].as_array().unwrap().iter().map(entry).collect()
}

fn is_game_or_client(folder: &Path) -> bool {
    folder.starts_with("systems/games") || folder == Path::new("tools/client")
}

#[test]
fn no_server_crate_depends_directly_on_a_game_or_the_client() {
    let graph = dependencies();
    assert!(graph[Path::new("")].iter().any(|folder| is_game_or_client(folder)), "the program's games were not seen");
    for (folder, needed) in graph.iter().filter(|(folder, _)| folder.starts_with("server")) {
        for dependency in needed {
            assert!(!is_game_or_client(dependency), "{folder:?} depends on {dependency:?}");
        }
    }
}

#[test]
fn the_roles_and_seams_do_not_even_indirectly() {
    let graph = dependencies();
    for name in WHOLLY_GENERIC {
        let mut chains = vec![vec![Path::new("server").join(name)]];
        let mut seen = BTreeSet::new();
        while let Some(chain) = chains.pop() {
            let last = chain.last().unwrap();
            assert!(!is_game_or_client(last), "each of these depends on the next: {chain:?}");
            for dependency in graph[last].iter().filter(|dependency| seen.insert(*dependency)) {
                chains.push([&chain[..], std::slice::from_ref(dependency)].concat());
            }
        }
    }
}
