//! What a tab asks of someone who is signing in.

use serde::Deserialize;
use serde_json::json;

use crate::error::Result;
use crate::policy::Address;
use crate::secrets::Kind;
use crate::tab::Visit;
use crate::tab::frame::Frame;

/// A field, and the button that sends it.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Slot {
    pub field: u32,
    pub is_filled: bool,
    pub button: Option<u32>,
    /// The button says no more than "Sign in" or "Next".
    pub is_plain: bool,
}

/// A control that leads to a login form.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Door {
    pub control: u32,
    /// As in "Sign in with …".
    pub is_provider: bool,
    pub url: String,
    pub label: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Challenge {
    Captcha,
    /// A captcha that only the page's words tell of.
    Puzzle,
    Passkey,
    Push,
}

impl Challenge {
    pub fn words(self) -> &'static str {
        match self {
            Self::Captcha | Self::Puzzle => "solve a captcha",
            Self::Passkey => "use a passkey or a security key",
            Self::Push => "approve a push prompt on another device",
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Scene {
    /// From the top down to the one that this is about.
    #[serde(skip)]
    pub frames: Vec<Frame>,
    name: Option<Slot>,
    password: Option<Slot>,
    code: Option<Slot>,
    pub doors: Vec<Door>,
    /// A button that says only "Continue".
    pub onward: Option<u32>,
    pub asks_consent: bool,
    pub challenge: Option<Challenge>,
    /// Differs when the page finds another fault, and is zero while it finds none.
    pub complaint: u64,
    /// The page says little but that something has failed.
    pub has_failed: bool,
}

impl Scene {
    pub fn slot(&self, kind: Kind) -> Option<Slot> {
        [self.name, self.password, self.code][kind as usize]
    }

    pub fn has_fields(&self) -> bool {
        self.name.or(self.password).or(self.code).is_some()
    }

    pub fn frame(&self) -> &Frame {
        &self.frames[self.frames.len() - 1]
    }

    pub fn address(&self) -> &Address {
        self.frame().permit.address()
    }
}

impl Visit<'_> {
    pub(in crate::tab) async fn scene_in(&self, frames: Vec<Frame>) -> Result<Scene> {
        let scene: Scene = self.call(&frames[frames.len() - 1], "loginScene", json!({})).await?;
        Ok(Scene { frames, ..scene })
    }

    /// That of the first frame with a field to fill, or else the top one's.
    pub(super) async fn scene(&self) -> Result<Scene> {
        let mut all = self.all_frames().await?.into_iter();
        let top = self.scene_in(all.next().unwrap_or_default()).await?;
        for frames in all.filter(|_| !top.has_fields()) {
            if let Some(inner) = self.scene_in(frames).await.ok().filter(Scene::has_fields) {
                return Ok(inner);
            }
        }
        Ok(top)
    }
}
