//! A task's `dataset`, each row of which makes a case.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use skilltrial_core::{Case, Code, Input, Problem, Sampling, Severity, Source};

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
            for node in texts() {
                node.each_scalar(&mut |text, source| report_unfilled(text, source, problems));
            }
            return Self::default();
        };
        // Starter files may hold code with placeholders of its own, so a field that no row has is left there.
        let starters = || {
            layered
                .iter()
                .filter_map(|task| task.root.find("sandbox")?.find("template_sources"))
        };
        let required = uses(texts());
        let optional = uses(starters());
        let mut dataset = Self {
            sampling: Some(Sampling::default()),
            ..Self::default()
        };
        block.strictly(|fields| dataset.load(fields, &required, &optional));
        if let Some(problem) = dataset.check_size(task, texts(), starters()) {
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
        for (name, usage) in required {
            check_field(&rows, name, usage.first, Severity::Error, problems);
        }
        check_field(
            &rows,
            id_field,
            stated("id_field"),
            Severity::Error,
            problems,
        );
        for (name, usage) in optional {
            check_field(&rows, name, usage.first, Severity::Warning, problems);
        }
        if let Some(name) = stratify
            && rows.iter().all(|row| row.find(name).is_none())
        {
            check_field(
                &rows,
                name,
                stated("stratify_field"),
                Severity::Error,
                problems,
            );
        }
        self.add_rows(&rows, id_field, stratum_field, source.reader);
        Some(())
    }

    /// Gives each row its id and its stratum.
    fn add_rows(&mut self, rows: &[Node], id_field: &str, stratum_field: &str, reader: &Reader) {
        let mut first_with_id = HashMap::with_capacity(rows.len());
        for (position, row) in (1..).zip(rows) {
            let id = row
                .find(id_field)
                .and_then(|node| row_id(reader.field(id_field, node)));
            if let Some(id) = id {
                let first = *first_with_id.entry(id).or_insert(row);
                if !std::ptr::eq(first, row) {
                    reader
                        .problems
                        .add(duplicate_id("row", id, &first.source, &row.source));
                }
            }
            let stratum = row.find(stratum_field).map(python_text).unwrap_or_default();
            self.rows.push(DatasetRow {
                id: id.map_or_else(|| format!("row-{position}"), str::to_owned),
                stratum: stratum.trim().to_owned(),
                fields: row.clone(),
            });
        }
    }

    fn rows_from(&mut self, source: Field, columns: &[&str]) -> Option<Vec<Node>> {
        let problems = &source.reader.problems;
        let mut rows = Vec::new();
        let mut is_whole = true;
        if source.name == "rows" {
            rows = dataset::maps_only(source.node.one_or_many().to_vec(), problems);
        } else {
            for entry in source.items() {
                let Some(path) = entry.existing_path() else {
                    is_whole = false;
                    continue;
                };
                match dataset::read_rows(&path, columns, problems) {
                    Some(found) => rows.extend(found),
                    None => is_whole = false,
                }
                self.files.push(path);
                if rows.len() > limits::ROWS {
                    break;
                }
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
            _ => problems.fail(dataset::too_many_rows(source.source())),
        }
    }

    /// Refuses a task whose cases would not fit in memory, before they are made.
    fn check_size<'a>(
        &self,
        task: &Fields,
        texts: impl Iterator<Item = &'a Node>,
        starters: impl Iterator<Item = &'a Node>,
    ) -> Option<Problem> {
        let copied: Vec<_> = texts
            .chain(starters.filter(|node| !uses([*node].into_iter()).is_empty()))
            .collect();
        let mut template_bytes = 0;
        for node in &copied {
            node.each_scalar(&mut |text, _| template_bytes += text.len());
        }
        let mut filled_bytes = template_bytes * self.rows.len();
        for (name, usage) in uses(copied.into_iter()) {
            for value in self.rows.iter().filter_map(|row| row.fields.find(name)) {
                filled_bytes += python_text(value).len() * usage.times;
            }
        }
        let criteria = task
            .field
            .node
            .find("success_criteria")
            .map_or(0, |list| list.items().len());
        if self.rows.len() * criteria <= limits::CHECKS && filled_bytes <= limits::FILLED_BYTES {
            return None;
        }
        let message = format!(
            "the rows make more than {} checks or {} MiB of text",
            limits::CHECKS,
            limits::FILLED_BYTES >> 20
        );
        Some(
            Problem::error(Code::TooLarge, message).remedy("Split the dataset over several tasks."),
        )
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
        let lines = lines_with_placeholders(criteria);
        for fault in faults {
            if !fault.line.is_some_and(|line| lines.contains(&line)) {
                problems.add(fault);
            }
        }

        let fills_workspace = template.workspace.inputs.iter().any(has_placeholder);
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
                workspace: if fills_workspace {
                    Arc::new(row.fill_workspace(&template.workspace, problems))
                } else {
                    Arc::clone(&template.workspace)
                },
                checks: checks.collect(),
                stratum: row.stratum.clone(),
                source: row.fields.source.clone(),
            }
        };
        self.rows.iter().map(case).collect()
    }
}

fn lines_with_placeholders(criteria: &[Field]) -> Vec<u32> {
    let mut lines = Vec::new();
    for criterion in criteria {
        criterion.node.each_scalar(&mut |text, source| {
            if text.contains(OPENING) {
                lines.extend(source.line);
            }
        });
    }
    lines
}

fn has_placeholder(input: &Input) -> bool {
    let Input::Inline { to, content, .. } = input else {
        return false;
    };
    content.contains(OPENING) || to.as_str().contains(OPENING)
}

/// Reports each row that lacks the field. If all do, that is one problem of the given severity.
fn check_field(
    rows: &[Node],
    name: &str,
    used_at: &Source,
    if_all_lack_it: Severity,
    problems: &Problems,
) {
    let lacking: Vec<_> = rows.iter().filter(|row| row.find(name).is_none()).collect();
    if lacking.len() == rows.len()
        && let Some(first) = rows.first()
    {
        let known: Vec<&str> = first.entries().iter().map(|(key, _)| &**key).collect();
        let message = format!("no row of the dataset has the field {}", quote(name));
        let problem = Problem::new(if_all_lack_it, Code::MissingRowField, message);
        problems.add(problem.at(used_at).remedy(suggest(name, &known)));
        return;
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
