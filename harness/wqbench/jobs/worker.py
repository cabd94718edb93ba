"""The program that a worker process runs: read work from a pipe, write back its result."""

import faulthandler
import os
import pickle
import threading
from queue import SimpleQueue
from typing import BinaryIO

from wqbench.jobs.backends import WorkFailed


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a plugin prints goes to the log, and what it reads is empty: the pipes stay ours.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    inbox: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    while True:
        request = inbox.get()
        try:
            reply = pickle.dumps(pickle.loads(request)())
        except BaseException as error:
            reply = pickle.dumps(WorkFailed.of(error))
        replies.write(reply)
        replies.flush()


def _listen(requests: BinaryIO, inbox: SimpleQueue[bytes]) -> None:
    """The pipe closes when the run ends or is killed, and then so does this process."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
