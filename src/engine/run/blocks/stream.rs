//! Goes through a block's input, opening the records that are wanted together with their ancestors.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::build::Builder;
use crate::engine::Progress;
use crate::engine::input::{Cursor, SharedFeed};
use crate::engine::run::{Flow, Presence};
use crate::engine::schema::{PortId, RecordId};
use crate::formats::{Batch, Node, Spring};
use crate::script::Interrupt;

pub(super) struct Stream {
    port: PortId,
    first_record: RecordId,
    batch: Arc<Batch>,
    next: usize,
    /// Where its scope ends in `batch`, or [`Node::CONTINUES`].
    end: u32,
    /// The ordinal at which a sample ends.
    limit: u64,
    /// The depth of its scope's children.
    depth: usize,
    /// Records deeper than this are passed over.
    deepest: usize,
    cursor: Option<Cursor>,
    open: SmallVec<[RecordId; 4]>,
    /// No other stream is under way, so it can leave each top-level record as the one visited last.
    is_outermost: bool,
    /// The ordinal of its scope's record, where that goes on past its batch.
    long_scope: Option<u64>,
}

/// Where the descendants of a record end that goes on past its batch. It spares the outer stream a second reading.
pub(super) struct Sequel {
    port: PortId,
    ordinal: u64,
    batch: Arc<Batch>,
    next: usize,
}

impl Stream {
    pub fn shared_feed(&self) -> Option<Arc<SharedFeed>> {
        self.cursor.as_ref()?.shared_feed()
    }

    pub fn batch_start(&self) -> u64 {
        self.batch.first_ordinal
    }
}

impl Builder<'_, '_> {
    /// Over the descendants of the open `scope`, or else the whole port.
    #[inline]
    pub(super) fn stream(&mut self, scope: Option<RecordId>, wanted: &[RecordId], is_outermost: bool) -> Flow<Stream> {
        let (schema, run) = (&self.run.plan.schema, &mut *self.run);
        let (port, depth) = (schema.records[wanted[0]].port, scope.map_or(0, |scope| schema.records[scope].depth + 1));
        for record in wanted
            .iter()
            .flat_map(|wanted| schema.lineage(*wanted))
            .filter(|record| schema.records[*record].depth >= depth)
        {
            run.seen[record].instance.position = 0;
        }
        let (batch, next, end, long_scope, cursor) = match scope.map(|scope| &run.seen[scope].instance) {
            Some(scope) => {
                let end = scope.node().end;
                (
                    Arc::clone(&scope.batch),
                    scope.index + 1,
                    end,
                    (end == Node::CONTINUES).then(|| scope.ordinal()),
                    None,
                )
            }
            None => {
                let opener = run.opener(port);
                let source = &mut run.ports[port].source;
                let cursor = if is_outermost { source.stream(opener) } else { source.reread(opener) };
                let cursor = cursor.map_err(|failure| run.fail(failure))?;
                if is_outermost {
                    schema.ports[port].top().for_each(|top| run.seen[top].presence = Presence::Absent);
                }
                (Arc::clone(&cursor.batch), 0, Node::CONTINUES, None, Some(cursor))
            }
        };
        let limit = run.ports[port].source.held.as_ref().and_then(|held| held.limit).unwrap_or(u64::MAX);
        let (first_record, deepest, open) = (schema.ports[port].records.start, usize::MAX, SmallVec::new());
        Ok(Stream {
            port,
            first_record,
            batch,
            next,
            end,
            limit,
            depth,
            deepest,
            cursor,
            open,
            is_outermost,
            long_scope,
        })
    }

    /// Opens the next good record that is wanted, and gives its position in `wanted`.
    #[inline]
    pub(super) fn advance(&mut self, stream: &mut Stream, wanted: &[RecordId]) -> Flow<Option<usize>> {
        let schema = &self.run.plan.schema;
        if self.sequel.is_some() {
            self.skip_to_sequel(stream, wanted);
        }
        while stream.next < stream.end as usize && (stream.next < stream.batch.nodes.len() || self.load(stream)?) {
            let (index, ordinal) = (stream.next, stream.batch.first_ordinal + stream.next as u64);
            let Node { record, end, .. } = stream.batch.nodes[index];
            let record = stream.first_record + record as usize;
            let info = &schema.records[record];
            if ordinal >= stream.limit {
                self.run.ledger.is_partial.store(true, Relaxed);
                break;
            } else if info.depth < stream.depth {
                break;
            }
            stream.next += 1;
            if info.depth > stream.deepest {
                continue;
            }
            self.close_from(stream, info.depth);
            let mut leads = wanted.iter().any(|wanted| (record..info.end).contains(wanted));
            if leads || (info.depth == 0 && stream.is_outermost) {
                let run = &mut *self.run;
                let seen = &mut run.seen[record];
                seen.instance.move_to(&stream.batch, index, seen.instance.position + 1);
                seen.presence = Presence::Open;
                let is_suspect = run.ports[stream.port].absent.contains(ordinal)
                    || run.may_have_defect(record, &run.seen[record].instance);
                if is_suspect && run.is_bad(record, &run.seen[record].instance.clone())? {
                    (run.seen[record].presence, leads) = (Presence::Absent, false);
                } else {
                    stream.open.push(record);
                    info.children.iter().for_each(|child| run.seen[*child].instance.position = 0);
                }
            }
            stream.deepest = if leads { usize::MAX } else { info.depth };
            if !leads && end != Node::CONTINUES {
                stream.next = end as usize;
            } else if leads && let Some(position) = wanted.iter().position(|wanted| *wanted == record) {
                // The stream over its children goes on with the same reader.
                if let Some(cursor) = stream.cursor.take_if(|_| end == Node::CONTINUES) {
                    self.run.ports[stream.port].source.hand_back(cursor);
                }
                return Ok(Some(position));
            }
        }
        self.end(stream);
        Ok(None)
    }

    #[inline]
    fn close_from(&mut self, stream: &mut Stream, depth: usize) {
        while stream.depth + stream.open.len() > depth
            && let Some(record) = stream.open.pop()
        {
            let is_last = stream.is_outermost && stream.open.is_empty();
            self.run.seen[record].presence = if is_last { Presence::Last } else { Presence::Absent };
        }
    }

    fn end(&mut self, stream: &mut Stream) {
        self.close_from(stream, stream.depth);
        stream.end = 0;
        if let Some(ordinal) = stream.long_scope.take() {
            self.sequel =
                Some(Sequel { port: stream.port, ordinal, batch: Arc::clone(&stream.batch), next: stream.next });
            stream.cursor.take().into_iter().for_each(|cursor| self.run.ports[stream.port].source.hand_back(cursor));
        }
    }

    #[cold]
    fn skip_to_sequel(&mut self, stream: &mut Stream, wanted: &[RecordId]) {
        let (Some(sequel), Some(&last)) = (self.sequel.take(), stream.open.last()) else { return };
        let wants_beneath = wanted.iter().any(|wanted| *wanted != last && self.run.plan.schema.contains(last, *wanted));
        if sequel.port == stream.port && sequel.ordinal == self.run.seen[last].instance.ordinal() && !wants_beneath {
            (stream.batch, stream.next) = (sequel.batch, sequel.next);
        }
    }

    /// Moves on to the next batch, if there is one.
    #[cold]
    fn load(&mut self, stream: &mut Stream) -> Flow<bool> {
        if self.run.control.is_cancelled() || self.is_abandoned.load(Relaxed) {
            return Err(Interrupt::Cancelled);
        }
        let (run, ordinal) = (&mut *self.run, stream.batch.first_ordinal + stream.batch.nodes.len() as u64);
        let (opener, source) = (run.opener(stream.port), &mut run.ports[stream.port].source);
        let loaded = stream.cursor.take().map_or_else(|| source.seek(opener, ordinal), Ok).and_then(|mut cursor| {
            let bytes_before = cursor.bytes_read;
            cursor.seek(ordinal)?;
            if cursor.is_metered {
                let records_read = cursor.batch.first_ordinal + cursor.batch.nodes.len() as u64 - ordinal;
                let bytes_read = cursor.bytes_read.saturating_sub(bytes_before);
                opener.control.advance(Progress { records_read, bytes_read, bytes_total: 0 });
            }
            Ok(cursor)
        });
        let cursor = stream.cursor.insert(loaded.map_err(|failure| run.fail(failure))?);
        let batch = &cursor.batch;
        if cursor.next == batch.nodes.len() {
            return Ok(false);
        }
        if batch.provenance.files.is_none() {
            run.ledger.files.note(Spring::new(stream.port, batch.first_ordinal), &batch.file);
            run.ledger.reach(stream.port, stream.limit.min(batch.first_ordinal + batch.nodes.len() as u64));
        }
        (stream.batch, stream.next) = (Arc::clone(batch), cursor.next);
        Ok(true)
    }
}
