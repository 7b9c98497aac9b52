use super::map_file::MapOptions;
use super::{Exit, counted, print, tell};
use crate::engine::{Control, Outcome, Previewer, Setup};
use crate::formats::database::Address;
use crate::map::Map;

#[derive(clap::Args)]
pub(super) struct Preview {
    #[command(flatten)]
    map: MapOptions,
    /// How many records of each source to read
    #[arg(long, value_name = "N", default_value_t = 1000)]
    records: usize,
    /// Connect to the database servers that the map names
    #[arg(long)]
    connect: bool,
}

/// Looking at a map from elsewhere must tell nobody anything. A server that `--source` names is the user's own choice.
fn refuse_servers(map: &Map, setup: &Setup) -> Result<(), Exit> {
    for port in map.sources.iter().filter(|port| !setup.files.contains_key(&port.name)) {
        if let Some(Ok(Address::Server(server))) = setup.database(map, port) {
            let sent = setup.environment_sent(map, port).join(", ");
            let sent = if sent.is_empty() { sent } else { format!(", and send it {sent} from your environment") };
            return Err(Exit::wrong(format!(
                "the source {} would connect to {server}{sent}; add --connect to allow that",
                port.name
            )));
        }
    }
    Ok(())
}

impl Preview {
    pub fn execute(self) -> Result<(), Exit> {
        let (checked, setup) = self.map.open(&[])?;
        if !self.connect {
            refuse_servers(checked.map(), &setup)?;
        }
        let preview = Previewer::default().preview(&checked, &setup, self.records, &Control::default());
        let Some(output) = preview.output else { return Ok(()) };
        let targets =
            checked.map().targets.iter().zip(&output.targets).filter(|(target, _)| !target.format.is_memory());
        let targets: Vec<_> = targets.collect();
        for (index, (target, sample)) in targets.iter().enumerate() {
            if targets.len() > 1 {
                print(&format!("{}{}:\n", if index > 0 { "\n" } else { "" }, target.name))?;
            }
            print(&sample.text)?;
        }
        super::report::tell_rejections(&output.report);
        if output.is_partial || targets.iter().any(|(_, sample)| sample.is_cut) {
            let sample = counted(self.records as u64, "record");
            tell(format_args!(
                "This is the output for the first {sample}, so totals and the last group may be partial."
            ));
        }
        match output.report.outcome {
            Outcome::Failed(failure) => Err(Exit::failed(failure)),
            outcome => super::report::exit_for(&outcome),
        }
    }
}
