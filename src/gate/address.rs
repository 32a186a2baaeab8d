//! What a URL says about the request that it makes. Its host says nothing.

use percent_encoding::percent_decode_str;
use url::Url;

use super::Danger;
use super::lexicon::{Hit, Reading, Sign};

/// Parameters whose value names the operation.
const OPERATIONS: [&str; 8] = ["action", "act", "do", "op", "cmd", "command", "method", "_method"];
/// Words in the names of parameters that authorise a request or give it something to act on.
const ARGUMENTS: [&str; 19] = [
    "to",
    "token",
    "confirm",
    "signature",
    "wpnonce",
    "nonce",
    "csrf",
    "sig",
    "amount",
    "force",
    "key",
    "code",
    "auth",
    "email",
    "role",
    "grantee",
    "password",
    "recipient",
    "iban",
];

#[derive(Default)]
pub struct Address {
    /// The last two named segments of the path, and the operation in the query.
    pub words: Reading,
    /// Only those of them that are no longer than a command: an article's slug is not one.
    commands: Reading,
    names_a_record: bool,
    has_arguments: bool,
}

fn parse(url: &str) -> Option<Url> {
    Url::parse("http://relative.invalid/").ok()?.join(url).ok()
}

impl Address {
    pub fn of(url: &str) -> Self {
        let Some(url) = parse(url) else { return Self::default() };
        let path = percent_decode_str(url.path()).decode_utf8_lossy();
        let segments = path.split('/').chain(url.fragment().filter(|it| it.contains('/')).unwrap_or("").split('/'));
        let (records, named): (Vec<_>, Vec<_>) =
            segments.filter(|it| !it.is_empty()).partition(|it| it.contains(|letter: char| letter.is_ascii_digit()));
        let mut parts: Vec<_> = named[named.len().saturating_sub(2)..].iter().map(|it| spaced(it)).collect();
        let (mut has_arguments, mut names_a_record) = (false, !records.is_empty());
        for (name, value) in url.query_pairs() {
            has_arguments |= spaced(&name).to_lowercase().split(' ').any(|word| ARGUMENTS.contains(&word));
            let name = name.to_lowercase();
            names_a_record |= name.ends_with("id") || name == "all";
            if OPERATIONS.contains(&name.as_str()) {
                has_arguments = true;
                parts.push(spaced(&value));
            } else if matches!(&*value, "" | "1" | "true" | "yes" | "all") && name != "confirm" {
                parts.push(spaced(&name));
            }
        }
        let words = Reading::of(&parts.join(", "));
        parts.retain(|part| part.split_whitespace().count() <= 3);
        Self { words, commands: Reading::of(&parts.join(", ")), names_a_record, has_arguments }
    }

    /// The danger of posting to it, whatever the button says. `/order` and `/post` may be nouns, and every
    /// step of a wizard may go there, so they are not enough.
    pub fn posted(&self) -> Option<Danger> {
        let hits = &self.commands.hits;
        let is_noun = |verb: &Hit| hits.iter().any(|it| matches!(it.sign, Sign::Topic(_)) && it.start == verb.start);
        let only_nouns = hits.iter().filter(|hit| matches!(hit.sign, Sign::Act(_))).all(is_noun);
        let is_composed = self.commands.has_any(&[Sign::Commit, Sign::Confirm, Sign::Change, Sign::End]);
        self.named().filter(|_| is_composed || !only_nouns)
    }

    fn named(&self) -> Option<Danger> {
        let commit = self.commands.has(Sign::Commit).then(|| self.commands.topic()).flatten();
        Danger::gravest(self.commands.command().into_iter().chain(commit))
    }

    /// The danger of merely opening it. `/account/delete` is a page that asks; with a token it is the deed.
    pub fn opened(&self) -> Option<Danger> {
        let named = self.named().filter(|it| self.has_arguments || (self.names_a_record && *it == Danger::Delete));
        let answers = self.commands.has_any(&[Sign::Commit, Sign::End]) && !self.commands.is_light();
        named.or((answers && self.has_arguments).then_some(Danger::Other))
    }

    pub fn is_specific(&self) -> bool {
        self.has_arguments || self.names_a_record
    }

    pub fn has_arguments(&self) -> bool {
        self.has_arguments
    }
}

/// `deleteUser.php` as `delete User`.
fn spaced(segment: &str) -> String {
    let mut words = String::new();
    for letter in segment.split('.').next().unwrap_or_default().chars() {
        if letter.is_uppercase() && words.ends_with(char::is_lowercase) {
            words.push(' ');
        }
        words.push(if letter.is_alphanumeric() { letter } else { ' ' });
    }
    words
}

/// Whether a link leads to another page, and does not merely run a script.
pub fn leads_away(href: &str) -> bool {
    !matches!(href, "" | "#" | "#!" | "#0") && parse(href).is_some_and(|url| url.scheme() != "javascript")
}

/// A URL without the places where tokens live: user, fragment, query values and long numbered segments.
pub fn without_secrets(url: &str) -> String {
    let Some(parsed) = parse(url).filter(|_| !url.is_empty()) else { return String::new() };
    if !matches!(parsed.scheme(), "http" | "https") {
        return format!("{}:", parsed.scheme());
    }
    let origin = Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default();
    let is_token = |part: &str| part.len() >= 16 && part.contains(|it: char| it.is_ascii_digit() || it.is_uppercase());
    let masked = |part: &str| if is_token(part) { "…".to_owned() } else { part.to_owned() };
    let path: Vec<_> = parsed.path().split('/').map(masked).collect();
    let query = parsed.query_pairs().map(|(name, value)| {
        format!("{}={}", masked(&name), if OPERATIONS.contains(&&*name) { masked(&value) } else { "…".into() })
    });
    let url = format!("{origin}{}?{}", path.join("/"), query.collect::<Vec<_>>().join("&"));
    crate::util::shorten(url.trim_end_matches('?'), 200)
}
