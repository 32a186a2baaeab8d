//! Approvals that outlast a call. "Always" is a line in `grants.jsonl`; the rest is in memory.

use std::collections::{HashMap, HashSet};
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::TabId;
use super::approval::{Decision, Need, NeedKind};
use crate::error::{Error, Result};

const VERSION: u32 = 1;
const HOUR: Duration = Duration::from_secs(3600);

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    allow: NeedKind,
    origin: String,
    time: String,
}

pub struct Grants {
    file: PathBuf,
    /// By the wall clock, which keeps running while the machine sleeps.
    expiries: HashMap<(NeedKind, String), SystemTime>,
    opened: HashSet<String>,
    handed_tabs: HashMap<TabId, String>,
}

impl Grants {
    pub fn new(state_folder: &Path) -> Self {
        let file = state_folder.join("grants.jsonl");
        Self { file, expiries: HashMap::new(), opened: HashSet::new(), handed_tabs: HashMap::new() }
    }

    pub fn cover(&self, need: &Need) -> bool {
        let Need { kind, origin, tab, each_time } = need;
        !each_time
            && (tab.is_some_and(|tab| self.handed_tabs.get(&tab) == Some(origin))
                || (*kind == NeedKind::Open && self.opened.contains(origin))
                || self.expiries.get(&(*kind, origin.clone())).is_some_and(|expiry| SystemTime::now() < *expiry)
                || self.is_stored(need))
    }

    pub fn record(&mut self, need: &Need, decision: Decision) -> Result<()> {
        if need.each_time {
            return Ok(());
        }
        if need.kind == NeedKind::Open && decision == Decision::Once {
            self.opened.insert(need.origin.clone());
        }
        match (need.tab, decision) {
            // Only this tab was offered, however long the site is approved for.
            (Some(tab), _) => drop(self.handed_tabs.insert(tab, need.origin.clone())),
            (None, Decision::Hour) => {
                self.expiries.insert((need.kind, need.origin.clone()), SystemTime::now() + HOUR);
            }
            (None, Decision::Always) => self.store(need).map_err(|cause| Error::file(&self.file, &cause))?,
            (None, Decision::Once | Decision::No) => {}
        }
        Ok(())
    }

    /// A tab goes back to the user when it leaves the origin for which it was handed over.
    pub fn note_origin(&mut self, tab: TabId, origin: &str) {
        self.handed_tabs.retain(|handed, at| *handed != tab || at == origin);
    }

    /// Read each time, so that deleting a line takes effect at once. What cannot be read grants nothing.
    fn is_stored(&self, need: &Need) -> bool {
        let bytes = std::fs::read(&self.file).unwrap_or_default();
        let mut grants =
            bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Stored>(line).ok());
        grants.any(|grant| grant.version == VERSION && grant.allow == need.kind && grant.origin == need.origin)
    }

    fn store(&self, need: &Need) -> io::Result<()> {
        let time = jiff::ZonedDateTime::now().strftime("%Y-%m-%dT%H:%M:%S%:z").to_string();
        let line =
            serde_json::to_string(&Stored { version: VERSION, allow: need.kind, origin: need.origin.clone(), time })?;
        self.file.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let unfinished = std::fs::read(&self.file).is_ok_and(|bytes| bytes.last().is_some_and(|last| *last != b'\n'));
        let mut file = OpenOptions::new().create(true).append(true).mode(0o600).open(&self.file)?;
        // One appending write, so that the lines of several servers never mix.
        file.write_all(format!("{}{line}\n", if unfinished { "\n" } else { "" }).as_bytes())
    }
}
