//! A map that is being edited: the one place that applies edits.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use super::patch::Patch;
use super::{Edit, Refusal};
use crate::map::Map;

#[derive(Debug, Default)]
pub struct Document {
    map: Arc<Map>,
    undo: Vec<Step>,
    redo: Vec<Step>,
    revision: u64,
    /// The `id` of the last step before saving (0 for none), if the map was ever saved.
    saved: Option<u64>,
    /// The text that the last step was typed into, while more keystrokes may join it.
    typing: Option<u64>,
}

#[derive(Debug)]
struct Step {
    /// The revision that made it.
    id: u64,
    label: String,
    patch: Patch,
}

impl Document {
    /// A map as its file holds it.
    pub fn saved(map: Map) -> Self {
        Self { saved: Some(0), ..Self::unsaved(map) }
    }

    /// A map that is new or recovered.
    pub fn unsaved(map: Map) -> Self {
        Self { map: Arc::new(map), ..Self::default() }
    }

    pub fn map(&self) -> &Map {
        &self.map
    }

    /// The map as it is now, which later edits leave alone.
    pub fn snapshot(&self) -> Arc<Map> {
        Arc::clone(&self.map)
    }

    /// Grows with every change, undo and redo included.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn is_modified(&self) -> bool {
        self.saved != Some(self.position())
    }

    pub fn mark_saved(&mut self) {
        self.saved = Some(self.position());
        self.end_typing();
    }

    /// The file no longer holds any state of this map.
    pub fn mark_unsaved(&mut self) {
        self.saved = None;
    }

    /// Changes the map and every state that undo and redo lead to, as when its file moves to another folder.
    pub fn rewrite(&mut self, change: impl Fn(&mut Map)) {
        let changed = |map: &Map| {
            let mut map = map.clone();
            change(&mut map);
            map
        };
        for steps in [&mut self.undo, &mut self.redo] {
            let (mut state, mut near) = (Map::clone(&self.map), changed(&self.map));
            for step in steps.iter_mut().rev() {
                step.patch.flip(&mut state);
                let far = changed(&state);
                step.patch = Patch::between(&mut near, far.clone());
                near = far;
            }
        }
        self.map = Arc::new(changed(&self.map));
        self.revision += 1;
    }

    fn position(&self) -> u64 {
        self.undo.last().map_or(0, |step| step.id)
    }

    /// Makes the edit, or none of it. One that changes nothing leaves no step, and successive `SetText`s at one
    /// place are one step until [`Self::end_typing`].
    pub fn apply(&mut self, edit: Edit) -> Result<(), Refusal> {
        match &edit {
            Edit::SetText { place, .. } => {
                let place = place.clone();
                self.apply_typed(edit, place)
            }
            _ => self.record(edit, None),
        }
    }

    /// As [`Self::apply`], for any edit made by typing: successive edits from one `input` are one step.
    pub fn apply_typed(&mut self, edit: Edit, input: impl Hash) -> Result<(), Refusal> {
        self.record(edit, Some(foldhash::fast::FixedState::default().hash_one(input)))
    }

    /// The next keystroke starts a new step.
    pub fn end_typing(&mut self) {
        self.typing = None;
    }

    fn record(&mut self, edit: Edit, typing: Option<u64>) -> Result<(), Refusal> {
        let label = edit.label();
        let mut edited = Map::clone(&self.map);
        edit.apply_to(&mut edited)?;
        if edited == *self.map && edited.parameters.keys().eq(self.map.parameters.keys()) {
            return Ok(());
        }
        let mut before = Arc::unwrap_or_clone(std::mem::take(&mut self.map));
        if typing.is_some()
            && typing == self.typing
            && let Some(mut last) = self.undo.pop()
        {
            last.patch.flip(&mut before);
        }
        let patch = Patch::between(&mut edited, before);
        self.map = Arc::new(edited);
        self.revision += 1;
        self.redo.clear();
        self.typing = typing.filter(|_| !patch.is_empty());
        if !patch.is_empty() {
            self.undo.push(Step { id: self.revision, label, patch });
        }
        Ok(())
    }

    pub fn undo_label(&self) -> Option<&str> {
        self.undo.last().map(|step| step.label.as_str())
    }

    pub fn redo_label(&self) -> Option<&str> {
        self.redo.last().map(|step| step.label.as_str())
    }

    /// Whether there was a step to undo.
    pub fn undo(&mut self) -> bool {
        let step = self.undo.pop().map(|step| self.flip(step));
        step.map(|step| self.redo.push(step)).is_some()
    }

    /// Whether there was a step to redo.
    pub fn redo(&mut self) -> bool {
        let step = self.redo.pop().map(|step| self.flip(step));
        step.map(|step| self.undo.push(step)).is_some()
    }

    fn flip(&mut self, mut step: Step) -> Step {
        step.patch.flip(Arc::make_mut(&mut self.map));
        self.revision += 1;
        self.end_typing();
        step
    }
}
