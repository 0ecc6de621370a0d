//! Someone who keeps trying to log in and connect while a part of the cluster is away.

use crate::server::{SECRET, Server};
use crate::users::is_put_off;
use crate::wait::wait_until;
use crate::{Findings, PASSWORD};
use anyhow::bail;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};
use vivarium_client::service::Service;
use vivarium_client::{Client, Error};

/// The account must exist.
pub const VISITOR: &str = "visitor";
const REST: Duration = Duration::from_millis(250);

struct Attempt {
    began: Instant,
    took: Duration,
    outcome: Result<(), Error>,
}

/// It stops when this is dropped.
pub struct Doorbell {
    attempts: Receiver<Attempt>,
    /// How long each "try again" took to come.
    refusals: Vec<Duration>,
    /// When the last attempt that worked began.
    admitted: Option<Instant>,
}

fn enter(url: &str) -> Result<(), Error> {
    let token = Service::new(url)?.with_admin_token(SECRET).log_in(VISITOR, PASSWORD)?;
    Client::connect(url, Server::options().token(token)).map(Client::close)
}

impl Doorbell {
    pub fn ring(url: &str) -> Self {
        let (url, (sender, attempts)) = (url.to_owned(), mpsc::channel());
        thread::spawn(move || {
            let attempt = || {
                let (began, outcome) = (Instant::now(), enter(&url));
                Attempt { began, took: began.elapsed(), outcome }
            };
            while sender.send(attempt()).is_ok() {
                thread::sleep(REST);
            }
        });
        Self { attempts, refusals: Vec::new(), admitted: None }
    }

    fn listen_until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) -> anyhow::Result<()> {
        wait_until(what, || {
            for Attempt { began, took, outcome } in self.attempts.try_iter() {
                match outcome {
                    Ok(()) => self.admitted = Some(began),
                    Err(error) if is_put_off(&error) => self.refusals.push(took),
                    Err(error) => bail!("a login failed after {took:.2?}, and not with \"try again\": {error:?}"),
                }
            }
            Ok(holds(self))
        })
    }

    pub fn await_refusal(&mut self) -> anyhow::Result<()> {
        self.listen_until("a login is told to try again", |it| !it.refusals.is_empty())
    }

    /// Waits until an attempt that begins from now on works.
    pub fn await_admission(mut self, findings: &mut Findings) -> anyhow::Result<()> {
        let began = Instant::now();
        self.listen_until("a login works again", |it| it.admitted >= Some(began))?;
        let slowest = self.refusals.iter().max().copied().unwrap_or_default();
        findings
            .figure("logins told to try again", format!("{}, the slowest after {slowest:.2?}", self.refusals.len()));
        findings.figure("a login worked again after", format!("{:.2?}", began.elapsed()));
        Ok(())
    }
}
