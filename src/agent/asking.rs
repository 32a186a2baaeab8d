//! The ways to reach the user, in order: their MCP host, the extension's window, a system dialog.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;

use super::Clock;
use crate::browsers::Browser;
use crate::dialog;
use crate::guard::{Asked, Asker, Choice, Decision, Guard, PROMPT_LIFETIME, Question};

const CHOICES: [(&str, Decision); 4] = [
    ("No", Decision::No),
    ("Allow once", Decision::Once),
    ("Allow for an hour", Decision::Hour),
    ("Always allow", Decision::Always),
];

pub struct Channels<'a> {
    pub host: &'a dyn Asker,
    pub browser: Option<&'a Arc<dyn Browser>>,
    pub guard: &'a Guard,
    pub clock: &'a Clock,
}

impl Asker for Channels<'_> {
    fn ask(&self, question: &Question) -> Asked {
        let in_host = match self.host.ask(question) {
            Asked::Open(in_host) => in_host,
            settled => return settled,
        };
        let (browser, screen, question) = (self.browser.cloned(), self.guard.screen(), question.clone());
        let anywhere = async move {
            if let Some(choice) = in_host.await {
                return Some(choice);
            }
            let _showing = screen.lock().await;
            if let Some(browser) = browser
                && let Some(choice) = browser.ask(&question).await
            {
                return Some(choice);
            }
            let chosen = dialog::choose(&question.text(), &CHOICES.map(|(label, _)| label), PROMPT_LIFETIME).await?;
            Some(Choice { decision: CHOICES[chosen].1, any_site: false })
        };
        Asked::Open(anywhere.boxed())
    }

    fn allow_time(&self, time: Duration) {
        self.clock.extend(time);
    }
}
