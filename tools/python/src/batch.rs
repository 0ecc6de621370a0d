//! Many tables, which step on threads of their own while Python runs on, and write into Python's arrays.

use crate::actions::Controls;
use crate::observations::Layout;
use crate::table::{RESULT_COLUMNS, Rows, Setup, Table};
use crate::{games, lock, value_error};
use anyhow::{Context, ensure};
use numpy::{PyReadonlyArray2, PyReadwriteArray2};
use pyo3::prelude::*;
use rayon::prelude::*;
use std::path::Path;
use std::sync::Mutex;
use vivarium_draw::Stage;
use vivarium_matches::Format;
use vivarium_picture::Size;
use vivarium_sync::Value;
use vivarium_sync::fields::json;

const MAX_TABLES: usize = 65_536;
const MAX_THREADS: usize = 256;
const MAX_BODIES: usize = 4096;

/// A game under the rules of its contest.
#[pyclass(frozen)]
pub struct Rules {
    format: Format,
    art: vivarium_map::Art,
}

#[pymethods]
impl Rules {
    /// `rules` is a JSON object, whose keys take the place of the contest's own.
    #[new]
    fn new(py: Python, game: &str, rules: &str) -> PyResult<Self> {
        let load = || {
            let found = games::find(game)?;
            let rules = toml::Table::try_from(rules.parse::<Value>()?).context("a rule cannot be None")?;
            Ok(Self { format: Format::new(&found.games, &found.name, &rules.to_string())?, art: found.art })
        };
        py.detach(load).map_err(value_error)
    }

    fn seats(&self) -> u32 {
        self.format.contest.seats
    }
}

#[pyclass(frozen)]
pub struct Batch {
    setup: Setup,
    /// How many agents each table has.
    agents: usize,
    tables: Mutex<Vec<Table>>,
    /// With one thread, the caller's does the work.
    pool: Option<rayon::ThreadPool>,
    files: vivarium_map::Art,
    art: Mutex<vivarium_draw::Art>,
}

type Arrays<'py> = (PyReadwriteArray2<'py, u8>, PyReadwriteArray2<'py, f32>, PyReadwriteArray2<'py, f64>);

impl Batch {
    /// Does the work of each table, which is given its number and its rows.
    fn each_table(
        &self,
        py: Python,
        (mut bytes, mut numbers, mut results): Arrays,
        work: impl Fn(usize, &mut Table, Rows) -> anyhow::Result<()> + Sync,
    ) -> PyResult<()> {
        let (mut bytes, mut numbers, mut results) =
            (bytes.as_slice_mut()?, numbers.as_slice_mut()?, results.as_slice_mut()?);
        let (layout, agents) = (&self.setup.layout, self.agents);
        let run = || {
            let mut tables = lock(&self.tables);
            let mut next_rows = || {
                Some(Rows {
                    bytes: bytes.split_off_mut(..agents * layout.bytes())?,
                    numbers: numbers.split_off_mut(..agents * layout.numbers())?,
                    results: results.split_off_mut(..agents * RESULT_COLUMNS)?,
                })
            };
            let jobs = tables.iter_mut().enumerate().map(|(number, table)| Some((number, table, next_rows()?)));
            let jobs = jobs.collect::<Option<Vec<_>>>().context("an array is too small")?;
            match &self.pool {
                Some(pool) => pool
                    .install(|| jobs.into_par_iter().try_for_each(|(number, table, rows)| work(number, table, rows))),
                None => jobs.into_iter().try_for_each(|(number, table, rows)| work(number, table, rows)),
            }
        };
        py.detach(run).map_err(value_error)
    }

    /// Does some work on the table of an agent, which is given the agent's place there.
    fn at_table<T: Send>(
        &self,
        py: Python,
        agent: usize,
        work: impl FnOnce(&Table, usize) -> anyhow::Result<T> + Send,
    ) -> PyResult<T> {
        let run = || {
            work(
                lock(&self.tables).get(agent / self.agents).context("there is no such environment")?,
                agent % self.agents,
            )
        };
        py.detach(run).map_err(value_error)
    }
}

#[pymethods]
impl Batch {
    /// `seats` has a bot for each seat, or `None` for an agent. Without `ticks_per_step`, an agent acts as often as a bot does.
    #[new]
    fn new(
        py: Python,
        rules: &Rules,
        tables: usize,
        seats: Vec<Option<String>>,
        rotates: bool,
        threads: usize,
        max_bodies: usize,
        ticks_per_step: Option<u64>,
    ) -> PyResult<Self> {
        let make = || {
            let format = rules.format.clone();
            let agents = seats.iter().filter(|seat| seat.is_none()).count();
            ensure!(seats.len() == format.contest.seats as usize, "the game has {} seats", format.contest.seats);
            ensure!(agents > 0, "no seat is left for an agent");
            ensure!((1..=MAX_TABLES).contains(&tables), "a batch has from 1 to {MAX_TABLES} games");
            ensure!((1..=MAX_THREADS).contains(&threads), "`threads` must be from 1 to {MAX_THREADS}");
            ensure!((1..=MAX_BODIES).contains(&max_bodies), "`max_bodies` must be from 1 to {MAX_BODIES}");
            let manifest = format.games.manifest(&format.spec)?;
            let ticks_per_step = ticks_per_step.unwrap_or(manifest.tick_rate.div_ceil(10).into());
            let limit = format.contest.ticks;
            ensure!((1..=limit).contains(&ticks_per_step), "`ticks_per_step` must be from 1 to {limit}");
            let load = |bot: &str| {
                let name = Path::new(bot).file_stem().unwrap_or_default().to_string_lossy().into_owned();
                anyhow::Ok((name, games::load_bot(bot, &manifest)?))
            };
            let seats =
                seats.iter().map(|seat| seat.as_deref().map(load).transpose()).collect::<Result<Vec<_>, _>>()?;
            let layout = Layout::of(&manifest, max_bodies, limit)?;
            let controls = Controls::of(&manifest, &layout, seats.len())?;
            let threads = threads.min(tables);
            Ok(Self {
                setup: Setup { format, manifest, layout, controls, seats, rotates, ticks_per_step },
                agents,
                tables: Vec::from_iter((0..tables).map(|_| Table::default())).into(),
                pool: (threads > 1)
                    .then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build())
                    .transpose()?,
                files: rules.art.clone(),
                art: Mutex::default(),
            })
        };
        py.detach(make).map_err(value_error)
    }

    /// The parts of an observation and of an action, as JSON.
    fn describe(&self) -> String {
        let Setup { layout, controls, manifest, ticks_per_step, .. } = &self.setup;
        let rate = f64::from(manifest.tick_rate) / *ticks_per_step as f64;
        json!({"observation": layout.describe(), "action": controls.describe(), "steps_a_second": rate}).to_string()
    }

    /// Takes a seed for each table.
    fn reset(&self, py: Python, seeds: Vec<u64>, arrays: Arrays) -> PyResult<()> {
        self.each_table(py, arrays, |number, table, rows| {
            table.reset(&self.setup, *seeds.get(number).context("a seed is missing")?, rows)
        })
    }

    /// If any action is wrong, no table steps.
    fn step(&self, py: Python, actions: PyReadonlyArray2<f64>, arrays: Arrays) -> PyResult<()> {
        let (controls, actions) = (&self.setup.controls, actions.as_slice()?);
        actions.chunks(controls.width()).try_for_each(|row| controls.check(row)).map_err(value_error)?;
        let width = self.agents * controls.width();
        self.each_table(py, arrays, |number, table, rows| {
            table.step(&self.setup, actions.chunks_exact(width).nth(number).context("an action is missing")?, rows)
        })
    }

    fn seed(&self, py: Python, agent: usize) -> PyResult<u64> {
        self.at_table(py, agent, |table, _| table.seed())
    }

    fn ending(&self, py: Python, agent: usize) -> PyResult<Option<(String, Option<String>)>> {
        self.at_table(py, agent, |table, _| Ok(table.ending()))
    }

    fn replay(&self, py: Python, agent: usize) -> PyResult<Vec<u8>> {
        self.at_table(py, agent, |table, _| table.replay(&self.setup))
    }

    /// What an agent sees, as RGBA bytes.
    fn draw(&self, py: Python, agent: usize, width: u16, height: u16) -> PyResult<Vec<u8>> {
        self.at_table(py, agent, |table, place| {
            let scene = table.scene(place)?;
            let mut art = lock(&self.art);
            art.load(&scene.manifest, |id| self.files.get(id));
            let shapes = Stage::default().frame(&scene, &art, [width.into(), height.into()], 0.0);
            vivarium_picture::pixels(&shapes, Size { width, height })
        })
    }
}
