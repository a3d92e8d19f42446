//! `schema`: JSON Schemas of the files that users write.

use skilltrial_core::{Code, Problem};

use super::CommandResult;
use crate::output::{self, Exit, print};

pub fn schema(name: Option<&str>) -> CommandResult {
    let schemas = skilltrial_formats::schemas();
    let Some(name) = name else {
        let mut by_name = serde_json::Map::new();
        for (name, schema) in schemas {
            by_name.insert(name.to_owned(), schema);
        }
        print(&output::json(&by_name));
        return Ok(Exit::OK);
    };
    let Some((_, schema)) = schemas.iter().find(|(known, _)| *known == name) else {
        let names: Vec<&str> = schemas.iter().map(|(known, _)| *known).collect();
        let problem = Problem::error(Code::Usage, format!("there is no schema `{name}`"))
            .remedy(format!("choose one of {}", names.join(", ")));
        return Err(problem.into());
    };
    print(&output::json(schema));
    Ok(Exit::OK)
}
