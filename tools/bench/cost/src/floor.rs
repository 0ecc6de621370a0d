//! The least that a server over UDP can cost: one datagram in and one out, for each client and tick.

use crate::trajectory::TICK_RATE;
use cpu_time::ThreadTime;
use serde::Serialize;
use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

/// About the sizes of an input and of a state, with all their headers.
const UP_BYTES: usize = 40;
const DOWN_BYTES: usize = 100;
/// So that one tick's datagrams fit a socket's default buffer.
const CLIENTS_A_PORT: usize = 128;

#[derive(Debug, Serialize)]
pub struct Floor {
    pub cpu_us_per_client_tick: f64,
    /// The share of the clients' datagrams that were read.
    pub received: f64,
}

fn socket() -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}

/// Calls `work` at the tick rate until it returns false.
fn each_tick(mut work: impl FnMut(u32) -> io::Result<bool>) -> io::Result<()> {
    let (began, mut tick) = (Instant::now(), 0);
    while work(tick)? {
        tick += 1;
        thread::sleep((Duration::from_secs(tick.into()) / TICK_RATE).saturating_sub(began.elapsed()));
    }
    Ok(())
}

fn drain(socket: &UdpSocket) -> usize {
    std::iter::from_fn(|| socket.recv_from(&mut [0; DOWN_BYTES]).ok()).count()
}

/// The clients run on another thread, whose time is not counted.
pub fn run(clients: usize, ticks: u32) -> io::Result<Floor> {
    rlimit::increase_nofile_limit(2 * clients as u64 + 64)?;
    let ports = (0..clients.div_ceil(CLIENTS_A_PORT)).map(|_| socket()).collect::<io::Result<Vec<_>>>()?;
    let (mut sockets, mut addresses) = (Vec::new(), Vec::new());
    for client in 0..clients {
        let socket = socket()?;
        socket.connect(ports[client / CLIENTS_A_PORT].local_addr()?)?;
        addresses.push(socket.local_addr()?);
        sockets.push(socket);
    }
    let (is_over, mut received) = (AtomicBool::new(false), 0);
    let answer = |socket: &UdpSocket| socket.send(&[0; UP_BYTES]).map(|_| _ = drain(socket));
    let cpu = thread::scope(|scope| {
        let crowd = scope.spawn(|| {
            thread::sleep(Duration::from_secs(1) / TICK_RATE / 2);
            each_tick(|_| sockets.iter().try_for_each(answer).map(|()| !is_over.load(Ordering::Relaxed)))
        });
        let began = ThreadTime::now();
        let served = each_tick(|tick| {
            for (port, addresses) in ports.iter().zip(addresses.chunks(CLIENTS_A_PORT)) {
                received += drain(port);
                addresses.iter().try_for_each(|to| port.send_to(&[0; DOWN_BYTES], to).map(drop))?;
            }
            Ok(tick + 1 < ticks)
        });
        let cpu = began.elapsed();
        is_over.store(true, Ordering::Relaxed);
        served.and(crowd.join().expect("the clients do not panic")).map(|()| cpu)
    })?;
    let client_ticks = clients as f64 * f64::from(ticks);
    Ok(Floor {
        cpu_us_per_client_tick: 1e6 * cpu.as_secs_f64() / client_ticks,
        received: received as f64 / client_ticks,
    })
}
