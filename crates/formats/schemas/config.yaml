title: skilltrial.yaml
description: Defaults for flags, gates, and what a workspace needs.
type: object
additionalProperties: false
# The keys of `$defs.settings` are added here too, and the flags of `run` to both.
properties:
  $schema: {type: string}
  skills:
    description: Settings for single skills, by name, laid over those of the project.
    type: object
    additionalProperties: {$ref: "#/$defs/settings"}
  prices:
    description: US dollars for a million tokens, by model. They add to the list prices, or replace them.
    type: object
    additionalProperties:
      type: object
      additionalProperties: false
      required: [input, output]
      properties: {input: &dollars {type: number, minimum: 0}, output: *dollars, cache_read: *dollars, cache_write: *dollars}
$defs:
  settings:
    type: object
    additionalProperties: false
    properties:
      agent:
        anyOf: [&agent {enum: [AGENTS]}, {type: array, items: *agent}]
      only: {enum: [triggers, tasks]}
      min_pass_rate: &share {type: number, minimum: 0, maximum: 1}
      env:
        description: Names of variables to pass on, or a map of values.
        type: [string, array, object]
      gates:
        description: Floors that replace the default gates.
        type: object
        additionalProperties: &floor {type: number, minimum: 0}
        properties:
          per_case: &per_case {type: object, additionalProperties: *share}
          triggers: &floors {type: object, additionalProperties: *floor, properties: {per_case: *per_case}}
          tasks: *floors
      packages:
        description: Python packages, or lists under `python` and `node`.
        anyOf:
          - &texts {type: [string, array], items: {type: string}}
          - {type: object, additionalProperties: false, properties: {python: *texts, node: *texts}}
      setup:
        description: Shell commands to run in each workspace before the agent.
        anyOf:
          - &script
            type: [string, object]
            required: [command]
            additionalProperties: false
            properties: {command: {type: string}, timeout: {type: integer, minimum: 1}, fail_on_error: {type: boolean}}
          - {type: array, items: *script}
      network: {type: boolean, description: Whether the agent's commands may use the network.}
      readable: {type: [string, array], items: {type: string}, description: Files and folders in the home folder that confined trials may read.}
      mcp_servers: {type: [object, string], description: "Servers as in `.mcp.json`, or the path of such a file."}
      mocks: {type: string, description: "A folder of `<server>/<tool>.md` files."}
      purpose: {enum: [capability-uplift, encoded-preference]}
      silence: {<<: *texts, description: Codes of warnings and notes to leave out.}
