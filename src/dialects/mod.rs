//! Other servers' names and flags, on our guard.

pub mod playwright_secure;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Dialect {
    /// Playwright MCP as a child, with saved logins
    PlaywrightSecureMcp,
}
