//! The key that the server and its extension share, and the folder that carries it.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, fail};
use crate::home::{self, Home};
use crate::util::random_hex;

const VERSION: u32 = 1;
const KEY_BYTES: usize = 32;

/// Follows from the public `key` in the manifest.
pub const EXTENSION_ORIGIN: &str = "chrome-extension://fkknjniidgiaenggphpdpnmicigblpal";

macro_rules! extension_files {
    ($($name:literal),+) => { [$(($name, include_str!(concat!("../../extension/", $name)))),+] };
}

const CONTENT_SCRIPT: &str = include_str!("../../extension/content.js");
const FILES: &[(&str, &str)] = &extension_files!(
    "manifest.json",
    "worker.js",
    "link.js",
    "relay.js",
    "scripts.js",
    "tabs.js",
    "downloads.js",
    "check.js",
    "network.js",
    "oversight.js",
    "approvals.js",
    "ui/popup.html",
    "ui/popup.js",
    "ui/approval.html",
    "ui/approval.js",
    "ui/parts.js",
    "ui/style.css"
);

#[derive(Serialize, Deserialize)]
pub struct Pairing {
    version: u32,
    key: String,
}

impl Pairing {
    fn path(home: &Home) -> PathBuf {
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

    fn load_or_create(home: &Home) -> Result<Self> {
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

    pub fn key(&self) -> Vec<u8> {
        hex::decode(&self.key).unwrap_or_default()
    }
}

/// Writes the extension, paired with this install, and returns its folder.
pub fn write_extension(home: &Home, port: u16, page_script: &str) -> Result<PathBuf> {
    let pairing = Pairing::load_or_create(home)?;
    let folder = home.state.join("extension");
    let paired = serde_json::json!({"version": VERSION, "key": pairing.key, "port": port}).to_string();
    // As a function it is injected sooner than as a file, and keeps its order with the calls that follow.
    let page = format!("export function install() {{\n{page_script}{CONTENT_SCRIPT}}}\n");
    let write = |folder: &Path| -> io::Result<()> {
        home::create_private_folder(folder)?;
        home::create_private_folder(&folder.join("ui"))?;
        for (name, text) in FILES.iter().copied().chain([("page.js", &*page), ("pairing.json", &paired)]) {
            home::draft(folder, text.as_bytes())?.persist(folder.join(name))?;
        }
        Ok(())
    };
    write(&folder).map_err(|cause| Error::file(&folder, &cause))?;
    Ok(folder)
}
