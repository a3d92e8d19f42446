//! How much a file may hold. Each limit is far above real use, and its error names it.

const MIB: u64 = 1024 * 1024;

/// A skill, a test file or a settings file.
pub const FILE_BYTES: u64 = 16 * MIB;
/// A dataset file, and a workbook once unpacked.
pub const DATASET_BYTES: u64 = 128 * MIB;
pub const NESTING: usize = 64;
pub const JSON_VALUES: usize = 2_000_000;
/// An alias counts as all that it stands for. The limit is lower than JSON's, since YAML is slower
/// to parse.
pub const YAML_VALUES: usize = 1_000_000;
/// Text in one YAML document, counted the same way.
pub const EXPANDED_BYTES: usize = 64 * MIB as usize;
pub const ROWS: usize = 500_000;
pub const COLUMNS: usize = 1_000;
pub const CELLS: usize = 5_000_000;
/// Rows times criteria in one task.
pub const CHECKS: usize = 3_000_000;
/// Rows times the text of the task that each row gets a copy of.
pub const FILLED_BYTES: usize = 1024 * MIB as usize;
pub const VARIANTS: usize = 100;
pub const PATTERN_BYTES: usize = 20_000;
/// Problems with one code in one file. The rest are counted.
pub const ALIKE_PROBLEMS: usize = 50;
