//! Writes `built/sources.sha256`. This is the last step of `rebuild`.

#[path = "../src/sources.rs"]
mod sources;

fn main() -> std::io::Result<()> {
    let web = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let lines = sources::hashes(&web.join("../..")).into_iter().map(|(name, hash)| format!("{hash}  {name}\n"));
    std::fs::write(web.join("built/sources.sha256"), String::from_iter(lines))
}
