//! A task's `dataset`, each row of which makes a case.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use skilltrial_core::{Case, Code, Input, Problem, Sampling, Source};

use super::context::CriterionContext;
use super::criteria;
use super::placeholders::{DatasetRow, FieldUses, OPENING, python_text, report_unfilled, uses};
use crate::document::Node;
use crate::experiment::LayeredTask;
use crate::fields::{Field, Fields};
use crate::ids::{duplicate_id, row_id};
use crate::problems::{Problems, quote, suggest};
use crate::reader::Reader;
use crate::{dataset, limits};

#[derive(Default)]
pub struct Dataset {
    /// Present if the task has a `dataset` block, sound or not.
    pub sampling: Option<Sampling>,
    pub files: Vec<PathBuf>,
    rows: Vec<DatasetRow>,
}

impl Dataset {
    pub fn read(task: &Fields, layered: &[LayeredTask], prompts: &[Option<Node>]) -> Self {
        let texts = || {
            prompts
                .iter()
                .flatten()
                .chain(task.field.node.find("success_criteria"))
        };
        let problems = &task.field.reader.problems;
        let Some(block) = task.get("dataset") else {
            texts().for_each(|text| {
                text.each_scalar(&mut |text, source| report_unfilled(text, source, problems))
            });
            return Self::default();
        };
        // Starter files may hold code with placeholders of its own, so a field that no row has is left there.
        let starters = || {
            layered
                .iter()
                .filter_map(|task| task.root.find("sandbox")?.find("template_sources"))
        };
        let (required, optional) = (uses(texts()), uses(starters()));
        let mut dataset = Self {
            sampling: Some(Sampling::default()),
            ..Self::default()
        };
        block.strictly(|fields| dataset.load(fields, &required, &optional));
        if let Some(problem) = dataset.excess(task, texts(), starters()) {
            problems.add(problem.at(block.source()));
            dataset.rows.clear();
        }
        dataset
    }

    fn load(&mut self, fields: &Fields, required: &FieldUses, optional: &FieldUses) -> Option<()> {
        let problems = &fields.field.reader.problems;
        self.sampling = Some(Sampling {
            per_stratum: fields.read("sample_per_stratum", |rows| rows.whole(1)),
            seed: fields.read("sample_seed", |seed| seed.whole(0)),
        });
        let id_field = fields.read("id_field", Field::nonblank).unwrap_or("id");
        let stratify = fields.read("stratify_field", Field::nonblank);
        let stratum_field = stratify.unwrap_or("expected_skill");
        let mut columns: Vec<&str> = required.keys().chain(optional.keys()).copied().collect();
        columns.extend([id_field, stratum_field]);
        columns.sort_unstable();
        columns.dedup();
        let source = fields
            .at_most_one(&["paths", "rows"])
            .or_else(|| fields.missing("paths"))?;
        let rows = self.rows_from(source, &columns)?;

        let stated = |key| fields.get(key).map_or(fields.field.source(), Field::source);
        let everywhere = required.iter().map(|(name, (source, _))| (*name, *source));
        for (name, source) in everywhere.chain([(id_field, stated("id_field"))]) {
            check_field(&rows, name, source, true, problems);
        }
        for (name, (source, _)) in optional {
            check_field(&rows, name, source, false, problems);
        }
        if let Some(name) = stratify.filter(|name| rows.iter().all(|row| row.find(name).is_none()))
        {
            check_field(&rows, name, stated("stratify_field"), true, problems);
        }
        let mut taken = HashMap::with_capacity(rows.len());
        for (position, row) in (1..).zip(&rows) {
            let id = row.find(id_field).and_then(|node| {
                row_id(Field {
                    name: id_field,
                    node,
                    ..source
                })
            });
            if let Some((id, first)) = id.map(|id| (id, *taken.entry(id).or_insert(row)))
                && !std::ptr::eq(first, row)
            {
                problems.add(duplicate_id("row", id, &first.source, &row.source));
            }
            let stratum = row
                .find(stratum_field)
                .map(|value| python_text(value).trim().to_owned());
            let id = id.map_or_else(|| format!("row-{position}"), str::to_owned);
            self.rows.push(DatasetRow {
                id,
                stratum: stratum.unwrap_or_default(),
                fields: row.clone(),
            });
        }
        Some(())
    }

    fn rows_from(&mut self, source: Field, columns: &[&str]) -> Option<Vec<Node>> {
        let problems = &source.reader.problems;
        let (mut rows, mut is_whole) = (Vec::new(), true);
        if source.name == "rows" {
            rows = dataset::maps_only(
                source.items().map(|row| row.node.clone()).collect(),
                problems,
            );
        }
        for entry in source.items().filter(|_| source.name == "paths") {
            let path = entry.existing_path();
            let found = path
                .as_ref()
                .and_then(|path| dataset::read_rows(path, columns, problems));
            is_whole &= found.is_some();
            rows.extend(found.unwrap_or_default());
            self.files.extend(path);
            if rows.len() > limits::ROWS {
                break;
            }
        }
        match rows.len() {
            0 if is_whole => source.reject(
                Code::NoCases,
                "the dataset has no rows",
                "Add a row for each request.",
            ),
            0 => None,
            1..=limits::ROWS => Some(rows),
            _ => problems.ok(Err(dataset::too_many_rows(source.source()))),
        }
    }

    /// Refuses a task whose cases would not fit in memory, before they are made.
    fn excess<'a>(
        &self,
        task: &Fields,
        texts: impl Iterator<Item = &'a Node>,
        starters: impl Iterator<Item = &'a Node>,
    ) -> Option<Problem> {
        let copied: Vec<_> = texts
            .chain(starters.filter(|node| !uses([*node].into_iter()).is_empty()))
            .collect();
        let mut each_row = 0;
        copied
            .iter()
            .for_each(|node| node.each_scalar(&mut |text, _| each_row += text.len()));
        let uses = uses(copied.into_iter());
        let filled = |row: &DatasetRow| {
            let size = |name| {
                row.fields
                    .find(name)
                    .map_or(0, |value| python_text(value).len())
            };
            each_row
                + uses
                    .iter()
                    .map(|(name, (_, times))| size(name) * times)
                    .sum::<usize>()
        };
        let criteria = task
            .field
            .node
            .find("success_criteria")
            .map_or(0, |list| list.items().len());
        let is_excessive = self.rows.len() * criteria > limits::CHECKS
            || self.rows.iter().map(filled).sum::<usize>() > limits::FILLED_BYTES;
        let message = format!(
            "the rows make more than {} checks or {} MiB of text",
            limits::CHECKS,
            limits::FILLED_BYTES >> 20
        );
        is_excessive.then(|| {
            Problem::error(Code::TooLarge, message).remedy("Split the dataset over several tasks.")
        })
    }

    /// One case for each row, or the template itself without a dataset.
    pub fn cases(
        &self,
        template: Case,
        criteria: &[Field],
        context: &CriterionContext,
        reader: &Reader,
    ) -> Vec<Case> {
        let problems = &reader.problems;
        let read_all = || {
            criteria
                .iter()
                .map(|criterion| criteria::check(*criterion, context))
                .collect()
        };
        if self.sampling.is_none() {
            return vec![Case {
                checks: read_all(),
                ..template
            }];
        }
        // Faults in values that still hold a placeholder are left for the rows to show.
        let (unfilled, faults): (Vec<_>, _) = problems.apart(read_all);
        let mut open_lines = Vec::new();
        for criterion in criteria {
            criterion.node.each_scalar(&mut |text, source| {
                open_lines.extend(source.line.filter(|_| text.contains(OPENING)))
            });
        }
        let is_certain =
            |fault: &Problem| !fault.line.is_some_and(|line| open_lines.contains(&line));
        faults
            .into_iter()
            .filter(is_certain)
            .for_each(|fault| problems.add(fault));

        let fills_workspace = template.workspace.inputs.iter().any(|input| {
            matches!(input, Input::Inline { to, content, .. } if content.contains(OPENING) || to.as_str().contains(OPENING))
        });
        let case = |row: &DatasetRow| {
            let checks = criteria.iter().zip(&unfilled).map(|(criterion, same)| {
                match row.fill_node(criterion.node) {
                    Some(node) => criteria::check(reader.field(criterion.name, &node), context),
                    None => same.clone(),
                }
            });
            Case {
                user: template.user.clone(),
                id: row.id.clone(),
                prompt: row.prompt(&template.prompt, problems),
                expected_output: None,
                workspace: match fills_workspace {
                    true => Arc::new(row.fill_workspace(&template.workspace, problems)),
                    false => Arc::clone(&template.workspace),
                },
                checks: checks.collect(),
                stratum: row.stratum.clone(),
                source: row.fields.source.clone(),
            }
        };
        self.rows.iter().map(case).collect()
    }
}

fn check_field(
    rows: &[Node],
    name: &str,
    used_at: &Source,
    is_required: bool,
    problems: &Problems,
) {
    let lacking: Vec<_> = rows.iter().filter(|row| row.find(name).is_none()).collect();
    if let Some(first) = lacking.first().filter(|_| lacking.len() == rows.len()) {
        let known: Vec<&str> = first.entries().iter().map(|(key, _)| &**key).collect();
        let problem = if is_required {
            Problem::error
        } else {
            Problem::warning
        };
        let message = format!("no row of the dataset has the field {}", quote(name));
        return problems.add(
            problem(Code::MissingRowField, message)
                .at(used_at)
                .remedy(suggest(name, &known)),
        );
    }
    for row in lacking {
        let problem = Problem::error(
            Code::MissingRowField,
            format!("this row has no field {}", quote(name)),
        );
        problems.add(
            problem
                .at(&row.source)
                .remedy(r#"Add it; "" is a value too."#),
        );
    }
}
