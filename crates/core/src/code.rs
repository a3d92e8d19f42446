//! Every problem code. `docs/problems.md` is generated from this table.
//!
//! Users match on codes, silence by them and have them in stored runs, so a code is never renamed
//! or removed.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Severity;

/// The part of the product that reports a code. Each has a section in the manual.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodeGroup {
    LintSkills,
    LintTests,
    Reading,
    Planning,
    Agents,
    Results,
    Authoring,
    Packages,
    FrontEnds,
}

macro_rules! codes {
    ($($group:ident {
        $(#[doc = $meaning:literal] $variant:ident = $name:literal, $severity:ident;)*
    })*) => {
        /// The stable name of one kind of [`Problem`](crate::Problem).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Code {
            $($(#[doc = $meaning] #[serde(rename = $name)] $variant,)*)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            /// The code as users write it, in kebab-case.
            pub fn name(self) -> &'static str {
                match self {
                    $($(Self::$variant => $name,)*)*
                }
            }

            pub fn meaning(self) -> &'static str {
                match self {
                    $($(Self::$variant => $meaning.trim_ascii(),)*)*
                }
            }

            /// Its highest severity. A few codes are also reported with a lower one.
            pub fn severity(self) -> Severity {
                match self {
                    $($(Self::$variant => Severity::$severity,)*)*
                }
            }

            pub fn group(self) -> CodeGroup {
                match self {
                    $($(Self::$variant)|* => CodeGroup::$group,)*
                }
            }
        }
    };
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Code {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let code = Self::ALL.iter().find(|code| code.name() == name);
        code.copied()
            .ok_or_else(|| format!("`{name}` is not a problem code"))
    }
}

/// Codes sort by name, so that the order of problems does not depend on this table's.
impl Ord for Code {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name().cmp(other.name())
    }
}

impl PartialOrd for Code {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

codes! {
    LintSkills {
        /// The frontmatter is absent, unclosed or not on the first line.
        NoFrontmatter = "no-frontmatter", Error;
        /// The YAML is so broken that Claude Code loses fields.
        BrokenFrontmatter = "broken-frontmatter", Error;
        /// Claude Code repairs the YAML, but strict readers refuse it.
        LooseFrontmatter = "loose-frontmatter", Warning;
        /// An unquoted `#` turns the rest of the description into a comment.
        CutValue = "cut-value", Warning;
        /// The file starts with a byte-order mark.
        ByteOrderMark = "byte-order-mark", Warning;
        /// The description is missing, empty or not text.
        NoDescription = "no-description", Error;
        /// The description has more than 1,024 characters.
        LongDescription = "long-description", Error;
        /// The description and `when_to_use` together pass Claude Code's limit.
        CutListing = "cut-listing", Warning;
        /// The description holds `<` or `>`.
        AngleBrackets = "angle-brackets", Note;
        /// The frontmatter has no name.
        NoName = "no-name", Warning;
        /// The name breaks the specification.
        BadName = "bad-name", Error;
        /// The name is not the folder's.
        NameMismatch = "name-mismatch", Warning;
        /// Two skills in one folder have the same name.
        SharedName = "shared-name", Warning;
        /// A key is a misspelling of a known one.
        MisspeltKey = "misspelt-key", Warning;
        /// A key is known to neither the specification nor Claude Code.
        ExtraKey = "extra-key", Note;
        /// A key is Claude Code's own addition to the specification.
        ClaudeOnlyKey = "claude-only-key", Note;
        /// An optional field has a value that cannot be used.
        BadField = "bad-field", Warning;
        /// `metadata` or `allowed-tools` is not in the specification's form.
        LooseField = "loose-field", Note;
        /// The skill is hidden from the model on only some agents.
        HalfHidden = "half-hidden", Warning;
        /// The skill lies too deep in an agent's skills folder.
        NestedSkill = "nested-skill", Warning;
        /// One folder's descriptions exceed Claude Code's listing budget.
        CrowdedListing = "crowded-listing", Note;
        /// Nothing follows the frontmatter.
        EmptyBody = "empty-body", Warning;
        /// `SKILL.md` has more than 500 lines.
        LongBody = "long-body", Note;
        /// A Markdown link leads to a file that the skill does not have.
        BrokenLink = "broken-link", Error;
        /// A path in code, or a link out of the skill, leads nowhere.
        BrokenMention = "broken-mention", Warning;
    }
    LintTests {
        /// One request is expected to have two different results.
        ConflictingLabels = "conflicting-labels", Error;
        /// A case repeats another.
        DuplicateRequest = "duplicate-request", Warning;
        /// Two requests with one label have nearly the same words.
        SimilarRequest = "similar-request", Note;
        /// A positive request is mostly wording from the description.
        CopiedDescription = "copied-description", Note;
        /// A request tells the agent which skill to use.
        NamesSkill = "names-skill", Note;
        /// A positive request is one step that needs no skill.
        TrivialRequest = "trivial-request", Note;
        /// No request should leave the skill quiet.
        NoNegatives = "no-negatives", Warning;
        /// No request should fire the skill.
        NoPositives = "no-positives", Warning;
        /// Most negatives are on another topic altogether.
        FarNegatives = "far-negatives", Note;
        /// Matching keywords is enough to pass the suite.
        KeywordsPass = "keywords-pass", Note;
        /// A case expects a skill to fire that is hidden from the model.
        CannotFire = "cannot-fire", Warning;
        /// A check in words names nothing to look for.
        VagueCheck = "vague-check", Warning;
        /// A check holds whatever the agent does.
        CannotFail = "cannot-fail", Warning;
        /// A check fails whatever the agent does.
        CannotPass = "cannot-pass", Error;
        /// An agent that does nothing passes every check of a case.
        IdlePasses = "idle-passes", Warning;
        /// The prompt holds the answer that is checked for.
        AnswerInPrompt = "answer-in-prompt", Warning;
        /// The prompt repeats a passage of the skill's instructions.
        SkillInPrompt = "skill-in-prompt", Warning;
        /// The prompt asks about a file that the workspace does not have.
        AbsentInput = "absent-input", Warning;
        /// A gate has so few cases that one failing case fails it.
        FewCases = "few-cases", Note;
    }
    Reading {
        /// Several installed skills have the name that was given.
        AmbiguousSkill = "ambiguous-skill", Error;
        /// A file is not text, or is not in an encoding that can be read or edited.
        BadEncoding = "bad-encoding", Error;
        /// A `-D` override cannot be applied.
        BadOverride = "bad-override", Error;
        /// A regular expression or glob cannot be compiled.
        BadPattern = "bad-pattern", Error;
        /// A file is not valid JSON or YAML.
        BadSyntax = "bad-syntax", Error;
        /// A CSV file or workbook cannot be read as a table.
        BadTable = "bad-table", Error;
        /// A key has a value that cannot be used.
        BadValue = "bad-value", Error;
        /// Two keys that exclude each other are both given.
        ConflictingKeys = "conflicting-keys", Error;
        /// Two cases or tasks have the same id.
        DuplicateId = "duplicate-id", Error;
        /// A key or a column appears twice.
        DuplicateKey = "duplicate-key", Error;
        /// Two skills of a library have the same name.
        DuplicateSkill = "duplicate-skill", Error;
        /// A file is not UTF-8, so its encoding was guessed.
        GuessedEncoding = "guessed-encoding", Warning;
        /// The tests name no skill, so the only one near them was taken.
        GuessedSkill = "guessed-skill", Note;
        /// A skill's file is not called exactly `SKILL.md`.
        MisnamedSkillFile = "misnamed-skill-file", Warning;
        /// A task uses row fields but has no dataset.
        MissingDataset = "missing-dataset", Error;
        /// A file that a test names does not exist.
        MissingFile = "missing-file", Error;
        /// A required key is absent.
        MissingKey = "missing-key", Error;
        /// A row lacks a field that its task uses.
        MissingRowField = "missing-row-field", Error;
        /// There is no case to run.
        NoCases = "no-cases", Error;
        /// A case checks nothing.
        NoChecks = "no-checks", Error;
        /// A grader reads calls to a mock, and its case has none.
        NoMocks = "no-mocks", Error;
        /// No skill was found where one is needed.
        NoSkill = "no-skill", Error;
        /// A path or pattern matches nothing.
        NoSuchPath = "no-such-path", Error;
        /// A file that was named holds no tests in a known format.
        NotATestFile = "not-a-test-file", Error;
        /// A setting is understood but has no effect here.
        NotApplied = "not-applied", Warning;
        /// A path leads out of the folder that it must stay in.
        PathEscapes = "path-escapes", Error;
        /// A test file names another skill than the one beside it.
        SkillNameDiffers = "skill-name-differs", Warning;
        /// A check is about a skill that its task does not install.
        SkillNotInstalled = "skill-not-installed", Error;
        /// A skill's files cannot be read or copied.
        SkillUnreadable = "skill-unreadable", Error;
        /// An input is larger than the limit for its kind.
        TooLarge = "too-large", Error;
        /// `silence` lists a code that does not exist.
        UnknownCode = "unknown-code", Warning;
        /// A check is of a type that is not known.
        UnknownCriterion = "unknown-criterion", Error;
        /// A key is not known, and has no effect.
        UnknownKey = "unknown-key", Warning;
        /// A gate names a metric that does not exist.
        UnknownMetric = "unknown-metric", Error;
        /// A test names a skill that was not found.
        UnknownSkill = "unknown-skill", Warning;
        /// A check cannot be carried out by code as it is written.
        UnreadCheck = "unread-check", Warning;
        /// A file or a list looks like tests, and was not read.
        UnreadTests = "unread-tests", Warning;
        /// A file cannot be read.
        UnreadableFile = "unreadable-file", Error;
        /// A skill of a library cannot be read, and is left out.
        UnreadableNeighbour = "unreadable-neighbour", Warning;
        /// A test file uses a variable that is not set.
        UnsetVariable = "unset-variable", Error;
        /// A test file asks for something that skilltrial does not do.
        Unsupported = "unsupported", Error;
    }
    Planning {
        /// `--against` names no variant, model, folder or git revision with the skill.
        AgainstNotFound = "against-not-found", Error;
        /// Git cannot tell what changed, or suites were left out because nothing of theirs did.
        ChangedSince = "changed-since", Error;
        /// The user chose not to go on, so nothing was spent.
        Declined = "declined", Error;
        /// `--force-skill` was given for a task with several skills.
        ForceWhichSkill = "force-which-skill", Error;
        /// The skill under test takes the place of a library's skill of the same name.
        NeighbourReplaced = "neighbour-replaced", Note;
        /// Several arms run, and none is the baseline.
        NoBaseline = "no-baseline", Note;
        /// No temporary folder can be made.
        NoTempDir = "no-temp-dir", Error;
        /// The working directory does not exist.
        NoWorkingDirectory = "no-working-directory", Error;
        /// `--changed-since` found no change that any suite depends on.
        NothingChanged = "nothing-changed", Error;
        /// Tasks are left out because the offline model only routes requests.
        OfflineTasks = "offline-tasks", Warning;
        /// The run to resume had other tests, skills or settings.
        ResumeChanged = "resume-changed", Error;
        /// Shards would each draw another sample.
        ShardNeedsSeed = "shard-needs-seed", Error;
        /// Simulated selection was asked of the offline model.
        SimulatedOffline = "simulated-offline", Error;
        /// Tasks are left out because simulated selection does no work.
        SimulatedTasks = "simulated-tasks", Note;
        /// Tasks marked `skip` are left out.
        Skipped = "skipped", Note;
        /// A sample has too few cases of a label for its gate.
        ThinSample = "thin-sample", Warning;
        /// A very large run has no cap, and nobody can be asked.
        UncappedRun = "uncapped-run", Error;
        /// `--changed-since` cannot tell what a suite depends on, so it is kept.
        UnplacedSuite = "unplaced-suite", Note;
        /// A check is of a type that skilltrial cannot run.
        UnsupportedCheck = "unsupported-check", Error;
        /// The command's arguments do not fit together.
        Usage = "usage", Error;
        /// A variable that is to be passed to trials is not set.
        VariableUnset = "variable-unset", Error;
    }
    Agents {
        /// The agent cannot do something that the suite asks for.
        AgentCannot = "agent-cannot", Warning;
        /// The agent's program is not installed, or does not start.
        AgentMissing = "agent-missing", Error;
        /// OpenCode needs `rg` to load a skill.
        AgentNeedsRipgrep = "agent-needs-ripgrep", Error;
        /// A variable for a provider has a value that cannot be used.
        BadVariable = "bad-variable", Error;
        /// The agent has a skill of its own with the same name.
        BuiltInNamesake = "built-in-namesake", Warning;
        /// The project's files lift some of the confinement, or pass your variables on.
        ConfinementLifted = "confinement-lifted", Note;
        /// A container does not start.
        ContainerFailed = "container-failed", Error;
        /// A task asks for a container, and `--isolation` chose otherwise.
        ContainerOff = "container-off", Note;
        /// The model sees only part of the description, or none of it.
        DescriptionCut = "description-cut", Warning;
        /// The skill refers to a file that its trials cannot be given.
        FileNotInstalled = "file-not-installed", Warning;
        /// The isolation cannot hide all of the home folder.
        HomeReadable = "home-readable", Note;
        /// The baseline runs without the plugin's hooks, since they can give it the skill.
        HooksLeftOut = "hooks-left-out", Warning;
        /// A skill's hooks are switched off, since they would run unconfined.
        HooksOff = "hooks-off", Warning;
        /// A task's image does not build.
        ImageBuildFailed = "image-build-failed", Error;
        /// The isolation that was asked for does not work on this machine.
        IsolationUnavailable = "isolation-unavailable", Error;
        /// `network: false` cannot be enforced.
        NetworkUnenforced = "network-unenforced", Error;
        /// A task needs a shell, and nothing here can confine one.
        NoConfinement = "no-confinement", Error;
        /// Neither Docker nor Podman is usable.
        NoContainerEngine = "no-container-engine", Error;
        /// A task's image is not named, or cannot be found.
        NoImage = "no-image", Error;
        /// The agent is not signed in.
        NoLogin = "no-login", Error;
        /// The agent needs a model to be named.
        NoModel = "no-model", Error;
        /// No key or server is set for the model.
        NoProvider = "no-provider", Error;
        /// The agent did not get through the rehearsal.
        RehearsalFailed = "rehearsal-failed", Error;
        /// A plan's rehearsal left out the project's commands, since they would have run unconfined.
        RehearsalReduced = "rehearsal-reduced", Note;
        /// In the rehearsal, the agent could not run a shell command.
        ShellUnusable = "shell-unusable", Error;
        /// In the rehearsal, the skill was listed but did not load.
        SkillDoesNotLoad = "skill-does-not-load", Error;
        /// In the rehearsal, the agent could not read the skill's files.
        SkillFilesUnreadable = "skill-files-unreadable", Error;
        /// In the rehearsal, the baseline was offered the skill.
        SkillInBaseline = "skill-in-baseline", Error;
        /// In the rehearsal, a command or another skill of the same name loaded in the skill's place.
        SkillShadowed = "skill-shadowed", Error;
        /// In the rehearsal, the model was not told of the skill.
        SkillNotOffered = "skill-not-offered", Error;
        /// A stored login is used in place, or cannot be used in this isolation.
        StoredLogin = "stored-login", Error;
        /// The agent's version is not the one that skilltrial was tested with.
        UntestedVersion = "untested-version", Note;
    }
    Results {
        /// Floors were measured without a real model.
        BaselineWithoutModel = "baseline-without-model", Warning;
        /// A case has no check that counts.
        CaseNotGraded = "case-not-graded", Warning;
        /// The agent changed a file that a check runs.
        CheckerChanged = "checker-changed", Warning;
        /// A conversation was cut off at its limit of turns.
        ConversationLimit = "conversation-limit", Warning;
        /// A background job ended unexpectedly.
        Crashed = "crashed", Error;
        /// The shards to merge come from different plans.
        DifferentPlans = "different-plans", Error;
        /// Floors rest on few runs.
        FewBaselineRuns = "few-baseline-runs", Warning;
        /// Floors rest on runs with unmeasured trials.
        IncompleteBaseline = "incomplete-baseline", Warning;
        /// The judge is the model whose work it judges.
        JudgeIsAgent = "judge-is-agent", Note;
        /// A shard is missing from those to merge.
        MissingShard = "missing-shard", Warning;
        /// No stored run has that name.
        NoSuchRun = "no-such-run", Error;
        /// A background job cannot start.
        NoThread = "no-thread", Error;
        /// A run to merge is no shard.
        NotAShard = "not-a-shard", Error;
        /// The run has no trial that the chosen format can show.
        NothingToExport = "nothing-to-export", Error;
        /// The skill has changed since the run.
        OutOfDate = "out-of-date", Warning;
        /// Trials went past a subscription's allowance, and were billed as extra usage.
        PaidOverage = "paid-overage", Warning;
        /// Trials whose prompt or files have changed cannot be graded again.
        RegradeOutdated = "regrade-outdated", Warning;
        /// A suite of the run is no longer there.
        RegradeSuiteGone = "regrade-suite-gone", Error;
        /// These are the trials of an earlier run, graded again.
        Regraded = "regraded", Note;
        /// A shard was given twice.
        RepeatedShard = "repeated-shard", Note;
        /// Floors rest on reused trials.
        ReusedBaseline = "reused-baseline", Warning;
        /// The folder for the run already holds another.
        RunDirOccupied = "run-dir-occupied", Error;
        /// A stored file cannot be understood.
        StoreDamaged = "store-damaged", Error;
        /// The store cannot be read or written.
        StoreIo = "store-io", Warning;
        /// A stored file was written by a later release.
        StoreTooNew = "store-too-new", Error;
        /// A stored result belongs to no planned trial.
        StrayResult = "stray-result", Warning;
        /// The chosen format has room for only some of the run's suites.
        SuiteNotExported = "suite-not-exported", Warning;
        /// Skills fire so late that the window may hide some firing.
        WindowTooShort = "window-too-short", Warning;
    }
    Authoring {
        /// A feedback file cannot be read.
        BadFeedback = "bad-feedback", Error;
        /// The cap leaves too few trials to confirm a result.
        CapTooLow = "cap-too-low", Warning;
        /// `--max-cost` cannot be kept, because the agent reports no cost.
        CostUnknown = "cost-unknown", Error;
        /// The description cannot be rewritten without harming the frontmatter.
        DescriptionUneditable = "description-uneditable", Error;
        /// The agent shows its model no descriptions, so tuning one cannot help.
        DescriptionUnseen = "description-unseen", Error;
        /// A drafted test was unusable, and is left out.
        DraftDropped = "draft-dropped", Note;
        /// No check may test what the feedback asks for.
        FeedbackUntested = "feedback-untested", Warning;
        /// Fewer drafts were usable than were asked for.
        FewDrafts = "few-drafts", Warning;
        /// The tests are too few to show a small gain.
        FewTrials = "few-trials", Warning;
        /// A file changed after the proposal was made.
        FileChanged = "file-changed", Error;
        /// A file is not trimmed, since something that stays names it.
        FileInUse = "file-in-use", Note;
        /// A proposed change cannot be written.
        FileUnwritable = "file-unwritable", Error;
        /// Only some of the tasks were shown to the model.
        ManyTasks = "many-tasks", Note;
        /// A skill has more parts than are measured apart, so neighbours are joined.
        ManyParts = "many-parts", Warning;
        /// A description may take requests from its neighbours.
        NeighboursInDoubt = "neighbours-in-doubt", Warning;
        /// The skill loaded in none of its tasks, so its body had no effect on them.
        NeverLoaded = "never-loaded", Error;
        /// The skill has no result of `ablate`, or has changed since.
        NoAblation = "no-ablation", Error;
        /// The chosen model cannot write.
        NoAuthorModel = "no-author-model", Error;
        /// No model said which checks speak to which parts of the skill.
        NoCheckMap = "no-check-map", Warning;
        /// No stored run has outputs to draft checks from.
        NoOutputs = "no-outputs", Error;
        /// The model's parts of the explained report are missing.
        NotExplained = "not-explained", Warning;
        /// No applied change is on record.
        NothingToUndo = "nothing-to-undo", Error;
        /// The feedback is about another version, agent or model.
        OldFeedback = "old-feedback", Note;
        /// The skill has a single part, so there is nothing to tell apart.
        OnePart = "one-part", Error;
        /// The command works on one skill, and several were found.
        SeveralSkills = "several-skills", Error;
        /// The model is shown only part of the skill.
        SkillTooLong = "skill-too-long", Note;
        /// The work stopped before it had a result, and can be continued.
        Stopped = "stopped", Error;
        /// A model's reply could not be used.
        UnusableReply = "unusable-reply", Warning;
    }
    Packages {
        /// The place to write to is taken.
        AlreadyExists = "already-exists", Error;
        /// A file of an archive would land outside its folder.
        ArchiveEscapes = "archive-escapes", Error;
        /// A file is no zip archive that can be read.
        BadArchive = "bad-archive", Error;
        /// The package holds these tests in another format.
        Converted = "converted", Note;
        /// A file cannot be copied or written.
        FileIo = "file-io", Error;
        /// A repository cannot be fetched.
        GitFailed = "git-failed", Error;
        /// Git is not installed.
        GitMissing = "git-missing", Error;
        /// Something that is no skill lies where the skill would go.
        InTheWay = "in-the-way", Error;
        /// The package would lie inside the skill itself.
        InsideTheSkill = "inside-the-skill", Error;
        /// A file is left out of a version or package.
        LeftOut = "left-out", Warning;
        /// A file was kept though it holds a secret variable's value, which reads as ordinary text.
        PossibleSecret = "possible-secret", Warning;
        /// The skill links to its tests.
        LinksToTests = "links-to-tests", Warning;
        /// The source is no folder, file or git URL.
        NoSuchSource = "no-such-source", Error;
        /// The skill has no version of that name.
        NoSuchVersion = "no-such-version", Error;
        /// A file was left as it is.
        NotRestored = "not-restored", Warning;
        /// Tests that are already there will run beside the imported ones.
        TestsBeside = "tests-beside", Warning;
        /// Tests outside the skill's folder gave way to the imported ones.
        TestsReplaced = "tests-replaced", Note;
        /// Two test files would have the same name in the package.
        TestsCollide = "tests-collide", Error;
        /// The package's tests do not read back as the original ones.
        TestsDiffer = "tests-differ", Warning;
        /// Tests outside the skill's folder are not in the package.
        TestsStay = "tests-stay", Note;
        /// The source holds several skills.
        WhichSkill = "which-skill", Error;
    }
    FrontEnds {
        /// `audit` was given several agents or models, or nothing to compare `--against` with.
        AuditWhichModel = "audit-which-model", Error;
        /// An MCP tool was called with an argument that cannot be used.
        BadArgument = "bad-argument", Error;
        /// A description cannot be saved.
        BadDescription = "bad-description", Error;
        /// The workbench cannot listen on its address.
        CannotServe = "cannot-serve", Error;
        /// The demo cannot write its example.
        DemoFailed = "demo-failed", Error;
        /// A file changed after it was opened for editing.
        EditedElsewhere = "edited-elsewhere", Error;
        /// Some of the agents' logs could not be read, or were not found.
        LogsPassedOver = "logs-passed-over", Note;
        /// The MCP server lost its client, or cannot start.
        McpFailed = "mcp-failed", Error;
        /// The logs hold no request that was made in this project.
        NoRequests = "no-requests", Note;
        /// The test to edit is no longer in its file.
        NoSuchTest = "no-such-test", Error;
        /// `audit --run` did not measure everything, for a cap or a fault.
        NotAudited = "not-audited", Warning;
        /// The workbench has no such page.
        NotFound = "not-found", Error;
        /// A path cannot be written as JSON.
        NotUtf8 = "not-utf8", Error;
        /// The output cannot be written.
        OutputUnwritable = "output-unwritable", Error;
        /// Another run is still going.
        RunBusy = "run-busy", Error;
        /// A run was not started.
        RunRefused = "run-refused", Note;
        /// An edited file cannot be saved.
        UnwritableFile = "unwritable-file", Error;
    }
}
