//! Script that the model wrote.

use std::time::Duration;

use serde_json::json;

use super::Visit;
use super::locate::Target;
use super::plan::{Plan, Verb};
use crate::browsers::Evaluation;
use crate::error::{Code, Error, Result, fail};
use crate::outline::PageText;
use crate::reply::Reply;

const PATIENCE_WITH_SCRIPT: Duration = Duration::from_secs(9);
const LONGEST_SCRIPT: usize = 1 << 20;

impl Visit<'_> {
    pub async fn evaluate(&self, function: &str, target: Option<&Target>) -> Result<Reply> {
        if function.len() > LONGEST_SCRIPT {
            fail!(LimitExceeded, "A script may be 1 MB long at most.");
        }
        let (frame, element) = match target {
            Some(target) => {
                let located = self.locate(target).await?;
                self.inspect(&located, located.spec()).await?;
                (located.frame().clone(), Some(located.reference))
            }
            None => (self.top().await?, None),
        };
        if frame.pulse.document.is_empty() {
            fail!(PageUnreachable, "The tab is blank. Open a page with browser_navigate.");
        }
        let permit = self.authorize_in(&frame, json!(null), &Plan::giving(Verb::Run, None, function)).await?.permit;
        self.setting.ticket.note_underway();
        let evaluation =
            match self.within(PATIENCE_WITH_SCRIPT, self.page.evaluate(&permit, &frame.key, function, element)).await {
                Err(error)
                    if error.code == Code::PageFrozen
                        && self.pulse(&frame.key, json!({}), Duration::from_millis(500)).await.is_ok() =>
                {
                    fail!(Timeout, "The script's promise did not settle in {} s.", PATIENCE_WITH_SCRIPT.as_secs())
                }
                evaluation => evaluation?,
            };
        let page = |text: &str| PageText::prose(permit.url(), text);
        match evaluation {
            Evaluation::Returned(None) => Ok(Reply::says("The script returned undefined.")),
            Evaluation::Returned(Some(value)) => {
                Ok(Reply::says("The script returned:").with_page(page(&value.to_string())))
            }
            Evaluation::Threw(cause) => {
                Err(Error::new(Code::ScriptError, "The script failed. `function` is like () => document.title.")
                    .with_page(page(&cause)))
            }
        }
    }
}
