//! From what the agent named to an element in a frame, and leave to act on it.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Visit;
use super::frame::Frame;
use super::look::Looking;
use crate::error::{Code, Error, Result, fail};
use crate::outline::{Line, Mark, PageText, Ref, Traits};
use crate::policy::Address;

const LONGEST_SELECTOR: usize = 4096;

// A ref or a CSS selector.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Target(String);

impl Target {
    pub(super) fn reference(&self) -> Option<Ref> {
        Ref::parse(&self.0)
    }
}

#[derive(Clone)]
pub struct Located {
    /// From the top down to the element's own.
    pub frames: Vec<Frame>,
    pub reference: Ref,
    own_mark: Option<u32>,
    context_mark: Option<u32>,
}

impl Located {
    pub(super) fn new(frames: Vec<Frame>, reference: Ref, mark: Mark) -> Self {
        // A heading or landmark that only has a ref to be opened by carries no mark.
        let marked = mark != Mark::default();
        Self { frames, reference, own_mark: marked.then_some(mark.own), context_mark: marked.then_some(mark.context) }
    }

    pub fn frame(&self) -> &Frame {
        &self.frames[self.frames.len() - 1]
    }

    /// The element as the page script takes it.
    pub fn spec(&self) -> Value {
        json!({"ref": self.reference.0, "own": self.own_mark, "context": self.context_mark})
    }

    /// For after the call's own acts may have changed the element's row.
    pub fn ignoring_context(self) -> Self {
        Self { context_mark: None, ..self }
    }

    /// For reading back what an act did to the element.
    pub fn unmarked(&self) -> Value {
        json!({"ref": self.reference.0})
    }
}

impl Visit<'_> {
    pub(super) async fn locate(&self, target: &Target) -> Result<Located> {
        self.locate_from(self.top().await?, target).await
    }

    pub(super) async fn locate_from(&self, top: Frame, Target(target): &Target) -> Result<Located> {
        let Some(reference) = Ref::parse(target) else { return self.select(top, target).await };
        let (issued, home, mark) = {
            let memory = self.memory();
            (memory.was_issued(reference), memory.home_of(reference), memory.shown.get(&reference).copied())
        };
        let stale = || Error::new(Code::StaleRef, format!("{reference} belongs to an earlier page. Nothing was done."));
        if issued && home.is_none() {
            return Err(stale());
        }
        let (Some((document, path)), Some(mark), true) = (home, mark, issued) else {
            fail!(
                UnknownRef,
                "{reference} has not been shown in tab {}. Take a snapshot and use a ref from it.",
                self.tab.id
            );
        };
        match self.descend(top, &path).await {
            Ok(frames) if frames[path.len()].permit.document() == document => Ok(Located::new(frames, reference, mark)),
            Err(error) if !matches!(error.code, Code::PageChanged | Code::PageUnreachable | Code::BrowserError) => {
                Err(error)
            }
            _ => Err(stale()),
        }
    }

    async fn select(&self, top: Frame, selector: &str) -> Result<Located> {
        if selector.len() > LONGEST_SELECTOR {
            fail!(LimitExceeded, "A selector may be {LONGEST_SELECTOR} bytes long at most.");
        }
        let mut matches = Vec::new();
        // Looking finds the frames and closed roots that have come since the last look.
        if !top.pulse.document.is_empty()
            && self.call::<Vec<Line>>(&top, "select", json!({"selector": selector})).await?.is_empty()
        {
            self.look(&top, Looking::whole()).await?;
        }
        let paths = self.memory().frame_paths();
        for path in paths {
            let Ok(frames) = self.descend(top.clone(), &path).await else { continue };
            let lines: Vec<Line> = self.call(&frames[path.len()], "select", json!({"selector": selector})).await?;
            matches.extend(lines.into_iter().map(|line| (frames.clone(), line)));
        }
        match matches.as_slice() {
            [] => fail!(NotFound, "Nothing matches that selector. Take a snapshot and use a ref."),
            [(frames, line)] => Ok(Located::new(frames.clone(), line.reference.unwrap_or(Ref(0)), line.mark)),
            _ => {
                let lines = matches.into_iter().map(|(_, line)| line.with(Traits::PINNED)).collect();
                let error =
                    Error::new(Code::AmbiguousTarget, "That selector matches several elements. Use the ref of one.");
                Err(error.with_page(PageText::new(top.permit.url(), lines)))
            }
        }
    }

    /// Tells the guard of the page's links, before it is left for `address`.
    pub async fn vouch_for(&self, address: &Address) -> Result<()> {
        let pulse = self.top_pulse(json!({})).await?;
        // Leaving a page must not raise a prompt to read it.
        if !self.setting.ticket.may_quote(&pulse.url) {
            return Ok(());
        }
        let top = self.judge_top(pulse).await?;
        let paths = self.memory().frame_paths();
        for path in paths {
            let Ok(frames) = self.descend(top.clone(), &path).await else { continue };
            let links: Vec<String> =
                self.call(&frames[path.len()], "links", json!({"wanted": address.as_str()})).await?;
            for link in links.iter().filter_map(|url| Address::of_page(url)) {
                self.setting.ticket.note_link(&frames[path.len()].permit, &link);
            }
        }
        Ok(())
    }

    /// The agent's own act is no surprise to it, so the element may be used again as it now is.
    pub(super) async fn refresh_mark(&self, located: &Located) {
        if let Ok(line) = self.call::<Line>(located.frame(), "check", json!({"target": located.unmarked()})).await {
            self.memory().shown.entry(located.reference).and_modify(|mark| *mark = line.mark);
        }
    }
}
