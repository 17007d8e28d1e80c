#!/usr/bin/env node
// A correct server with no dependencies. Its one tool reports what it was started with.
const fs = require("fs");
const results = {
  initialize: () => ({
    protocolVersion: "2024-11-05",
    capabilities: { tools: {} },
    serverInfo: { name: "healthy", version: "1" },
  }),
  "tools/list": () => ({ tools: [{ name: "get_state", inputSchema: { type: "object" } }] }),
  ping: () => ({}),
  "tools/call": ({ name }) => {
    if (name !== "get_state") return { content: [], isError: true };
    const files = fs.readdirSync(__dirname);
    fs.writeFileSync(`${__dirname}/written-by-server`, "");
    return { content: [{ type: "text", text: "ok" }], structuredContent: { argv: process.argv.slice(1), env: process.env, files } };
  },
};
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  if (!line.endsWith("}")) return;
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const unknown = { error: { code: -32601, message: "Method not found" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...(results[method] ? { result: results[method](params) } : unknown) }));
});
