//! A way to a server on loopback that can fall silent, as the way to a machine that has lost power does.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

/// It takes no more connections once it is dropped.
pub struct Relay {
    pub port: u16,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    accepted: AtomicU64,
    /// The connections whose numbers are below this one carry nothing.
    first_living: AtomicU64,
}

impl Relay {
    pub fn to(server_port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let relay = Self { port: listener.local_addr()?.port(), state: Arc::default() };
        let state = Arc::downgrade(&relay.state);
        thread::spawn(move || {
            while let Ok((client, _)) = listener.accept()
                && let Some(state) = state.upgrade()
            {
                drop(pass_on(client, server_port, &state));
            }
        });
        Ok(relay)
    }

    /// The connections that are open will never carry anything again, and neither end is told. New ones work.
    pub fn silence_open_connections(&self) {
        self.state.first_living.store(self.state.accepted.load(Ordering::SeqCst), Ordering::SeqCst);
    }

    /// The same, for new connections too, until the next call of the method above.
    pub fn silence_everything(&self) {
        self.state.first_living.store(u64::MAX, Ordering::SeqCst);
    }
}

fn pass_on(client: TcpStream, server_port: u16, state: &Arc<State>) -> io::Result<()> {
    let number = state.accepted.fetch_add(1, Ordering::SeqCst);
    let server = TcpStream::connect(("127.0.0.1", server_port))?;
    for (mut from, mut to) in [(client.try_clone()?, server.try_clone()?), (server, client)] {
        to.set_nodelay(true)?;
        let state = Arc::downgrade(state);
        thread::spawn(move || {
            let lives = || state.upgrade().is_some_and(|state| number >= state.first_living.load(Ordering::SeqCst));
            let mut buffer = [0; 16 << 10];
            while let Ok(count @ 1..) = from.read(&mut buffer) {
                if lives() && to.write_all(&buffer[..count]).is_err() {
                    break;
                }
            }
            if lives() {
                drop(to.shutdown(Shutdown::Both));
            }
        });
    }
    Ok(())
}

impl Drop for Relay {
    fn drop(&mut self) {
        // The listener's thread finds the state gone when it is next woken.
        self.state = Arc::default();
        drop(TcpStream::connect(("127.0.0.1", self.port)));
    }
}
