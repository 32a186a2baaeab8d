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
            Sign::Confirm if self.price || about(Danger::Pay) => Some(Danger::Pay),
            Sign::Confirm if about(Danger::Credentials) => Some(Danger::Credentials),
            Sign::Confirm if about(Danger::Delete) => Some(Danger::Delete),
            Sign::Confirm if about(Danger::Other) => Some(Danger::Other),
            _ => None,
        }
    }

    fn disarms(&self, verb: &Hit) -> bool {
        let negated = self.all(Sign::Not).any(|not| not.end == verb.start || not.start == verb.end);
        // "Show transfer", but not "Review and pay".
        let object = self.all(Sign::Browse).any(|first| first.start == 0 && first.end <= verb.start)
            && !self.all(Sign::And).any(|and| and.end <= verb.start);
        // "Transfer history", but not "Delete history".
        let noun = matches!(verb.sign, Sign::Act(Danger::Send | Danger::Pay | Danger::Other))
            && self.all(Sign::Record).any(|record| record.start == verb.end);
        negated || object || noun
    }

    /// Whether it is about things that cost nothing to change.
    pub fn is_light(&self) -> bool {
        self.has_any(&[Sign::Light, Sign::Cart])
    }

    pub fn backs_out(&self) -> bool {
        self.has(Sign::Retreat) || self.all(Sign::Not).any(|not| not.start == 0) || self.has_negated_verb()
    }

    fn has_negated_verb(&self) -> bool {
        self.all(Sign::Not).any(|not| self.hits.iter().any(|verb| verb.end == not.start || verb.start == not.end))
    }

    /// Whether it only looks at things, or opens them.
    pub fn browses(&self) -> bool {
        let agrees = self.hits.iter().any(|hit| hit.start == 0 && matches!(hit.sign, Sign::Confirm | Sign::Offer));
        self.is_light() || (!agrees && self.has_any(&[Sign::Browse, Sign::Question, Sign::Record]))
    }
}
