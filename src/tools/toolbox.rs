//! What a front door needs of a set of tools, be they ours or a dialect's.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Arguments, Declared, Effect, PREFIX, available, call};
use crate::agent::Agent;
use crate::error::Result;
use crate::guard::Asker;
use crate::reply::Rendered;

#[async_trait]
pub trait Toolbox: Send + Sync {
    /// Every request of a client begins with this.
    fn greet(&self, client: &str);
    /// As `tools/list` gives them.
    async fn list(&self) -> Result<Vec<Value>>;
    /// Dropping the future stops the call.
    async fn call(&self, name: &str, arguments: Arguments, asker: &dyn Asker) -> Rendered;
}

fn describe(tool: &Declared) -> Value {
    // The hints that are left out default to the cautious reading.
    let annotations = match tool.effect {
        Effect::None => json!({"readOnlyHint": true}),
        effect => json!({"readOnlyHint": false, "destructiveHint": effect == Effect::Destructive}),
    };
    let name = format!("{PREFIX}{}", tool.name);
    json!({"name": name, "description": tool.about, "inputSchema": tool.schema(), "annotations": annotations})
}

#[async_trait]
impl Toolbox for Agent {
    fn greet(&self, client: &str) {
        self.guard().into_iter().for_each(|guard| guard.greet(client));
    }

    async fn list(&self) -> Result<Vec<Value>> {
        Ok(available(self).map(describe).collect())
    }

    async fn call(&self, name: &str, arguments: Arguments, asker: &dyn Asker) -> Rendered {
        call(self, name, arguments, asker).await
    }
}
