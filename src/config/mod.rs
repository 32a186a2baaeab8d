//! `config.toml`. A missing file means the defaults; a broken one is an error, never a default.

mod file;

use std::io::{ErrorKind, Read};
use std::path::PathBuf;

use serde::Deserialize;

use crate::error::{Code, Error, Result};
use crate::home::Home;
use crate::policy::{MyTabs, Policy};

const LARGEST_FILE: u64 = 1 << 20;
pub const DEFAULT_PORT: u16 = 17654;

/// Tools are switched on and off by group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    Read,
    Act,
    Script,
    Record,
    Library,
    Secrets,
    Network,
    Codes,
}

pub struct Config {
    pub policy: Policy,
    pub my_tabs: MyTabs,
    pub groups_off: Vec<Group>,
    pub upload_folders: Vec<PathBuf>,
    pub download_folder: PathBuf,
    pub port: u16,
    pub gate: crate::gate::Settings,
}

impl Config {
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.config_file();
        let broken = |problem: String| {
            let advice = "Nothing is allowed until the user mends the file and restarts valetkey.";
            Error::new(Code::BadConfig, format!("{}{problem}. {advice}", path.display()))
        };
        let mut bytes = Vec::new();
        match std::fs::File::open(&path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)) {
            Ok(size) if size as u64 > LARGEST_FILE => return Err(broken(": the file is larger than 1 MB".into())),
            Ok(_) => {}
            // A link to nowhere is a config that has gone missing, not the absence of one.
            Err(cause) if cause.kind() == ErrorKind::NotFound && !path.is_symlink() => {}
            Err(cause) => return Err(broken(format!(": {cause}"))),
        }
        let text =
            String::from_utf8(bytes).map_err(|_| broken(": the file is not UTF-8 text; save it as UTF-8".into()))?;
        file::parse(&text, home).map_err(|fault| broken(fault.describe(&text)))
    }
}
