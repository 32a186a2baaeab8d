//! The little grammar that tells "Delete" from "Don't delete", "How to delete" and "Delete filter".

use super::Danger;
use super::lexicon::{Hit, Reading, Sign};

impl Reading {
    /// The danger of doing what these words say.
    pub fn command(&self) -> Option<Danger> {
        if self.has(Sign::Question) {
            return None;
        }
        let dangers = self.hits.iter().filter(|hit| !self.disarms(hit)).filter_map(|hit| self.danger_of(hit));
        // What is done to a filter or a cart is soon undone, but paying for a cart is not.
        let light = self.is_light() && !self.has_any(&[Sign::Final, Sign::And]);
        Danger::gravest(dangers.filter(|danger| !light || matches!(danger, Danger::Pay | Danger::Credentials)))
    }

    fn danger_of(&self, hit: &Hit) -> Option<Danger> {
        let about = |danger| self.has(Sign::Topic(danger));
        match hit.sign {
            Sign::Act(Danger::Delete | Danger::Other) | Sign::End | Sign::Change if about(Danger::Credentials) => {
                Some(Danger::Credentials)
            }
            Sign::Act(Danger::Send | Danger::Other) if self.price || about(Danger::Pay) => Some(Danger::Pay),
            Sign::Act(danger) => Some(danger),
            Sign::End if self.has(Sign::Holding) => Some(Danger::Delete),
            Sign::Confirm | Sign::Offer if self.price || about(Danger::Pay) => Some(Danger::Pay),
            Sign::Confirm | Sign::Offer if about(Danger::Credentials) => Some(Danger::Credentials),
            Sign::Confirm if about(Danger::Delete) => Some(Danger::Delete),
            Sign::Confirm if about(Danger::Other) => Some(Danger::Other),
            _ => None,
        }
    }

    fn disarms(&self, verb: &Hit) -> bool {
        // "Show transfer", but not "Review and pay".
        let object = self.all(Sign::Browse).any(|first| first.start == 0 && first.end <= verb.start)
            && !self.all(Sign::And).any(|and| and.end <= verb.start);
        // "Transfer history", but not "Delete history".
        let noun = matches!(verb.sign, Sign::Act(Danger::Send | Danger::Pay | Danger::Other))
            && self.all(Sign::Record).any(|record| record.start == verb.end);
        self.negates(verb) || object || noun
    }

    fn negates(&self, verb: &Hit) -> bool {
        self.all(Sign::Not).any(|not| not.end == verb.start)
            || self.all(Sign::NotAfter).any(|not| not.start == verb.end)
    }

    /// Whether it is about things that cost nothing to change.
    pub fn is_light(&self) -> bool {
        self.has_any(&[Sign::Light, Sign::Cart])
    }

    /// A price, and what it is taken from.
    pub fn names_a_charge(&self) -> bool {
        self.price && self.has(Sign::Card)
    }

    pub fn backs_out(&self) -> bool {
        let agrees = self.hits.first().is_some_and(|first| first.sign == Sign::Confirm && !self.negates(first));
        let declines =
            |hit: &Hit| hit.sign == Sign::Retreat || (hit.sign == Sign::Not && hit.start == 0) || self.negates(hit);
        !agrees && self.hits.iter().any(declines)
    }

    /// Whether it only looks at things, or opens them.
    pub fn browses(&self) -> bool {
        let leads =
            self.has(Sign::Question) || self.all(Sign::Browse).any(|verb| verb.start == 0 && !self.has(Sign::And));
        let agrees = self.has_any(&[Sign::Confirm, Sign::Offer]);
        self.is_light() || leads || (!agrees && self.has_any(&[Sign::Browse, Sign::Record]))
    }
}
