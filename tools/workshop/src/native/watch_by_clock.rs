//! Holds a JVM to its limit on a system other than Linux, where it is charged for real time.

use super::conversation::within;
use std::io;
use std::time::Duration;
use vivarium_bots::Failure;

pub struct Watch(Duration);

impl Watch {
    pub fn new(_root: u32, limit: Duration) -> io::Result<Self> {
        Ok(Self(limit))
    }

    pub fn during<T>(
        &mut self,
        work: impl FnOnce(&mut dyn FnMut() -> Result<(), Failure>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        work(&mut within(self.0))
    }
}
