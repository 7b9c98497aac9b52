//! Tells by the start of a line which records it may be.

use std::cmp::Reverse;

use crate::formats::Layout;
use crate::value::quoted;

/// Each tag, the longest first, with the records that it may mean. A tag that is ignored means none.
pub struct Tags(Vec<(String, Vec<usize>)>);

impl Tags {
    pub fn of(layout: &Layout) -> Self {
        let records = &layout.records;
        let mut order: Vec<usize> = (0..records.len()).collect();
        order.sort_by_key(|at| (Reverse(records[*at].tag.len()), !records[*at].has_test, Reverse(records[*at].depth)));
        let meanings = |tag: &String| {
            let fitting = || order.iter().copied().filter(|at| tag.starts_with(&records[*at].tag));
            // A shorter tag takes only the lines that fail every `when` of the longer.
            let least = fitting().find(|at| !records[*at].has_test).map_or(0, |at| records[at].tag.len());
            (tag.clone(), fitting().filter(|at| records[*at].tag.len() >= least).collect())
        };
        let ignored = layout.ignore.iter().filter(|tag| !tag.is_empty()).map(|tag| (tag.clone(), Vec::new()));
        let mut tags: Vec<_> = records.iter().map(|record| meanings(&record.tag)).chain(ignored).collect();
        tags.sort_by(|(one, _), (other, _)| other.len().cmp(&one.len()).then(one.cmp(other)));
        tags.dedup_by(|later, earlier| later.0 == earlier.0);
        Self(tags)
    }

    /// `None` for a line whose tag is neither declared nor ignored.
    #[inline]
    pub fn records(&self, line: &str) -> Option<&[usize]> {
        self.find(line).map(|(_, records)| records.as_slice())
    }

    #[inline]
    pub fn find(&self, line: &str) -> Option<&(String, Vec<usize>)> {
        self.0.iter().find(|(tag, _)| tag.is_empty() || line.starts_with(tag))
    }

    pub fn unknown(&self, line: &str) -> String {
        let known: Vec<String> = self.0.iter().map(|(tag, _)| quoted(tag)).collect();
        format!("{} begins with no tag that is declared or in `ignore`; those are {}", quoted(line), known.join(", "))
    }
}
