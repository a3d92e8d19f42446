//! Every rule. Users silence rules by code, so a code never changes.

use skilltrial_core::Severity;

#[derive(Clone, Copy, Debug)]
pub struct LintRule {
    pub code: &'static str,
    pub severity: Severity,
    pub meaning: &'static str,
}

macro_rules! rules {
    ($($name:ident: $severity:ident, $code:literal, $meaning:literal;)*) => {
        $(pub const $name: LintRule = LintRule { code: $code, severity: Severity::$severity, meaning: $meaning };)*
        pub const RULES: &[LintRule] = &[$($name),*];
    };
}

rules! {
    NO_FRONTMATTER: Error, "no-frontmatter", "The frontmatter is absent, unclosed or not on the first line";
    BROKEN_FRONTMATTER: Error, "broken-frontmatter", "The YAML is so broken that Claude Code loses fields";
    LOOSE_FRONTMATTER: Warning, "loose-frontmatter",
        "Claude Code repairs the YAML, but strict readers refuse it";
    CUT_VALUE: Warning, "cut-value", "An unquoted `#` turns the rest of the description into a comment";
    BYTE_ORDER_MARK: Warning, "byte-order-mark", "The file starts with a byte-order mark";
    NO_DESCRIPTION: Error, "no-description", "The description is missing, empty or not text";
    LONG_DESCRIPTION: Error, "long-description", "The description has more than 1,024 characters";
    CUT_LISTING: Warning, "cut-listing",
        "The description and `when_to_use` together pass Claude Code's limit";
    ANGLE_BRACKETS: Note, "angle-brackets", "The description holds `<` or `>`";
    NO_NAME: Warning, "no-name", "The frontmatter has no name";
    BAD_NAME: Error, "bad-name", "The name breaks the specification";
    NAME_MISMATCH: Warning, "name-mismatch", "The name is not the folder's";
    SHARED_NAME: Warning, "shared-name", "Two skills in one folder have the same name";
    MISSPELT_KEY: Warning, "misspelt-key", "A key differs from a known one only in case or punctuation";
    EXTRA_KEY: Note, "extra-key", "A key is known to neither the specification nor Claude Code";
    CLAUDE_ONLY_KEY: Note, "claude-only-key", "A key is Claude Code's own addition to the specification";
    BAD_FIELD: Warning, "bad-field", "An optional field has a value that cannot be used";
    LOOSE_FIELD: Note, "loose-field", "`metadata` or `allowed-tools` is not in the specification's form";
    HALF_HIDDEN: Note, "half-hidden", "The skill is hidden from the model on only some agents";
    NESTED_SKILL: Warning, "nested-skill", "The skill lies too deep in an agent's skills folder";
    CROWDED_LISTING: Note, "crowded-listing", "One folder's descriptions exceed Claude Code's listing budget";
    EMPTY_BODY: Warning, "empty-body", "Nothing follows the frontmatter";
    LONG_BODY: Note, "long-body", "`SKILL.md` has more than 500 lines";
    BROKEN_LINK: Error, "broken-link", "A Markdown link leads to a file that the skill does not have";
    BROKEN_MENTION: Warning, "broken-mention", "A path in code, or a link out of the skill, leads nowhere";
    CONFLICTING_LABELS: Error, "conflicting-labels", "One request is expected to have two different results";
    DUPLICATE_REQUEST: Warning, "duplicate-request", "A case repeats another";
    SIMILAR_REQUEST: Note, "similar-request", "Two requests with one label have nearly the same words";
    COPIED_DESCRIPTION: Warning, "copied-description",
        "A positive request is mostly wording from the description";
    NAMES_SKILL: Note, "names-skill", "A request tells the agent which skill to use";
    TRIVIAL_REQUEST: Note, "trivial-request", "A positive request is one step that needs no skill";
    NO_NEGATIVES: Warning, "no-negatives", "No request should leave the skill quiet";
    NO_POSITIVES: Warning, "no-positives", "No request should fire the skill";
    FAR_NEGATIVES: Warning, "far-negatives", "Most negatives are on another topic altogether";
    KEYWORDS_PASS: Note, "keywords-pass", "Matching keywords is enough to pass the suite";
    CANNOT_FIRE: Warning, "cannot-fire", "A case expects a skill to fire that is hidden from the model";
    VAGUE_CHECK: Warning, "vague-check", "A check in words names nothing to look for";
    CANNOT_FAIL: Warning, "cannot-fail", "A check holds whatever the agent does";
    CANNOT_PASS: Error, "cannot-pass", "A check fails whatever the agent does";
    IDLE_PASSES: Warning, "idle-passes", "An agent that does nothing passes every check of a case";
    ANSWER_IN_PROMPT: Warning, "answer-in-prompt", "The prompt holds the answer that is checked for";
    SKILL_IN_PROMPT: Warning, "skill-in-prompt", "The prompt repeats a passage of the skill's instructions";
    ABSENT_INPUT: Warning, "absent-input", "The prompt asks about a file that the workspace does not have";
    FEW_CASES: Note, "few-cases", "A gate has so few cases that one failing case fails it";
}
