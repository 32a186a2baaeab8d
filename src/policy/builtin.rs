//! The rules that hold before the user writes any. They are never complete.

use std::net::IpAddr;
use std::sync::LazyLock;

use super::{Address, Level, Pattern, Rule};

pub const LISTING: &str = include_str!("builtin.txt");

pub fn rules() -> &'static [Rule] {
    static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| LISTING.split("\n[").skip(1).flat_map(section).collect());
    &RULES
}

fn section(text: &str) -> impl Iterator<Item = Rule> {
    let (heading, rest) = text.split_once(']').expect("a heading ends");
    let level = [Level::Deny, Level::Read, Level::Ask].into_iter().find(|level| heading.starts_with(level.name()));
    let (locked, private) = (heading.contains("locked"), heading.contains("private").then_some(true));
    rest.lines().skip(1).filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).map(move |name| {
        let pattern = Pattern::parse(name, locked).expect("a valid built-in pattern");
        Rule { locked, private, built_in: true, ..Rule::new(name, pattern, level.expect("a heading has a level")) }
    })
}

/// A class of addresses that no pattern can spell.
pub struct Network {
    pub name: &'static str,
    pub level: Level,
    pub private: bool,
}

pub fn network_of(address: &Address, throwaway_default: bool) -> Option<Network> {
    let (link_local, private) = match address.ip() {
        // 100.64.0.0/10 is shared address space, which VPNs use for private machines.
        Some(IpAddr::V4(ip)) => {
            let shared = ip.octets()[0] == 100 && ip.octets()[1] & 0xc0 == 64;
            (ip.is_link_local(), ip.is_private() || shared || ip.octets()[0] == 0)
        }
        Some(IpAddr::V6(ip)) => (ip.is_unicast_link_local(), ip.is_unique_local() || ip.is_unspecified()),
        None => {
            let host = address.host();
            (false, [".local", ".internal", ".home.arpa", ".lan"].iter().any(|suffix| host.ends_with(suffix)))
        }
    };
    if link_local {
        Some(Network { name: "link-local addresses", level: Level::Deny, private: false })
    } else if private {
        Some(Network { name: "private networks", level: Level::Ask, private: true })
    } else {
        (throwaway_default && address.is_loopback()).then_some(Network {
            name: "loopback",
            level: Level::Full,
            private: false,
        })
    }
}
