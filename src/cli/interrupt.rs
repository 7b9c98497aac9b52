//! Ctrl-C, and the other signals that ask a program to end.

use crate::engine::{Control, staging};

use super::report::INTERRUPTED;

/// The first interrupt ends the run cleanly. A second one does not wait for that.
pub(super) fn cancels(control: Control) {
    let handle = move || {
        if control.is_cancelled() {
            staging::exit_cleanly(INTERRUPTED.into());
        }
        control.cancel();
    };
    // Without a handler an interrupt still commits nothing; it only leaves the staged files to the next run.
    respecting_nohup(|| drop(ctrlc::set_handler(handle)));
}

/// The handler takes a hangup too, which would end a run under `nohup` when its user logs out.
#[cfg(unix)]
fn respecting_nohup(set_handler: impl FnOnce()) {
    // SAFETY: ignoring a signal installs no code.
    let ignore_hangup = || unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    let was_ignored = ignore_hangup() == libc::SIG_IGN;
    set_handler();
    if was_ignored {
        ignore_hangup();
    }
}

#[cfg(not(unix))]
fn respecting_nohup(set_handler: impl FnOnce()) {
    set_handler();
}
