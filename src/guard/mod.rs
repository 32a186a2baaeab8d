//! Decides and asks. It is the only maker of the [`Permit`] that every read and act demands.

mod approval;
mod files;
mod grants;
mod permit;
mod ticket;

use std::sync::Mutex;

pub use approval::{Answer, Asker, Decision, Question};
pub use files::{Files, Upload};
use grants::Grants;
pub use permit::{Access, Owner, Passage, Permit, Subject, TabId};
pub use ticket::{Ticket, Wish};

use crate::config::Config;
use crate::home::Home;

pub struct Guard {
    pub files: Files,
    config: Config,
    config_file: std::path::PathBuf,
    grants: Mutex<Grants>,
}

impl Guard {
    pub fn new(home: &Home, config: Config) -> Self {
        let grants = Mutex::new(Grants::new(&home.state));
        Self { files: Files::new(home, &config), config, config_file: home.config_file(), grants }
    }

    pub fn config(&self) -> &Config {
        &self.config
    }
}
