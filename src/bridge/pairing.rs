//! The key that the server and its extension share.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, fail};
use crate::home::{self, Home};
use crate::util::random_hex;

const VERSION: u32 = 1;
const KEY_BYTES: usize = 32;

#[derive(Serialize, Deserialize)]
pub struct Pairing {
    version: u32,
    key: String,
}

impl Pairing {
    pub fn path(home: &Home) -> PathBuf {
        home.state.join("pairing.json")
    }

    /// None until `valetkey extension` has run.
    pub fn load(home: &Home) -> Result<Option<Self>> {
        let path = Self::path(home);
        let bytes = match fs::read(&path) {
            Ok(bytes) => bytes,
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            Err(cause) => return Err(Error::file(&path, &cause)),
        };
        match serde_json::from_slice::<Self>(&bytes) {
            Ok(pairing) if pairing.version == VERSION && pairing.key().len() == KEY_BYTES => Ok(Some(pairing)),
            _ => fail!(
                FileError,
                "{} is damaged or from a newer valetkey. Delete it and run `valetkey extension`.",
                path.display()
            ),
        }
    }

    pub(super) fn load_or_create(home: &Home) -> Result<Self> {
        if let Some(pairing) = Self::load(home)? {
            return Ok(pairing);
        }
        let path = Self::path(home);
        let create = || -> io::Result<()> {
            fs::create_dir_all(&home.state)?;
            let fresh = serde_json::to_vec(&Self { version: VERSION, key: random_hex(KEY_BYTES) })?;
            // If another process got there first, its key stands.
            match home::draft(&home.state, &fresh)?.persist_noclobber(&path) {
                Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => Err(lost.error),
                _ => Ok(()),
            }
        };
        create().map_err(|cause| Error::file(&path, &cause))?;
        Self::load(home)?.ok_or_else(|| Error::file(&path, &ErrorKind::NotFound.into()))
    }

    /// The extension's copy, which also says where to find the server.
    pub(super) fn for_extension(&self, port: u16) -> String {
        serde_json::json!({"version": VERSION, "key": self.key, "port": port}).to_string()
    }

    pub fn key(&self) -> Vec<u8> {
        hex::decode(&self.key).unwrap_or_default()
    }
}
