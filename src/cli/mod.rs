//! The command line.

mod gate;

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Parser, Subcommand};

use crate::agent::Agent;
use crate::browsers::{Options, page_script};
use crate::config::Config;
use crate::error::{Code, Error, Result};
use crate::home::Home;
use crate::policy::{Address, Profile};
use crate::{bridge, mcp};

/// Lends an AI agent the browser you are logged in to, under one policy.
#[derive(Parser)]
#[command(name = "valetkey", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the MCP server on standard input and output
    Serve(Options),
    /// Write the browser extension, paired with this install, and print its folder
    Extension,
    /// Look at the policy
    #[command(subcommand)]
    Policy(PolicyCommand),
    /// Try the action gate
    #[command(subcommand)]
    Gate(gate::Command),
}

#[derive(Subcommand)]
enum PolicyCommand {
    /// Print a URL's level in your own browser, and the rule that decides it
    Check {
        url: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

/// Runs the command that the process was started with.
pub fn run() -> ExitCode {
    let Cli { command } = Cli::parse();
    let outcome = Home::locate().and_then(|home| match command {
        Command::Serve(options) => serve(&home, options),
        Command::Extension => {
            print(bridge::write_extension(&home, Config::load(&home)?.port, page_script())?.display())
        }
        Command::Policy(PolicyCommand::Check { url, json }) => check(&home, &url, json),
        Command::Gate(command) => gate::run(&home, command),
    });
    outcome.map_or_else(
        |error| {
            complain(&error);
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn complain(error: &Error) {
    writeln!(std::io::stderr(), "valetkey: {}: {}", error.code.name(), error.message.replace(char::is_control, " "))
        .ok();
}

fn print(line: impl std::fmt::Display) -> Result<()> {
    writeln!(std::io::stdout(), "{line}").map_err(|cause| Error::file("standard output".as_ref(), &cause))
}

fn serve(home: &Home, options: Options) -> Result<()> {
    let broken = |cause: std::io::Error| Error::new(Code::Internal, format!("The server could not start: {cause}."));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(broken)?;
    let outcome = runtime.block_on(async {
        // The server still starts, so that the agent can tell the user what is wrong.
        let agent = Arc::new(Agent::new(home, Config::load(home).inspect_err(complain), options));
        let outcome = mcp::serve(agent.clone()).await;
        agent.shut_down().await;
        outcome
    });
    // A blocked read of standard input would hold up an orderly shutdown for ever.
    runtime.shutdown_background();
    outcome.map_err(broken)
}

fn check(home: &Home, url: &str, json: bool) -> Result<()> {
    let verdict = Config::load(home)?.policy.decide(&Address::parse(url)?, Profile::WithLogins);
    if json {
        return print(serde_json::json!({"level": verdict.level, "rule": verdict.rule}));
    }
    let flags = [(verdict.locked, ", locked"), (verdict.private, ", private")]
        .map(|(set, flag)| if set { flag } else { "" })
        .concat();
    print(format_args!("{}{flags} (rule: {})", verdict.level.name(), verdict.rule.replace(char::is_control, " ")))
}
