//! The loopback port on which the extension finds the server.

mod door;
mod folder;
mod handshake;
mod pairing;
mod polling;
mod session;
mod socket;

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};
use tokio_tungstenite::tungstenite::protocol::Role;

pub use door::EXTENSION_ORIGIN;
pub use folder::{Edition, write_extension};
pub use pairing::Pairing;

use crate::error::{Result, fail};
use crate::home::Home;
use crate::util::shorten;
use crate::wire::Connection;
use handshake::{Introduction, Signer, TIME_TO_SHAKE_HANDS};
use polling::Polling;

const PROTOCOL: u32 = 1;
const BIND_AGAIN_AFTER: Duration = Duration::from_millis(250);
const LAST_BROWSER_FILE: &str = "last-browser";

/// An extension that has proved its pairing.
#[derive(Clone)]
pub struct Link {
    pub connection: Arc<Connection>,
    pub browser: String,
    pub run: String,
    lacks: Vec<String>,
}

impl Link {
    /// Whether the browser has this extension API at all.
    pub fn has(&self, api: &str) -> bool {
        !self.lacks.iter().any(|lacked| lacked == api)
    }
}

#[derive(Default)]
struct Status {
    link: Option<Link>,
    port_trouble: Option<String>,
    met_other_version: bool,
}

impl Status {
    fn live_link(&self) -> Option<&Link> {
        self.link.as_ref().filter(|link| link.connection.is_open())
    }
}

pub struct Bridge {
    home: Home,
    pub port: u16,
    status: watch::Sender<Status>,
    linked: Notify,
    polling: Polling,
}

pub fn last_browser(home: &Home) -> Option<String> {
    std::fs::read_to_string(home.state.join(LAST_BROWSER_FILE)).ok()
}

impl Bridge {
    /// Starts listening, and keeps trying while another program has the port.
    pub fn open(home: &Home, port: u16) -> Arc<Self> {
        let (status, linked, polling) = Default::default();
        let bridge = Arc::new(Self { home: home.clone(), port, status, linked, polling });
        tokio::spawn(bridge.clone().listen());
        bridge
    }

    /// The browser that the extension last ran in, if it has ever connected.
    pub fn last_browser(&self) -> Option<String> {
        last_browser(&self.home)
    }

    pub async fn link(&self, patience: Duration) -> Result<Link> {
        if Pairing::load(&self.home)?.is_none() {
            fail!(
                ExtensionNotConnected,
                "The extension is not set up. The user can run `valetkey extension` and load that folder at chrome://extensions; for Safari, `valetkey extension --browser safari`."
            );
        }
        timeout(patience, self.status.subscribe().wait_for(|status| status.live_link().is_some())).await.ok();
        let (status, port) = (self.status.borrow(), self.port);
        if let Some(link) = status.live_link() {
            return Ok(link.clone());
        }
        if let Some(cause) = &status.port_trouble {
            fail!(
                BridgeBusy,
                "Port {port} is not free ({cause}); another valetkey may have it. The user can stop that one, or change [bridge] port and run `valetkey extension`."
            );
        }
        let browser = self.last_browser().unwrap_or_else(|| "their browser".into());
        let (command, place, caveat) = match browser.as_str() {
            "Safari" => (
                "valetkey extension --browser safari",
                "in Safari's settings",
                " Safari drops a temporary extension when it quits, and after 24 hours.",
            ),
            _ => ("valetkey extension", "at chrome://extensions", ""),
        };
        if status.met_other_version {
            fail!(
                ExtensionNotConnected,
                "The extension is from another version. The user can run `{command}` and reload it {place}."
            );
        }
        fail!(
            ExtensionNotConnected,
            "The extension has not connected on port {port}. Ask the user to open {browser}, with the folder from `{command}` loaded, then try again.{caveat}"
        )
    }

    /// Waits until an extension has connected since this last returned.
    pub async fn next_link(&self) {
        self.linked.notified().await;
    }

    async fn listen(self: Arc<Self>) {
        let listener = loop {
            let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, self.port)).await;
            self.status.send_modify(|status| status.port_trouble = bound.as_ref().err().map(ToString::to_string));
            match bound {
                Ok(listener) => break listener,
                Err(_) => sleep(BIND_AGAIN_AFTER).await,
            }
        };
        loop {
            match listener.accept().await {
                Ok((stream, _)) => drop(tokio::spawn(self.clone().greet(stream))),
                Err(_) => sleep(BIND_AGAIN_AFTER).await,
            }
        }
    }

    async fn greet(self: Arc<Self>, stream: TcpStream) -> Option<()> {
        let mut first = [0];
        timeout(TIME_TO_SHAKE_HANDS, stream.peek(&mut first)).await.ok()?.ok()?;
        stream.set_nodelay(true).ok()?;
        // A WebSocket begins with GET, which polling never uses.
        if &first == b"G" {
            let admitting = socket::admit(stream, self.port, self.signer()?);
            let (socket, introduction) = timeout(TIME_TO_SHAKE_HANDS, admitting).await.ok()??;
            self.welcome(introduction, || Connection::over_socket(socket, Role::Server));
        } else {
            polling::serve(&self, stream).await;
        }
        Some(())
    }

    /// The key is read anew each time, since the user may pair while the server runs.
    fn signer(&self) -> Option<Signer> {
        Some(Signer::new(&Pairing::load(&self.home).ok()??.key()))
    }

    /// Links to an extension that has proved its pairing. Returns false if it has to try again later.
    fn welcome(&self, introduction: Introduction, connect: impl FnOnce() -> Arc<Connection>) -> bool {
        let Introduction { protocol, browser, run, lacks, .. } = introduction;
        let present = self.status.borrow().live_link().cloned();
        self.status.send_modify(|status| status.met_other_version = protocol != PROTOCOL);
        // A second browser waits its turn, so that the agent's tabs do not change under it.
        if protocol != PROTOCOL || present.as_ref().is_some_and(|present| present.run != run) {
            return false;
        }
        // The same one has come back before its silence was noticed.
        present.inspect(|present| present.connection.close());
        let browser = shorten(&browser, 40);
        std::fs::write(self.home.state.join(LAST_BROWSER_FILE), &browser).ok();
        self.status.send_modify(|status| status.link = Some(Link { connection: connect(), browser, run, lacks }));
        self.linked.notify_one();
        true
    }
}
