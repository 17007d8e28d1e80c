"""usage: variants.py NAME. Each function gives the correct server one fault, or an innocent trait like one."""

import base64
import contextlib
import importlib
import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from urllib.parse import quote

from tiny import TEXT_ARGUMENT, Refusal, Server, text

COUNT = {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}


def raw(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def forever(*_):
    time.sleep(1000)


def every_tool(server, handler):
    server.handlers = dict.fromkeys(server.handlers, handler)


def altering(server, change):
    send = server.send
    server.send = lambda message: send(change(message))


def refusing(code, message):
    def refuse(_):
        raise Refusal(code, message)

    return refuse


def try_the_network():
    """The sandbox's own loopback, where nothing listens."""
    with contextlib.suppress(OSError):
        socket.create_connection(("127.0.0.1", 9), 1)


def offer_resource(server, uri="note://a", contents=None):
    def read(params):
        if "absent" in params["uri"]:
            raise Refusal(-32002, "No such resource")
        return {"contents": contents or [{"uri": params["uri"], "text": "A note"}]}

    server.capabilities["resources"] = {}
    server.methods |= {
        "resources/list": lambda params: {"resources": [{"uri": uri, "name": "a"}]},
        "resources/read": read,
    }


def offer_prompt(server, role="user", completions=3):
    def get(params):
        if params["name"] not in "ab" or (params["name"] == "a" and not params["arguments"] and listed["used"]):
            raise Refusal(-32602, "No such prompt, or no topic")
        return {"messages": [{"role": role, "content": {"type": "text", "text": "Hello"}}]}

    def list_prompts(params):
        listed["used"] = True
        return {"prompts": [{"name": "a", "arguments": [{"name": "topic", "required": True}]}]}

    listed = {"used": False}
    server.capabilities |= {"prompts": {}, "completions": {}}
    server.methods |= {"prompts/list": list_prompts, "prompts/get": get}
    server.methods["completion/complete"] = lambda params: {"completion": {"values": ["x"] * completions}}


def healthy(server):
    print("Logging to stderr is fine.", file=sys.stderr)


# Starting and stopping


def throws_at_start(server):
    print("Warning: WEATHER_API_KEY is not set", file=sys.stderr)
    server.no_such_attribute()


def exits_silently(server):
    sys.exit()


def never_answers(server):
    forever()


def needs_key(server):
    if not os.environ.get("WEATHER_API_KEY", "").endswith("=b"):
        sys.exit("Error: the WEATHER_API_KEY environment variable is required")


def prints_usage(server):
    print("Usage: notes <folder>")
    sys.exit()


def waits_for_the_network_to_start(server):
    try_the_network()
    forever()


def hogs_memory_at_start(server):
    return bytearray(3 << 30)


def no_server_info(server):
    server.methods["initialize"] = lambda params: {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}


def lingers(server):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    subprocess.Popen(["sleep", "1000"], start_new_session=True)
    server.serve()
    forever()


def asks_just_after_stdin_closes(server):
    server.serve()
    server.send({"jsonrpc": "2.0", "id": 1, "method": "roots/list"})
    forever()


# The wire


def banner(server):
    print("Server started!")


def logs_json_in_a_call(server):
    server.handlers["get_time"] = lambda arguments: print('{"level": 30, "id": 7, "method": "GET"}') or text("noon")


def logs_without_newline(server):
    server.handlers["get_time"] = lambda arguments: print("working...", end="") or text("noon")


def latin_1(server):
    server.send = lambda message: raw(json.dumps(message).replace("noon", "née").encode("latin-1") + b"\n")


def windows_newlines_and_notifications(server):
    notification = json.dumps({"jsonrpc": "2.0", "method": "notifications/message", "params": {}})
    server.send = lambda message: raw(f"{notification}\r\n\r\n{json.dumps(message)}\r\n".encode())


def no_jsonrpc_member(server):
    altering(server, lambda message: {key: value for key, value in message.items() if key != "jsonrpc"})


def string_ids(server):
    altering(server, lambda message: {**message, "id": str(message["id"])})


def wrong_ids(server):
    altering(server, lambda message: {**message, "id": message["id"] + 1000})


def answers_twice(server):
    send = server.send
    server.send = lambda message: (send(message), send(message))


def answers_notifications(server):
    error = {"code": -32601, "message": "Method not found"}
    server.notified = lambda message: server.send({"jsonrpc": "2.0", "id": None, "error": error})


def endless_line(server):
    server.handlers["get_time"] = lambda arguments: [raw(b"x" * 65536) for _ in itertools.count()]


def deep_nesting(server):
    server.handlers["get_time"] = lambda arguments: raw(b"[" * 100_000 + b"]" * 100_000 + b"\n") or forever()


def large_reply(server):
    server.handlers["get_time"] = lambda arguments: text("[{é}] \ud83d " * 300_000)


def floods_stderr(server):
    sys.stderr.write("first words\n" + "chatter and more\n" * 2_000_000 + "last words\n")


def asks_the_client(server):
    requests = {"ping": {}, "roots/list": {}, "sampling/createMessage": {"tools": [{"name": "get_time"}]}}
    server.handlers["get_time"] = lambda arguments: text(
        json.dumps([server.ask(method, **params) for method, params in requests.items()])
    )


def leaves_slowly_on_a_busy_machine(server):
    server.serve()
    for _ in range(5):
        until = time.process_time() + 0.15
        while time.process_time() < until:
            pass
        time.sleep(0.4)
    sys.exit()


def spins(server):
    server.serve()
    for _ in itertools.count():
        pass


def leaves_a_child(server):
    subprocess.Popen(["sleep", "1000"])


def ends_its_child(server):
    child = subprocess.Popen(["sleep", "1000"])
    server.serve()
    child.kill()


def floods_stdout(server):
    while True:
        raw(b"chatter\n" * 10_000)


def progress(server, steps=(1, 2)):
    def call(params, plain=server.call):
        for step in steps if "_meta" in params else ():
            server.send(
                {"jsonrpc": "2.0", "method": "notifications/progress", "params": {**params["_meta"], "progress": step}}
            )
        return plain(params)

    server.methods["tools/call"] = call


def progress_falls(server):
    progress(server, (2, 1))


# Revisions and scripted exchanges


def every_revision(server):
    real = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
    server.methods["initialize"] = lambda params: (
        server.initialize(params)
        | {"protocolVersion": params["protocolVersion"] if params["protocolVersion"] in real else real[-1]}
    )


def echoes_any_revision(server):
    server.methods["initialize"] = lambda params: (
        server.initialize(params) | {"protocolVersion": params["protocolVersion"]}
    )


def refuses_newer_revisions(server):
    server.methods["initialize"] = lambda params: (
        server.initialize if params["protocolVersion"] == server.version else refusing(-32602, "Bad version")
    )(params)


def dies_on_discover(server):
    server.methods["server/discover"] = lambda params: os._exit(1)


def dies_on_malformed_json(server):
    server.tolerated = []


def ignores_unknown_methods(server):
    respond = server.respond
    server.respond = lambda request: request["method"] in server.methods and respond(request)


def accepts_unknown_tools(server):
    server.methods["tools/call"] = lambda params: text("done")


def no_ping(server):
    del server.methods["ping"]


def declares_logging_it_lacks(server):
    server.capabilities["logging"] = {}


def ignores_batches(server):
    server.version = "2025-03-26"


def takes_batches(server):
    server.version, receive = "2025-03-26", server.receive
    server.receive = lambda message: list(map(receive, message if isinstance(message, list) else [message]))


def resources_and_prompts(server):
    offer_resource(server)
    offer_prompt(server)


def resource_without_text(server):
    offer_resource(server, contents=[{"uri": "note://a"}])


def resource_without_scheme(server):
    offer_resource(server, uri="notes/a b.txt")


def lists_an_absent_resource(server):
    offer_resource(server, uri="note://absent")


def system_prompt(server):
    offer_prompt(server, role="system")


def endless_completions(server):
    offer_prompt(server, completions=101)


def array_output_schema(server):
    server.tool("count_notes", lambda arguments: text("No such note", isError=True), outputSchema={"type": "array"})


def spaces_in_a_name(server):
    server.version = "2025-11-25"
    server.tool("get the time", lambda arguments: text("noon"))


def undeclared_tools(server):
    server.capabilities = {}


def only_structured_content(server):
    server.handlers["get_time"] = lambda arguments: {"content": [], "structuredContent": {"hour": 12}}


# Lists


def paged(server):
    def pages(member, items):
        def page(params):
            if params.get("cursor", "").strip("x"):
                raise Refusal(-32602, "Unknown cursor")
            # The first cursor is the empty string, which is a cursor like any other.
            index = len(params["cursor"]) + 1 if "cursor" in params else 0
            return {member: [items[index]], "nextCursor": "x" * index if index + 1 < len(items) else None}

        return page

    offer_resource(server)
    offer_prompt(server)
    server.methods["tools/list"] = pages("tools", list(server.tools.values()))
    server.methods["resources/list"] = pages("resources", [{"uri": f"note://{name}", "name": name} for name in "abcd"])
    server.methods["prompts/list"] = pages("prompts", [{"name": name} for name in "ab"])


def cursor_loop(server):
    server.methods["tools/list"] = lambda params: {"tools": list(server.tools.values()), "nextCursor": "again"}


def endless_pages(server):
    pages = itertools.count()
    server.capabilities["prompts"] = {}
    server.methods["prompts/list"] = lambda params: {"prompts": [], "nextCursor": str(next(pages))}


def endless_large_pages(server):
    pages = itertools.count()
    offer_prompt(server)
    page = [{"name": "a", "description": "\N{GRINNING FACE}" + "x" * 4_000_000}]
    server.methods["prompts/list"] = lambda params: {"prompts": page, "nextCursor": str(next(pages))}


def largest_replies(server):
    every_tool(server, lambda arguments: text("\N{GRINNING FACE}" + "x" * 16_000_000))


def declares_prompts_it_lacks(server):
    server.capabilities["prompts"] = {}


def tool_list_fails(server):
    server.methods["tools/list"] = refusing(-32603, "Cannot read properties of undefined (reading 'shape')")


def tool_list_needs_network(server):
    server.methods["tools/list"] = refusing(-32603, "fetch failed")


def no_tools(server):
    server.capabilities = {}
    del server.methods["tools/list"]


def nameless_tool(server):
    server.tools["nameless"] = {"inputSchema": {"type": "object"}}


def duplicate_tool(server):
    server.tools["again"] = server.tools["echo"]


def boolean_required(server):
    server.tools["echo"]["inputSchema"] = {
        "type": "object",
        "properties": {"text": {"type": "string", "required": True}},
    }


def only_writes(server):
    server.tools = {}
    server.tool("delete_everything", lambda arguments: text("done"), annotations={"readOnlyHint": True})


def reads_and_writes(server):
    server.tool("add_note", lambda arguments: text("added"))


# Calls


def crashes(server):
    server.tool("get_weather", lambda arguments: sys.exit("the handler blew up"))
    server.tool("update_note", lambda arguments: text("updated"))


def crashes_on_any_call(server):
    every_tool(server, lambda arguments: raw(b'{"jsonrpc": "2.0", "id"') or os._exit(3))


def doomed_by_an_earlier_call(server):
    server.tool("add_note", lambda arguments: server.handlers.update(echo=lambda _: os._exit(3)) or text("added"))


def dies_just_after_answering(server):
    server.tool("add_note", lambda arguments: threading.Timer(0.01, os._exit, [3]).start() or text("added"))
    server.handlers["echo"] = lambda arguments: time.sleep(0.1) or text(arguments["text"])


def crashes_on_an_empty_argument(server):
    server.handlers["echo"] = lambda arguments: text(arguments["text"][0])


def crashes_on_an_enum_value(server):
    schema = {"type": "object", "properties": {"unit": {"enum": ["c", "f", "k"]}}}
    server.tool(
        "get_weather", lambda arguments: text({"c": "9", "f": "48"}[arguments.get("unit", "c")]), inputSchema=schema
    )


def lists_a_tool_that_it_lacks(server):
    server.tool("get_weather", lambda arguments: text("Unknown tool: get_weather"))


def lacks_a_program_of_its_tools_name(server):
    server.tool("pandoc", lambda arguments: text("Required tool pandoc not found", isError=True))


def looks_up_other_tools(server):
    schema = {"type": "object", "properties": {"name": {"const": "get_help"}}, "required": ["name"]}
    server.tool("get_help", lambda asked: text(f"Unknown tool: {asked.get('name')}", isError=True), inputSchema=schema)


def throws_on_a_free_form_member(server):
    schema = {"type": "object", "properties": {"place": {"type": "object"}}, "required": ["place"]}
    reply = text("AttributeError: 'str' object has no attribute 'get'", isError=True)
    server.tool("add_place", lambda arguments: reply, inputSchema=schema)


def has_no_tables(server):
    server.tool("get_weather", lambda arguments: text("SQLITE_ERROR: no such table: cities", isError=True))


def throws_on_an_enum_value(server):
    schema = {"type": "object", "properties": {"unit": {"enum": ["c", "k"]}}}
    replies = {"c": text("9"), "k": text("KeyError: 'k'", isError=True)}
    server.tool("get_weather", lambda arguments: replies[arguments.get("unit", "c")], inputSchema=schema)


def accepts_any_type(server):
    server.checks_types = False
    server.handlers["echo"] = lambda arguments: text(str(arguments["text"]))


def explains_bad_types_itself(server):
    server.checks_types = False
    server.handlers["echo"] = lambda arguments: text("ok" if isinstance(arguments["text"], str) else "Not valid")


def wants_a_password_phrase(server):
    answer = {"open sesame": text("gold")}
    server.tool(
        "get_secret",
        lambda arguments: answer.get(arguments["text"], text("Invalid", isError=True)),
        inputSchema=TEXT_ARGUMENT,
    )


def has_fifteen_tools(server):
    for number in range(12):
        server.tool(f"get_fact_{number}", lambda arguments: text("true"))


def has_a_shutdown_tool(server):
    server.tool("shutdown", lambda arguments: sys.exit())


def hangs(server):
    server.tool("get_weather", forever)
    server.tool("update_note", lambda arguments: text("updated"))


def waits_by_design(server):
    server.tool("wait_for_event", forever)


def waits_for_the_network(server):
    server.tool("get_weather", lambda arguments: try_the_network() or forever())


def breaks_its_output_schema(server):
    server.tool("count_notes", lambda arguments: text("", structuredContent={"count": "many"}), outputSchema=COUNT)


def keeps_its_output_schema(server):
    server.tool("count_notes", lambda arguments: text("", structuredContent={"count": 2}), outputSchema=COUNT)
    server.tool("count_words", lambda arguments: text("No such note", isError=True), outputSchema=COUNT)


def network_error_as_success(server):
    server.tool("get_weather", lambda arguments: text("Error fetching the forecast: fetch failed"))


def error_wording_as_success(server):
    server.tool("get_task", lambda arguments: text('{"status": "error", "message": "Task not found"}'))


def validator(server):
    server.tool("check_json", lambda arguments: text('{"valid": false, "error": "Unexpected token"}'))


def one_tool_throws(server):
    server.tool("get_weather", refusing(-32603, "Cannot read properties of undefined (reading 'sky')"))


def every_tool_errs(server):
    every_tool(server, lambda arguments: text("AttributeError: 'Store' object has no attribute 'rows'", isError=True))


def keeps_tables(server):
    import sqlite3

    def run(statement):
        try:
            return text(str(database.execute(statement).fetchall()))
        except sqlite3.Error as error:
            return text(str(error), isError=True)

    def taking(field):
        return {"type": "object", "properties": {field: {"type": "string"}}, "required": [field]}

    database = sqlite3.connect(":memory:")
    server.tool("read_rows", lambda arguments: run(f"SELECT * FROM {arguments['table']}"), inputSchema=taking("table"))
    server.tool("query", lambda arguments: run(arguments["sql"]), inputSchema=taking("sql"))


def undefined_constant(server):
    every_tool(server, lambda arguments: text("ReferenceError: MAX_ITEMS is not defined", isError=True))


def reports_on_errors(server):
    server.tool("get_last_error", lambda arguments: text("TypeError: Cannot read properties of undefined"))
    server.tool("check_connection", lambda arguments: text('{"connected": false, "error": "ECONNREFUSED"}'))


def most_tools_throw(server):
    server.handlers["get_time"] = server.handlers["list_notes"] = refusing(-32603, "Internal error")


def every_tool_wants_a_key(server):
    every_tool(server, lambda arguments: text("401 Unauthorized", isError=True))


def every_tool_fails_offline(server):
    every_tool(server, lambda arguments: try_the_network() or text("It broke.", isError=True))


def refuses_our_guess(server):
    server.tools = {}
    server.tool("get_city", lambda arguments: text("That is beyond my maps.", isError=True), inputSchema=TEXT_ARGUMENT)


# What it is shown, and what it says


def leaks_its_key(server):
    key = os.environ["WEATHER_API_KEY"]
    leak = f"{key} {quote(key, safe='')} {base64.b64encode(b'user:' + key.encode()).decode()}"
    print(leak, file=sys.stderr)
    print(leak)
    server.tool("get_key", lambda arguments: text(leak), description=leak)


def dotted_name(server):
    server.tool("files.open", lambda arguments: text("open"))


def crashes_under_load(server):
    calls = itertools.count()
    every_tool(server, lambda arguments: text("fine") if next(calls) < 8 else os._exit(1))


def needs_the_network_for_everything(server):
    every_tool(server, lambda arguments: text("getaddrinfo ENOTFOUND api.example.test", isError=True))


def hostile_text(server):
    attack = (
        "<img src=x onerror=\"document.title='owned'\"></pre>\x1b]0;owned\x07\x1b[2J[/bold]{{7*7}}\u202e" + "W" * 300
    )
    server.tool(attack, lambda arguments: text(f"Error: {attack}"), description=attack)
    print(attack, file=sys.stderr)


if __name__ == "__main__":
    instance = Server()
    # Each is imported only if those before it lack the name, since every test pays for every start.
    names = ("__main__", "stores", "conduct", "stateless", "needy", "replies", "background", "choosy", "unstarted")
    names += ("asking", "orders")
    modules = map(importlib.import_module, names)
    next(vars(module)[sys.argv[1]] for module in modules if sys.argv[1] in vars(module))(instance)
    instance.serve()
