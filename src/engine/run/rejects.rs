//! A source's rejects file. Records are added when their tree's visit ends, so each stands once and in order.

use std::ops::ControlFlow;
use std::path::Path;

use super::{Flow, PortState, Run};
use crate::engine::Failure;
use crate::engine::input::Instance;
use crate::engine::schema::{PortId, RecordId};
use crate::engine::staging::Staged;
use crate::formats::{self, RejectsWriter};

const PIECE_BYTES: usize = 256 << 10;

pub(super) struct Rejects {
    writer: Box<dyn RejectsWriter>,
    staged: Staged,
    bytes: Vec<u8>,
    /// The ordinals of the rejected records of the tree under visit.
    due: Vec<u64>,
    /// The ordinal of the last record that was kept.
    last_kept: Option<u64>,
    /// While the visits may be taken back: the records that wait to be written.
    waiting: Option<Vec<Instance>>,
}

/// Where a rejects file stood when it began to hold records back.
pub(super) struct Held {
    last_kept: Option<u64>,
    due: usize,
}

impl Rejects {
    pub(super) fn hold(&mut self) -> Held {
        self.waiting = Some(Vec::new());
        Held { last_kept: self.last_kept, due: self.due.len() }
    }

    pub(super) fn forget(&mut self, held: Held) {
        (self.waiting, self.last_kept) = (None, held.last_kept);
        self.due.truncate(held.due);
    }

    pub(super) fn release(&mut self) -> Result<(), Failure> {
        self.waiting.take().iter().flatten().try_for_each(|instance| self.write(instance))
    }

    fn write(&mut self, instance: &Instance) -> Result<(), Failure> {
        let kept = self.writer.keep(&instance.batch, instance.index, &mut self.bytes);
        kept.map_err(|error| Failure::of_file(&self.staged.path, error))?;
        if self.bytes.len() > PIECE_BYTES { self.staged.flush(&mut self.bytes) } else { Ok(()) }
    }

    /// Adds a record after those of its ancestors that are not there yet.
    fn keep(&mut self, lineage: &[Instance]) -> Result<(), Failure> {
        for instance in lineage {
            if self.last_kept.is_none_or(|last| last < instance.ordinal()) {
                self.last_kept = Some(instance.ordinal());
                match &mut self.waiting {
                    Some(waiting) => waiting.push(instance.clone()),
                    None => self.write(instance)?,
                }
            }
        }
        Ok(())
    }
}

impl PortState {
    pub(super) fn note_reject(&mut self, ordinal: u64) {
        self.rejects.iter_mut().for_each(|rejects| rejects.due.push(ordinal));
    }

    #[inline]
    pub(super) fn has_rejects_due(&self) -> bool {
        self.rejects.as_ref().is_some_and(|rejects| !rejects.due.is_empty())
    }
}

impl Run<'_> {
    pub(super) fn open_rejects(&mut self, port: PortId, path: &Path) -> Result<(), Failure> {
        let writer = formats::rejects_writer(&self.plan.port(port).format, &self.plan.schema.ports[port].layout);
        let (writer, staged) = (writer.map_err(|error| Failure::of_file(path, error))?, Staged::create(path, false)?);
        self.ports[port].rejects =
            Some(Rejects { writer, staged, bytes: Vec::new(), due: Vec::new(), last_kept: None, waiting: None });
        Ok(())
    }

    /// Adds the rejected records of the tree whose root's visit is ending, with their descendants.
    #[cold]
    pub(super) fn keep_rejects(&mut self, root: RecordId) -> Flow {
        let schema = &self.plan.schema;
        let port = schema.records[root].port;
        let Some(mut rejects) = self.ports[port].rejects.take() else { return Ok(()) };
        let mut due = std::mem::take(&mut rejects.due);
        due.sort_unstable();
        // A source that is walked again may reject records before the last one kept.
        let start = self.seen[root].instance.clone();
        rejects.last_kept.take_if(|last| *last >= start.ordinal() && !schema.layout(root).is_envelope);
        let mut lineage: Vec<Instance> = schema.lineage(root).map(|above| self.seen[above].instance.clone()).collect();
        lineage.reverse();
        let mut rejected_depth = None;
        let result = self.each_in_tree(root, &start, &mut |run, record, instance| {
            let depth = schema.records[record].depth;
            lineage.truncate(depth);
            lineage.push(instance.clone());
            let is_rejected = due.binary_search(&instance.ordinal()).is_ok();
            rejected_depth = rejected_depth.filter(|above| *above < depth).or(is_rejected.then_some(depth));
            if rejected_depth.is_some() {
                rejects.keep(&lineage).map_err(|failure| run.fail(failure))?;
            }
            Ok(ControlFlow::Continue(()))
        });
        due.clear();
        self.ports[port].rejects = Some(Rejects { due, ..rejects });
        result
    }

    /// Blocks reject a source's records in any order, so those are fetched from it at the end.
    fn keep_traced_rejects(&mut self, port: PortId) -> Result<(), Failure> {
        let (opener, layout) = (self.opener(port), &self.plan.schema.ports[port].layout);
        let PortState { rejects: Some(rejects), source, fates, .. } = &mut self.ports[port] else { return Ok(()) };
        let end = fates.rejected.end();
        if end == 0 {
            return Ok(());
        }
        let (mut cursor, mut lineage, mut rejected_depth) = (source.reread(opener)?, Vec::new(), None);
        while (cursor.ordinal() < end || rejected_depth.is_some())
            && !opener.control.is_cancelled()
            && cursor.has_next()?
        {
            let depth = layout.records[cursor.batch.nodes[cursor.next].record as usize].depth;
            lineage.resize_with(depth + 1, Instance::default);
            lineage[depth].move_to(&cursor.batch, cursor.next, 0);
            let is_rejected = fates.rejected.contains(cursor.ordinal());
            rejected_depth = rejected_depth.filter(|above| *above < depth).or(is_rejected.then_some(depth));
            if rejected_depth.is_some() {
                rejects.keep(&lineage)?;
            }
            cursor.next += 1;
        }
        Ok(())
    }

    pub(super) fn finish_rejects(&mut self, port: PortId) -> Result<Option<Staged>, Failure> {
        self.keep_traced_rejects(port)?;
        let Some(Rejects { mut writer, mut staged, mut bytes, last_kept, .. }) = self.ports[port].rejects.take() else {
            return Ok(None);
        };
        let mut preamble = None;
        if last_kept.is_none() {
            // A source that nothing read may be unreadable, which is no reason to fail now.
            let opener = self.opener(port);
            preamble =
                self.ports[port].source.feed(opener).ok().and_then(|mut feed| feed.next().ok().and(feed.preamble));
        }
        writer
            .finish(preamble.as_deref().unwrap_or_default(), &mut bytes)
            .map_err(|error| Failure::of_file(&staged.path, error))?;
        staged.flush(&mut bytes)?;
        Ok(Some(staged))
    }
}
