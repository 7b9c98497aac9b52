//! Which record types belong under which, from the order in which they occur.

/// The parent of each of `count` record types, which are numbered by their first place in `sequence`. Every record of
/// the sequence finds its parent open.
pub fn nest(sequence: &[usize], count: usize) -> Vec<Option<usize>> {
    let mut parents: Vec<Option<usize>> = Vec::new();
    for child in 0..count {
        let before = sequence.iter().take_while(|record| **record != child).last().copied();
        let candidates: Vec<usize> = std::iter::successors(before, |record| parents[*record]).collect();
        let parent = candidates.into_iter().find(|&parent| {
            let with_child = [parents.as_slice(), &[Some(parent)]].concat();
            is_heading(sequence, parent, parents[parent], child) && has_no_orphans(sequence, &with_child)
        });
        parents.push(parent);
    }
    parents
}

/// Whether `parent` starts groups of `child`, and is not just the record that happens to come before it.
fn is_heading(sequence: &[usize], parent: usize, grandparent: Option<usize>, child: usize) -> bool {
    let repeats_within = |outer: Option<usize>, inner: usize| {
        let mut groups = sequence.split(|record| Some(*record) == outer);
        groups.any(|group| group.iter().filter(|record| **record == inner).count() > 1)
    };
    let groups = sequence.split(|record| *record == parent).skip(1).filter(|group| group.contains(&child)).count();
    let comes_in_runs = sequence.windows(2).any(|pair| pair == [parent, parent]);
    groups > 1 && repeats_within(grandparent, parent) && (!comes_in_runs || repeats_within(Some(parent), child))
}

/// Types past the end of `parents` have no place yet, and are passed over.
fn has_no_orphans(sequence: &[usize], parents: &[Option<usize>]) -> bool {
    let mut open = Vec::new();
    sequence.iter().filter(|record| **record < parents.len()).all(|&record| {
        let depth = parents[record].map_or(Some(0), |parent| Some(open.iter().position(|open| *open == parent)? + 1));
        open.truncate(depth.unwrap_or(0));
        open.push(record);
        depth.is_some()
    })
}
