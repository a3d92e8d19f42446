title: Trigger file
description: Requests that should or should not load a skill. These are the usual spellings; others are read too.
anyOf:
  - {$ref: "#/$defs/queries"}
  - type: object
    anyOf: [{required: [queries]}, {required: [should_trigger]}]
    properties:
      skill_name: {type: string}
      runs_per_query: {type: integer, minimum: 1, maximum: 1000}
      queries: {$ref: "#/$defs/queries"}
      should_trigger: &requests {type: array, items: {type: [string, object]}}
      should_not_trigger: *requests
$defs:
  queries:
    type: array
    items:
      type: object
      required: [query, should_trigger]
      properties:
        id: {type: [string, integer]}
        query: {type: string, minLength: 1}
        should_trigger: {type: boolean}
