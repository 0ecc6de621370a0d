//! Turns source, uploads and house bots into code that plays. All but [`Loader::fault`] block.

use crate::editor::{self, in_workshop};
use crate::lanes::Lane;
use flate2::Compression;
use flate2::read::{DeflateDecoder, DeflateEncoder};
use std::collections::BTreeMap;
use std::io::Read;
use std::sync::Arc;
use tokio::runtime::Handle;
use tokio::sync::OnceCell;
use vivarium_api::{Language, Source};
use vivarium_base::background::is_abandoned;
use vivarium_base::error::{ErrorKind, ServerResult, require};
use vivarium_bots::{Host, LoadError, game_of};
use vivarium_config::Config;
use vivarium_scene::{BotCode, Ladder};
use vivarium_store::{Store, Upload};
use vivarium_sync::Manifest;
use vivarium_sync::message::Printable;
use vivarium_workshop::{OneFile, Workshop};

/// What the compiler may take in the quick lane. A component that needs more is compiled again in the slow one.
const QUICK_COMPILE_BYTES: u64 = 512 << 20;

/// A clone is cheap.
#[derive(Clone)]
pub struct Loader {
    pub(crate) host: Host,
    store: Store,
    runtime: Handle,
    tools: Arc<BTreeMap<Language, Tools>>,
}

struct Tools {
    workshop: Workshop,
    /// The reason why the language cannot be built, if there is one. It is worked out on first use.
    fault: OnceCell<Option<String>>,
}

/// A component or a jar, with the source that it was built from here.
pub(crate) struct Built {
    pub bytes: bytes::Bytes,
    pub source: Option<Source>,
}

impl Built {
    pub fn from_upload(upload: Upload) -> ServerResult<Self> {
        let mut bytes = Vec::new();
        let read = DeflateDecoder::new(&upload.deflated[..]).take(upload.bytes).read_to_end(&mut bytes);
        read.map_err(|error| ErrorKind::Failed.because(format!("the stored bot is damaged: {error}")))?;
        Ok(Self { bytes: bytes.into(), source: upload.source })
    }

    pub fn into_upload(self) -> Upload {
        let mut deflated = Vec::new();
        let mut encoder = DeflateEncoder::new(&self.bytes[..], Compression::default());
        encoder.read_to_end(&mut deflated).expect("a vector takes any bytes");
        Upload { deflated, bytes: self.bytes.len() as u64, source: self.source }
    }
}

impl Loader {
    pub fn new(config: &Config, host: &Host, store: &Store, runtime: Handle) -> Self {
        let tools = |language| {
            let workshop = editor::workshop(host, config.data.join("cache"), language);
            (language, Tools { workshop, fault: OnceCell::new() })
        };
        Self { host: host.clone(), store: store.clone(), runtime, tools: Arc::new(Language::ALL.map(tools).into()) }
    }

    fn workshop(&self, language: Language) -> &Workshop {
        &self.tools[&language].workshop
    }

    /// Why this machine cannot build or run the language, if it cannot.
    pub async fn fault(&self, language: Language) -> Option<String> {
        let loader = self.clone();
        let check = async || {
            let checked =
                tokio::task::spawn_blocking(move || loader.workshop(language).check_tools(in_workshop(language)));
            checked.await.map_err(Into::into).flatten().err().map(|why| format!("{why:#}"))
        };
        self.tools[&language].fault.get_or_init(check).await.clone()
    }

    /// True if Java can play this game, as only bots of the world `duel-text` are written in it.
    pub(crate) fn takes_java(host: &Host, game: &str) -> bool {
        host.duel().is_some_and(|duel| duel.name == game)
    }

    pub(crate) fn build(&self, manifest: &Manifest, source: &Source) -> ServerResult<Built> {
        let can_play = source.language != Language::Java || Self::takes_java(&self.host, &manifest.game);
        require!(can_play, Invalid, "a bot in Java cannot play {}: write it in another language", manifest.game);
        let file = OneFile { language: in_workshop(source.language), source: &source.source, manifest };
        let bytes = self.workshop(source.language).build_one_file(file, is_abandoned);
        Ok(Built { bytes: bytes.map_err(|why| editor::source_error(&why))?.into(), source: Some(source.clone()) })
    }

    /// With no `lane`, a component waits for its turn at the compiler.
    pub(crate) fn load(&self, manifest: &Manifest, built: &Built, lane: Option<Lane>) -> ServerResult<BotCode> {
        let game = &manifest.game;
        if let Some(Source { language: Language::Java, source }) = &built.source {
            let factory = self.workshop(Language::Java).load_jar(source, &built.bytes);
            let factory = factory.map_err(|why| editor::is_off(Language::Java, &format!("{why:#}")))?;
            return Ok(BotCode::Process(factory, self.host.budget().clone()));
        }
        if let Some(own) = game_of(&built.bytes).filter(|own| !own.eq_ignore_ascii_case(game)) {
            return Err(
                ErrorKind::Invalid.because(format!("this is a bot for {}, and not for {game}", Printable(&own)))
            );
        }
        let max_bytes = self.host.limits().compile_memory_bytes;
        let loaded = match lane {
            None => self.host.load(&built.bytes),
            Some(Lane::Quick) => self.host.load_at_once(&built.bytes, QUICK_COMPILE_BYTES.min(max_bytes)),
            Some(Lane::Slow) => self.host.load_at_once(&built.bytes, max_bytes),
        };
        let program = loaded.map_err(|error| match error {
            // A compiler that is short of memory can fail in any way.
            LoadError::TooHardToCompile(_) | LoadError::Host(_) if lane == Some(Lane::Quick) => {
                ErrorKind::TooLarge.because(error)
            }
            LoadError::Host(_) => ErrorKind::Unavailable.because(error),
            _ => ErrorKind::Invalid.because(format!("this cannot be a bot: {error}")),
        })?;
        require!(program.plays(manifest), Invalid, "this is a `{}` bot, which cannot play {game}", program.world());
        Ok(program.into())
    }

    /// Jobs read a bot only when they run, so that a waiting job holds none. With no `version`, it is the one that plays.
    pub(crate) fn read(&self, bot: u64, version: Option<u64>) -> ServerResult<Built> {
        Built::from_upload(self.runtime.block_on(self.store.upload(bot, version))?)
    }

    /// Reads and compiles a version of a user's bot.
    pub fn stored(&self, manifest: &Manifest, bot: u64, version: Option<u64>) -> ServerResult<BotCode> {
        self.load(manifest, &self.read(bot, version)?, None)
    }

    /// One of the game's own house bots, or one that comes with Vivarium. Returns its name as it is written, too.
    pub(crate) fn house_bot(&self, ladder: &Ladder, name: &str) -> ServerResult<(String, BotCode)> {
        let manifest = &ladder.manifest;
        let Some((name, extension, bytes)) =
            ladder.files.bots().find(|(own, ..)| own.eq_ignore_ascii_case(name.trim()))
        else {
            let found = vivarium_config::house_bot(&self.host, name, manifest);
            return found
                .map(|(name, program)| (name.into(), program.into()))
                .map_err(|why| ErrorKind::Invalid.because(why));
        };
        let load = || {
            let bytes = match Language::ALL.into_iter().find(|language| language.extension() == extension) {
                Some(language) => {
                    let file =
                        OneFile { language: in_workshop(language), source: &String::from_utf8_lossy(bytes), manifest };
                    self.workshop(language).build_one_file_once(file).map_err(|why| editor::source_error(&why))?.into()
                }
                None => bytes.clone(),
            };
            self.load(manifest, &Built { bytes, source: None }, None)
        };
        let at_fault =
            |why| ErrorKind::Conflict.because(format!("the game's house bot {} cannot play: {why}", Printable(name)));
        Ok((name.into(), load().map_err(|refusal| at_fault(refusal.why))?))
    }
}
