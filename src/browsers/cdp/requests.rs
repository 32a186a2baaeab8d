//! Catching the requests for a tab's top document, so that the guard can stop them before they are sent.

use serde_json::{Value, json};

use super::{Target, text_of};
use crate::guard::{Leash, Owner};
use crate::util::lock;

/// Puts a page's leash back when a navigation away from it fails or is given up.
pub(super) struct PageStays<'a> {
    pub target: &'a Target,
    pub leash: Option<Leash>,
}

impl PageStays<'_> {
    pub fn dismiss(mut self) {
        self.leash = None;
    }
}

impl Drop for PageStays<'_> {
    fn drop(&mut self) {
        self.leash.take().into_iter().for_each(|leash| lock(&self.target.state).leash = Some(leash));
    }
}

impl Target {
    pub(super) fn catch_navigations(&self) {
        self.post("Fetch.enable", json!({"patterns": [{"resourceType": "Document"}]}));
    }

    /// Notes where what the agent is about to do may lead.
    pub(super) fn hold(&self, leash: &Leash) {
        if self.owner == Owner::User && leash.is_short() {
            self.catch_navigations();
        }
        let mut state = lock(&self.state);
        state.leash = Some(leash.after(state.leash.as_ref()));
    }

    pub(super) fn judge_request(&self, paused: &Value) {
        let leash = lock(&self.state).leash.clone();
        // In their own tab, the user goes where they like.
        let is_users = self.owner == Owner::User && !leash.as_ref().is_some_and(Leash::is_short);
        let (from, to) = (self.activity.borrow().url.clone(), text_of(&paused["request"]["url"]));
        let judged = paused["frameId"] == self.main_frame && !is_users;
        match judged.then(|| self.lookout.judge_navigation(&from, to, leash.as_ref())) {
            Some(Err(stop)) => {
                self.activity.send_modify(|activity| activity.stopped = Some(stop));
                // This reason leaves the page as it is, where the others show an error page.
                self.post("Fetch.failRequest", json!({"requestId": paused["requestId"], "errorReason": "Aborted"}));
            }
            _ => self.post("Fetch.continueRequest", json!({"requestId": paused["requestId"]})),
        }
        if is_users {
            self.post("Fetch.disable", json!({}));
        }
    }

    /// What a site's service worker sends on belongs to no tab, and so meets no tab's rules.
    pub fn bypass_workers(&self) {
        let mut state = lock(&self.state);
        if !std::mem::replace(&mut state.bypasses_workers, true) {
            state.frame_sessions.values().chain([&self.session]).for_each(|session| self.bypass_workers_in(session));
        }
    }

    pub(super) fn bypass_workers_in(&self, session: &str) {
        self.connection.post(session, "Network.setBypassServiceWorker", json!({"bypass": true}));
    }
}
