//! Asking the user. The channel is the caller's; the wording and the meaning are the guard's.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::TabId;
use crate::util::shorten;

/// One reason to ask.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Need {
    pub kind: NeedKind,
    pub origin: String,
    /// For [`NeedKind::Tab`].
    pub tab: Option<TabId>,
    /// No answer outlasts the call.
    pub each_time: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NeedKind {
    Open,
    Act,
    Script,
    /// Acts and script at once, which is how a loopback address is approved.
    Develop,
    Tab,
    Upload,
}

impl Need {
    pub fn wish(&self) -> String {
        let origin = &self.origin;
        match self.kind {
            NeedKind::Open => format!("read {origin}, which is marked private"),
            NeedKind::Act => format!("click and type on {origin}"),
            NeedKind::Script => format!("run its own script on {origin}, which can do all that you can there"),
            NeedKind::Develop => format!("click, type and run its own script on {origin}"),
            NeedKind::Tab => format!("take over a tab of yours for as long as it stays on {origin}"),
            NeedKind::Upload => format!("upload files to {origin}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Once,
    Hour,
    Always,
    No,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Question {
    pub text: String,
    /// An answer holds only for the document that it was asked about.
    document: String,
}

impl Question {
    pub(super) fn new(needs: &[Need], deed: &str, document: &str) -> Self {
        let wishes: String = needs.iter().map(|need| format!("- {}\n", need.wish())).collect();
        // A page wrote part of the deed, and must not be able to add lines of its own.
        let unprintable =
            |sign: char| sign.is_control() || matches!(sign, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let deed = shorten(deed, 1500).replace(unprintable, " ");
        let scope = if needs.iter().any(|need| need.each_time) {
            "Whichever you choose, you will be asked again next time."
        } else if needs.iter().any(|need| need.kind == NeedKind::Open) {
            "once: until the agent stops, for reading. hour: this site for an hour. always: this site from now on."
        } else {
            "once: this call. hour: this site for an hour. always: this site from now on."
        };
        Self { text: format!("The agent wants to:\n{wishes}Now: {deed}\n{scope}"), document: document.to_owned() }
    }
}

pub enum Answer {
    Decided(Decision),
    /// The question goes out with the reply, and the call will come again with its answer.
    Deferred,
    NobodyToAsk,
}

#[async_trait]
pub trait Asker: Send + Sync {
    async fn ask(&self, question: &Question) -> Answer;
}
