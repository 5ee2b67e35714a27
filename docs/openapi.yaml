openapi: 3.0.3
info:
  title: Sluice
  version: "1"
  description: Commands, runs, watched tables and alerts from other systems. The Slack and WeCom callbacks follow those platforms' own specifications.
  license: {name: Apache-2.0}
servers: [{url: "http://127.0.0.1:8080"}]
security: [{token: []}]
paths:
  /healthz:
    get:
      summary: Liveness
      security: []
      responses:
        "200": {description: The store can be written.}
        default: {$ref: "#/components/responses/Failure"}
  /metrics:
    get:
      summary: Prometheus metrics
      security: []
      responses:
        "200": {description: Metrics in the Prometheus text format., content: {text/plain: {schema: {type: string}}}}
  /api/v1/commands:
    post:
      summary: Run a chat command
      description: A refused command gets 400 (it cannot be parsed), 403, 404, 409 (the run's state does not allow it) or 429.
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Command"}}}}
      responses:
        "200": {description: "The command was carried out, and any change is stored.", content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/runs:
    get:
      summary: List latest attempts, newest slot first
      parameters:
        - {name: job, in: query, schema: {type: string}}
        - {name: date, in: query, description: The slot's day or time., schema: {type: string}}
        - {name: bizdate, in: query, schema: {type: string}}
        - {name: state, in: query, explode: false, schema: {type: array, items: {$ref: "#/components/schemas/State"}}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
        - {name: cursor, in: query, description: The `next` of the previous page., schema: {type: string}}
      responses:
        "200": {description: A page. It is the last when `next` is empty., content: {application/json: {schema: {$ref: "#/components/schemas/Runs"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/runs/{id}:
    get:
      summary: One run, with its log
      parameters:
        - {$ref: "#/components/parameters/RunID"}
        - {$ref: "#/components/parameters/Attempt"}
        - {name: wait, in: query, description: "Delay the response until the run is in this state, for at most 20 seconds.", schema: {type: string, enum: [done, released]}}
      responses:
        "200": {description: The current state of the run., content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/runs/{id}/files/{name}:
    get:
      summary: A detail file
      parameters:
        - {$ref: "#/components/parameters/RunID"}
        - {name: name, in: path, required: true, schema: {type: string}}
        - {$ref: "#/components/parameters/Attempt"}
      responses:
        "200": {description: The file., content: {"*/*": {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/tables:
    get:
      summary: The health of watched tables
      parameters:
        - {name: schema, in: query, schema: {type: string}}
        - {name: state, in: query, schema: {type: string, enum: [unhealthy, unknown, healthy, learning]}}
      responses:
        "200": {description: Tables and their schemas., content: {application/json: {schema: {$ref: "#/components/schemas/Tables"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/alerts:
    post:
      summary: Route another system's alert
      description: It also accepts the bodies of Alertmanager's webhook and DolphinScheduler's HTTP alert.
      parameters:
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {name: project, in: query, schema: {type: string}}
        - {name: severity, in: query, schema: {type: string}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Alert"}}}}
      responses:
        "200": {description: The alerts were stored., content: {application/json: {schema: {$ref: "#/components/schemas/Raised"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/backup:
    get:
      summary: A backup, for the admin token only
      responses:
        "200": {description: An archive for `sluice restore`., content: {application/zip: {schema: {type: string, format: binary}}}}
        default: {$ref: "#/components/responses/Failure"}
  /api/v1/doctor:
    post:
      summary: Test a platform or channel over the service's own connection, for the admin token only
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/DoctorRequest"}}}}
      responses:
        "200": {description: The results of the tests., content: {application/json: {schema: {$ref: "#/components/schemas/Findings"}}}}
        default: {$ref: "#/components/responses/Failure"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "A person's token, or the one in DATA_DIR/admin.token."}
  parameters:
    RunID: {name: id, in: path, required: true, schema: {type: string}}
    Attempt: {name: attempt, in: query, description: The number of the attempt. The default is the latest., schema: {type: integer}}
    IdempotencyKey: {name: Idempotency-Key, in: header, description: "If the same key is sent again within three days, the request takes effect only once.", schema: {type: string, maxLength: 200}}
  responses:
    Failure: {description: The reason why the request failed., content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}}
  schemas:
    Failure:
      type: object
      required: [error]
      properties:
        error: {type: string}
        buttons: {type: array, items: {$ref: "#/components/schemas/Button"}}
    DoctorRequest:
      type: object
      required: [subject]
      properties:
        subject: {type: string, example: channel data}
        send: {type: boolean, description: Post a test message to the channel.}
    Findings:
      type: object
      required: [findings]
      properties:
        findings:
          type: array
          items:
            type: object
            required: [level, subject, text]
            properties:
              level: {type: string, enum: [ok, warn, fail]}
              subject: {type: string}
              text: {type: string}
              remedy: {type: string}
    Button:
      type: object
      required: [label, command]
      properties: {label: {type: string}, command: {type: string}}
    Command:
      type: object
      required: [text]
      properties: {text: {type: string, maxLength: 4000, example: rerun orders_quality}}
    Answer:
      type: object
      required: [text, buttons]
      properties:
        text: {type: string}
        buttons: {type: array, items: {$ref: "#/components/schemas/Button"}}
        attempts:
          type: array
          description: The attempts that the command started or joined.
          items: {type: object, required: [id, attempt], properties: {id: {type: string}, attempt: {type: integer}}}
    State: {type: string, enum: [waiting, running, passed, not_passed, failed, interrupted]}
    Runs:
      type: object
      required: [runs, next]
      properties:
        runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
        next: {type: string}
    Run:
      type: object
      required: [id, job, slot, bizdate, attempt, state, reason, approved_by, started, finished, rules]
      properties:
        id: {type: string}
        job: {type: string}
        slot: {type: string, format: date-time}
        bizdate: {type: string, format: date}
        attempt: {type: integer}
        state: {$ref: "#/components/schemas/State"}
        reason: {type: string}
        approved_by: {type: string}
        rejected_by: {type: string}
        started: {type: string, description: "RFC 3339, or empty."}
        finished: {type: string, description: "RFC 3339, or empty."}
        retried: {type: boolean, description: An automatic retry follows.}
        stale: {type: boolean, description: "An upstream run was rerun after this run, and has not passed or been approved yet."}
        stale_job: {type: string, description: "The job of that upstream run, if you may see it."}
        stale_slot: {type: string, description: "The slot of that upstream run, in RFC 3339."}
        rules: {type: array, items: {$ref: "#/components/schemas/Rule"}}
        message: {type: array, items: {type: string}}
        log: {type: array, items: {type: object, required: [at, text], properties: {at: {type: string}, text: {type: string}}}}
    Rule:
      type: object
      required: [id, name, kind, table, target, state, checked, bad, value, error, file]
      properties:
        id: {type: string, description: "The same from run to run. It may be empty in a run from before the store's format 2."}
        name: {type: string}
        kind: {type: string}
        table: {type: string}
        target: {type: string}
        state: {type: string, enum: [PASS, NOT_PASS, WEAK_NOT_PASS, FAILED, INTERRUPT]}
        checked: {type: integer, format: int64}
        bad: {type: integer, format: int64}
        value: {type: string}
        error: {type: string}
        file: {type: string, description: "The path that serves its detail file, or empty."}
        note: {type: string}
        cluster: {type: string}
    Tables:
      type: object
      required: [healthy_share, tables, schemas]
      properties:
        healthy_share: {type: number, nullable: true, description: The share of healthy tables among those that have finished learning.}
        tables: {type: array, items: {$ref: "#/components/schemas/Table"}}
        schemas:
          type: array
          items:
            type: object
            required: [schema, project, "on", last_check, error]
            properties: {schema: {type: string}, project: {type: string}, "on": {type: boolean}, last_check: {type: string}, error: {type: string}}
    Table:
      type: object
      required: [table, schema, state, freshness, completeness, anomalies, root_cause, impact, error, rows, updates, last_update, last_check, frequency_seconds, poll_seconds, muted]
      properties:
        table: {type: string}
        schema: {type: string}
        state: {type: string, enum: [unhealthy, unknown, healthy, learning]}
        freshness: {type: string}
        completeness: {type: string}
        anomalies:
          type: array
          items:
            type: object
            required: [kind, cause, since, text]
            properties: {kind: {type: string}, cause: {type: string}, since: {type: string}, text: {type: string}}
        root_cause: {type: object, nullable: true, properties: {table: {type: string}, job: {type: string}, unknown: {type: boolean, description: "No upstream table or job is known, so `table` is the table itself."}}}
        impact:
          type: object
          nullable: true
          required: [tables, jobs, owners, more]
          properties:
            tables: {type: array, items: {type: string}}
            jobs: {type: array, items: {type: string}}
            owners: {type: array, items: {type: string}}
            more: {type: integer}
        error: {type: string}
        rows: {type: integer, format: int64, nullable: true}
        updates: {type: integer}
        last_update: {type: string}
        last_check: {type: string}
        frequency_seconds: {type: integer}
        poll_seconds: {type: integer}
        muted: {type: boolean}
    Alert:
      type: object
      properties:
        title: {type: string}
        text: {type: string}
        severity: {type: string, example: critical}
        project: {type: string}
        key: {type: string, description: The same for every report of one problem.}
        resolved: {type: boolean}
    Raised:
      type: object
      required: [alerts]
      properties:
        alerts:
          type: array
          items: {type: object, required: [name, channels], properties: {name: {type: string}, channels: {type: array, items: {type: string}}}}
        warning: {type: string}
