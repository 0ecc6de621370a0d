//! What `vivarium_games.Client` calls. Values cross as JSON.

use crate::lock;
use pyo3::prelude::*;
use std::sync::Mutex;

use vivarium_client::internal::{self, Settings};
use vivarium_client::{Client, Error, RefusalCode, Value, by_name};

pyo3::create_exception!(_native, Failure, pyo3::exceptions::PyException, "Its text is the JSON of news.");

fn failure(error: Error) -> PyErr {
    Failure::new_err(by_name::failure("error", &error).to_string())
}

#[pyclass(frozen)]
pub struct Driver(Mutex<internal::Driver>);

impl Driver {
    /// Other threads of Python run meanwhile.
    fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut internal::Driver) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        py.detach(|| work(&mut lock(&self.0))).map_err(failure)
    }
}

#[pymethods]
impl Driver {
    #[new]
    fn new(url: &str) -> PyResult<Self> {
        Ok(Self(internal::Driver::new(url).map_err(failure)?.into()))
    }

    /// With `once`, a failure is final until the client has been welcomed or queued.
    fn start(
        &self,
        py: Python,
        name: &str,
        password: &str,
        version: &str,
        transport: &str,
        seconds: f64,
        once: bool,
    ) -> PyResult<()> {
        let settings = Settings { name, password, token: "", version, transport, reconnect_seconds: Some(seconds) };
        self.with(py, |driver| {
            driver.start(&settings)?;
            if once {
                driver.client()?.try_only_once();
            }
            Ok(())
        })
    }

    fn close(&self, py: Python) -> PyResult<()> {
        self.with(py, |driver| {
            driver.close();
            Ok(())
        })
    }

    fn token(&self, py: Python) -> PyResult<Option<String>> {
        self.with(py, |driver| Ok(driver.token().map(String::from)))
    }

    fn set_token(&self, py: Python, token: &str) -> PyResult<()> {
        self.with(py, |driver| {
            driver.set_token(token);
            Ok(())
        })
    }

    fn join(&self, py: Python, room: &str, watch: bool) -> PyResult<()> {
        self.with(py, |driver| driver.join(room, watch))
    }

    fn is_waiting(&self, py: Python) -> PyResult<bool> {
        self.with(py, |driver| Ok(driver.client()?.is_waiting()))
    }

    fn leave(&self, py: Python) -> PyResult<()> {
        self.with(py, |driver| driver.client().map(Client::leave))
    }

    fn send(&self, py: Python, kind: &str, name: &str, json: &str) -> PyResult<()> {
        let unreadable = |why: String| Error::Refused { reason: RefusalCode::Invalid.because(why) };
        self.with(py, |driver| {
            driver.send(kind, name, &json.parse::<Value>().map_err(|why| unreadable(why.to_string()))?)
        })
    }

    fn say(&self, py: Python, text: &str, channel: &str, to: &str) -> PyResult<()> {
        self.with(py, |driver| driver.say(text, channel, to))
    }

    fn request(&self, py: Python, method: &str, path: &str, json: &str) -> PyResult<u64> {
        self.with(py, |driver| driver.request(method, path, json))
    }

    fn fetch_art(&self, py: Python, id: &str) -> PyResult<u64> {
        self.with(py, |driver| driver.fetch_art(id))
    }

    fn fetch_scenery(&self, py: Python) -> PyResult<u64> {
        self.with(py, internal::Driver::fetch_scenery)
    }

    /// Receives and sends, and gives each piece of news with its body.
    fn poll(&self, py: Python) -> PyResult<Vec<(String, Vec<u8>)>> {
        self.with(py, |driver| {
            // An error is in the news.
            drop(driver.update());
            Ok(std::iter::from_fn(|| driver.next_report())
                .map(|report| (report.news.to_string(), report.body))
                .collect())
        })
    }

    fn game(&self, py: Python) -> PyResult<Option<String>> {
        let game = |client: &mut Client| Some(by_name::game(client.mirror()?.manifest()).to_string());
        self.with(py, |driver| Ok(driver.client().ok().and_then(game)))
    }

    fn scene(&self, py: Python) -> PyResult<Option<String>> {
        let scene =
            |client: &mut Client| Some(by_name::scene_with_bodies(&client.scene()?, client.mirror()?).to_string());
        self.with(py, |driver| Ok(driver.client().ok().and_then(scene)))
    }

    fn health(&self, py: Python) -> PyResult<String> {
        self.with(py, |driver| Ok(by_name::health(driver.client()?.health()).to_string()))
    }
}
