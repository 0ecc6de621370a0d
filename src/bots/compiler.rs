//! Compiles a user's component in a child process, `vivarium bot compile`, as a thread could not be stopped.
//!
//! The child reads the component from standard input, and writes machine code to standard output. If the component is
//! not valid, it says why on standard error and exits with 1. The parent keeps standard input open, and the child exits
//! as soon as that closes, which happens however the parent ends.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};
use vivarium_base::background::is_abandoned;
use vivarium_bots::{LoadError, MAX_COMPONENT_BYTES};

/// The child's arguments begin with these.
pub const COMMAND: [&str; 2] = ["bot", "compile"];
const MAX_CODE_BYTES: u64 = 512 << 20;
const MAX_ERROR_BYTES: u64 = 2000;
/// Each thread needs memory of its own.
const MAX_THREADS: usize = 4;
/// The child bounds its own processor time. It is killed after this many times as much real time.
const REAL_TIME_FACTOR: u32 = 5;
const WATCH_EVERY: Duration = Duration::from_millis(50);
/// The child's environment needs this. Otherwise the allocator takes a gigabyte before the limit is set, and hands it
/// out unchecked.
pub const LAZY_ALLOCATOR: (&str, &str) = ("MIMALLOC_ARENA_EAGER_COMMIT", "0");

/// True once this program is known to answer [`COMMAND`]. Any other program would do its own work a second time, and
/// what it printed would be taken for machine code.
static IS_CHILD_ALLOWED: AtomicBool = AtomicBool::new(false);

pub fn allow_child() {
    IS_CHILD_ALLOWED.store(true, Ordering::Relaxed);
}

/// Runs in the child.
pub fn serve(component_bytes: usize, seconds: u64, memory_bytes: u64) -> anyhow::Result<ExitCode> {
    limit_resources(seconds, memory_bytes)?;
    let mut component = vec![0; component_bytes.min(MAX_COMPONENT_BYTES)];
    io::stdin().read_exact(&mut component)?;
    thread::Builder::new().spawn(|| {
        drop(io::copy(&mut io::stdin(), &mut io::sink()));
        std::process::exit(2)
    })?;
    match vivarium_bots::compile(&component) {
        Ok(code) => {
            let mut output = io::stdout();
            output.write_all(&code)?;
            output.flush()?;
            Ok(ExitCode::SUCCESS)
        }
        Err(LoadError::Invalid(reason)) => Ok(io::stderr().write_all(reason.as_bytes()).map(|()| ExitCode::from(1))?),
        Err(error) => Err(error.into()),
    }
}

#[cfg(unix)]
fn limit_resources(seconds: u64, memory_bytes: u64) -> io::Result<()> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let lower = |resource, limit: u64| {
        let Rlimit { current, maximum } = getrlimit(resource);
        setrlimit(resource, Rlimit { current: Some(limit.min(current.unwrap_or(u64::MAX))), maximum })
    };
    lower(Resource::Core, 0)?;
    lower(Resource::Cpu, seconds)?;
    // Other systems do not count mapped memory here.
    if cfg!(target_os = "linux") {
        lower(Resource::Data, memory_bytes)?;
    }
    Ok(())
}

/// Here only the parent's timeout bounds the child.
#[cfg(not(unix))]
fn limit_resources(_: u64, _: u64) -> io::Result<()> {
    Ok(())
}

/// Runs in the parent. In a background job, the child is killed once the job is abandoned.
pub(super) fn run_child(component: &[u8], time: Duration, memory_bytes: u64) -> Result<Vec<u8>, LoadError> {
    if !IS_CHILD_ALLOWED.load(Ordering::Relaxed) {
        let advice = "call vivarium::compile_bot_if_asked() first in its `main`";
        return Err(LoadError::Host(format!("this program cannot compile users' bots: {advice}")));
    }
    let seconds = time.as_secs().max(1);
    let host = |error| LoadError::Host(format!("cannot run the compiler: {error}"));
    let mut child = spawn(component.len(), seconds, memory_bytes).map_err(host)?;
    let exchanged = exchange(&mut child, component, Duration::from_secs(seconds).saturating_mul(REAL_TIME_FACTOR));
    let status = child.wait().map_err(host)?;
    let too_slow = || LoadError::TooHardToCompile(format!("{seconds} s"));
    let (code, stderr) = exchanged.map_err(host)?.ok_or_else(too_slow)?;
    if code.len() as u64 > MAX_CODE_BYTES {
        Err(LoadError::TooHardToCompile(format!("{} MB of machine code", MAX_CODE_BYTES >> 20)))
    } else if status.success() {
        Ok(code)
    } else if status.code() == Some(1) {
        Err(LoadError::Invalid(stderr))
    } else if is_out_of_time(status) {
        Err(too_slow())
    } else if ["memory allocation", "out of memory"].iter().any(|sign| stderr.contains(sign)) {
        Err(LoadError::TooHardToCompile(format!("{} MB of memory", memory_bytes >> 20)))
    } else {
        Err(LoadError::Host(format!("the compiler stopped ({status}): {}", stderr.trim())))
    }
}

fn spawn(component_bytes: usize, seconds: u64, memory_bytes: u64) -> io::Result<Child> {
    // This name still means the running program after its file has been replaced by another version.
    let running = Some(PathBuf::from("/proc/self/exe")).filter(|path| path.exists());
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    Command::new(running.map_or_else(std::env::current_exe, Ok)?)
        .args(COMMAND)
        .args(["--seconds", &seconds.to_string(), "--memory-bytes", &memory_bytes.to_string()])
        .args(["--component-bytes", &component_bytes.to_string()])
        .env("RAYON_NUM_THREADS", threads.to_string())
        .envs([LAZY_ALLOCATOR])
        .env_remove("VIVARIUM_ADMIN_TOKEN")
        .env_remove("VIVARIUM_BUS")
        .env_remove("VIVARIUM_STORE")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
}

/// The child's output and its errors, or `None` if it was killed for taking too long or being abandoned.
fn exchange(child: &mut Child, component: &[u8], timeout: Duration) -> io::Result<Option<(Vec<u8>, String)>> {
    let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (Some(mut input), Some(output), Some(mut errors)) = pipes else { return Err(io::ErrorKind::BrokenPipe.into()) };
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        let stderr = thread::Builder::new().spawn_scoped(scope, move || {
            let mut stderr = Vec::new();
            drop(errors.by_ref().take(MAX_ERROR_BYTES).read_to_end(&mut stderr));
            drop(io::copy(&mut errors, &mut io::sink()));
            String::from_utf8_lossy(&stderr).into_owned()
        })?;
        let input = &mut input;
        thread::Builder::new().spawn_scoped(scope, move || {
            // If the child stopped reading, its status says why.
            drop(input.write_all(component));
            let mut code = Vec::new();
            drop(sender.send(output.take(MAX_CODE_BYTES + 1).read_to_end(&mut code).map(|_| code)));
        })?;
        let began = Instant::now();
        while began.elapsed() < timeout && !is_abandoned() {
            if let Ok(code) = receiver.recv_timeout(WATCH_EVERY) {
                return Ok(Some((code?, stderr.join().unwrap_or_default())));
            }
        }
        child.kill().map(|()| None)
    })
}

#[cfg(unix)]
fn is_out_of_time(status: ExitStatus) -> bool {
    std::os::unix::process::ExitStatusExt::signal(&status) == Some(rustix::process::Signal::XCPU.as_raw())
}

#[cfg(not(unix))]
fn is_out_of_time(_: ExitStatus) -> bool {
    false
}
