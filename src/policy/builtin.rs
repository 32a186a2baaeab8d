//! The rules that hold before the user writes any. They are never complete.

use std::net::IpAddr;

use super::{Address, Level, Pattern, Rule};

const PASSWORD_VAULTS: &[&str] = &[
    "*.1password.com",
    "*.1password.ca",
    "*.1password.eu",
    "vault.bitwarden.com",
    "vault.bitwarden.eu",
    "app.dashlane.com",
    "*.keepersecurity.com",
    "*.keepersecurity.eu",
    "*.lastpass.com",
    "*.lastpass.eu",
    "app.nordpass.com",
    "pass.proton.me",
    "passwords.google.com",
];

pub fn rules() -> impl Iterator<Item = Rule> {
    PASSWORD_VAULTS
        .iter()
        .map(|name| Rule::new(name, Pattern::parse(name, false).expect("a valid built-in pattern"), Level::Deny))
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
