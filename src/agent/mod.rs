//! One agent: its guard, its browser, its tabs, and the replies of its that were cut.

mod asking;
mod call;
mod dialog;
mod tabs;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::timeout;

pub use asking::Channels;
pub use call::{Call, Clock, TabChoice};

use crate::browsers::{Browser, Options, Route};
use crate::config::{Config, DEFAULT_PORT};
use crate::error::{Result, fail};
use crate::guard::{Guard, Owner};
use crate::home::Home;
use crate::outline::PageText;
use crate::policy::Profile;
use crate::tab::{Roster, Tab};
use crate::util::lock;

const TIME_TO_CONNECT: Duration = Duration::from_secs(22);
const MOST_CURSORS: usize = 4;

/// What a cut reply left out.
#[derive(Clone)]
struct Rest {
    cursor: String,
    page: PageText,
    tab: Option<Arc<Tab>>,
    /// Of the rules under which it was read.
    generation: u64,
}

pub struct Agent {
    /// A broken config leaves no guard, and so no permit for anything.
    guard: Result<Arc<Guard>>,
    route: Route,
    browser: Mutex<Option<Arc<dyn Browser>>>,
    connecting: tokio::sync::Mutex<()>,
    roster: Mutex<Roster>,
    /// Told with the next reply.
    news: Mutex<Option<String>>,
    rests: Mutex<VecDeque<Rest>>,
}

impl Agent {
    pub fn new(home: &Home, config: Result<Config>, mut options: Options) -> Self {
        if config.is_err() {
            // Nothing is going to be allowed, so no port is taken from another server.
            options.backend = crate::browsers::Backend::Isolated;
        }
        let route = Route::new(options, home, config.as_ref().map_or(DEFAULT_PORT, |config| config.port));
        let (browser, connecting, roster, news, rests) = Default::default();
        let guard = config.map(|config| Arc::new(Guard::new(home, config))).map_err(|mut error| {
            error.message += " Nothing is allowed until then, and valetkey has to be restarted.";
            error
        });
        Self { guard, route, browser, connecting, roster, news, rests }
    }

    pub fn guard(&self) -> Result<&Arc<Guard>> {
        self.guard.as_ref().map_err(Clone::clone)
    }

    /// Connects on first use, and again after the browser has gone.
    pub async fn browser(&self) -> Result<Arc<dyn Browser>> {
        let _one_at_a_time = self.connecting.lock().await;
        let known = lock(&self.browser).clone();
        if let Some(browser) = known.as_ref().filter(|browser| browser.is_connected()) {
            return Ok(browser.clone());
        }
        if let Some(gone) = &known {
            gone.shut_down().await;
        }
        let connect = async {
            let browser = self.route.connect(self.guard()?).await?;
            if known.is_some() {
                let open = browser.tabs().await?;
                lock(&self.roster).keep_only(&open);
            }
            Ok(browser)
        };
        let Ok(browser): std::result::Result<Result<_>, _> = timeout(TIME_TO_CONNECT, connect).await else {
            fail!(
                Timeout,
                "The browser did not answer in {} s. If it shows a prompt, the user has to allow the connection.",
                TIME_TO_CONNECT.as_secs()
            );
        };
        let browser = browser?;
        let identity = browser.identity();
        let logins = match (identity.profile, identity.launched) {
            (Profile::Throwaway, _) => "without the user's logins",
            (Profile::WithLogins, true) => "with the logins of its --profile",
            (Profile::WithLogins, false) => "with the user's logins",
        };
        let is_told = lock(&self.news).is_none();
        let opening = if known.is_some() && is_told { "The browser was lost; now using" } else { "Using" };
        *lock(&self.news) = Some(format!("{opening} {}, {logins}.", identity.name));
        *lock(&self.browser) = Some(browser.clone());
        Ok(browser)
    }

    pub fn take_news(&self) -> Option<String> {
        lock(&self.news).take()
    }

    /// Keeps the extension connected between calls too, so that its popup knows of the agent.
    pub async fn attend_extension(&self) {
        while self.route.next_extension().await {
            self.browser().await.ok();
        }
    }

    /// Makes the tabs that the user has handed over the agent's own.
    pub fn take_handed_tabs(&self, browser: &dyn Browser) {
        for key in browser.take_handed() {
            let mut roster = lock(&self.roster);
            let id = roster.enrol(&key, Owner::Agent).id;
            let is_first = roster.current().is_none_or(|current| current.owner == Owner::User);
            if is_first {
                roster.select(id);
            }
            let handed =
                format!("The user has handed you tab {id}{}.", if is_first { ", which is now current" } else { "" });
            let mut news = lock(&self.news);
            *news = Some(news.take().into_iter().chain([handed]).collect::<Vec<_>>().join(" "));
        }
    }

    pub fn keep_rest(&self, cursor: String, page: PageText, tab: Option<Arc<Tab>>) {
        let generation = self.guard().map_or(0, |guard| guard.rules().generation);
        let mut rests = lock(&self.rests);
        rests.push_front(Rest { cursor, page, tab, generation });
        rests.truncate(MOST_CURSORS);
    }

    /// Keeps lines that a reply leaves out of its own accord, and returns their cursor.
    fn put_aside(&self, page: PageText) -> String {
        let cursor = crate::reply::new_cursor();
        self.keep_rest(cursor.clone(), page, None);
        cursor
    }

    fn rest(&self, cursor: &str) -> Result<Rest> {
        match lock(&self.rests).iter().find(|rest| rest.cursor == cursor) {
            Some(rest) => Ok(rest.clone()),
            None => fail!(
                BadArgument,
                "That `cursor` is unknown; only the last {MOST_CURSORS} are kept. Read the page again."
            ),
        }
    }

    pub async fn shut_down(&self) {
        self.guard.iter().for_each(|guard| guard.close_prompts());
        let browser = lock(&self.browser).take();
        if let Some(browser) = browser {
            browser.shut_down().await;
        }
    }
}
