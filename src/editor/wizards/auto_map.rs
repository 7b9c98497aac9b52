//! Auto-map, as a proposal to look over and accept.

use egui::Context;

use crate::edit::{End, Likeness, Mapping, Matching, Proposal, propose};
use crate::editor::state::{Dialog, Outbox, Workspace};
use crate::editor::theme::{colors, font, icons, size};
use crate::editor::views::after;
use crate::editor::widgets::{
    Column, Grid, Step, Wizard, boxed, counted, dropdown, empty_state, hint, paint_check, paint_icon, segmented,
};
use crate::map::{NodePath, Side};

pub struct AutoMap {
    matching: Matching,
    /// The source and the target, where it is not all of them.
    scopes: [Option<NodePath>; 2],
    /// Each with whether it is accepted.
    proposals: Vec<((End, End), Likeness, bool)>,
}

impl AutoMap {
    pub fn new(work: &Workspace) -> Self {
        let mut dialog = Self { matching: Matching::Name, scopes: [None, None], proposals: Vec::new() };
        dialog.propose(work);
        dialog
    }

    fn propose(&mut self, work: &Workspace) {
        let own = propose(work.map(), self.scopes[0].as_ref(), self.scopes[1].as_ref(), self.matching);
        let as_pair = |one: &Proposal| ((End::Node(one.source.clone()), End::Node(one.target.clone())), one.likeness);
        let mut pairs: Vec<_> = own.iter().map(as_pair).collect();
        if self.matching == Matching::Name && !work.outlines.0.is_empty() {
            let [from, to] = Side::BOTH.map(|side| match &self.scopes[side as usize] {
                Some(scope) => vec![End::Node(scope.clone())],
                None => (0..work.map().ports(side).len()).map(|port| End::Node(NodePath::port(side, port))).collect(),
            });
            pairs.extend(work.outlines.propose(&after(work.map(), Proposal::accept(own)), &from, &to));
        }
        self.proposals = pairs.into_iter().map(|(pair, likeness)| (pair, likeness, true)).collect();
    }

    fn choices(&mut self, ui: &mut egui::Ui, work: &Workspace) {
        let map = work.map();
        let mut changed =
            segmented(ui, &mut self.matching, &[(Matching::Name, "By name"), (Matching::Position, "By position")]);
        for (scope, side) in self.scopes.iter_mut().zip(Side::BOTH) {
            let mut holders = map.records(side);
            holders.extend((0..map.ports(side).len()).map(|port| NodePath::port(side, port)));
            holders.sort();
            let all = (None, format!("All {}s", side.noun()));
            let choices =
                std::iter::once(all).chain(holders.iter().map(|path| (Some(path.clone()), map.address(path))));
            changed |= dropdown(ui, if side == Side::Source { "From" } else { "To" }, size::INPUT, scope, choices);
        }
        if changed {
            self.propose(work);
        }
    }

    fn list(&mut self, ui: &mut egui::Ui, work: &Workspace) {
        if self.proposals.is_empty() {
            empty_state(
                ui,
                "Nothing to propose",
                "No empty target field has a match. Try the other way of matching.",
                None,
            );
            return;
        }
        let columns = [
            Column::fixed("", size::COLUMN_TINY),
            Column::growing("Source field", size::COLUMN, 1.0),
            Column::fixed("", size::COLUMN_TINY),
            Column::growing("Target field", size::COLUMN, 1.0),
            Column::fixed("Why", size::COLUMN),
        ];
        Grid::new("proposals", &columns, self.proposals.len()).show(ui, |row| {
            let (((source, target), likeness, is_accepted), colors) = (&mut self.proposals[row.index], colors(row.ui));
            let [source, target] = [source, target].map(|end| work.outlines.describe(work.map(), end));
            *is_accepted ^= row.interact(&format!("{source} to {target}"), false).clicked();
            paint_check(row.ui, row.cell(0).center(), *is_accepted, false);
            let ink = if *is_accepted { colors.text } else { colors.faint };
            row.text(1, &source, font::body(), ink);
            paint_icon(row.ui, row.cell(2).center(), icons::ICON_ARROW_FORWARD, colors.faint);
            row.text(3, &target, font::body(), ink);
            let (why, color) = match likeness {
                Likeness::SameName => ("Same name", colors.green),
                Likeness::NearName => ("Similar name", colors.amber),
                Likeness::SamePosition => ("Same position", colors.muted),
            };
            row.text(4, why, font::body(), color);
        });
    }
}

impl Dialog for AutoMap {
    fn show(&mut self, ctx: &Context, work: &Workspace, out: &mut Outbox) -> bool {
        let accepted = self.proposals.iter().filter(|(.., is_accepted)| *is_accepted).count();
        let button = format!("Map {}", counted(accepted as u64, "field"));
        let step = Wizard::single("Auto-map", size::DIALOG, &button).show(ctx, |ui| {
            ui.horizontal(|ui| self.choices(ui, work));
            hint(ui, "Fields that have a value keep it. Click a pair to leave it out.");
            boxed(ui, ui.available_height(), |ui| self.list(ui, work));
            if accepted == 0 { Err(String::new()) } else { Ok(()) }
        });
        if step == Step::Finish {
            let pairs: Vec<_> = self.proposals.drain(..).filter_map(|(pair, _, keep)| keep.then_some(pair)).collect();
            out.edit_or_tell(work.outlines.map_fields(work.map(), &pairs, Mapping::Replace).map(|(edit, _)| edit));
        }
        step == Step::Stay
    }
}
