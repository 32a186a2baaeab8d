//! How far a sign-in has got, and what follows from what the page shows now. It does no I/O.

use std::time::Duration;

use tokio::time::Instant;

use super::scene::{Challenge, Door, Scene, Slot};
use crate::guard::TabId;
use crate::secrets::{Item, Kind};

/// A form that shows no answer for this long after it was sent has not been accepted.
const PATIENCE_WITH_A_FORM: Duration = Duration::from_secs(6);
/// A page between two steps can show nothing to fill in for a moment; a provider's, for longer.
const BETWEEN_STEPS: Duration = Duration::from_millis(500);
const ON_THE_WAY_BACK: Duration = Duration::from_secs(3);
/// "Sign in", then "Continue with …", then the provider's own "Continue".
const MOST_CLICKS: usize = 4;

/// A value that has been typed.
struct Given {
    document: String,
    origin: String,
    complaint: u64,
    is_sent: bool,
}

pub struct Attempt {
    /// The `item` of the call. Only a call with the same one goes on from here.
    pub wanted: Option<String>,
    pub item: Option<Item>,
    pub popup: Option<TabId>,
    pub is_approved: bool,
    pub has_offered: bool,
    pub has_chosen_provider: bool,
    /// The origin on which it began.
    pub home: Option<String>,
    pub last_step: Instant,
    /// By [`Kind`].
    given: [Option<Given>; 3],
    /// Each a document and a control in it.
    clicked: Vec<(String, u32)>,
}

pub enum Step {
    Fill(Kind, Slot),
    Send(Slot),
    /// Find the way to a login form.
    Enter,
    GoOn(u32),
    AwaitUser(Challenge),
    Linger,
    /// The site has not accepted this.
    Fail(Kind),
    Finish,
}

impl Attempt {
    pub fn new(wanted: Option<String>) -> Self {
        let (item, popup, is_approved, has_offered, has_chosen_provider, home, given, clicked) = Default::default();
        let last_step = Instant::now();
        Self { wanted, item, popup, is_approved, has_offered, has_chosen_provider, home, last_step, given, clicked }
    }

    pub fn has_given(&self, kind: Kind) -> bool {
        self.given[kind as usize].is_some()
    }

    pub fn last_given(&self) -> Option<Kind> {
        [Kind::Code, Kind::Password, Kind::Name].into_iter().find(|kind| self.has_given(*kind))
    }

    pub fn has_begun(&self) -> bool {
        self.last_given().is_some() || !self.clicked.is_empty()
    }

    pub fn note_given(&mut self, kind: Kind, scene: &Scene) {
        let (document, origin) = (scene.frame().pulse.document.clone(), scene.address().origin());
        self.given[kind as usize] = Some(Given { document, origin, complaint: scene.complaint, is_sent: false });
    }

    /// One button sends all that has been typed on a page.
    pub fn note_sent(&mut self, scene: &Scene) {
        for given in self.given.iter_mut().flatten().filter(|given| given.document == scene.frame().pulse.document) {
            (given.is_sent, given.complaint) = (true, scene.complaint);
        }
    }

    /// The site's own "Sign in" may lead to a provider's door, and that is the last.
    pub fn doors<'a>(&self, scene: &'a Scene) -> Vec<&'a Door> {
        let is_open = |door: &&Door| door.is_provider || self.clicked.is_empty();
        let is_outside = self.last_given().is_none() && !self.has_chosen_provider;
        scene.doors.iter().filter(|door| is_outside && is_open(door) && self.may_click(scene, door.control)).collect()
    }

    fn may_click(&self, scene: &Scene, control: u32) -> bool {
        self.clicked.len() < MOST_CLICKS && !self.clicked.contains(&(scene.frame().pulse.document.clone(), control))
    }

    pub fn note_clicked(&mut self, scene: &Scene, control: u32) {
        self.clicked.push((scene.frame().pulse.document.clone(), control));
    }

    /// On another site than the first, for which the login is.
    fn is_at_provider(&self, scene: &Scene) -> bool {
        self.home != Some(scene.address().origin()) && self.item.as_ref().is_some_and(|item| item.fits(scene.address()))
    }

    pub fn next(&self, scene: &Scene) -> Step {
        let is_past_name = self.has_given(Kind::Password) || self.has_given(Kind::Code);
        let is_own = self.item.as_ref().is_some_and(|item| item.fits(scene.address()));
        let order = if is_past_name {
            [Kind::Code, Kind::Password].as_slice()
        } else {
            &[Kind::Password, Kind::Code, Kind::Name]
        };
        match order.iter().find_map(|kind| Some((*kind, scene.slot(*kind)?))) {
            Some((kind, slot)) if is_own || !is_past_name => self.at_form(scene, kind, slot),
            _ => self.without_form(scene),
        }
    }

    fn at_form(&self, scene: &Scene, kind: Kind, slot: Slot) -> Step {
        let is_new_site = |given: &&Given| kind == Kind::Name && given.origin != scene.address().origin();
        let Some(given) = self.given[kind as usize].as_ref().filter(|given| !is_new_site(given)) else {
            return Step::Fill(kind, slot);
        };
        let has_complained = scene.complaint != 0 && scene.complaint != given.complaint;
        // Beside a form, words about passkeys and the like are only offers until it has been sent.
        let challenge =
            scene.challenge.filter(|it| *it == Challenge::Captcha || (given.is_sent && *it == Challenge::Push));
        // Where a form asks for both again, the password may be what was wrong.
        let blamed =
            if scene.slot(Kind::Password).is_some() && self.has_given(Kind::Password) { Kind::Password } else { kind };
        match challenge {
            _ if given.document != scene.frame().pulse.document => Step::Fail(blamed),
            _ if has_complained && (given.is_sent || kind == Kind::Code) => Step::Fail(blamed),
            Some(challenge) if slot.is_filled => Step::AwaitUser(challenge),
            _ if !given.is_sent && slot.is_filled => Step::Send(slot),
            _ if self.last_step.elapsed() < PATIENCE_WITH_A_FORM => Step::Linger,
            _ => Step::Fail(blamed),
        }
    }

    fn without_form(&self, scene: &Scene) -> Step {
        let has_door = !self.doors(scene).is_empty();
        let is_away = self.popup.is_some() || self.is_at_provider(scene);
        let is_unfinished = matches!(self.last_given(), None | Some(Kind::Name));
        let patience = if is_away || is_unfinished { ON_THE_WAY_BACK } else { BETWEEN_STEPS };
        match (scene.challenge, self.last_given(), scene.onward) {
            (_, Some(kind), _) if scene.has_failed => Step::Fail(kind),
            (Some(challenge), ..) if !has_door || challenge == Challenge::Captcha => Step::AwaitUser(challenge),
            _ if has_door => Step::Enter,
            (.., Some(control)) if !is_unfinished && self.is_at_provider(scene) && self.may_click(scene, control) => {
                Step::GoOn(control)
            }
            _ if scene.asks_consent && !is_unfinished => Step::Finish,
            _ if self.has_begun() && self.last_step.elapsed() < patience => Step::Linger,
            _ => Step::Finish,
        }
    }
}
