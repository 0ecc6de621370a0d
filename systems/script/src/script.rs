//! One version of a script, as one of a room's rules.
//!
//! It is written as one string: [`SCRIPT_PREFIX`], the version, a colon, and Base64 of the deflated bincode of [`Contents`].

use crate::declare::Blueprint;
use crate::source::File;
use crate::vm::Vm;
use base64::prelude::*;
use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::io::Read;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use vivarium_map::Map;
use vivarium_sim::dynamic::SCRIPT_PREFIX;
use vivarium_sync::{ArtId, codec};

pub const GAME_FILE: &str = "game.luau";
pub const SCRIPT_FILE: &str = "script.luau";

/// What a script can do, and what comes of it. Raise it with any change that would play an old log differently.
const API_VERSION: u32 = 1;
/// The text shares the 1 MiB of a log's header with the other rules.
const MAX_TEXT_BYTES: usize = 900 << 10;
const MAX_UNPACKED_BYTES: usize = 8 << 20;
const DECODE_LIMIT: usize = 4 * MAX_UNPACKED_BYTES;
pub const MAX_MAPS: usize = 64;
/// This many versions stay loaded with no room, as rules are often read several times in a row.
const KEPT_VERSIONS: usize = 4;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Picture {
    pub id: ArtId,
    pub width: u32,
    pub height: u32,
}

/// Finds a picture of the game's folder.
pub type Pictures<'a> = &'a dyn Fn(&str) -> Result<Picture, String>;

/// All that a room needs of a game's folder.
#[derive(Serialize, Deserialize)]
pub struct Contents {
    api_version: u32,
    pub entry: String,
    /// The modules and the content that the script uses, and nothing else that lies beside them.
    pub texts: BTreeMap<String, String>,
    pub maps: BTreeMap<String, Map>,
    pub pictures: BTreeMap<String, Picture>,
}

pub struct Program {
    text: String,
    pub entry: String,
    pub files: Arc<BTreeMap<String, Arc<File>>>,
    pub maps: BTreeMap<String, Map>,
    pub pictures: BTreeMap<String, Picture>,
    pub blueprint: Arc<Blueprint>,
}

/// Handlers and content in Luau, for a game in Rust. Give the game's rules one under the key `script`: its logs then hold the source,
/// and `vivarium admin reload` can change it while people play. A clone is cheap.
#[derive(Clone, Serialize, Deserialize, bevy_ecs::resource::Resource)]
#[serde(try_from = "String", into = "String")]
pub struct Script(pub(crate) Arc<Program>);

impl Contents {
    pub fn new(entry: &str) -> Self {
        Self {
            api_version: API_VERSION,
            entry: entry.into(),
            texts: BTreeMap::new(),
            maps: BTreeMap::new(),
            pictures: BTreeMap::new(),
        }
    }

    /// The version also stands for what the game has `beside` its script: its rooms, and the files of its contest.
    pub fn pack(&self, beside: &[u8]) -> Result<Script, String> {
        let bytes = codec::encode(self);
        let version = xxhash_rust::xxh3::xxh3_64(&[&codec::encode(&bytes), beside].concat()) >> 16;
        let mut packed = Vec::new();
        DeflateEncoder::new(&bytes[..], Compression::default())
            .read_to_end(&mut packed)
            .expect("a vector takes any bytes");
        let text = format!("{SCRIPT_PREFIX}{version:012x}:{}", BASE64_STANDARD.encode(packed));
        if bytes.len() > MAX_UNPACKED_BYTES || text.len() > MAX_TEXT_BYTES {
            let sizes = format!("{} KiB, and {} KiB once packed", bytes.len() >> 10, text.len() >> 10);
            return Err(format!("the scripts, content and maps take {sizes}; the limits are 8 MiB and 900 KiB"));
        }
        text.try_into()
    }

    fn unpack(text: &str) -> Result<Self, String> {
        const DAMAGED: &str = "the script is not one that Vivarium has packed: name a game's folder with --game";
        let packed = text
            .strip_prefix(SCRIPT_PREFIX)
            .and_then(|rest| rest.split_once(':'))
            .filter(|(version, _)| version.len() == 12);
        let packed = packed
            .filter(|_| text.len() <= MAX_TEXT_BYTES)
            .and_then(|(_, packed)| BASE64_STANDARD.decode(packed).ok())
            .ok_or(DAMAGED)?;
        let mut bytes = Vec::new();
        DeflateDecoder::new(&packed[..]).take(MAX_UNPACKED_BYTES as u64).read_to_end(&mut bytes).or(Err(DAMAGED))?;
        let api_version = codec::take::<u32, { codec::SMALL }>(&mut &bytes[..]).or(Err(DAMAGED))?;
        if api_version > API_VERSION {
            return Err(format!(
                "the script needs version {api_version} of the API, and this program has version {API_VERSION}: upgrade it"
            ));
        }
        // A map is packed too, and is large once read. So each is counted before the next is read.
        let mut rest = &bytes[..];
        let (api_version, entry, texts, count): (_, _, _, u64) =
            codec::take::<_, DECODE_LIMIT>(&mut rest).or(Err(DAMAGED))?;
        let mut maps = BTreeMap::new();
        let mut map_bytes = 0;
        for number in 0..count {
            let (name, map): (String, Map) = codec::take::<_, DECODE_LIMIT>(&mut rest).or(Err(DAMAGED))?;
            map_bytes += codec::encode(&(map.objects(), map.properties())).len();
            if number == MAX_MAPS as u64 || map_bytes > MAX_UNPACKED_BYTES {
                return Err(format!("a game can have at most {MAX_MAPS} maps, whose objects take at most 8 MiB"));
            }
            maps.insert(name, map);
        }
        let pictures = codec::decode::<_, DECODE_LIMIT>(rest).or(Err(DAMAGED))?;
        Ok(Self { api_version, entry, texts, maps, pictures })
    }
}

fn load(entry: &str, files: &Arc<BTreeMap<String, Arc<File>>>) -> Result<Vm, String> {
    let files = files.clone();
    Vm::load(entry, Box::new(move |name| Ok(files.get(name).cloned())))
}

thread_local! {
    static VMS: RefCell<Vec<(Weak<Program>, Rc<Vm>)>> = const { RefCell::new(Vec::new()) };
}

impl Script {
    fn load(text: String) -> Result<Self, String> {
        let Contents { entry, texts, maps, pictures, .. } = Contents::unpack(&text)?;
        let files = texts.into_iter().map(|(name, text)| File::parse(&name, text).map(|file| (name, file)));
        let files = Arc::new(files.collect::<Result<_, _>>()?);
        let vm = load(&entry, &files)?;
        let picture = |name: &str| pictures.get(name).copied().ok_or_else(|| format!("there is no picture {name:?}"));
        let blueprint = Blueprint::read(&entry, vm.take_declarations(), &vm.places(), &picture)?.into();
        Ok(Self(Arc::new(Program { text, entry, files, maps, pictures, blueprint })))
    }

    pub(crate) fn text(&self) -> &str {
        &self.0.text
    }

    /// Twelve hexadecimal digits, which stand for everything in the game's folder that counts.
    pub fn version(&self) -> &str {
        self.0.text[SCRIPT_PREFIX.len()..].split(':').next().unwrap_or_default()
    }

    /// This thread's VM for the script.
    ///
    /// # Panics
    /// If the script does not load, although it has before.
    pub(crate) fn vm(&self) -> Rc<Vm> {
        VMS.with_borrow_mut(|vms| {
            if let Some((_, vm)) = vms.iter().find(|(program, _)| program.as_ptr() == Arc::as_ptr(&self.0)) {
                return vm.clone();
            }
            vms.retain(|(program, _)| program.strong_count() > 0);
            let vm = Rc::new(
                load(&self.0.entry, &self.0.files).unwrap_or_else(|why| panic!("the script no longer loads: {why}")),
            );
            drop(vm.take_declarations());
            vms.push((Arc::downgrade(&self.0), vm.clone()));
            vm
        })
    }
}

/// The versions that are loaded, so that all rooms of one share it.
#[derive(Default)]
struct Loaded {
    all: Vec<Weak<Program>>,
    newest: VecDeque<Arc<Program>>,
}

impl TryFrom<String> for Script {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        static LOADED: Mutex<Loaded> = Mutex::new(Loaded { all: Vec::new(), newest: VecDeque::new() });
        let lock = || LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(program) = lock().all.iter().filter_map(Weak::upgrade).find(|program| program.text == text) {
            return Ok(Self(program));
        }
        let script = Self::load(text)?;
        let mut loaded = lock();
        loaded.newest.truncate(KEPT_VERSIONS - 1);
        loaded.newest.push_front(script.0.clone());
        loaded.all.retain(|program| program.strong_count() > 0);
        loaded.all.push(Arc::downgrade(&script.0));
        Ok(script)
    }
}

impl From<Script> for String {
    fn from(script: Script) -> Self {
        script.0.text.clone()
    }
}

impl std::fmt::Debug for Script {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Script").field(&self.version()).finish()
    }
}

impl PartialEq for Script {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

impl Eq for Script {}
