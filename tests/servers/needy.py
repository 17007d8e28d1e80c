"""Variants that don't start when run bare, and say why as real servers do."""

import argparse
import os
import sys
import time

import web

ARGUMENTS = sys.argv[2:]


def wants_two_variables(server):
    if not {"NOTES_TOKEN", "NOTES_TEAM_ID"} <= os.environ.keys():
        sys.exit("Please set NOTES_TOKEN and NOTES_TEAM_ID environment variables")


def wants_either_variable(server):
    if not {"NOTES_API_KEY", "NOTES_OAUTH_TOKEN"} & os.environ.keys():
        sys.exit("Either NOTES_API_KEY or NOTES_OAUTH_TOKEN is required")


def wants_variables_one_by_one(server):
    assert os.environ["NOTES_URL"].startswith("https://")
    int(os.environ["NOTES_PORT"])


def explains_below_its_complaint(server):
    if "NOTES_ACCESS_TOKEN" not in os.environ:
        advice = "Pass --access-token=TOKEN or NOTES_ACCESS_TOKEN.\n\nAGENT_PROVIDER is required for search."
        sys.exit(f"Error: No access token was provided.\n{advice}")


def wants_numbered_keys_after_a_warning(server):
    print("Optional: cannot find module 'keyring', using the environment", file=sys.stderr)
    for name in ("S3_KEY_1", "S3_KEY_2"):
        if name not in os.environ:
            sys.exit(f"{name} is required")


def wants_a_key_prefix(server):
    if "PAY_KEY" not in os.environ:
        sys.exit("Missing PAY_KEY")
    if not os.environ["PAY_KEY"].startswith("pk_live_"):
        sys.exit('Invalid key: it must start with "pk_live_".')


def wants_a_subcommand(server):
    if ARGUMENTS != ["up"]:
        print("Usage: notes [command]\n\nCommands:\n  init   Write a config\n  up     Run the MCP server")
        sys.exit()


def wants_a_file_of_keys_and_no_arguments(server):
    if ARGUMENTS:
        print("Usage: notes [options]")
        sys.exit(f"Unknown command: {ARGUMENTS[0]}")
    known = "Its format is invalid." if "NOTES_CREDENTIALS" in os.environ else "It is not there."
    sys.exit(f"Credentials not found. Set NOTES_CREDENTIALS to the path of your file, in a directory of yours. {known}")


def wants_a_subcommand_and_an_option(server):
    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers(required=True)
    commands.add_parser("migrate")
    commands.add_parser("serve").add_argument("--data-dir", required=True)
    os.listdir(parser.parse_args(ARGUMENTS).data_dir)


def wants_one_of_many_subcommands(server):
    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers(required=True, dest="command")
    for name in (*(f"maintenance-task-{number}" for number in range(5)), "mcp"):
        commands.add_parser(name)
    parser.parse_args(ARGUMENTS)


def wants_a_subcommand_that_its_help_leaves_out(server):
    if ARGUMENTS != ["serve"]:
        print("Browse\n  notes show   show a note\n\nnotes <command> --help shows the options.")
        sys.exit()


def wants_a_folder(server):
    if not (ARGUMENTS and os.path.isdir(ARGUMENTS[0])):
        sys.exit("Usage: notes <directory>")


def wants_a_database_url(server):
    if not (ARGUMENTS and ARGUMENTS[0].startswith("mysql://")):
        sys.exit("Please provide a database URL, such as mysql://localhost/db")


def listens_unless_told(server):
    if "--stdio" not in ARGUMENTS:
        web.serve("streamable", port=3333)


def serves_only_http(server):
    web.serve("streamable")


def serves_only_sse(server):
    web.serve("old_sse")


def opens_a_dashboard_and_starts_slowly(server):
    import http.server
    import threading

    dashboard = http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler)
    threading.Thread(target=dashboard.serve_forever, daemon=True).start()
    time.sleep(4)


def is_another_kind_of_program(server):
    sys.exit("Usage: bundler [command]\n\nCommands:\n  pack    Pack a folder\n  verify  Verify a signature")


def needs_the_network_behind_its_key(server):
    wants_either_variable(server)
    sys.exit("Usage: notes <folder>\nTypeError: fetch failed")


def answers_once_before_a_fetch_fails(server):
    if not os.path.exists(os.environ["STARTED"]):
        os.mkdir(os.environ["STARTED"])
        server.notified = lambda message: sys.exit("TypeError: fetch failed")
        server.serve()
    sys.exit("TypeError: fetch failed")


def is_broken_behind_its_key(server):
    wants_two_variables(server)
    __import__("undeclared_dependency")


def chokes_on_our_placeholder(server):
    wants_two_variables(server)
    os.environ["NOTES_TOKEN"].split(".")[2].decode()
