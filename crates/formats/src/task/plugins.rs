//! What a task installs: its `agent.plugins`, else `--skill`, else the skill that it lies in.

use std::collections::HashSet;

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
    if let Some(list) = plugins
        && !list.is_blank()
    {
        return listed_plugins(reader.field("plugins", list));
    }
    let is_empty_list = plugins.is_some();
    if is_empty_list && task.chooses_plugins {
        return Some(Vec::new());
    }
    if reader.request.skill.is_some() {
        // It installs nothing only if it could not be read, which has been reported.
        return Some(reader.given.clone()).filter(|given| !given.is_empty());
    }
    if is_empty_list {
        return Some(Vec::new());
    }
    let folder = reader.neighbourhood.enclosing(&task.root.source.file);
    let skill = folder.and_then(|folder| reader.catalog.skill(&folder));
    Some(reader.catalog.installs_for(skill.as_slice()))
}

fn listed_plugins(list: Field) -> Option<Vec<Install>> {
    // Every entry is read before any fault ends this, so that all faults are reported.
    let entries: Vec<_> = list.items().map(plugin).collect();
    let mut installs = Vec::new();
    for entry in entries {
        installs.extend(entry?);
    }
    let mut roots = HashSet::new();
    installs.retain(|install| roots.insert(install.root().to_owned()));
    Some(installs)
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
