//! The blocks that the selected records and fields of a tree say enough to set up.

use super::Refusal;
use super::draft::{Draft, Planned};
use crate::map::{Block, Map, Node, NodePath, Op, Side, Unpivot, Way};
use crate::script::spell_name;

/// More ways than this are no longer a few groups.
const MOST_WAYS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shaping {
    Normalize,
    SplitWay,
    Pivot,
    Unpivot,
    SplitTree,
    MapCopy,
}

impl Shaping {
    pub const ALL: [Self; 6] =
        [Self::Normalize, Self::SplitWay, Self::Pivot, Self::Unpivot, Self::SplitTree, Self::MapCopy];

    pub fn text(self) -> &'static str {
        match self {
            Self::Normalize => "Group by this key",
            Self::SplitWay => "Split by its values",
            Self::Pivot => "Turn names and values into fields",
            Self::Unpivot => "Turn into names and values",
            Self::SplitTree => "Split off from its parent",
            Self::MapCopy => "Copy to a smaller tree",
        }
    }

    pub fn fits(self, map: &Map, chosen: &[NodePath]) -> bool {
        let Some(first) = chosen.first().filter(|first| first.side == Side::Source && !first.is_port()) else {
            return false;
        };
        let are_fields = chosen.iter().all(|path| map.field(path).is_some() && path.parent() == first.parent());
        let is_nested_record = |path: &NodePath| map.record(path).is_some() && path.items.len() > 1;
        chosen.iter().all(|path| path.root() == first.root())
            && match self {
                Self::Normalize | Self::Unpivot => are_fields,
                Self::SplitWay => are_fields && chosen.len() == 1,
                Self::Pivot => are_fields && chosen.len() == 2 && first.parent().as_ref().is_some_and(is_nested_record),
                Self::SplitTree => chosen.iter().all(is_nested_record),
                Self::MapCopy => true,
            }
    }

    /// `values` are the distinct texts that the first chosen field has in the sample.
    pub fn plan(self, map: &Map, chosen: &[NodePath], values: Vec<String>) -> Result<Planned, Refusal> {
        let first = chosen.first().filter(|_| self.fits(map, chosen)).ok_or_else(|| Refusal::missing("selection"))?;
        let names: Vec<String> =
            chosen.iter().filter_map(|path| map.node(path)).map(Node::name).map(Into::into).collect();
        let record = first.parent().map(|parent| map.address(&parent)).unwrap_or_default();
        if matches!(self, Self::SplitWay | Self::Pivot) && values.is_empty() {
            return Err(Refusal(format!("The preview has no value of {} to go by.", names[0])));
        }
        let (name, op) = match self {
            Self::Normalize => (
                "grouped",
                Op::Normalize { record, parent: "Group".into(), key: names, fields: Vec::new(), runs: false },
            ),
            Self::SplitWay if values.len() > MOST_WAYS => {
                return Err(Refusal(format!("{} has over {MOST_WAYS} values, which are too many ways.", names[0])));
            }
            Self::SplitWay => {
                let way = |value: &String| Way {
                    name: value.trim().replace(char::is_control, " "),
                    condition: format!("{} = {}", spell_name(&names[0]), quoted(value)),
                };
                let ways = values.iter().map(way).chain([Way { name: "others".into(), condition: String::new() }]);
                ("split", Op::SplitWay { record, ways: ways.collect(), all: false })
            }
            Self::Pivot => {
                let (name, value) = (spell_name(&names[0]), spell_name(&names[1]));
                ("pivoted", Op::Pivot { record, name, value, columns: values })
            }
            Self::Unpivot => ("unpivoted", Op::Unpivot(Unpivot { record, columns: names, ..Unpivot::default() })),
            Self::SplitTree => {
                let records = chosen.iter().map(|path| map.address(path)).collect();
                ("split_off", Op::SplitTree { records, rest: "rest".into(), keep: false })
            }
            Self::MapCopy => {
                let take = chosen.iter().map(|path| map.path_in_port(path)).collect();
                ("smaller", Op::MapCopy { input: map.address(&first.root()), take, edits: Vec::new() })
            }
        };
        // A block that holds only a part of the data leaves the readers of the whole where they are.
        let takes_over = matches!(self, Self::Normalize | Self::Pivot | Self::Unpivot);
        let (mut draft, index) = (Draft::of(map), map.block_at(first).map_or(0, |block| block + 1));
        let port = draft.insert(index, Block::new(name, op), takes_over)?;
        let label = draft.last_label();
        Ok(draft.finish_at(&label, port))
    }
}

/// `text` as a literal of script.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}
