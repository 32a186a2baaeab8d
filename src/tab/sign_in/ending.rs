//! What a sign-in says when it stops, which is only what has been seen.

use super::scene::{Challenge, Scene};
use super::{Attempt, SigningIn};
use crate::error::{Code, Error, Result};
use crate::reply::Reply;
use crate::secrets::Kind;
use crate::tab::report::NOTHING_CHANGED;

const NAMES: [&str; 3] = ["user name", "password", "one-time code"];

impl SigningIn<'_, '_> {
    pub(super) fn failure(&self, scene: &Scene, kind: Kind) -> Error {
        // With a captcha in play, the password may never have been looked at.
        let is_refusal = kind == Kind::Password && scene.challenge != Some(Challenge::Captcha);
        self.attempt.item.iter().filter(|_| is_refusal).for_each(|item| self.logins.note_refused(item));
        let what = NAMES[kind as usize];
        let message = format!(
            "The site did not accept the saved {what}, and it was not tried again. Tell the user; do not retry."
        );
        Error::new(Code::SignInFailed, message)
    }

    /// The reply, and the attempt if the next call can go on with it.
    pub(super) async fn end(self, outcome: Result<Scene>) -> (Result<Reply>, Option<Attempt>) {
        let pauses = [Code::UserNeeded, Code::ApprovalUnderWay, Code::ApprovalPending, Code::ApprovalRequired];
        if let Err(error) = outcome.as_ref().map_err(Clone::clone)
            && (pauses.contains(&error.code) || !self.attempt.has_begun())
        {
            let is_paused = pauses.contains(&error.code);
            let message = error.message.replace("Do that in a call of its own", "Repeat this call");
            return (Err(Error { message, ..error }), is_paused.then_some(self.attempt));
        }
        // A form that waits for a code by hand may still need its password.
        if !outcome.as_ref().is_err_and(|error| error.code == Code::NoSuchField) {
            self.home.tab.take_secrets_back().await;
            self.visit().tab.take_secrets_back().await;
        }
        let said = outcome.and_then(|scene| self.conclude(&scene));
        let mut now = self.visit().catch_up().await.unwrap_or_else(|error| Reply::says(error.message));
        now.said = now.said.replace(NOTHING_CHANGED, "").trim().to_owned();
        self.attempt.popup.iter().for_each(|tab| now.add(&format!("This is its popup; use it with tabId \"{tab}\".")));
        let reply = match said {
            Ok(said) => Ok(Reply { said: format!("{said} {}", now.said).trim_end().to_owned(), ..now }),
            Err(error) => {
                let message = format!("{} {}", error.message, now.said).trim_end().to_owned();
                Err(Error { message, page: error.page.or(now.page.map(Box::new)), ..error })
            }
        };
        (reply, None)
    }

    fn conclude(&self, scene: &Scene) -> Result<String> {
        let kinds = [Kind::Name, Kind::Password, Kind::Code].into_iter().filter(|kind| self.attempt.has_given(*kind));
        let given = kinds.map(|kind| NAMES[kind as usize]).collect::<Vec<_>>().join(", ");
        let (last, status) = (self.attempt.last_given(), self.visit().heard(|activity| activity.status));
        match last {
            None if !self.attempt.has_begun() => Err(Error::new(
                Code::NotFound,
                "This page has no login form, and no way to one. The user may be signed in already; if not, open the site's login page.",
            )),
            Some(kind) if matches!(status, Some(401 | 403)) => Err(self.failure(scene, kind)),
            Some(_) if status >= Some(400) => Err(Error::new(Code::SignInFailed, format!("Gave the saved {given}, and the site then failed."))),
            Some(Kind::Name) => Err(Error::new(Code::SignInFailed, "Gave the saved user name, and no password was asked for. See what the page wants.")),
            None => Ok("Followed the page's way to sign in, and nothing was asked for; the page shows whether that was enough.".into()),
            Some(_) if scene.asks_consent && self.attempt.is_approved => {
                self.home.setting.ticket.hand_over_page(&scene.frame().permit);
                Ok(format!("Gave the saved {given}. The page has a question, which the user's approval lets you answer."))
            }
            Some(_) if scene.has_fields() => Ok(format!("Gave the saved {given}. The page now has another form.")),
            Some(_) => Ok(format!("Signed in: gave the saved {given}, and the site asks for no more.")),
        }
    }
}
