//! What a route may ask the guard between calls: whether a navigation that it has caught may go on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::approval::NeedKind;
use super::{Guard, Rules, flow};
use crate::error::{Result, fail};
use crate::policy::{Address, Level, Profile};
use crate::util::lock;

/// Outlasts the pages that count down before they redirect.
const REDIRECTS_WITHIN: Duration = Duration::from_secs(20);

/// Where the last thing that the agent did in a tab may lead.
#[derive(Clone, Debug)]
pub struct Leash {
    /// The URL that the model composed after a private read, if that was it.
    composed: Option<String>,
    /// The origins that this call was allowed to send to.
    origins: Vec<String>,
    since: Instant,
}

impl Leash {
    pub(super) fn new(composed: Option<String>, origins: Vec<String>) -> Self {
        Self { composed, origins, since: Instant::now() }
    }

    /// Whether every redirect has to be caught.
    pub fn is_short(&self) -> bool {
        self.composed.is_some() && self.since.elapsed() < REDIRECTS_WITHIN
    }

    /// A site's own move to https or to `www` is no new destination.
    fn reaches(&self, origin: &str) -> bool {
        let bare = |origin: &str| origin.replacen("https://", "http://", 1).replacen("://www.", "://", 1);
        self.origins.iter().any(|allowed| bare(allowed) == bare(origin))
    }
}

#[derive(Clone)]
pub struct Lookout {
    guard: Arc<Guard>,
    profile: Profile,
}

impl Lookout {
    pub fn new(guard: &Arc<Guard>, profile: Profile) -> Self {
        Self { guard: guard.clone(), profile }
    }

    pub fn rules(&self) -> Arc<Rules> {
        self.guard.rules()
    }

    /// Judges the request for a tab's next top document, or a redirect of it, before it is sent.
    pub fn judge_navigation(&self, from: &str, to: &str, leash: Option<&Leash>) -> Result<()> {
        let Some(address) = Address::of_page(to) else { return Ok(()) };
        let verdict = self.rules().decide(&address, self.profile);
        // Single sign-on passes through hosts that nobody thought of listing. Landing there shows nothing.
        if verdict.level == Level::Deny && verdict.rule != "default" {
            fail!(
                Denied,
                "The way led to a page that the policy denies (rule `{}`), and it was not opened.",
                verdict.rule
            );
        }
        let origin = address.origin();
        let composed = leash.filter(|leash| leash.is_short()).and_then(|leash| leash.composed.as_ref());
        let is_reflection =
            Address::of_page(from).is_some_and(|page| lock(&self.guard.flow).is_reflection(&page.origin(), &address));
        if (composed.is_none() && !is_reflection) || leash.is_some_and(|leash| leash.reaches(&origin)) {
            return Ok(());
        }
        if flow::needs(NeedKind::Flow, &self.guard.sources(), &origin)
            .iter()
            .all(|need| lock(&self.guard.grants).cover(need))
        {
            return Ok(());
        }
        let advice = match composed {
            Some(url) => {
                lock(&self.guard.flow).note_detour(url, origin.clone());
                "Repeat the call, and they will be asked."
            }
            None => "Open it with browser_navigate, and they will be asked.",
        };
        fail!(
            ApprovalRequired,
            "The way led on to {origin}, and was stopped: after a private page, the user has to approve that. {advice}"
        )
    }

    /// For the extension's popup.
    pub fn describe(&self, url: &str) -> Value {
        self.guard.reload();
        let verdict = Address::of_page(url)
            .filter(|address| !address.is_blank())
            .map(|address| self.rules().decide(&address, self.profile));
        let site = verdict.map(|it| json!({"level": it.level, "rule": it.rule, "private": it.private, "locked": it.locked, "getOnly": it.get_only}));
        json!({"url": url, "site": site, "caller": *lock(&self.guard.caller), "reads": self.guard.sources()})
    }

    pub fn forget_reads(&self) {
        self.guard.reads.clear(&lock(&self.guard.caller));
    }
}
