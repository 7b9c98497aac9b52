//! A run from its start to the commit, and its report.

use super::{Flow, Phase, Run};
use crate::engine::schema::{PortId, PortInfo};
use crate::engine::{Outcome, Report, SourceCounts, TargetCounts};
use crate::script::Interrupt;

impl Run<'_> {
    /// Runs everything up to the commit.
    pub fn execute(&mut self) -> Outcome {
        let moments = &self.plan.moments;
        let mut result = self.transform();
        if let Err(Interrupt::Stop(code)) = result {
            (self.phase, self.stop_code) = (Phase::Stopped, code);
            result = self.fire_outside_record(&moments.stopped);
            if let Err(Interrupt::Stop(code)) = result {
                (self.stop_code, result) = (code, Ok(()));
            }
        }
        result = result.and_then(|()| self.fire_outside_record(&moments.ended));
        if let Err(Interrupt::Stop(code)) = result {
            result = if self.phase == Phase::Stopped { Ok(()) } else { self.stop_late(code) };
        }
        if self.phase != Phase::Stopped || self.stop_code == 0 {
            result = result.and_then(|()| self.close_targets()).or_else(|interrupt| self.outside_record(interrupt));
        }
        match (result, self.phase) {
            _ if self.control.is_cancelled() => Outcome::Cancelled,
            (Err(Interrupt::Stop(code)), _) => Outcome::Stopped { code },
            (Err(_), _) => self.failure.take().map_or(Outcome::Cancelled, Outcome::Failed),
            (Ok(()), Phase::Stopped) => Outcome::Stopped { code: self.stop_code },
            (Ok(()), Phase::Terminated) => Outcome::Terminated,
            (Ok(()), _) => Outcome::Completed,
        }
    }

    /// A `Stop` in `TransformationEnded`, which does not fire twice.
    fn stop_late(&mut self, code: i64) -> Flow {
        (self.phase, self.stop_code) = (Phase::Stopped, code);
        self.fire_outside_record(&self.plan.moments.stopped)
    }

    fn transform(&mut self) -> Flow {
        let plan = self.plan;
        self.refresh_blocks(None);
        plan.library.start(self).or_else(|interrupt| self.outside_record(interrupt))?;
        self.refresh_blocks(None);
        self.fire_outside_record(&plan.moments.started)?;
        if self.phase == Phase::Starting {
            self.phase = Phase::Running;
        }
        self.refresh_blocks(None);
        for (port, own) in plan.ports.iter().enumerate() {
            let is_probed = self.probe.as_ref().is_some_and(|probe| probe.port == port);
            if (own.is_walked || (is_probed && !own.is_pulled && !own.is_linked)) && self.phase == Phase::Running {
                self.walk(port, None, false)?;
                self.refresh_blocks(None);
            }
        }
        self.fill_targets()
    }

    pub fn report(&mut self, outcome: Outcome) -> Report {
        let blocks = self.block_counts();
        let (plan, ports) = (self.plan, || self.plan.schema.ports.iter().enumerate().zip(&self.ports));
        // A block that is made from a Memory target is counted as one.
        let in_memory = |port: PortId| plan.springs_of(port).iter().any(|own| plan.schema.ports[*own].is_memory);
        let is_counted = |port: PortId, info: &PortInfo| {
            if info.is_block { in_memory(port) } else { info.is_source() || plan.ports[port].is_pulled }
        };
        let sources = ports().filter(|((port, info), _)| is_counted(*port, info)).map(|((port, info), _)| {
            let counts = self.counts_of(port);
            let unused = counts.read - counts.used - counts.rejected - counts.discarded;
            SourceCounts { name: info.name.clone(), unused, in_memory: in_memory(port), ..counts }
        });
        let targets = ports().filter(|((_, info), _)| !info.is_source()).map(|((port, info), state)| {
            let file = self.setup.target_file(&plan.map, plan.port(port)).ok().filter(|_| !info.is_memory);
            let file = file.map(|file| file.display().to_string()).unwrap_or_default();
            let created = self.databases.created.iter().filter(|(own, _)| *own == port);
            let created = created.map(|(_, table)| table.clone()).collect();
            TargetCounts { name: info.name.clone(), written: state.written, file, created, in_memory: info.is_memory }
        });
        Report {
            map: self.setup.map_name(&plan.map),
            outcome,
            committed: false,
            is_committed_in_part: false,
            sources: sources.collect(),
            blocks,
            targets: targets.collect(),
            errors: self.errors,
            rejections: std::mem::take(&mut self.rejections),
            log: std::mem::take(&mut self.log),
            elapsed: self.started.elapsed(),
        }
    }
}
