//! Every URL has one level. This module decides which, and does no I/O.

mod address;
mod builtin;
mod pattern;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

pub use address::Address;
pub use pattern::Pattern;
use pattern::{HostPattern, NETWORK_SPECIFICITY, Specificity};

/// From the strictest up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Deny,
    Read,
    Ask,
    Full,
}

impl Level {
    pub fn name(self) -> &'static str {
        ["deny", "read", "ask", "full"][self as usize]
    }
}

/// What an agent may do in the tabs that the user opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MyTabs {
    Hidden,
    Read,
    #[default]
    Ask,
    Act,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    WithLogins,
    Throwaway,
}

#[derive(Clone, Debug)]
pub struct Rule {
    /// As the user wrote it.
    pub name: String,
    pub pattern: Pattern,
    pub level: Level,
    pub locked: bool,
    pub private: Option<bool>,
    pub get_only: Option<bool>,
}

impl Rule {
    pub fn new(name: &str, pattern: Pattern, level: Level) -> Self {
        Self { name: name.to_owned(), pattern, level, locked: false, private: None, get_only: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub level: Level,
    /// The rule that decided, or `default`.
    pub rule: String,
    /// No lasting approval counts here.
    pub locked: bool,
    pub private: bool,
    /// The deciding rule names this site, and is no catch-all.
    pub named: bool,
}

/// A rule or a class of addresses that fits a URL.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    name: &'a str,
    level: Level,
    specificity: Specificity,
    locked: bool,
    private: Option<bool>,
    get_only: Option<bool>,
}

impl<'a> From<&'a Rule> for Candidate<'a> {
    fn from(rule: &'a Rule) -> Self {
        let Rule { level, locked, private, get_only, .. } = *rule;
        Self { name: &rule.name, level, specificity: rule.pattern.specificity(), locked, private, get_only }
    }
}

pub struct Policy {
    default: Option<Level>,
    /// By the host or domain that they name; the others are under the empty string.
    rules: HashMap<String, Vec<Rule>>,
}

impl Policy {
    pub fn new(default: Option<Level>, user_rules: Vec<Rule>) -> Self {
        let replaced: HashSet<_> = user_rules.iter().map(|rule| rule.pattern.clone()).collect();
        let mut rules: HashMap<String, Vec<Rule>> = HashMap::new();
        for rule in builtin::rules().filter(|rule| !replaced.contains(&rule.pattern)).chain(user_rules) {
            let key = match &rule.pattern.host {
                HostPattern::Exact(name) | HostPattern::Domain(name) => name.clone(),
                HostPattern::Any | HostPattern::Glob(_) => String::new(),
            };
            rules.entry(key).or_default().push(rule);
        }
        Self { default, rules }
    }

    pub fn decide(&self, address: &Address, profile: Profile) -> Verdict {
        self.judge(address, profile, address.has_ambiguous_path())
    }

    /// Script can reach every path of its origin, so the strictest of them decides.
    pub fn decide_for_script(&self, address: &Address, profile: Profile) -> Verdict {
        self.judge(address, profile, true)
    }

    /// A throwaway profile has nothing to protect, unless the user has set a default.
    fn is_open(&self, profile: Profile) -> bool {
        profile == Profile::Throwaway && self.default.is_none()
    }

    fn judge(&self, address: &Address, profile: Profile, any_path: bool) -> Verdict {
        if address.is_blank() {
            // Script on a blank page could still send requests anywhere.
            let level = if self.is_open(profile) { Level::Full } else { Level::Read };
            return Verdict { level, rule: "about:blank".into(), locked: false, private: false, named: false };
        }
        let (host, path) = (address.host(), address.path());
        let domains = std::iter::successors(Some(host.as_str()), |name| Some(name.split_once('.')?.1));
        let for_site: Vec<&Rule> = (domains.chain([""]).filter_map(|key| self.rules.get(key)).flatten())
            .filter(|rule| rule.pattern.covers_site(address, &host))
            .collect();
        let with = |fits: &dyn Fn(&Rule) -> bool| {
            self.weigh(for_site.iter().copied().filter(|rule| fits(rule)), address, profile)
        };
        // Some servers ignore the case of a path and some do not, so both readings have to allow.
        let mut verdicts = vec![
            with(&|rule| rule.pattern.covers_path(&path, false)),
            with(&|rule| rule.pattern.covers_path(&path, true)),
        ];
        if any_path {
            verdicts.push(with(&|rule| !rule.pattern.has_path()));
            let path_rules =
                for_site.iter().filter(|rule| rule.pattern.has_path() && rule.pattern.host != HostPattern::Any);
            verdicts.extend(path_rules.map(|rule| self.weigh([*rule].into_iter(), address, profile)));
        }
        let private = verdicts.iter().any(|verdict| verdict.private);
        let strictest = verdicts.into_iter().min_by_key(|verdict| (verdict.level, !verdict.locked));
        Verdict { private, ..strictest.expect("there are two readings at least") }
    }

    fn weigh<'a>(&self, rules: impl Iterator<Item = &'a Rule>, address: &Address, profile: Profile) -> Verdict {
        let throwaway_default = self.is_open(profile);
        let (globs, plain): (Vec<&Rule>, Vec<&Rule>) = rules.partition(|rule| rule.pattern.is_glob());
        let mut candidates: Vec<Candidate> = plain.into_iter().map(Candidate::from).collect();
        let default = self.default.unwrap_or(if throwaway_default { Level::Full } else { Level::Ask });
        if let Some(network) = builtin::network_of(address, throwaway_default) {
            // A class outranks a catch-all only to tighten it, and yields to a rule that names the site.
            let catch_all = candidates.iter().filter(|it| it.specificity.0 == 0).map(|it| it.level).min();
            let level = network.level.min(catch_all.unwrap_or(default));
            let private = network.private.then_some(true);
            candidates.push(Candidate {
                name: network.name,
                level,
                specificity: NETWORK_SPECIFICITY,
                locked: false,
                private,
                get_only: None,
            });
        }
        let fallback = Candidate {
            name: "default",
            level: default,
            specificity: (0, false, 0),
            locked: false,
            private: None,
            get_only: None,
        };
        let mut winner = *candidates.iter().max_by_key(|it| (it.specificity, Reverse(it.level))).unwrap_or(&fallback);

        // A pattern with free stars only ever tightens.
        candidates.extend(globs.into_iter().map(Candidate::from));
        if let Some(ceiling) =
            candidates.iter().filter(|it| it.locked && it.level <= winner.level).min_by_key(|it| it.level)
        {
            winner = *ceiling;
        }
        let flagged = |flag: fn(&Candidate) -> Option<bool>| {
            let deciding = candidates.iter().filter_map(|it| Some((it.specificity, flag(it)?, it.name))).max();
            deciding.and_then(|(_, set, name)| set.then_some(name))
        };
        // No route blocks requests by their method, so the only way to honour the flag is not to act.
        if let Some(name) = flagged(|it| it.get_only).filter(|_| winner.level > Level::Read) {
            winner = Candidate { name, level: Level::Read, ..winner };
        }
        Verdict {
            level: winner.level,
            rule: winner.name.to_owned(),
            locked: winner.locked,
            private: flagged(|it| it.private).is_some(),
            named: winner.specificity.0 > 0,
        }
    }
}
