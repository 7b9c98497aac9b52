//! Checks what is being typed off the window's thread, so that a key never waits for a large map.

use std::sync::Arc;

use egui::Context;
use parking_lot::Mutex;

use super::state::Workspace;
use crate::edit::Edit;
use crate::engine::{Checked, Control, check};
use crate::map::{Key, Map, Owner};

/// Whether every place in the map and every port's file outlast `edit`, so that the last check can stand in for a while.
pub fn can_wait(edit: &Edit, map: &Map) -> bool {
    match edit {
        Edit::SetText { place, .. } => {
            matches!((&place.owner, place.key), (Owner::Map | Owner::Node(_), Key::Script | Key::Value | Key::Hook(_)))
        }
        Edit::SetField { path, .. } | Edit::SetRecord { path, .. } => map.block_at(path).is_none(),
        Edit::SetMap { .. } => true,
        Edit::Group { edits, .. } => edits.iter().all(|edit| can_wait(edit, map)),
        _ => false,
    }
}

#[derive(Default)]
pub struct Checking {
    /// A check cannot be cancelled, so they take turns, and those that were overtaken meanwhile never start.
    turn: Mutex<()>,
    /// With the revision that it is of.
    newest: Mutex<Option<(u64, Arc<Checked>)>>,
}

impl Checking {
    /// For a job to call. `None` if it was cancelled before its turn.
    pub fn check(&self, ctx: &Context, revision: u64, map: &Map, control: &Control) -> Option<Arc<Checked>> {
        let _turn = self.turn.lock();
        let checked = Arc::new((!control.is_cancelled()).then(|| check(map))?);
        *self.newest.lock() = Some((revision, Arc::clone(&checked)));
        ctx.request_repaint();
        Some(checked)
    }

    pub fn deliver(&self, work: &mut Workspace) {
        let newest = self.newest.lock().take();
        if let Some((revision, checked)) = newest.filter(|(revision, _)| *revision > work.checked_revision) {
            work.set_checked(revision, checked);
        }
    }
}
