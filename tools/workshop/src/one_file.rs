//! What a server does with a stranger's one file of JavaScript, Python or Java. It all happens in the sandbox or not at all, and
//! nothing is printed.

use crate::native::java;
use crate::sandbox::Sandbox;
use crate::source::Files;
use crate::tools::{Job, javascript, python};
use crate::workshop::{Found, look_at, name_of, unwrapped};
use crate::{Language, Starter, Trust, Workshop, bindings, cache};
use anyhow::{Context, bail, ensure};
use std::path::Path;
use std::sync::Arc;
use vivarium_bots::BotFactory;
use vivarium_sync::Manifest;

#[derive(Clone, Copy)]
pub struct OneFile<'a> {
    pub language: Language,
    pub source: &'a str,
    /// The game whose schema it can import.
    pub manifest: &'a Manifest,
}

/// The name, the language and the text of the bot at a path, if only a server can build it. That is so for Java, and for a file that
/// imports its game's schema and comes without it.
pub fn one_file_at(path: &Path) -> anyhow::Result<Option<(String, Language, String)>> {
    let found = look_at(&unwrapped(path), Trust::Own).with_context(|| format!("cannot read {}", path.display()))?;
    let (language, files) = match found {
        Found::Java(files) => (Language::Java, files),
        Found::Source(language, files) if path.is_file() && bindings::is_imported(&files, language) => {
            (language, files)
        }
        _ => return Ok(None),
    };
    let names =
        if language == Language::Java { Vec::from_iter(java::sources(&files)) } else { files.names().collect() };
    ensure!(names.len() == 1, "a server takes one file of Java, and this has {}: put its classes in one", names.len());
    Ok(files.text(names[0]).map(|text| (name_of(path), language, text.into())))
}

fn files_of(language: Language, source: &str) -> Files {
    let mut files = Files::default();
    files.add(language.main_file(), source);
    files
}

/// Completes the files, and gives the job that builds them.
fn job_for(language: Language, files: &mut Files) -> anyhow::Result<Job> {
    match language {
        Language::JavaScript => javascript::job(files),
        Language::Python => python::job(files),
        Language::Java => {
            let (complete, job, _) = java::job(files)?;
            *files = complete;
            Ok(job)
        }
        Language::Rust | Language::C => bail!("a server builds no {language}"),
    }
}

impl Workshop {
    /// Says why this machine cannot build and run a stranger's file in this language, if so.
    pub fn check_tools(&self, language: Language) -> anyhow::Result<()> {
        let sandbox = Sandbox::find(&self.bounds)?;
        let job = job_for(language, &mut files_of(language, &Starter::new(language, "duel")?.main_text()))?;
        if language == Language::Java {
            sandbox.check_filter()?;
            sandbox.try_toolchain(&job)?;
        }
        Ok(())
    }

    /// Builds a component, or for Java a jar, unless it `is_abandoned` meanwhile. Nothing is cached.
    pub fn build_one_file(&self, file: OneFile, is_abandoned: impl Fn() -> bool) -> anyhow::Result<Vec<u8>> {
        let mut files = files_of(file.language, file.source);
        bindings::add_if_imported(&mut files, file.language, file.manifest);
        let job = job_for(file.language, &mut files)?;
        let copy = self.cache.scratch()?;
        files.write(copy.path())?;
        Sandbox::find(&self.bounds)?.run(&job, copy.path(), is_abandoned)
    }

    /// The same, for a file that is asked for again and again. The result is cached.
    pub fn build_one_file_once(&self, file: OneFile) -> anyhow::Result<Vec<u8>> {
        let mut files = files_of(file.language, file.source);
        bindings::add_if_imported(&mut files, file.language, file.manifest);
        let key = cache::key(concat!("one file ", env!("CARGO_PKG_VERSION")), &files);
        self.cache.get_or(&key, || self.build_one_file(file, || false))
    }

    /// Makes a bot of the jar that this Java was built into.
    pub fn load_jar(&self, source: &str, jar: &[u8]) -> anyhow::Result<Arc<dyn BotFactory>> {
        let (_, job, class) = java::job(&files_of(Language::Java, source))?;
        let sandbox = Sandbox::find(&self.bounds)?;
        Ok(Arc::new(java::load(job, jar, &class, Some(sandbox), self.cache.scratch()?, &self.host)?))
    }
}
