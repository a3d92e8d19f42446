title: case.yaml
description: One case of `claude plugin eval`.
type: object
properties:
  schema_version: {type: string, pattern: '^1(\.|$)'}
  name: &text {type: string}
  description: *text
  expected_outcome: *text
  tags: &texts {type: array, items: *text}
  runs: {type: integer, minimum: 1, maximum: 1000}
  plugins: *texts
  persona: {type: [string, object]}
  persona_modifications: *texts
  replies: *texts
  simulation: {type: object}
  execution:
    type: object
    properties:
      prompt: *text
      model: *text
      append_system_prompt: *text
      max_turns: &positive {type: integer, minimum: 1}
      timeout_seconds: *positive
      allowed_tools: *texts
      disallowed_tools: *texts
      env: {type: object, propertyNames: {pattern: "^EVAL_[A-Z0-9_]*$"}}
  context:
    type: object
    additionalProperties: false
    properties: {scaffold_script: *text, history_file: *text, add_dirs: *texts}
  graders: {type: array, items: {$ref: "#/$defs/grader"}}
$defs:
  shared: &shared
    name: *text
    weight: {type: number, minimum: 0}
    arm: {enum: [with-only, both]}
  target: &target
    anyOf:
      - {enum: [last_message, trace, files, mock_calls]}
      - {type: object, required: [source, path], properties: {source: {const: file}, path: *text}}
  call: &call {type: [string, object], required: [tool], properties: {tool: *text, input_match: *text}}
  grader:
    type: object
    required: [name, type]
    oneOf:
      - additionalProperties: false
        required: [pattern]
        properties:
          <<: *shared
          type: {const: regex}
          pattern: {type: string, description: A JavaScript regular expression.}
          flags: {type: string, pattern: "^[dgimsuvy]*$"}
          match: {type: string, pattern: '^(contains|not_contains|count:\d+)$'}
          target: *target
      - additionalProperties: false
        required: [tool]
        properties:
          <<: *shared
          type: {const: tool_used}
          tool: *text
          input_match: *text
          min: &count {type: integer, minimum: 0}
          max: *count
      - additionalProperties: false
        required: [before, after]
        properties: {<<: *shared, type: {const: tool_order}, before: *call, after: *call}
      - additionalProperties: false
        required: [path]
        properties: {<<: *shared, type: {const: file_exists}, path: *text, exists: {type: boolean}}
      - additionalProperties: false
        required: [criteria]
        properties: {<<: *shared, type: {const: llm}, criteria: *text, focus: *target}
      - additionalProperties: false
        required: [baseline_file, criteria]
        properties: {<<: *shared, type: {const: baseline}, baseline_file: *text, criteria: *text}
