//! A tree of segment types that grows until every segment of a sample has a place in it.

use foldhash::HashSet;

use crate::formats::edi::vocabulary;
use crate::map::Standard;

/// The root, which stands for the file.
pub const ROOT: usize = 0;

#[derive(Default)]
pub struct Kind<'a> {
    pub tag: &'a str,
    /// For a message's header, the type of the message.
    pub message_type: &'a str,
    pub parent: usize,
    pub children: Vec<usize>,
    /// It came twice under one parent.
    pub has_repeated: bool,
}

pub struct Structure<'a> {
    standard: Standard,
    pub kinds: Vec<Kind<'a>>,
    /// Siblings of which the first was seen directly before the second.
    neighbours: HashSet<(usize, usize)>,
    /// Grows with each change.
    pub revision: usize,
}

impl<'a> Structure<'a> {
    pub fn new(standard: Standard) -> Self {
        Self { standard, kinds: vec![Kind::default()], neighbours: HashSet::default(), revision: 0 }
    }

    fn insert(&mut self, parent: usize, index: usize, tag: &'a str, message_type: &'a str) -> usize {
        let kind = self.kinds.len();
        self.kinds.push(Kind { tag, message_type, parent, ..Kind::default() });
        self.kinds[parent].children.insert(index, kind);
        self.revision += 1;
        kind
    }

    /// The kind of an envelope's header, which has one place wherever it comes.
    pub fn header(&mut self, parent: usize, tag: &'a str, message_type: &'a str) -> usize {
        let siblings = &self.kinds[parent].children;
        let is_same = |kind: &&usize| (self.kinds[**kind].tag, self.kinds[**kind].message_type) == (tag, message_type);
        siblings
            .iter()
            .find(is_same)
            .copied()
            .unwrap_or_else(|| self.insert(parent, self.kinds[parent].children.len(), tag, message_type))
    }

    /// `kind`, and the kinds around it as far out as `outermost`.
    fn lineage(&self, kind: usize, outermost: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(kind), move |kind| (*kind != outermost).then(|| self.kinds[*kind].parent))
    }

    /// The kind of a segment that follows one of the kind `last` in the message `outermost`: where a reader would put
    /// it, or else a new place `depth` groups down.
    pub fn place(&mut self, outermost: usize, last: usize, tag: &'a str, depth: usize) -> usize {
        let open: Vec<usize> = self.lineage(last, outermost).collect();
        let wanted = open.len().saturating_sub(depth + 1);
        let position = |level: usize| {
            let before = level.checked_sub(1).map(|inner| open[inner]);
            before.and_then(|before| self.kinds[open[level]].children.iter().position(|kind| *kind == before))
        };
        let forward = (0..=wanted).find_map(|level| {
            let mut ahead = self.kinds[open[level]].children[position(level).unwrap_or(0)..].iter();
            ahead.find(|kind| self.kinds[**kind].tag == tag).map(|kind| (level, *kind))
        });
        let (level, kind) = match forward {
            Some(found) => found,
            None => (wanted, self.make_place(open[wanted], position(wanted), tag)),
        };
        if let Some(before) = level.checked_sub(1).map(|inner| open[inner]) {
            self.neighbours.insert((before, kind));
            self.kinds[kind].has_repeated |= before == kind;
        }
        kind
    }

    /// A place for `tag` directly after the child at `after`. An earlier one moves there if nothing has shown that it
    /// must be earlier.
    fn make_place(&mut self, parent: usize, after: Option<usize>, tag: &'a str) -> usize {
        let end = after.map_or(0, |after| after + 1);
        let passed = &self.kinds[parent].children[..end];
        let earlier = passed.iter().rposition(|kind| self.kinds[*kind].tag == tag);
        let is_free =
            |at: &usize| passed[at + 1..].iter().all(|later| !self.neighbours.contains(&(passed[*at], *later)));
        let Some(at) = earlier.filter(is_free) else {
            // Where the sample leaves the order open, the usual one is the likeliest to fit later files.
            let rank = |tag: &str| vocabulary::rank(self.standard, self.kinds[parent].tag, tag);
            let is_before = |kind: &&usize| rank(self.kinds[**kind].tag).zip(rank(tag)).is_some_and(|(a, b)| a < b);
            let usual = self.kinds[parent].children[end..].iter().take_while(is_before).count();
            return self.insert(parent, end + usual, tag, "");
        };
        self.revision += 1;
        self.kinds[parent].children[at..end].rotate_left(1);
        self.kinds[parent].children[end - 1]
    }
}
