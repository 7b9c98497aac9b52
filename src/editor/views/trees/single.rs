//! One port's tree on its own, as the Blocks view shows it.

use egui::Ui;

use super::Trees;
use crate::editor::state::{Outbox, Workspace};
use crate::editor::views::{ViewMode, pane};
use crate::editor::widgets::GridOutput;
use crate::map::NodePath;

impl Trees {
    pub fn show_port(&mut self, ui: &mut Ui, port: &NodePath, work: &Workspace, out: &mut Outbox) {
        let side = port.side as usize;
        self.trees[side].filter.port = Some(port.port);
        let reveal = self.update(ViewMode::Blocks, work);
        self.take_keys(ui, work, out);
        let room = self.show_shelf(ui, work, out);
        let mut grid = GridOutput { viewport: room, top: room.top() };
        pane(ui, "tree", room, |ui| grid = self.tree(ui, port.side, reveal, work, out));
        let GridOutput { viewport, top } = grid;
        self.sockets.clear();
        self.finish_drag(ui, viewport, &[(); 2].map(|()| GridOutput { viewport, top }), work, out);
        self.trees[side].filter.port = None;
    }
}
