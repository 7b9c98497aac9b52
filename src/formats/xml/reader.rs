use std::path::Path;
use std::sync::Arc;

use super::absence::Places;
use super::build::{Builder, Occurrence};
use super::pattern::{Pattern, Slot};
use super::scan::{Scanner, Token};
use super::walk::{Content, Visitor, Walk};
use super::window::Window;
use super::{compiled, decimal_mark};
use crate::formats::cell::{CellRules, SETTLING_ROWS};
use crate::formats::{Batch, Layout, Lookout, ReadError, Reader};
use crate::map::Xml;

/// The first records settle the fields' conventions only as far as they lie within this much text.
const SETTLING_BYTES: u64 = 2 << 20;

enum State {
    Reading,
    /// The records before the error have been handed over.
    Failed(ReadError),
    Ended,
}

pub struct XmlReader {
    path: Arc<Path>,
    layout: Arc<Layout>,
    pattern: Pattern,
    places: Places,
    walk: Walk,
    builder: Builder,
    /// For each depth, where reading ahead for a record ended. The next such record lies further on.
    windows_ahead: Vec<Option<Window>>,
    lookout: Option<Lookout>,
    state: State,
}

impl XmlReader {
    pub fn open(settings: &Xml, layout: &Arc<Layout>, path: &Path) -> Result<Self, ReadError> {
        let pattern = compiled(settings, Pattern::of(settings, layout))?;
        let mut builder = Builder::new(layout, &CellRules { decimal: decimal_mark(settings), ..CellRules::default() });
        if builder.has_conventions() {
            let mut walk = Walk::new(Window::open(path, &settings.encoding)?);
            let mut sample = Sample { builder: &mut builder, counts: vec![0; layout.records.len()], is_enough: false };
            // An error is met again, in its turn, when the records are read.
            while !sample.is_enough
                && walk.scanner.position() < SETTLING_BYTES
                && walk.step(&pattern, &mut sample).is_ok_and(|token| token != Token::Ended)
            {}
        }
        Ok(Self {
            path: path.into(),
            layout: Arc::clone(layout),
            walk: Walk::new(Window::open(path, &settings.encoding)?),
            windows_ahead: layout.records.iter().map(|_| None).collect(),
            places: Places::of(&pattern, layout),
            pattern,
            builder,
            lookout: None,
            state: State::Reading,
        })
    }

    fn fill(&mut self) -> Result<State, ReadError> {
        while !self.builder.is_full {
            if self.walk.step(&self.pattern, &mut self.builder)? == Token::Ended {
                return Ok(State::Ended);
            }
        }
        self.read_ahead()?;
        Ok(State::Reading)
    }

    /// Completes the open records, whose children go on in later batches. It reads no further than their last field.
    fn read_ahead(&mut self) -> Result<(), ReadError> {
        let wanted = self.builder.incomplete(&self.places);
        let Some((outermost, _)) = wanted.first() else { return Ok(()) };
        let spare = &mut self.windows_ahead[self.layout.records[*outermost].depth];
        let mut window = spare.take().map_or_else(|| Window::open(&self.path, &self.pattern.settings.encoding), Ok)?;
        window.watch(self.lookout.clone());
        let (mut walk, mut ahead) = (self.walk.fork(window)?, Ahead { builder: &mut self.builder, wanted });
        while !ahead.wanted.is_empty() && walk.step(&self.pattern, &mut ahead)? != Token::Ended {}
        *spare = Some(walk.scanner.window);
        Ok(())
    }
}

impl Reader for XmlReader {
    fn read(&mut self, batch: &mut Batch) -> Result<bool, ReadError> {
        let position = self.walk.scanner.position();
        self.walk.scanner.window.begin_batch(batch, position);
        batch.origin = Some((Arc::clone(&self.path), self.builder.count));
        while batch.nodes.is_empty() {
            match std::mem::replace(&mut self.state, State::Ended) {
                State::Ended => return Ok(false),
                State::Failed(error) => return Err(error),
                State::Reading => {}
            }
            std::mem::swap(batch, &mut self.builder.batch);
            self.state = self.fill().unwrap_or_else(|error| {
                self.builder.drop_unfinished();
                State::Failed(error)
            });
            self.builder.end_batch();
            std::mem::swap(batch, &mut self.builder.batch);
        }
        self.walk.scanner.window.lend(batch);
        Ok(true)
    }

    fn bytes_read(&self) -> u64 {
        self.walk.scanner.window.bytes_read()
    }

    fn watch_reading_ahead(&mut self, lookout: Lookout) {
        // What the map leaves out may be as long as what lies before a late field.
        self.walk.scanner.window.watch(Some(Arc::clone(&lookout)));
        self.lookout = Some(lookout);
    }
}

/// Shows the cell readers the first values.
struct Sample<'a> {
    builder: &'a mut Builder,
    counts: Vec<usize>,
    is_enough: bool,
}

impl Visitor for Sample<'_> {
    fn open(&mut self, record: usize, _: &mut Scanner) {
        self.counts[record] += 1;
        self.is_enough = self.counts[record] > SETTLING_ROWS;
    }

    fn value(&mut self, slot: Slot, content: Content) -> Result<(), String> {
        self.builder.observe(slot, content.as_str());
        Ok(())
    }

    fn close(&mut self, _: usize, _: u64) {}
}

/// Looks for the fields that open records still lack.
struct Ahead<'a> {
    builder: &'a mut Builder,
    wanted: Vec<(usize, Occurrence)>,
}

impl Visitor for Ahead<'_> {
    fn open(&mut self, _: usize, _: &mut Scanner) {}

    #[inline]
    fn value(&mut self, slot: Slot, content: Content) -> Result<(), String> {
        let Some((_, occurrence)) = self.wanted.iter_mut().find(|(record, _)| *record == slot.record) else {
            return Ok(());
        };
        if occurrence.find(slot.field) {
            self.builder.store(slot, content)?;
        }
        self.wanted.retain(|(_, occurrence)| occurrence.missing > 0);
        Ok(())
    }

    #[inline]
    fn close(&mut self, record: usize, _: u64) {
        if let Some((_, occurrence)) = self.wanted.pop_if(|(innermost, _)| *innermost == record) {
            self.builder.settle_absent(record, Some(&occurrence));
        }
    }
}
