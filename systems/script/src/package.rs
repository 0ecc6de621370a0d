//! A game's folder, read and checked: its script, its rooms and its art.

use crate::ContestFiles;
use crate::declare::Blueprint;
use crate::folder::{self, Folder};
use crate::game::Luau;
use crate::script::{Contents, GAME_FILE, MAX_MAPS, Picture, SCRIPT_FILE, Script};
use crate::source::{File, is_content};
use crate::vm::{Find, Vm};
use anyhow::{Context, anyhow, bail, ensure};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use vivarium_map::{Art, Image, TiledMap, is_map_file};
use vivarium_sim::Games;
use vivarium_sync::codec;

/// The most bytes in a package, art included.
pub const MAX_PACKAGE_BYTES: usize = 16 << 20;
const MAGIC: &[u8] = b"vivarium package 1\n";
const ROOMS_FILE: &str = "rooms.toml";
/// It leaves space in a room's name for the suffix of a copy or a line.
const MAX_NAME_BYTES: usize = 48;

/// A clone is cheap.
#[derive(Debug, Clone)]
pub struct Package {
    name: String,
    /// The room that the game has if it has no `rooms.toml`.
    default_room: String,
    written_rooms: Option<Arc<str>>,
    rooms: Arc<str>,
    script: Script,
    art: Arc<Art>,
    contest_files: Arc<ContestFiles>,
    warnings: Arc<[String]>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    name: String,
    default_room: String,
    written_rooms: Option<String>,
    script: String,
    art: Vec<Bytes>,
    contest_files: ContestFiles,
}

/// A folder's name, as a room can have it.
fn plain_name(folder: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || letter == '_' || letter == '-';
    let words = Vec::from_iter(folder.split(|letter| !is_plain(letter)).filter(|word| !word.is_empty()));
    let name: String = words.join("-").to_ascii_lowercase().chars().take(MAX_NAME_BYTES).collect();
    if name.is_empty() { "game".into() } else { name }
}

pub(crate) fn finder(folder: &Rc<Folder>) -> Find {
    let folder = folder.clone();
    Box::new(move |name| folder.text(name)?.map(|text| File::parse(name, text)).transpose())
}

impl Package {
    /// Reads `game.luau` in this folder, or else the `script.luau` of a game in Rust, with all that it uses.
    pub fn read(folder: &Path) -> anyhow::Result<Self> {
        let whole =
            folder.canonicalize().with_context(|| format!("cannot open the game's folder {}", folder.display()))?;
        let whole = if whole.is_file() { whole.parent().unwrap_or(&whole).to_owned() } else { whole };
        let name = whole.file_name().unwrap_or_default().to_string_lossy().into_owned();
        ensure!(
            [GAME_FILE, SCRIPT_FILE].iter().any(|entry| whole.join(entry).is_file()),
            "there is no {GAME_FILE} in {}",
            folder.display()
        );
        Self::of(&name, Folder::Disk(whole))
    }

    /// The same for a folder of this name that has these files.
    pub fn from_files(name: &str, files: &[(&str, &[u8])]) -> anyhow::Result<Self> {
        Self::of(
            name,
            Folder::Memory(
                files.iter().map(|(name, bytes)| (name.to_string(), Bytes::copy_from_slice(bytes))).collect(),
            ),
        )
    }

    /// A number that changes when any of the folder's files does.
    pub fn stamp(folder: &Path) -> u64 {
        folder::stamp(folder)
    }

    fn of(folder_name: &str, folder: Folder) -> anyhow::Result<Self> {
        let folder = Rc::new(folder);
        let names = folder.names();
        let entry = if names.iter().any(|name| name == GAME_FILE) || names.iter().all(|name| name != SCRIPT_FILE) {
            GAME_FILE
        } else {
            SCRIPT_FILE
        };
        // Only loading shows which files a script uses. Others may be secret, and must stay out of its logs.
        let vm = Vm::load(entry, finder(&folder)).map_err(anyhow::Error::msg)?;
        let found = RefCell::new((Contents::new(entry), Art::default()));
        let picture = |name: &str| {
            if let Some(known) = found.borrow().0.pictures.get(name) {
                return Ok(*known);
            }
            let pictures = || names.iter().map(String::as_str).filter(|name| name.to_lowercase().ends_with(".png"));
            let file = folder.read(name).ok().flatten().filter(|_| pictures().any(|other| other == name));
            let file = file.ok_or_else(|| crate::names::unknown("picture", name, pictures()))?;
            let Image { width, height, .. } = Image::from_png(&file).map_err(|error| format!("{name}: {error:#}"))?;
            let (contents, art) = &mut *found.borrow_mut();
            Ok(*contents.pictures.entry(name.into()).or_insert(Picture { id: art.add(file), width, height }))
        };
        let blueprint =
            Blueprint::read(entry, vm.take_declarations(), &vm.places(), &picture).map_err(anyhow::Error::msg)?;
        let (mut contents, mut art) = found.into_inner();
        contents.texts = vm.files().into_iter().map(|(name, file)| (name, file.text.clone())).collect();

        let mut warnings = Vec::new();
        for name in &names {
            if entry == GAME_FILE && is_map_file(name) {
                ensure!(contents.maps.len() < MAX_MAPS, "a game can have at most {MAX_MAPS} maps");
                let map = TiledMap::read(name, &|path| folder.read(path)?.context("there is no such file"))?;
                warnings.extend(map.warnings.iter().map(|warning| format!("{name}: {warning}")));
                art.extend(&map.art);
                contents.maps.insert(name.clone(), map.map);
            } else if entry == SCRIPT_FILE && is_content(name) && name != ROOMS_FILE {
                // The game's Rust can ask for any of these.
                contents.texts.extend(folder.text(name).map_err(anyhow::Error::msg)?.map(|text| (name.clone(), text)));
            }
        }
        let written_rooms = folder.text(ROOMS_FILE).map_err(anyhow::Error::msg)?.filter(|_| entry == GAME_FILE);
        let contest_files = ContestFiles::read(&folder, &names)?;
        let mut beside = codec::encode(&written_rooms);
        if !contest_files.is_empty() {
            beside.extend(codec::encode(&contest_files));
        }
        let script = contents.pack(&beside).map_err(anyhow::Error::msg)?;
        let name = blueprint.name.unwrap_or_else(|| plain_name(folder_name));
        let package = Self::new(
            name,
            plain_name(folder_name),
            written_rooms.map(Arc::from),
            script,
            art.into(),
            contest_files.into(),
            warnings.into(),
        )?;
        let bytes = package.to_bytes().len();
        ensure!(
            bytes <= MAX_PACKAGE_BYTES,
            "the game takes {} KiB with its art and its bots, and the limit is 16 MiB",
            bytes >> 10
        );
        Ok(package)
    }

    fn new(
        name: String,
        default_room: String,
        written_rooms: Option<Arc<str>>,
        script: Script,
        art: Arc<Art>,
        contest_files: Arc<ContestFiles>,
        warnings: Arc<[String]>,
    ) -> anyhow::Result<Self> {
        let is_whole_game = script.0.entry == GAME_FILE;
        for name in [&name, &default_room].into_iter().filter(|_| is_whole_game) {
            ensure!(
                *name == plain_name(name),
                "{GAME_FILE}: a game's name has up to {MAX_NAME_BYTES} of a to z, 0 to 9, - and _, unlike {name:?}"
            );
        }
        let rooms = match &written_rooms {
            _ if !is_whole_game => String::new(),
            Some(written) => rooms_of(written, &name)?,
            None => format!("[rooms.{default_room}]\ngame = \"{name}\"\n"),
        };
        let package =
            Self { name, default_room, written_rooms, rooms: rooms.into(), script, art, contest_files, warnings };
        if is_whole_game {
            package.add_to(Games::new())?.spec(&package.name, "").map_err(|error| anyhow!("{GAME_FILE}: {error}"))?;
        }
        Ok(package)
    }

    fn renamed(&self, name: &str, default_room: &str) -> anyhow::Result<Self> {
        Self::new(
            name.into(),
            default_room.into(),
            self.written_rooms.clone(),
            self.script.clone(),
            self.art.clone(),
            self.contest_files.clone(),
            self.warnings.clone(),
        )
    }

    /// The name that the script declares, or else that of its folder.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// This package as a version of that game, whatever its folder is called.
    pub fn named(&self, game: &str) -> anyhow::Result<Self> {
        match &self.script.0.blueprint.name {
            Some(declared) if declared != game => bail!("this is the game {declared}, not {game}"),
            _ => self.renamed(game, &self.default_room),
        }
    }

    /// With no `rooms.toml`, it keeps the room of the `older` version, whatever its own folder is called.
    #[must_use]
    pub fn with_rooms_of(&self, older: &Self) -> Self {
        self.renamed(&self.name, &older.default_room).unwrap_or_else(|_| self.clone())
    }

    /// False for the script of a game in Rust.
    pub fn is_whole_game(&self) -> bool {
        self.script.0.entry == GAME_FILE
    }

    pub fn version(&self) -> &str {
        self.script.version()
    }

    pub fn art(&self) -> &Art {
        &self.art
    }

    pub fn contest_files(&self) -> &ContestFiles {
        &self.contest_files
    }

    /// The game's rooms, as tables of a configuration.
    pub fn rooms(&self) -> &str {
        &self.rooms
    }

    /// What its maps have that will not be shown as Tiled shows it.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn script(&self) -> &Script {
        &self.script
    }

    /// Adds the game in place of an earlier version, or gives this script to the game in Rust that has its name.
    pub fn add_to(&self, games: Games) -> anyhow::Result<Games> {
        Ok(match self.is_whole_game() {
            true => games.with_luau_game::<Luau>(&self.name, &self.rooms, self.script.text())?,
            false => games.with_script(&self.name, self.script.text())?,
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let stored = Stored {
            name: self.name.clone(),
            default_room: self.default_room.clone(),
            written_rooms: self.written_rooms.as_deref().map(String::from),
            script: self.script.text().into(),
            art: self.art.iter().map(|(_, file)| file).collect(),
            contest_files: (*self.contest_files).clone(),
        };
        [MAGIC, &codec::encode(&stored)].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> anyhow::Result<Self> {
        ensure!(bytes.len() <= MAX_PACKAGE_BYTES, "a game's package is over the limit of 16 MiB");
        let stored =
            bytes.strip_prefix(MAGIC).and_then(|bytes| codec::decode::<Stored, { 2 * MAX_PACKAGE_BYTES }>(bytes).ok());
        let Stored { name, default_room, written_rooms, script, art: files, contest_files } =
            stored.context("it is not a game's package of this version")?;
        let mut art = Art::default();
        for file in files {
            art.add(file);
        }
        Self::new(
            name,
            default_room,
            written_rooms.map(Arc::from),
            script.try_into().map_err(anyhow::Error::msg)?,
            art.into(),
            contest_files.into(),
            Arc::default(),
        )
    }
}

/// The text of a `rooms.toml`, in which each room names the `game`. Lines keep their numbers if all rooms name it already.
fn rooms_of(written: &str, game: &str) -> anyhow::Result<String> {
    crate::source::content_as_json(ROOMS_FILE, written).map_err(anyhow::Error::msg)?;
    let mut table: toml::Table = written.parse()?;
    let is_alone = table.len() == 1;
    let rooms =
        table.get_mut("rooms").and_then(toml::Value::as_table_mut).filter(|rooms| is_alone && !rooms.is_empty());
    let mut is_complete = true;
    for (name, room) in
        rooms.with_context(|| format!("{ROOMS_FILE}: it must have tables such as [rooms.town], and nothing else"))?
    {
        let room = room
            .as_table_mut()
            .with_context(|| format!("{ROOMS_FILE}: write the room {name:?} as a table, under [rooms.NAME]"))?;
        match room.insert("game".into(), game.into()) {
            Some(other) if other.as_str() != Some(game) => {
                bail!("{ROOMS_FILE}: the room {name:?} must be of the game {game}: leave its `game` out")
            }
            named => is_complete &= named.is_some(),
        }
    }
    Ok(if is_complete { written.into() } else { table.to_string() })
}
