//! `schema`: JSON Schemas of the files that users write.

use skilltrial_core::{Code, Problem};

use super::Outcome;
use crate::output::{self, Exit, print};

pub fn schema(name: Option<&str>) -> Outcome {
    let schemas = skilltrial_formats::schemas();
    let names = Vec::from_iter(schemas.iter().map(|(name, _)| *name)).join(", ");
    match name.map(|name| (name, schemas.iter().find(|(known, _)| *known == name))) {
        Some((_, Some((_, schema)))) => print(&output::json(schema)),
        Some((name, None)) => {
            return Err(
                Problem::error(Code::Usage, format!("there is no schema `{name}`"))
                    .remedy(format!("choose one of {names}"))
                    .into(),
            );
        }
        None => print(&output::json(&serde_json::Map::from_iter(
            schemas
                .into_iter()
                .map(|(name, schema)| (name.to_owned(), schema)),
        ))),
    }
    Ok(Exit::OK)
}
