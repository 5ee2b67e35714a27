// An HTTP front for chdb, which is ClickHouse as a library. It has as much of ClickHouse's
// HTTP interface as Sluice needs to send SQL and settings. It does not stream, check
// passwords or stop queries: those are tested on a real server.
"use strict";
const http = require("node:http");
const { buffer } = require("node:stream/consumers");
const { Session } = require("chdb");

const [port, path, config] = process.argv.slice(2);
const connect = () => new Session(path, { connectionArgs: [`--config-file=${config}`] });

// The engine runs for as long as one connection is open.
const named = new Map([[Symbol("keeps the engine running"), connect()]]);

// These parameters belong to the protocol. All others are settings.
const protocol = new Set(["database", "default_format", "query_id", "session_id", "wait_end_of_query"]);

// The settings of each user's profile.
const profiles = new Map([
  ["reader", "readonly = 1"],
  ["dashboard", `limit = 2, empty_result_for_aggregation_by_empty_set = 1, use_query_cache = 1,
    query_cache_system_table_handling = 'ignore', query_cache_nondeterministic_function_handling = 'ignore'`],
]);

const literal = (text) => `'${text.replace(/[\\']/g, "\\$&")}'`;

function userOf(request) {
  const credentials = (request.headers.authorization ?? "").replace("Basic ", "");
  return Buffer.from(credentials, "base64").toString().split(":")[0];
}

function configure(session, request, parameters) {
  if (parameters.has("database")) {
    session.query(`USE \`${parameters.get("database")}\``);
  }
  const profile = profiles.get(userOf(request));
  if (profile) {
    session.query(`SET ${profile}`);
  }
  const settings = [...parameters].filter(([name]) => !protocol.has(name));
  if (settings.length > 0) {
    session.query("SET " + settings.map(([name, value]) => `${name} = ${literal(value)}`).join(", "));
  }
}

async function answer(request, response) {
  const parameters = new URL(request.url, "http://localhost").searchParams;
  const statement = (await buffer(request)).toString();
  const id = parameters.get("session_id");
  const session = named.get(id) ?? connect();
  if (id) {
    named.set(id, session);
  }
  try {
    configure(session, request, parameters);
    const result = await session.queryAsync(statement, { format: parameters.get("default_format") ?? "TabSeparated" });
    response.end(result.bytes());
  } catch (error) {
    response.writeHead(500).end(error.message);
  } finally {
    if (!id) {
      session.close();
    }
  }
}

// A request that breaks off while it is being read has nobody to answer to.
http.createServer((request, response) => answer(request, response).catch(console.error)).listen(Number(port), "127.0.0.1");
