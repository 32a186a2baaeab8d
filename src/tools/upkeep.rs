//! Tools that concern the browsers themselves, and no page.

use schemars::JsonSchema;
use serde::Deserialize;

use super::declare::{Effect, Tool};
use crate::agent::Agent;
use crate::browsers::Backend;
use crate::error::{Result, fail};
use crate::guard::{Access, Ticket};
use crate::reply::Reply;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum SessionAction {
    #[default]
    Status,
    SetDefault,
    StopDriver,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Session {
    #[serde(default)]
    action: SessionAction,
    backend: Option<Backend>,
}

impl Tool for Session {
    const NAME: &str = "session";
    const ABOUT: &str = "Show the backends, choose the one that calls use, or stop the isolated browser.";
    const ACCESS: Access = Access::Read;
    const EFFECT: Effect = Effect::Destructive;
    const USES_BROWSER: bool = false;

    async fn run_alone(&self, agent: &Agent, ticket: &Ticket<'_>) -> Result<Reply> {
        match (&self.action, self.backend) {
            (SessionAction::Status, _) => Ok(agent.status()),
            (SessionAction::SetDefault, Some(backend)) => agent.set_default(backend, ticket).await,
            (SessionAction::SetDefault, None) => fail!(BadArgument, "set_default needs `backend`."),
            (SessionAction::StopDriver, _) => Ok(agent.stop_driver().await),
        }
    }
}
