"""usage: waiting.py SECONDS [WORD...]. A correct server that takes its time over the first call of one tool.

With the word "held", it never starts if its folder has a file named hold.
"""

import os
import sys
import time

from tiny import Server, text

pauses = [float(sys.argv[1])]


def get_time(arguments):
    time.sleep(pauses.pop() if pauses else 0)
    return text("noon")


if __name__ == "__main__":
    if "held" in sys.argv and os.path.exists("hold"):
        time.sleep(3600)
    server = Server()
    server.tool("get_time", get_time)
    server.serve()
