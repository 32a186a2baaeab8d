//! The calls to the operating system that the standard library lacks.

#![allow(unsafe_code)]

pub fn is_root() -> bool {
    // SAFETY: `geteuid` takes nothing and cannot fail.
    unsafe { libc::geteuid() == 0 }
}

/// Kills a process that leads a group of its own, with all that it started.
pub fn kill_group(leader: u32) {
    if let Ok(group @ 2..) = libc::pid_t::try_from(leader) {
        // SAFETY: `killpg` takes plain numbers, and the group is one that we made.
        unsafe { libc::killpg(group, libc::SIGKILL) };
    }
}
