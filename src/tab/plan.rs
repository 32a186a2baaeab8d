//! Settling several acts with the guard at once, so that a call raises one prompt at most.

use super::Visit;
use super::frame::Frame;
use super::locate::{Located, Target};
use crate::error::Result;
use crate::guard::Wish;
use crate::util::shorten;

/// An act that a call is going to make.
#[derive(Clone)]
pub struct Plan {
    pub wish: Wish,
    pub verb: &'static str,
    pub target: Option<Target>,
    pub payload: Option<String>,
}

impl Plan {
    pub fn act(verb: &'static str, target: Option<&Target>) -> Self {
        Self { wish: Wish::Act, verb, target: target.cloned(), payload: None }
    }

    pub fn giving(self, payload: &str) -> Self {
        Self { payload: Some(payload.to_owned()), ..self }
    }
}

/// A prompt shows what would be typed into the element on this line, unless it is a credential.
pub fn payload(text: &str, line: &str) -> String {
    let is_credential = line
        .rsplit_once('"')
        .map_or(line, |(_, states)| states)
        .split(' ')
        .any(|state| state == "[hasValue]" || state == "[empty]");
    if is_credential { "a hidden value".into() } else { format!("{:?}", shorten(text, 300)) }
}

impl Visit<'_> {
    pub async fn approve_plans(&self, plans: &[Plan]) -> Result<()> {
        let top = self.top().await?;
        let mut deeds = Vec::new();
        for plan in plans {
            // What is not on the page yet is judged again when its turn comes.
            let located = match &plan.target {
                Some(target) => self.locate_from(top.clone(), target).await.ok(),
                None => None,
            };
            deeds.push((located, plan.clone()));
        }
        self.approve_located(&top, deeds).await
    }

    pub(super) async fn approve_located(&self, top: &Frame, deeds: Vec<(Option<Located>, Plan)>) -> Result<()> {
        let wishes =
            deeds.iter().map(|(located, plan)| (&*located.as_ref().map_or(top, Located::frame).permit, plan.wish));
        let wishes: Vec<_> = wishes.collect();
        if !self.setting.ticket.would_ask(&wishes)? {
            return Ok(());
        }
        let mut words = Vec::new();
        for (located, plan) in &deeds {
            let line = match (located, &plan.target) {
                (Some(located), _) => self.described(located).await?,
                (None, Some(_)) => "an element that is not on the page yet".to_owned(),
                (None, None) => "in the page".to_owned(),
            };
            let given = plan.payload.as_ref().map(|text| format!(": {}", payload(text, &line)));
            words.push(format!("{} {line}{}", plan.verb, given.unwrap_or_default()));
        }
        self.setting.ticket.approve(&wishes, &words.join("; ")).await
    }
}
