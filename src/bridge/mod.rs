//! The loopback socket on which the extension finds the server.

mod handshake;
mod pairing;

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

pub use pairing::{EXTENSION_ORIGIN, Pairing, write_extension};

use crate::error::{Result, fail};
use crate::home::Home;
use crate::util::shorten;
use crate::wire::Connection;

const PROTOCOL: u32 = 1;
const HANDSHAKE: Duration = Duration::from_secs(5);
const BIND_AGAIN_AFTER: Duration = Duration::from_millis(250);
const LAST_BROWSER_FILE: &str = "last-browser";

/// An extension that has proved its pairing.
#[derive(Clone)]
pub struct Link {
    pub connection: Arc<Connection>,
    pub browser: String,
    pub run: String,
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
    port: u16,
    status: watch::Sender<Status>,
    linked: Notify,
}

impl Bridge {
    /// Starts listening, and keeps trying while another program has the port.
    pub fn open(home: &Home, port: u16) -> Arc<Self> {
        let bridge =
            Arc::new(Self { home: home.clone(), port, status: watch::Sender::default(), linked: Notify::new() });
        tokio::spawn(bridge.clone().listen());
        bridge
    }

    /// The browser that the extension last ran in, if it has ever connected.
    pub fn last_browser(&self) -> Option<String> {
        std::fs::read_to_string(self.home.state.join(LAST_BROWSER_FILE)).ok()
    }

    pub async fn link(&self, patience: Duration) -> Result<Link> {
        if Pairing::load(&self.home)?.is_none() {
            fail!(
                ExtensionNotConnected,
                "The extension is not set up. The user can run `valetkey extension` and load that folder at chrome://extensions."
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
        if status.met_other_version {
            fail!(
                ExtensionNotConnected,
                "The extension is from another version. The user can run `valetkey extension` and reload it at chrome://extensions."
            );
        }
        let browser = self.last_browser().unwrap_or_else(|| "their browser".into());
        fail!(
            ExtensionNotConnected,
            "The extension has not connected on port {port}. Ask the user to open {browser}, with the folder from `valetkey extension` loaded, then try again."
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
                Ok((stream, _)) => drop(tokio::spawn(timeout(HANDSHAKE, self.clone().greet(stream)))),
                Err(_) => sleep(BIND_AGAIN_AFTER).await,
            }
        }
    }

    async fn greet(self: Arc<Self>, stream: TcpStream) -> Option<()> {
        let key = Pairing::load(&self.home).ok()??.key();
        let (socket, introduction) = handshake::admit(stream, self.port, &key, Connection::socket_config()).await?;
        self.status.send_modify(|status| {
            status.met_other_version = introduction.protocol != PROTOCOL;
            // A second browser waits its turn, so that the agent's tabs do not change under it.
            if !status.met_other_version && status.live_link().is_none() {
                let browser = shorten(&introduction.browser, 40);
                std::fs::write(self.home.state.join(LAST_BROWSER_FILE), &browser).ok();
                status.link =
                    Some(Link { connection: Connection::over_socket(socket), browser, run: introduction.run });
                self.linked.notify_one();
            }
        });
        Some(())
    }
}
