openapi: 3.1.0
info:
  title: Holdback
  version: "1"
  description: >
    Served by `holdback serve`. Where a body is one object the answer is one object; where it is an
    array of up to 1,000, the answer is an array in the same order, and a write is recorded whole or
    not at all. A body may have 4 MiB, and a row 4,096 columns.
security:
  - {}
  - bearer: []
paths:
  /v1/score:
    post:
      summary: Score rows, and log nothing
      requestBody: { $ref: "#/components/requestBodies/Rows" }
      responses:
        "200":
          description: The scores
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Score"
                  - { type: array, items: { $ref: "#/components/schemas/Score" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/decide:
    post:
      summary: Allow or block rows; each decision is on the disk before it is answered
      requestBody: { $ref: "#/components/requestBodies/Rows" }
      responses:
        "200":
          description: The decisions. An id that was decided before gets the same one.
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Decision"
                  - { type: array, items: { $ref: "#/components/schemas/Decision" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/explain:
    post:
      summary: The three largest reasons for each row's score, and any rule that it meets
      requestBody: { $ref: "#/components/requestBodies/Rows" }
      responses:
        "200":
          description: The columns that `holdback explain` writes
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Explanation"
                  - { type: array, items: { $ref: "#/components/schemas/Explanation" } }
        default: { $ref: "#/components/responses/Error" }
  /v1/outcomes:
    post:
      summary: Record labels that arrived later
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/Outcome"
                - { type: array, items: { $ref: "#/components/schemas/Outcome" } }
      responses:
        "200": { $ref: "#/components/responses/Receipts" }
        default: { $ref: "#/components/responses/Error" }
  /v1/overrides:
    post:
      summary: Record that a later rule or a review changed a decision
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: "#/components/schemas/Override"
                - { type: array, items: { $ref: "#/components/schemas/Override" } }
      responses:
        "200": { $ref: "#/components/responses/Receipts" }
        default: { $ref: "#/components/responses/Error" }
  /v1/exploration:
    post:
      summary: Stop or resume exploring at once
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Switch" }
      responses:
        "200":
          description: The switch as it now stands
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Switch" }
        default: { $ref: "#/components/responses/Error" }
  /v1/reload:
    post:
      summary: Read the models and the policy again
      responses:
        "200": { description: The new ones are in use }
        default: { $ref: "#/components/responses/Error" }
  /healthz:
    get:
      summary: Whether the server answers; needs no token
      security: []
      responses:
        "200": { description: It does }
  /metrics:
    get:
      summary: Counters and latencies
      responses:
        "200": { description: Prometheus's text format }
components:
  securitySchemes:
    bearer: { type: http, scheme: bearer }
  requestBodies:
    Rows:
      required: true
      content:
        application/json:
          schema:
            oneOf:
              - $ref: "#/components/schemas/Row"
              - { type: array, maxItems: 1000, items: { $ref: "#/components/schemas/Row" } }
  responses:
    Receipts:
      description: What became of each
      content:
        application/json:
          schema:
            oneOf:
              - $ref: "#/components/schemas/Receipt"
              - { type: array, items: { $ref: "#/components/schemas/Receipt" } }
    Error:
      description: >
        400 a bad row; 401 no token or a wrong one; 403 a web page's request to a server without a
        token; 404 no such path, or the server was started without the model or the log that it
        needs; 405 another method; 409 an id that was decided on other content, or more columns
        than a log may have; 413 too large;
        500 a reload failed; 503 the log cannot be written, and nothing was decided.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: { type: string }
  schemas:
    Row:
      type: object
      maxProperties: 4096
      description: >
        A value for each column. Every column that the model, the policy or an option names must be
        there; null is missing. An array or an object as a value is kept as its text, unparsed.
    Score:
      type: object
      properties:
        score: { type: number, description: The positive class's probability or the value }
        probabilities:
          type: object
          description: In place of `score`, for more than two classes
          additionalProperties: { type: number }
    Decision:
      type: object
      required: [id, score, intended, action, propensity, draw, reason]
      properties:
        id: { type: string }
        score: { type: number }
        intended: { enum: [allow, block] }
        action: { enum: [allow, block] }
        propensity: { type: number, minimum: 0, maximum: 1 }
        draw: { type: string }
        reason: { enum: [low_score, explored, high_score, rule, cap, stopped, dry_run] }
    Explanation:
      type: object
      properties:
        score: { type: number }
        base: { type: number }
        others: { type: number }
        rule: { type: string, description: "If the model keeps rules; empty unless the row is flagged" }
        precision: { type: [number, "null"] }
        coverage: { type: [number, "null"] }
      patternProperties:
        "^(reason|value|sentence|words)_[1-3]$": { type: string }
        "^effect_[1-3]$": { type: number }
    Outcome:
      type: object
      required: [id, label]
      properties:
        id: { type: [string, number] }
        label: { type: [string, number, boolean] }
        time: { $ref: "#/components/schemas/Time" }
    Override:
      type: object
      required: [id, action]
      properties:
        id: { type: [string, number] }
        action: { enum: [allow, block] }
        note: { type: string }
        time: { $ref: "#/components/schemas/Time" }
    Time:
      type: [string, number]
      description: ISO 8601, or seconds since 1970. Without it, now.
    Receipt:
      type: object
      properties:
        id: { type: string }
        status: { enum: [recorded, repeated, corrected, outdated, unknown, blocked] }
    Switch:
      type: object
      required: [enabled]
      properties:
        enabled: { type: boolean }
