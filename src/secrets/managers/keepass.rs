//! A KeePass file, read directly and never written.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use keepass::db::{Entry, GroupRef};
use keepass::error::{DatabaseKeyError, DatabaseOpenError};
use keepass::{Database, DatabaseKey};

use super::Manager;
use super::master::{Master, NO_DIALOG, Screen};
use crate::error::{Error, Result, fail};
use crate::os;
use crate::secrets::item::{Field, Item, Kind, Site};
use crate::secrets::vault::{Sealed, Secret};
use crate::secrets::{Settings, totp};
use crate::util::lock;

const TIME_TO_OPEN: Duration = Duration::from_secs(20);
const LARGEST_FILE: u64 = 200 << 20;
const STANDARD_FIELDS: [&str; 6] = ["Title", "UserName", "Password", "URL", "Notes", "otp"];
/// How the names of the attributes begin that hold more URLs, code settings and passkeys.
const RESERVED: [&str; 7] = ["KP2A_URL", "TOTP ", "TimeOtp-", "HmacOtp-", "KPEX_", "KPH: ", "KeePassXC-Browser"];

pub struct KeePass {
    file: PathBuf,
    key_file: Option<PathBuf>,
    master: Master,
    /// Kept, so that a changed file is read without asking again.
    password: Mutex<Option<Sealed>>,
}

fn read(path: &Path) -> Result<Vec<u8>> {
    match fs::metadata(path) {
        Ok(file) if file.len() > LARGEST_FILE => fail!(LimitExceeded, "{} is larger than 200 MB.", path.display()),
        _ => fs::read(path).map_err(|cause| Error::file(path, &cause)),
    }
}

impl KeePass {
    pub fn new(settings: &Settings, screen: Screen) -> Option<Self> {
        let (file, key_file) = (settings.file.clone()?, settings.key_file.clone());
        Some(Self { file, key_file, master: Master::new(screen), password: Mutex::default() })
    }

    fn contents(&self) -> Result<(Vec<u8>, Option<Vec<u8>>)> {
        let bytes = read(&self.file)?;
        if Database::get_version(&mut &*bytes).is_err() {
            fail!(
                ManagerError,
                "{} is no KeePass database. The user has to check `file` under [secrets].",
                self.file.display()
            );
        }
        Ok((bytes, self.key_file.as_deref().map(read).transpose()?))
    }

    /// None if the key is wrong.
    async fn open(&self, password: Option<&Sealed>) -> Result<Option<Database>> {
        let ((bytes, key_file), password) = (self.contents()?, password.map(Sealed::open).transpose()?);
        let decrypt = move || {
            let key = password.iter().fold(DatabaseKey::new(), |key, password| key.with_password(password.expose()));
            let key = key_file.iter().try_fold(key, |key, bytes| key.with_keyfile(&mut &**bytes));
            let opened = key.map_err(Into::into).and_then(|key| Database::parse(&bytes, key));
            os::wipe_traces();
            opened
        };
        let name = self.file.display();
        match tokio::time::timeout(TIME_TO_OPEN, tokio::task::spawn_blocking(decrypt)).await {
            Ok(Ok(Ok(database))) => Ok(Some(database)),
            // Format 3 shows a wrong key by its padding.
            Ok(Ok(Err(
                DatabaseOpenError::Key(DatabaseKeyError::IncorrectKey) | DatabaseOpenError::Cryptography(_),
            ))) => Ok(None),
            Ok(Ok(Err(DatabaseOpenError::Key(_)))) => {
                fail!(WrongKey, "The key file of {name} cannot be read as one. The user has to check `key_file`.")
            }
            Ok(_) => fail!(
                ManagerError,
                "{name} is damaged, or of a format that valetkey cannot read. The user can save it anew in KeePassXC."
            ),
            Err(_) => fail!(
                Timeout,
                "{name} did not open in {} s. The user can lower its decryption time.",
                TIME_TO_OPEN.as_secs()
            ),
        }
    }

    async fn unlock(&self) -> Result<Database> {
        let known = lock(&self.password).clone();
        self.contents()?;
        if (known.is_some() || self.key_file.is_some())
            && let Some(database) = self.open(known.as_ref()).await?
        {
            return Ok(database);
        }
        let name = self.file.display().to_string();
        let password = match (self.master.ask(&name).await?, &self.key_file) {
            (Some(password), _) => password,
            (None, None) => fail!(VaultLocked, "{name} is locked, and {NO_DIALOG}."),
            (None, Some(key_file)) => fail!(
                WrongKey,
                "The key file {} alone does not unlock {name}. It is the wrong key, or the database has a password too, and {NO_DIALOG}.",
                key_file.display()
            ),
        };
        let Some(database) = self.open(Some(&password)).await? else {
            let or = if self.key_file.is_some() { ", or the key file," } else { "" };
            fail!(
                WrongKey,
                "The master password that the user gave{or} is wrong for {name}. Tell them; the next call asks again."
            );
        };
        *lock(&self.password) = Some(password);
        Ok(database)
    }
}

/// A cloned entry holds `{REF:P@I:its original's id}` in the place of a value.
fn value(database: &Database, entry: &Entry, name: &str) -> Option<String> {
    let own = entry.get(name)?;
    let Some((wanted, id)) = own.strip_prefix("{REF:").and_then(|rest| rest.strip_suffix('}')?.split_once("@I:"))
    else {
        return Some(own.to_owned());
    };
    let name = [("U", "UserName"), ("P", "Password"), ("A", "URL")].into_iter().find(|(code, _)| *code == wanted)?.1;
    let original = database.iter_all_entries().find(|other| id_of(other).eq_ignore_ascii_case(id))?;
    original.get(name).map(Into::into)
}

fn id_of(entry: &Entry) -> String {
    entry.id().uuid().simple().to_string()
}

/// KeePassXC's own attribute, its older pair, or KeePass's, as one address.
fn seed_of(entry: &Entry) -> Option<String> {
    if let Some(address) = entry.get("otp") {
        return Some(address.to_owned());
    }
    let seed = entry.get("TOTP Seed").or(entry.get("TimeOtp-Secret-Base32"))?;
    let older = entry.get("TOTP Settings").and_then(|settings| settings.split_once(';'));
    let period = older.map(|it| it.0).or(entry.get("TimeOtp-Period")).unwrap_or("30");
    let digits = older.map(|it| it.1).or(entry.get("TimeOtp-Length")).unwrap_or("6");
    let algorithm = entry.get("TimeOtp-Algorithm").unwrap_or("SHA1").replace("HMAC", "").replace('-', "");
    let given = [("secret", seed), ("period", period), ("digits", digits), ("algorithm", &algorithm)];
    url::Url::parse_with_params("otpauth://totp/", given).ok().map(Into::into)
}

fn item_of(database: &Database, entry: &Entry, vault: &str) -> Result<Item> {
    let value = |name: &str| value(database, entry, name);
    let mut fields = vec![
        Field::new("username", Kind::Name, value("UserName").as_deref())?,
        Field::new("password", Kind::Password, value("Password").as_deref())?,
    ];
    fields.extend(seed_of(entry).map(|seed| Field::new("otp", Kind::Code, Some(&seed))).transpose()?);
    let mut names: Vec<&str> = entry.fields.keys().map(String::as_str).collect();
    names.sort_unstable();
    for name in
        names.iter().filter(|name| !STANDARD_FIELDS.contains(name) && !RESERVED.iter().any(|it| name.starts_with(it)))
    {
        let kind = if entry.fields[*name].is_protected() { Kind::Password } else { Kind::Name };
        fields.push(Field { purpose: None, ..Field::new(name, kind, value(name).as_deref())? });
    }
    let urls = names.iter().filter(|name| **name == "URL" || name.starts_with("KP2A_URL"));
    Ok(Item {
        id: id_of(entry),
        title: entry.get_title().unwrap_or_default().to_owned(),
        vault: vault.to_owned(),
        tags: entry.tags.clone(),
        sites: urls.filter_map(|name| Site::parse(&value(name)?)).collect(),
        fields: Some(fields),
        ..Item::default()
    })
}

fn gather(group: &GroupRef, vault: &str, items: &mut Vec<Item>) -> Result<()> {
    if group.database().recycle_bin().is_some_and(|bin| bin.id() == group.id()) {
        return Ok(());
    }
    for entry in group.entries() {
        items.push(item_of(group.database(), &entry, vault)?);
    }
    group.groups().try_for_each(|inner| gather(&inner, vault, items))
}

#[async_trait]
impl Manager for KeePass {
    async fn logins(&self) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        gather(&self.unlock().await?.root(), &self.file.file_stem().unwrap_or_default().to_string_lossy(), &mut items)?;
        Ok(items)
    }

    async fn code(&self, _: &Item, field: &Field) -> Result<Secret> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        match field.value.as_ref().map(Sealed::open).transpose()?.and_then(|seed| totp::code_at(&seed, now)) {
            Some(code) => Ok(code),
            None => fail!(
                NoSuchField,
                "That login's one-time code is not a TOTP of 6 to 9 digits. Ask the user for the code."
            ),
        }
    }

    fn changed(&self) -> Option<SystemTime> {
        fs::metadata(&self.file).and_then(|file| file.modified()).ok()
    }

    async fn examine(&self) -> Result<String> {
        self.contents()?;
        if self.key_file.is_none() && crate::dialog::program().is_none() {
            fail!(
                VaultLocked,
                "{} has no key file, and no dialog can ask for its master password. Install zenity or kdialog, and pass DISPLAY on.",
                self.file.display()
            );
        }
        Ok(format!("KeePass, from {}.", self.file.display()))
    }
}
