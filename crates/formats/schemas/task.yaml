title: Task file
description: A task in Coder Eval's format.
type: object
required: [task_id, success_criteria]
properties:
  task_id: &text {type: string}
  description: *text
  initial_prompt: *text
  initial_prompt_file: *text
  tags: &texts {type: array, items: *text}
  skip: &flag {type: boolean}
  agent: {$ref: "#/$defs/agent"}
  run_limits:
    type: object
    additionalProperties: false
    properties:
      max_turns: &positive {type: integer, minimum: 1}
      expected_turns: *positive
      turn_timeout: *positive
      task_timeout: *positive
      max_input_tokens: *positive
      max_output_tokens: *positive
      max_total_tokens: *positive
      max_usd: {type: number, exclusiveMinimum: 0}
      count_cached_input: *flag
      count_cache_creation: *flag
      stop_early: *flag
      stop_early_gate_threshold: &share {type: number, minimum: 0, maximum: 1}
  sandbox:
    type: object
    additionalProperties: false
    properties:
      driver: {enum: [tempdir, docker]}
      docker: &map {type: object}
      limits: *map
      python: &packages {type: [object, "null"], additionalProperties: false, properties: {env_packages: *texts}}
      node: *packages
      mock_path_dirs: *texts
      ignore_patterns: *texts
      additional_ignore_patterns: *texts
      template_sources: {type: array, items: {$ref: "#/$defs/source"}}
      record_cli:
        type: array
        items:
          type: object
          required: [tool]
          additionalProperties: false
          properties:
            <<: &response {exit_code: &count {type: integer, minimum: 0}, stdout: *text, stderr: *text}
            tool: *text
            responses:
              type: array
              items: {type: object, required: [when], properties: {<<: *response, when: *map}}
  pre_run: &scripts
    type: array
    items:
      type: [string, object]
      required: [command]
      properties: {command: *text, timeout: *positive, fail_on_error: *flag}
  post_run: *scripts
  reference:
    type: object
    additionalProperties: false
    maxProperties: 1
    properties: {directory: *text, file: *text, code: *text}
  dataset:
    description: Makes a case of each row, filling in `${row.field}`.
    type: object
    additionalProperties: false
    oneOf: [{required: [paths]}, {required: [rows]}]
    properties:
      paths: {<<: *texts, description: "JSONL, JSON, CSV, TSV or xlsx files, from this file's folder."}
      rows: {type: array, items: *map}
      id_field: *text
      stratify_field: *text
      sample_per_stratum: *positive
      sample_seed: *count
  checker_context: *map
  simulation:
    description: The user who answers the agent, played by a model or given as fixed `replies`.
    type: object
    additionalProperties: false
    properties:
      enabled: *flag
      persona: *text
      goal: *text
      constraints: *texts
      model: *text
      max_turns: {type: integer, minimum: 1, maximum: 100}
      stop_token: *text
      check_criteria: {enum: [end_of_dialog, every_turn, both]}
      stop_on_criteria_pass: *flag
      max_total_tokens: *positive
      n_trials: {type: integer, minimum: 1, maximum: 1000}
      replies: *texts
      follow_ups: *texts
  success_criteria: {type: array, minItems: 1, items: {$ref: "#/$defs/criterion"}}
$defs:
  agent:
    type: object
    properties:
      type: {enum: [AGENTS, none]}
      model: *text
      permission_mode: {enum: [acceptEdits, default, plan, bypassPermissions, dontAsk]}
      allowed_tools: *texts
      disallowed_tools: *texts
      plugins:
        type: array
        items: {type: [string, object], required: [path], properties: {type: {const: local}, path: *text}}
      system_prompt: *text
      system_prompt_file: *text
      system_prompt_mode: {enum: [append, replace]}
      claude_settings: {type: [object, string]}
      setting_sources: {type: [array, "null"], items: {enum: [user, project, local]}}
      sdk_options: {type: object, properties: {effort: *text}}
      context_window: *positive
      mcp_servers: {type: [object, string], description: "Servers as in `.mcp.json`, or the path of such a file."}
      mocks: {type: string, description: "A folder of `<server>/<tool>.md` files."}
  source:
    type: object
    required: [type]
    oneOf:
      - additionalProperties: false
        required: [files]
        properties:
          type: {const: starter_files}
          files:
            type: array
            items:
              type: object
              required: [path, content]
              additionalProperties: false
              properties:
                path: *text
                content: *text
                protected: {type: boolean, description: Restore the file before grading.}
      - additionalProperties: false
        required: [path]
        properties: {type: {const: template_dir}, path: *text, mount_point: *text, include_patterns: *texts}
      - additionalProperties: false
        required: [url]
        properties: {type: {const: repo}, url: *text, commit: *text}
  shared: &shared
    description: *text
    weight: {type: number, minimum: 0}
    pass_threshold: *share
    category: {enum: [process, outcome, compliance]}
    enabled: *flag
    suite_thresholds:
      description: Floors on metrics such as `mean`, `accuracy` or `recall.yes`.
      type: object
      additionalProperties: {type: number, minimum: 0}
  criterion:
    type: object
    required: [type]
    oneOf:
      - additionalProperties: false
        required: [skill_name, expected_skill]
        properties:
          <<: *shared
          type: {const: skill_triggered}
          skill_name: *text
          expected_skill: {type: [string, "null"], description: The skill that should fire. Empty for none.}
          stop_early: &stop_early
            type: object
            additionalProperties: false
            properties: {on_pass: {enum: [stop, continue]}, decide_within: *positive}
      - additionalProperties: false
        required: [path]
        properties: {<<: *shared, type: {const: file_exists}, path: *text}
      - additionalProperties: false
        properties: &contains {<<: *shared, type: {const: reply_contains}, includes: *texts, excludes: *texts}
      - additionalProperties: false
        required: [path]
        properties: {<<: *contains, type: {const: file_contains}, path: *text}
      - additionalProperties: false
        required: [pattern]
        properties: &matches
          <<:
            - *shared
            - &pattern
              pattern: &regex {type: string, description: A Python regular expression.}
              must_match: *flag
              flags: {type: integer, description: "A sum of 2 (ignore case), 8 (multiline), 16 (dot-all), 64 (verbose)."}
          type: {const: reply_matches_regex}
      - additionalProperties: false
        required: [path, pattern]
        properties: {<<: *matches, type: {const: file_matches_regex}, path: *text}
      - additionalProperties: false
        properties: &check
          <<: *contains
          type: {const: reply_check}
          patterns: {type: array, items: {type: [string, object], required: [pattern], properties: *pattern}}
      - additionalProperties: false
        required: [path]
        properties: {<<: *check, type: {const: file_check}, path: *text}
      - additionalProperties: false
        properties: &json
          <<: *shared
          type: {const: reply_json_check}
          json_schema: *text
          assertions:
            type: array
            items:
              type: object
              required: [expression]
              additionalProperties: false
              properties:
                expression: {type: string, description: JMESPath.}
                operator: {enum: [equals, not_equals, contains, gt, gte, lt, lte, type, regex, exists]}
                expected: {}
      - additionalProperties: false
        required: [path]
        properties: {<<: *json, type: {const: json_check}, path: *text}
      - additionalProperties: false
        required: [command]
        properties:
          <<: *shared
          type: {const: run_command}
          command: *text
          timeout: *positive
          expected_exit_code: {type: integer}
          expected_stdout: *text
          stdout_match: {enum: [exact, contains, regex]}
          score_from_stdout: *flag
          read_only: *flag
      - additionalProperties: false
        required: [path, expected_label, allowed_labels]
        properties:
          <<: *shared
          type: {const: classification_match}
          path: *text
          expected_label: *text
          allowed_labels: *texts
          case_sensitive: *flag
      - additionalProperties: false
        properties:
          <<: *shared
          type: {enum: [command_executed, command_not_executed]}
          tool_name: *text
          command_pattern: *regex
          exclude_pattern: *regex
          min_count: *count
          max_count: *count
          require_success: *flag
          stop_early: *stop_early
      - additionalProperties: false
        properties:
          <<: *shared
          type: {const: cli_called}
          log: *text
          tool: *text
          verb: *text
          verb_any_of: *texts
          positional: *texts
          flags: *map
          value_flags: *texts
          ignore_flags: *texts
          min_count: *count
          max_count: *count
      - additionalProperties: false
        required: [expected_commands]
        properties: {<<: *shared, type: {const: commands_efficiency}, expected_commands: *positive}
      - additionalProperties: false
        required: [prompt]
        properties:
          <<: &judge
            <<: *shared
            prompt: *text
            files: *texts
            include_reference: *flag
            include_agent_output: *flag
            include_tool_calls: *flag
            include_dialog: *flag
            max_file_chars: *positive
            max_dialog_chars: *positive
            capture_transcript: *flag
            max_transcript_chars: *positive
          type: {const: llm_judge}
          model: *text
          temperature: {type: number}
          max_tokens: *positive
      - additionalProperties: false
        required: [prompt]
        properties:
          <<: *judge
          type: {const: agent_judge}
          max_turns: *positive
          turn_timeout: *positive
          agent: {$ref: "#/$defs/agent"}
      - properties:
          type: {enum: [reference_comparison, system_one_judge, uipath_eval], description: "Read, but refused when run."}
