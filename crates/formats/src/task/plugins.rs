//! What a task installs: its `agent.plugins`, else `--skill`, else the skill that it lies in.

use skilltrial_core::Install;

use super::values::path_with_variables;
use crate::experiment::LayeredTask;
use crate::fields::Field;
use crate::reader::Reader;

/// What the task installs, or `None` after a fault in its `plugins`.
pub fn installs(task: &LayeredTask, reader: &Reader) -> Option<Vec<Install>> {
    let plugins = task
        .root
        .find("agent")
        .and_then(|agent| agent.find("plugins"))
        .filter(|node| !node.is_null());
    match plugins {
        Some(node) if !node.is_blank() => {
            let each: Vec<_> = reader.field("plugins", node).items().map(plugin).collect();
            let mut installs = each.into_iter().collect::<Option<Vec<_>>>()?.concat();
            let mut roots = std::collections::HashSet::new();
            installs.retain(|install| roots.insert(install.root().to_owned()));
            Some(installs)
        }
        Some(_) if task.chooses_plugins => Some(Vec::new()),
        _ if reader.request.skill.is_some() => {
            Some(reader.given.clone()).filter(|given| !given.is_empty())
        }
        Some(_) => Some(Vec::new()),
        None => {
            let enclosing = reader.around.enclosing(&task.root.source.file);
            Some(
                reader.catalog.installs_for(
                    enclosing
                        .and_then(|dir| reader.catalog.skill(&dir))
                        .as_slice(),
                ),
            )
        }
    }
}

fn plugin(entry: Field) -> Option<Vec<Install>> {
    let path = match entry.node.as_map() {
        None => entry,
        Some(_) => entry.strictly(|fields| {
            fields.read("type", |kind| kind.one_of(&["local"]));
            fields.require("path")
        })?,
    };
    let reader = entry.reader;
    let folder = path_with_variables(path, &[&reader.cwd, path.folder()])?;
    reader.problems.ok(reader
        .catalog
        .installs(&folder)
        .map_err(|problem| problem.at(path.source())))
}
