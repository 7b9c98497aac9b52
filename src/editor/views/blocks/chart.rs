//! Where each source, block and target lies in the flow, and the lines between them.

use egui::{Pos2, Rect, Vec2, pos2, vec2};
use indexmap::IndexSet;

use crate::editor::theme::size;
use crate::engine::{Checked, Subject};
use crate::map::{Action, Branch, Map, NodePath, Owner, Side};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// A source or a target.
    Port(NodePath),
    Block(usize),
}

impl Stage {
    pub fn holding(map: &Map, path: &NodePath) -> Self {
        map.block_at(path).map_or(Self::Port(path.root()), Self::Block)
    }
}

pub struct Card {
    pub stage: Stage,
    pub outputs: Vec<NodePath>,
    pub rect: Rect,
}

impl Card {
    pub fn head(&self) -> Rect {
        self.rect.with_max_y(self.rect.top() + size::FLOW_CARD.y)
    }

    pub fn row(&self, output: usize) -> Rect {
        Rect::from_min_size(
            self.head().left_bottom() + vec2(0.0, output as f32 * size::ROW),
            vec2(self.rect.width(), size::ROW),
        )
    }
}

pub struct Wire {
    /// Cards.
    pub ends: [usize; 2],
    output: usize,
    /// It runs level through each column that it passes, and bends between them.
    pub points: Vec<Pos2>,
}

#[derive(Default)]
pub struct Chart {
    pub cards: Vec<Card>,
    pub wires: Vec<Wire>,
    pub size: Vec2,
}

/// Each port with a stage that reads it: a block, or a target that its events write or whose values name it.
fn readings(checked: &Checked) -> IndexSet<(NodePath, Stage)> {
    let (map, mut found) = (checked.map(), IndexSet::new());
    for block in 0..map.blocks.len() {
        found.extend(map.block_inputs(block).into_iter().map(|port| (port, Stage::Block(block))));
    }
    let mut feed = |from: &NodePath, to: &NodePath| {
        let is_read = from.side == Side::Source || map.port(from).is_some_and(|port| port.format.is_memory());
        if is_read && to.side == Side::Target && from.root() != to.root() {
            found.insert((from.root(), Stage::Port(to.root())));
        }
    };
    for (event, at) in map.events.iter().filter_map(|event| Some((event, map.find(&event.at)?))) {
        let actions = Branch::BOTH.into_iter().flat_map(|branch| event.actions(branch));
        let written =
            actions.filter_map(|action| if let Action::OutputRecord(own) = action { Some(&own.record) } else { None });
        written.chain([&event.to]).filter_map(|address| map.find(address)).for_each(|to| feed(&at, &to));
    }
    for used in &checked.uses {
        if let (Subject::Node(from), Owner::Node(to)) = (&used.subject, &used.place.owner) {
            feed(from, to);
        }
    }
    found
}

impl Chart {
    pub fn of(checked: &Checked) -> Self {
        let map = checked.map();
        let card = |stage, outputs| Card { stage, outputs, rect: Rect::ZERO };
        let ports = map.all_ports().filter(|(_, port)| port.block().is_none());
        let ports = ports.map(|(path, _)| card(Stage::Port(path.clone()), vec![path]));
        let blocks = (0..map.blocks.len()).map(|block| card(Stage::Block(block), map.block_outputs(block).collect()));
        let mut chart = Self { cards: blocks.chain(ports).collect(), ..Self::default() };
        let wire = |(port, reader): (NodePath, Stage)| {
            let ends = [chart.card_of(&Stage::holding(map, &port))?, chart.card_of(&reader)?];
            Some(Wire {
                ends,
                output: chart.cards[ends[0]].outputs.iter().position(|own| *own == port)?,
                points: Vec::new(),
            })
        };
        chart.wires = readings(checked).into_iter().filter_map(wire).collect();
        chart.place(&chart.columns());
        chart
    }

    pub fn card_of(&self, stage: &Stage) -> Option<usize> {
        self.cards.iter().position(|card| card.stage == *stage)
    }

    /// Each card lies right of all that it reads, as far as a cycle allows. Targets that nothing reads come last.
    fn columns(&self) -> Vec<usize> {
        let is_port = |card: usize, side| matches!(&self.cards[card].stage, Stage::Port(path) if path.side == side);
        let mut columns: Vec<Option<usize>> = vec![None; self.cards.len()];
        let inputs = |card: usize| self.wires.iter().filter(move |wire| wire.ends[1] == card).map(|wire| wire.ends[0]);
        while let Some(first) = columns.iter().position(Option::is_none) {
            let is_ready =
                |card: &usize| columns[*card].is_none() && inputs(*card).all(|input| columns[input].is_some());
            let card = (first..columns.len()).find(is_ready).unwrap_or(first);
            let after = inputs(card).filter_map(|input| columns[input]).max();
            columns[card] = Some(after.map_or(usize::from(!is_port(card, Side::Source)), |column| column + 1));
        }
        let columns: Vec<usize> = columns.into_iter().flatten().collect();
        let is_end = |card: usize| is_port(card, Side::Target) && self.wires.iter().all(|wire| wire.ends[0] != card);
        let last = (0..columns.len()).filter(|card| !is_end(*card)).map(|card| columns[card] + 1).max().unwrap_or(0);
        (0..columns.len()).map(|card| if is_end(card) { last } else { columns[card] }).collect()
    }

    /// Stacks each column's cards and passing wires, each as near as can be to the height that it is reached at.
    fn place(&mut self, columns: &[usize]) {
        enum Slot {
            Card(usize),
            Wire(usize),
        }
        let socket = size::FLOW_CARD.y + size::ROW / 2.0;
        for column in 0..columns.iter().max().map_or(0, |last| last + 1) {
            let left = size::PAD + column as f32 * (size::FLOW_CARD.x + size::FLOW_GAP);
            let height = |wire: &Wire| wire.points.last().map(|point| point.y);
            let cards = (0..columns.len()).filter(|card| columns[*card] == column).map(|card| {
                let first = self.wires.iter().find(|wire| wire.ends[1] == card);
                (first.and_then(height).unwrap_or(0.0), Slot::Card(card))
            });
            let passing = self.wires.iter().enumerate().filter(|(_, wire)| columns[wire.ends[1]] > column);
            let passing = passing.filter_map(|(index, wire)| Some((height(wire)?, Slot::Wire(index))));
            let mut slots: Vec<_> = cards.chain(passing).collect();
            slots.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut free = size::PAD;
            for (wanted, slot) in slots {
                match slot {
                    Slot::Card(index) => {
                        let card = &mut self.cards[index];
                        let rows = vec2(0.0, card.outputs.len().max(1) as f32 * size::ROW + size::GAP_SMALL);
                        card.rect = Rect::from_min_size(pos2(left, free.max(wanted - socket)), size::FLOW_CARD + rows);
                        free = card.rect.bottom();
                        for wire in self.wires.iter_mut().filter(|wire| wire.ends[0] == index) {
                            wire.points.push(card.row(wire.output).right_center());
                        }
                    }
                    Slot::Wire(index) => {
                        free = free.max(wanted);
                        self.wires[index].points.extend([left, left + size::FLOW_CARD.x].map(|x| pos2(x, free)));
                    }
                }
                free += size::PAD;
            }
            self.size = self.size.max(vec2(left + size::FLOW_CARD.x + size::PAD, free));
        }
        self.wires.iter_mut().for_each(|wire| wire.points.push(self.cards[wire.ends[1]].row(0).left_center()));
    }

    /// The nearest card in a direction, one that is straight ahead before others.
    pub fn neighbour(&self, from: usize, direction: Vec2) -> Option<&Card> {
        let offset = |card: &Card| card.rect.min - self.cards[from].rect.min;
        let distance = |card: &Card| offset(card).length() + offset(card).dot(direction.rot90()).abs();
        let ahead = self.cards.iter().filter(|card| offset(card).dot(direction) > 0.0);
        ahead.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}
