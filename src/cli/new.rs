use std::path::{Path, PathBuf};

use super::{Exit, counted, map_file, tell};
use crate::edit::{Outlines, fit_widths, new_map, port_name, schema_for, schema_like};
use crate::engine::staging::same_file;
use crate::engine::{self, Setup};
use crate::formats::{self, Inferred, schemas};
use crate::map::{Format, Map, Node, NodePath, Port, Side, paths};

#[derive(clap::Args)]
pub(super) struct New {
    /// A file like the ones that the map will read
    sample: PathBuf,
    /// The file that the map will write; its extension gives the format
    #[arg(long, value_name = "FILE")]
    to: PathBuf,
    /// The map to write, which must not exist yet
    #[arg(long, value_name = "MAP")]
    map: PathBuf,
    /// A schema or a sample of the output, whose fields are mapped by name
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// The element or definition of the --schema that the output starts with
    #[arg(long, value_name = "NAME", requires = "schema")]
    root: Option<String>,
    /// The sample's encoding, such as windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

impl New {
    pub fn execute(self) -> Result<(), Exit> {
        if [&self.sample, &self.to].iter().any(|file| file.to_string_lossy().contains("://")) {
            return Err(Exit::wrong("new takes files; make a map for a database server in the editor"));
        }
        map_file::refuse_existing(&self.map)?;
        let inputs = [Some(&self.sample), Some(&self.map), self.schema.as_ref()];
        if let Some(file) = inputs.into_iter().flatten().find(|file| same_file(&self.to, file)) {
            return Err(Exit::wrong(format!("a run would replace {}; choose another --to", file.display())));
        }
        let format = formats::format_for(&self.to).ok_or_else(|| {
            Exit::wrong(format!("the extension of {} names no format; use one such as .csv", self.to.display()))
        })?;
        let found = self.infer_sample()?;
        let source = Port {
            name: port_name(&self.sample),
            file: self.as_written(&self.sample, paths::as_port_file),
            format: found.format,
            records: found.records,
            ..Port::default()
        };
        let format = format.with_names_of(&source.format);
        let lacks_widths = self.schema.is_none() && format.has_padding() && !source.format.has_padding();
        let mut map = match self.schema.as_ref().filter(|file| self.root.is_some() || schemas::is_schema(file)) {
            Some(schema) => self.map_to_schema(source, format, schema)?,
            None => new_map(source, self.target(format)?).map_err(Exit::failed)?,
        };
        if lacks_widths {
            fit_widths(&mut map, &Setup::for_file(paths::absolute(&self.map)));
        }
        map_file::create(&self.map, &map)?;

        for question in &found.questions {
            tell(format_args!("warning: {} It stays Text until the map gives its type.", question.text));
        }
        map_file::show_problems(&self.map, &engine::check(&map));
        let nodes = map.descendants(&NodePath::port(Side::Target, 0));
        let fields = || {
            nodes
                .iter()
                .filter_map(|(_, node)| if let Node::Field(field) = node { Some(field) } else { None })
                // A schema has settled these.
                .filter(|field| !field.value.starts_with('"'))
        };
        let (mapped, all) = (fields().filter(|field| !field.value.is_empty()).count(), fields().count() as u64);
        tell(format_args!("Wrote {}, with {mapped} of {} mapped.", self.map.display(), counted(all, "field")));
        Ok(())
    }

    fn as_written(&self, file: &Path, spell: fn(&Path, Option<&Path>) -> String) -> String {
        spell(&paths::absolute(file), Some(&paths::absolute(&self.map)))
    }

    fn infer_sample(&self) -> Result<Inferred, Exit> {
        let mut format = formats::recognize(&self.sample);
        if let Some(name) = &self.encoding {
            formats::text::encoding(name).map_err(Exit::wrong)?;
            let refusal = format!("{} files name their own encoding; leave out --encoding", format.label());
            format.encoding_mut().ok_or_else(|| Exit::wrong(refusal))?.clone_from(name);
        }
        infer(&self.sample, &format)
    }

    fn empty_target(&self, format: Format) -> Port {
        Port { name: "out".into(), file: self.as_written(&self.to, paths::as_port_file), format, ..Port::default() }
    }

    fn map_to_schema(&self, source: Port, format: Format, schema: &Path) -> Result<Map, Exit> {
        let root = self.root.as_deref().unwrap_or_default();
        let outline = schemas::open(schema, Side::Target, root).map_err(Exit::failed)?;
        let format = if format.as_edi().is_some() { format.with_names_of(&outline.format) } else { format };
        if !format.is_laid_out_like(&outline.format) {
            let (schema, wanted) = (schema.display(), outline.format.label());
            return Err(Exit::wrong(format!("{schema} describes {wanted}, and --to names a {} file", format.label())));
        }
        if root.is_empty() && outline.roots.len() > 1 {
            tell(format_args!("The output starts with {}; --root chooses another.", outline.root));
        }
        let target = outline.start(self.empty_target(format), self.as_written(schema, paths::as_written));
        let mut map = new_map(source, target).map_err(Exit::failed)?;
        let [source, target] = Side::BOTH.map(|side| NodePath::port(side, 0));
        let more = Outlines::of(target.clone(), outline.into()).first_mapping(&map, &source, &target);
        more.and_then(|edit| edit.apply_to(&mut map)).map_err(Exit::failed)?;
        Ok(map)
    }

    /// With no records, it will hold all of the source.
    fn target(&self, format: Format) -> Result<Port, Exit> {
        let mut target = self.empty_target(format);
        if let Some(sample) = &self.schema {
            let found = infer(sample, &formats::recognize(sample))?;
            if found.format.label() == target.format.label() {
                target.format = found.format.clone();
            }
            let like = Port { format: found.format, records: found.records, ..Port::default() };
            target.records = if like.format.is_laid_out_like(&target.format) {
                schema_like(&like.records)
            } else {
                schema_for(&like, &target.format)
            };
        }
        Ok(target)
    }
}

fn infer(file: &Path, format: &Format) -> Result<Inferred, Exit> {
    formats::infer(file, format).map_err(|error| Exit::failed(format!("{}: {error}", file.display())))
}
