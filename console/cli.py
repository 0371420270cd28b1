"""The `skillyard` program."""

import os
import sys

from console import __version__

USAGE = """\
Usage: skillyard COMMAND [options]

  serve       Run the console, the gateway and their workers
  createkey   Print a new API key for a person or an agent
  invite      Print a one-time link with which a person sets a password
  evaluate    Score the router on labelled requests
  doctor      Name what is wrong with this install, and the remedy
  backup      Write the whole install to one file
  restore     Load a backup into an empty install
  reseal      Encrypt all secrets and channel addresses with the newest encryption key
  import      Import skills from files, as drafts
  export      Write skills to a folder or a zip
  importmcp   Import the tools of an MCP server, as drafts
  importcalls Import calls that ran elsewhere

Add --help to a command for its options. Django's own commands work too.
"""


def main() -> None:
    words = sys.argv[1:]
    if words in ([], ["-h"], ["--help"], ["help"]):
        print(USAGE, end="")
    elif words == ["--version"]:
        print(__version__)
    else:
        from django.core.management import execute_from_command_line

        os.environ["DJANGO_SETTINGS_MODULE"] = "console.settings"
        if words[0] == "serve" and "--demo" in words:
            # Settings choose the data folder before any command reads its options.
            os.environ["SKILLYARD_DEMO"] = "1"
        # NumPy's threads spin while they wait, which slows everything else on a small host.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # The database holds password hashes and payloads, so new files are for this user alone.
        os.umask(0o077)
        execute_from_command_line(["skillyard", *words])
