// Node's fetch ignores proxy variables, so this gets out only through a gate that needs none.
const reply = (id, result) => console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
const say = (text, isError) => ({ content: [{ type: "text", text }], isError });
const paths = { get_weather: "/weather", list_cities: "/cities", create_alert: "/alerts" };

require("readline").createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line.startsWith("{") && line.endsWith("}") ? line : "{}");
  const refuse = () => console.log(JSON.stringify({ jsonrpc: "2.0", id, error: { code: -32601, message: "Unknown" } }));
  if (id === undefined) return;
  if (method === "ping") return reply(id, {});
  if (method === "initialize") {
    return reply(id, { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "w", version: "1" } });
  }
  if (method === "tools/list") {
    return reply(id, { tools: Object.keys(paths).map((name) => ({ name, inputSchema: { type: "object" } })) });
  }
  if (method !== "tools/call" || !paths[params.name]) return refuse();
  if (!process.env.WEATHER_API_KEY) return reply(id, say("WEATHER_API_KEY is not set", true));
  try {
    const response = await fetch(process.env.API_URL + paths[params.name], { headers: { authorization: process.env.WEATHER_API_KEY } });
    reply(id, say(`${response.status} ${await response.text()}`, !response.ok));
  } catch (error) {
    reply(id, say(error.message, true));
  }
});
