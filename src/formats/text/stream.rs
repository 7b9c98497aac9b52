//! Drives a format whose records follow each other in text, one window at a time.

use std::sync::Arc;

use super::TextInput;
use crate::formats::tree::TreeBuilder;
use crate::formats::{Batch, Layout, Node, ReadError, Reader};

/// A place in the window.
#[derive(Clone, Copy)]
pub struct Position {
    pub offset: usize,
    pub line: u64,
}

/// Why a [`Scanner`] stopped.
pub enum Pause {
    BatchIsFull,
    NeedsText,
    Ended,
}

pub trait Scanner: Send {
    /// Adds the window's records from `at` on to `tree`, and moves `at` past them.
    fn scan(
        &mut self,
        input: &TextInput,
        at: &mut Position,
        tree: &mut TreeBuilder,
        batch: &mut Batch,
    ) -> Result<Pause, ReadError>;

    /// The tree of `root` was taken out of the batch, and is scanned again.
    fn rewind(&mut self, _root: &Node) {}
}

pub struct StreamReader<S> {
    input: TextInput,
    at: Position,
    scanner: S,
    tree: TreeBuilder,
    /// An error waits here until the records before it have been handed over.
    state: Result<Pause, ReadError>,
}

impl<S> StreamReader<S> {
    pub fn new(input: TextInput, at: Position, scanner: S, layout: &Arc<Layout>) -> Self {
        Self { input, at, scanner, tree: TreeBuilder::new(layout), state: Ok(Pause::BatchIsFull) }
    }
}

impl<S: Scanner> Reader for StreamReader<S> {
    fn read(&mut self, batch: &mut Batch) -> Result<bool, ReadError> {
        self.input.reclaim(batch);
        while batch.nodes.is_empty() {
            match std::mem::replace(&mut self.state, Ok(Pause::Ended))? {
                Pause::Ended => return Ok(false),
                Pause::NeedsText => self.input.advance(std::mem::take(&mut self.at.offset), self.at.line)?,
                Pause::BatchIsFull => {}
            }
            self.state = self.scanner.scan(&self.input, &mut self.at, &mut self.tree, batch);
            if let Ok(Pause::Ended) = self.state {
                self.tree.finish(batch);
            } else if let Some(root) = self.tree.cut(batch) {
                self.at = Position { offset: root.raw.start as usize, line: root.line };
                self.scanner.rewind(&root);
            }
        }
        self.input.lend(batch);
        Ok(true)
    }

    fn bytes_read(&self) -> u64 {
        self.input.bytes_read()
    }
}
