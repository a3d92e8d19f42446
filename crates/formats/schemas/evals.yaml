title: evals.json
description: Task cases with checks in words. This is the usual spelling; others are read too.
anyOf:
  - {$ref: "#/$defs/cases"}
  - type: object
    required: [evals]
    properties:
      skill_name: {type: string}
      persona: {$ref: "#/$defs/persona"}
      evals: {$ref: "#/$defs/cases"}
$defs:
  cases:
    type: array
    items:
      type: object
      required: [prompt]
      properties:
        id: {type: [string, integer]}
        name: {type: string}
        prompt: {type: string, minLength: 1}
        expected_output:
          description: What a good result looks like. It is the one check of a case that has no others.
          type: string
        files:
          description: Input files, by path from the skill or from this file, or written out.
          type: array
          items:
            type: [string, object]
            properties:
              path: {type: string}
              content: {type: string}
              source: {type: string}
              protected: {type: boolean}
        fixture: {type: string, description: A folder whose contents are the workspace.}
        persona: {$ref: "#/$defs/persona"}
        persona_modifications: {type: array, items: {type: string}, description: What else is true of the user.}
        replies: {type: array, items: {type: string}, description: "The user's next messages, which need no model."}
        simulation: {type: object, description: As in a task file.}
        should_trigger: {type: boolean}
        expected_skill: {type: [string, "null"]}
        expectations: {$ref: "#/$defs/checks"}
        assertions: {$ref: "#/$defs/checks"}
        must_not: {$ref: "#/$defs/checks"}
  persona:
    description: The user who answers the agent's questions.
    type: [string, object]
    additionalProperties: false
    properties:
      description: {type: string}
      goal: {type: string}
      constraints: {type: array, items: {type: string}}
      model: {type: string}
      max_turns: {type: integer, minimum: 1, maximum: 100}
  checks:
    type: array
    items:
      type: [string, object]
      properties:
        text: {type: string, description: What must hold.}
        verification: {type: string, description: How the judge can tell.}
        category: {type: string, examples: [process, outcome, compliance]}
        weight: {type: number, minimum: 0}
        type:
          type: string
          examples: [output_contains, output_not_contains, file_exists, file_not_exists, file_contains,
            file_not_contains, file_matches_glob, dir_exists, dir_not_exists, max_file_count, command_succeeds]
        path: {type: string}
        pattern: {type: string, description: A Python regular expression.}
        value: {description: Text to look for as it is.}
        command: {type: string}
        max: {type: integer, minimum: 0}
