//! Choosing the way to a browser, and taking it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::direct::Direct;
use super::extension::ExtensionBrowser;
use super::{Browser, attach, launch};
use crate::bridge::{Bridge, Pairing};
use crate::error::Result;
use crate::guard::{Guard, Lookout};
use crate::home::Home;
use crate::policy::Profile;
use crate::util::lock;

/// The browser may be starting along with the server.
const FIRST_WAIT_FOR_EXTENSION: Duration = Duration::from_secs(15);
const WAIT_FOR_EXTENSION: Duration = Duration::from_secs(5);
const AUTO_WAIT_FOR_EXTENSION: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Backend {
    /// The extension if it has ever connected, else `isolated`
    #[default]
    Auto,
    /// Your own browser, through the extension
    Extension,
    /// A running Chromium with remote debugging on
    Attach,
    /// A browser that valetkey starts, without your logins
    Isolated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Family {
    #[value(alias = "chrome")]
    Chromium,
}

#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// The route to the browser
    #[arg(long, value_enum, default_value_t)]
    pub backend: Backend,
    /// The kind of browser that `isolated` starts
    #[arg(long, value_enum)]
    pub browser: Option<Family>,
    /// Start the browser without a window
    #[arg(long)]
    pub headless: bool,
    /// The browser to start, instead of the first one found
    #[arg(long, value_name = "FILE")]
    pub executable_path: Option<PathBuf>,
    /// For `isolated`, a profile that keeps its logins; for `attach`, the running browser's
    #[arg(long, value_name = "DIR")]
    pub profile: Option<PathBuf>,
    /// Where `attach` finds the browser, such as http://127.0.0.1:9222
    #[arg(long, value_name = "URL")]
    pub cdp_endpoint: Option<String>,
}

pub struct Route {
    options: Options,
    home: Home,
    bridge: Option<Arc<Bridge>>,
    /// What `auto` settled on. It never changes browsers under an agent.
    taken: Mutex<Option<Backend>>,
}

impl Route {
    pub fn new(mut options: Options, home: &Home, port: u16) -> Self {
        if options.backend == Backend::Auto && options.cdp_endpoint.is_some() {
            options.backend = Backend::Attach;
        }
        let unpaired = matches!(Pairing::load(home), Ok(None));
        let listens = options.backend == Backend::Extension || (options.backend == Backend::Auto && !unpaired);
        Self { options, home: home.clone(), bridge: listens.then(|| Bridge::open(home, port)), taken: Mutex::default() }
    }

    /// Waits for an extension to connect. False if this route has no use for one.
    pub async fn next_extension(&self) -> bool {
        let Some(bridge) = &self.bridge else { return false };
        bridge.next_link().await;
        lock(&self.taken).is_none_or(|taken| taken == Backend::Extension)
    }

    pub async fn connect(&self, guard: &Arc<Guard>) -> Result<Arc<dyn Browser>> {
        let taken = *lock(&self.taken);
        let backend = taken.unwrap_or(self.options.backend);
        if let (Some(bridge), Backend::Auto | Backend::Extension) = (&self.bridge, backend) {
            let patience = match (backend, taken) {
                (Backend::Auto, _) => AUTO_WAIT_FOR_EXTENSION,
                (_, None) => FIRST_WAIT_FOR_EXTENSION,
                _ => WAIT_FOR_EXTENSION,
            };
            let link = bridge.link(patience).await;
            // Someone who has used the extension expects their logins, not a browser without them.
            if link.is_ok() || backend == Backend::Extension || bridge.last_browser().is_some() {
                *lock(&self.taken) = Some(Backend::Extension);
                return Ok(ExtensionBrowser::start(link?, Lookout::new(guard, Profile::WithLogins)));
            }
        }
        if backend == Backend::Attach {
            return Ok(Direct::start(
                attach::attach(&self.options, &self.home).await?,
                guard,
                Profile::WithLogins,
                None,
            )
            .await?);
        }
        *lock(&self.taken) = Some(Backend::Isolated);
        let (connection, process) = launch::launch(&self.options)?;
        let profile = if self.options.profile.is_some() { Profile::WithLogins } else { Profile::Throwaway };
        Ok(Direct::start(connection, guard, profile, Some(process)).await?)
    }
}
