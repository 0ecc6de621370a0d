//! Keeps slow jobs out of the way of quick ones.
//!
//! Nothing tells beforehand how long a bot will take to build, compile or play. So a job begins in the quick lane. If
//! it is still running after [`QUICK_TIME`], it moves to the slow lane; and if that is full, it is stopped, and begins
//! again when its turn comes there.

use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use vivarium_base::background::Background;
use vivarium_base::error::{ErrorKind, ServerResult};

/// This is several times what a JavaScript bot takes to build.
const QUICK_TIME: Duration = Duration::from_secs(15);
pub const SLOW_AT_ONCE: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Quick,
    Slow,
}

pub struct Lanes {
    quick: Semaphore,
    slow: Semaphore,
    quick_time: Duration,
    threads: Background,
}

impl Lanes {
    /// `what` names the jobs, in the plural. The caller bounds how many wait.
    pub fn start(what: &'static str, quick_at_once: usize, max_waiting: usize) -> io::Result<Self> {
        Ok(Self {
            quick: Semaphore::new(quick_at_once),
            slow: Semaphore::new(SLOW_AT_ONCE),
            quick_time: QUICK_TIME,
            threads: Background::start(what, quick_at_once + SLOW_AT_ONCE, max_waiting)?,
        })
    }

    /// `work` must stop when it is [abandoned](vivarium_base::background::is_abandoned), and be safe to begin again. It is told
    /// the lane that it begins in, and in the quick one it can ask for the slow one by refusing with `TooLarge`.
    pub async fn run<T: Send + 'static>(
        &self,
        first: Lane,
        work: impl Fn(Lane) -> ServerResult<T> + Send + Sync + 'static,
    ) -> ServerResult<T> {
        let work = Arc::new(work);
        let begin = |lane| {
            let work = work.clone();
            self.threads.run(move || work(lane))
        };
        if first == Lane::Quick {
            let quick_place = self.quick.acquire().await;
            let mut job = pin!(begin(Lane::Quick));
            let answer = match timeout(self.quick_time, &mut job).await {
                Ok(answer) => Some(answer),
                Err(_) => match self.slow.try_acquire() {
                    Ok(_slow_place) => {
                        drop(quick_place);
                        Some(job.await)
                    }
                    Err(_) => None,
                },
            };
            match answer {
                Some(Err(refusal)) if refusal.kind == ErrorKind::TooLarge => {}
                Some(answer) => return answer,
                None => {}
            }
        }
        let _slow_place = self.slow.acquire().await;
        begin(Lane::Slow).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use futures_util::future::join_all;
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
    use vivarium_base::background::is_abandoned;

    #[tokio::test]
    async fn any_number_of_slow_jobs_let_a_quick_one_by_and_all_end() {
        let lanes = Lanes { quick_time: Duration::from_millis(20), ..Lanes::start("jobs", 1, 16).unwrap() };
        let may_end = Arc::new(AtomicBool::new(false));
        let slow_jobs = join_all((0..6).map(|_| {
            let may_end = may_end.clone();
            lanes.run(Lane::Quick, move |lane| {
                while !may_end.load(SeqCst) && !is_abandoned() {
                    std::thread::sleep(Duration::from_millis(1));
                }
                Ok(lane)
            })
        }));
        let quick_job = async {
            // On a loaded machine even this can miss its time, and is then tried again.
            while timeout(Duration::from_secs(2), lanes.run(Lane::Quick, |_| Ok(()))).await.is_err() {}
            may_end.store(true, SeqCst);
        };
        let both = timeout(Duration::from_secs(60), async { tokio::join!(biased; slow_jobs, quick_job) });
        let began_in = Vec::from_iter(both.await.unwrap().0.into_iter().map(Result::unwrap));
        assert_eq!(began_in, [[Lane::Quick; 2], [Lane::Slow; 2], [Lane::Slow; 2]].concat());
    }

    #[tokio::test]
    async fn a_job_that_is_too_large_for_the_quick_lane_is_done_in_the_slow_one() {
        let work = |lane| if lane == Lane::Quick { Err(ErrorKind::TooLarge.because("it is")) } else { Ok(lane) };
        assert_eq!(Lanes::start("jobs", 1, 1).unwrap().run(Lane::Quick, work).await.unwrap(), Lane::Slow);
    }
}
