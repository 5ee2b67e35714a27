# A night's pipeline: wait for the partner's marker, check the table, build the mart.
timezone: Asia/Shanghai
language: en

sources:
  dw: {url: "postgres://dq@db.example.com:5432/dw", password: "${env:DW_PASSWORD}", max_queries: 4}
  partner: {url: "ftps://feeds@files.example.com", password: "${env:FTP_PASSWORD}"}

slack: {bot_token: "${env:SLACK_BOT}", signing_secret: "${env:SLACK_SIGN}"}
wecom:
  bot: {id: aib123, secret: "${env:WECOM_BOT}"}

channels:
  data: {slack: C024BE91L}
  dw: {wecom: wrkSFfCgAAabc, language: zh}
routes:
  - {to: [data, dw]}

people:
  lin: {slack: U024BE7LH, wecom: LinWei}
grants:
  - {who: [lin], can: [ack, approve, reject, backfill], projects: [loans]}

defaults: {project: loans, owners: [lin]}

jobs:
  orders_marker:
    schedule: "0 1 * * *"
    wait_file: {source: partner, path: "/out/orders_${yyyymmdd}.done", every: 60s, until: "06:00"}

  orders_quality:
    after: [orders_marker]
    severity: critical
    due: "07:00"
    check:
      source: dw
      tables:
        - table: ods.orders
          where: dt = '${yyyy-mm-dd}'
          rules:
            - not_null: customer_id
            - unique: id
            - {range: amount, min: 0, weak: true}
            - {references: customer_id, to: {table: ods.customers, columns: [id]}}

  build_mart:
    after: [orders_quality]
    sql:
      source: dw
      script: |
        delete from mart.daily_sales where dt = '${yyyy-mm-dd}';
        insert into mart.daily_sales select dt, count(*), sum(amount) from ods.orders where dt = '${yyyy-mm-dd}' group by dt;
