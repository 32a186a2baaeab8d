//! One call's dealings with the guard: what it may be given, and the one prompt it may raise.

use std::sync::Mutex;

use super::approval::{Answer, Asker, Decision, Need, NeedKind, Question};
use super::permit::{Access, Ceiling, Owner, Passage, Permit, Standing, Subject, TabId};
use super::{Files, Guard};
use crate::error::{Code, Error, Result, fail};
use crate::policy::{Address, Level, MyTabs, Profile, Verdict};
use crate::util::lock;

/// What a call wants in a document beyond reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    Act,
    Upload,
    Script,
}

#[derive(Default)]
struct Progress {
    approved: Vec<Need>,
    prompted: bool,
    /// Something has been done that a repeat of the call would do again.
    underway: bool,
}

pub struct Ticket<'a> {
    guard: &'a Guard,
    asker: &'a dyn Asker,
    profile: Profile,
    access: Access,
    progress: Mutex<Progress>,
}

impl Guard {
    pub fn ticket<'a>(&'a self, access: Access, profile: Profile, asker: &'a dyn Asker) -> Ticket<'a> {
        Ticket { guard: self, asker, profile, access, progress: Mutex::default() }
    }
}

impl Ticket<'_> {
    pub fn files(&self) -> &Files {
        &self.guard.files
    }

    pub fn only_reads(&self) -> bool {
        self.access == Access::Read
    }

    pub fn note_underway(&self) {
        lock(&self.progress).underway = true;
    }

    pub fn is_underway(&self) -> bool {
        lock(&self.progress).underway
    }

    /// How a URL may appear in a list: not at all, or with its verdict.
    pub fn listing(&self, owner: Owner, url: &str) -> Option<(Address, Verdict)> {
        let address = Address::of_page(url)?;
        let verdict = self.guard.config.policy.decide(&address, self.profile);
        let hidden = owner == Owner::User && self.guard.config.my_tabs == MyTabs::Hidden;
        (!hidden && verdict.level > Level::Deny).then_some((address, verdict))
    }

    /// Whether text that a page at `url` produced may be returned without asking.
    pub fn may_quote(&self, url: &str) -> bool {
        Address::of_page(url)
            .is_some_and(|address| self.needs_to_open(&address).is_ok_and(|needs| self.unmet(needs).is_empty()))
    }

    /// Leave to open `destination`, or to go back. `from` is the user's document, if the tab is theirs.
    pub async fn passage(&self, destination: Option<Address>, from: Option<&Permit>) -> Result<Passage> {
        let mut needs = destination.as_ref().map_or(Ok(Vec::new()), |address| self.needs_to_open(address))?;
        if let Some(permit) = from {
            needs.extend(self.need_for_tab(permit)?);
        }
        let deed = destination.as_ref().map_or("go back".into(), |address| format!("open {}", address.as_str()));
        self.obtain(needs, &deed, "").await?;
        Ok(Passage { destination })
    }

    /// Closing or resizing a tab of the user's takes it over, though it touches no page.
    pub async fn take_over(&self, permit: &Permit, deed: &str) -> Result<()> {
        self.obtain(self.need_for_tab(permit)?.into_iter().collect(), deed, permit.document()).await
    }

    /// Leave to read a tab's top document.
    pub async fn read(&self, subject: Subject) -> Result<Permit> {
        if subject.owner == Owner::User && self.guard.config.my_tabs == MyTabs::Hidden {
            fail!(Denied, "The user's own tabs are hidden (my_tabs). Open a page with browser_navigate.");
        }
        // A blank or blob document belongs to the origin that made it.
        let inherits = subject.url.starts_with("about:") || subject.url.starts_with("blob:");
        let address = Address::of_page(&subject.origin).filter(|_| inherits).or_else(|| Address::of_page(&subject.url));
        let Some(address) = address else {
            fail!(Denied, "This tab shows no web page. Only http, https and about:blank can be used.");
        };
        lock(&self.guard.grants).note_origin(subject.tab, &address.origin());
        self.obtain(self.needs_to_open(&address)?, "read the page", &subject.document).await?;
        let standing = Standing { tab_origin: address.origin(), address, ceiling: None };
        Ok(Permit { subject, access: Access::Read, standing })
    }

    /// Leave to read a frame, which has its own level, capped by its parent's. Never asks.
    pub fn read_frame(&self, parent: &Permit, subject: Subject) -> Result<Permit> {
        let inherits = ["about:", "blob:", "data:", "javascript:"].iter().any(|scheme| subject.url.starts_with(scheme));
        let maker = Address::of_page(&subject.origin).filter(|maker| maker.origin() != parent.address().origin());
        let address = if inherits { maker.or(Some(parent.address().clone())) } else { Address::of_page(&subject.url) };
        let Some(address) = address.filter(|address| self.may_quote(address.as_str())) else {
            fail!(Denied, "The policy does not let this frame be read.");
        };
        let Verdict { level, rule, locked, .. } = self.verdict(&parent.standing, Wish::Act);
        let ceiling = Some(Ceiling { level, rule, locked });
        let standing = Standing { address, ceiling, tab_origin: parent.standing.tab_origin.clone() };
        Ok(Permit { subject, access: Access::Read, standing })
    }

    /// Whether [`Self::approve`] would raise a prompt, for which the deed is worth describing.
    pub fn would_ask(&self, wishes: &[(&Permit, Wish)]) -> Result<bool> {
        Ok(!self.unmet(self.needs_for(wishes)?).is_empty())
    }

    /// Settles all that a call is going to need, with one prompt at most.
    pub async fn approve(&self, wishes: &[(&Permit, Wish)], deed: &str) -> Result<()> {
        let documents: Vec<_> = wishes.iter().map(|(permit, _)| permit.terms().to_string()).collect();
        self.obtain(self.needs_for(wishes)?, deed, &documents.concat()).await
    }

    /// Turns leave to read into leave to act or to run script.
    pub async fn raise(&self, permit: &Permit, wish: Wish, deed: &str) -> Result<Permit> {
        self.approve(&[(permit, wish)], deed).await?;
        let access = if wish == Wish::Script { Access::Script } else { Access::Act };
        if access > self.access {
            fail!(Internal, "A tool asked for more than it declares, and was stopped. Please report this.");
        }
        Ok(Permit { subject: permit.subject.clone(), access, standing: permit.standing.clone() })
    }

    fn verdict(&self, standing: &Standing, wish: Wish) -> Verdict {
        let policy = &self.guard.config.policy;
        let own = match wish {
            Wish::Script => policy.decide_for_script(&standing.address, self.profile),
            Wish::Act | Wish::Upload => policy.decide(&standing.address, self.profile),
        };
        match standing.ceiling.clone().filter(|ceiling| (ceiling.level, !ceiling.locked) < (own.level, !own.locked)) {
            Some(Ceiling { level, rule, locked }) => Verdict { level, rule, locked, ..own },
            None => own,
        }
    }

    fn needs_to_open(&self, address: &Address) -> Result<Vec<Need>> {
        let verdict = self.guard.config.policy.decide(address, self.profile);
        if verdict.level == Level::Deny {
            fail!(
                Denied,
                "The policy denies this page (rule `{}`). Only the user can change that; use another site.",
                verdict.rule
            );
        }
        let need = Need { kind: NeedKind::Open, origin: address.origin(), tab: None, each_time: false };
        Ok(verdict.private.then_some(need).into_iter().collect())
    }

    fn needs_for(&self, wishes: &[(&Permit, Wish)]) -> Result<Vec<Need>> {
        let mut needs = Vec::new();
        for &(permit, wish) in wishes {
            let address = permit.address();
            let Verdict { level, rule, locked, named, .. } = self.verdict(&permit.standing, wish);
            let need = |kind, each_time| Need { kind, origin: address.origin(), tab: None, each_time };
            match (level, wish) {
                (Level::Deny | Level::Read, Wish::Script) => {
                    fail!(
                        ReadOnly,
                        "The policy allows no script on {} (rule `{rule}`). Use browser_snapshot or browser_get_text.",
                        address.site()
                    )
                }
                (Level::Deny | Level::Read, _) => {
                    fail!(
                        ReadOnly,
                        "The policy lets {} be read but not acted on (rule `{rule}`). Nothing was done; tell the user what is left to do.",
                        address.site()
                    )
                }
                (Level::Ask, _) if address.is_loopback() => needs.push(need(NeedKind::Develop, locked)),
                (Level::Ask, Wish::Script) => needs.push(need(NeedKind::Script, locked)),
                (Level::Ask, _) => needs.push(need(NeedKind::Act, locked)),
                (Level::Full, _) => {}
            }
            if wish == Wish::Upload && !(level == Level::Full && named) {
                needs.push(need(NeedKind::Upload, true));
            }
            needs.extend(self.need_for_tab(permit)?);
        }
        Ok(needs)
    }

    fn need_for_tab(&self, permit: &Permit) -> Result<Option<Need>> {
        let tab: TabId = permit.subject.tab;
        Ok(match (permit.subject.owner, self.guard.config.my_tabs) {
            (Owner::Agent, _) | (Owner::User, MyTabs::Act) => None,
            (Owner::User, MyTabs::Ask) => Some(Need {
                kind: NeedKind::Tab,
                origin: permit.standing.tab_origin.clone(),
                tab: Some(tab),
                each_time: false,
            }),
            (Owner::User, MyTabs::Hidden | MyTabs::Read) => {
                fail!(
                    ReadOnly,
                    "{tab} is the user's own tab, which may only be read (my_tabs). Open the page in a new tab with browser_tabs."
                )
            }
        })
    }

    fn unmet(&self, needs: Vec<Need>) -> Vec<Need> {
        let (progress, grants) = (lock(&self.progress), lock(&self.guard.grants));
        let mut unmet = Vec::new();
        for need in needs {
            if !progress.approved.contains(&need) && !unmet.contains(&need) && !grants.cover(&need) {
                unmet.push(need);
            }
        }
        unmet
    }

    async fn obtain(&self, needs: Vec<Need>, deed: &str, document: &str) -> Result<()> {
        let needs = self.unmet(needs);
        if needs.is_empty() {
            return Ok(());
        }
        let wishes = needs.iter().map(Need::wish).collect::<Vec<_>>().join(", and to ");
        let required = |advice: &str| {
            Error::new(Code::ApprovalRequired, format!("The user has to approve that the agent may {wishes}. {advice}"))
        };
        {
            // A prompt can end the call and have it sent again, which must never repeat an act.
            let mut progress = lock(&self.progress);
            if progress.prompted || progress.underway {
                return Err(required("Do that in a call of its own, and they will be asked."));
            }
            progress.prompted = true;
        }
        match self.asker.ask(&Question::new(&needs, deed, document)).await {
            Answer::Decided(Decision::No) => fail!(
                ApprovalDeclined,
                "The user did not approve, and nothing was done. Do not try again unless they ask."
            ),
            Answer::Decided(decision) => {
                needs.iter().try_for_each(|need| lock(&self.guard.grants).record(need, decision))?;
                lock(&self.progress).approved.extend(needs);
                Ok(())
            }
            Answer::Deferred => Err(required("The question is on its way.")),
            Answer::NobodyToAsk => Err(required(&self.advice_without_prompts(&needs))),
        }
    }

    fn advice_without_prompts(&self, needs: &[Need]) -> String {
        let mut settings: Vec<String> = Vec::new();
        for need in needs {
            let site = need.origin.split_once("://").map_or("", |(_, site)| site);
            settings.push(match need.kind {
                NeedKind::Tab => "`my_tabs = \"act\"`".into(),
                NeedKind::Open => format!("`\"{site}\" = {{ level = \"read\", private = false }}` under [sites]"),
                _ => format!("`\"{site}\" = \"full\"` under [sites]"),
            });
        }
        settings.dedup();
        let file = self.guard.config_file.display();
        format!(
            "This client cannot ask them, so nothing was done. They can put {} in {file} and restart valetkey.",
            settings.join(" and ")
        )
    }
}
