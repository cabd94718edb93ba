"""An outside entry's own Python environment. It keeps packages apart, but is no sandbox."""

import os
import re
import site
import subprocess
import sysconfig
import time
import venv
from collections.abc import Sequence
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from wqbench.api.leaderboards.config import OutsideEntry

HOURS = 5  # for all of an entry's steps, so that its failure is recorded within a CI job's six
LONGEST_REASON = 300  # characters
COMPLAINT = re.compile(r"\s*(error|fatal|failed)\b", re.IGNORECASE)


class EntryFailed(Exception):
    """The message is short enough to publish. `log` is all that the failing step printed."""

    def __init__(self, reason: str, log: str = "") -> None:
        super().__init__(reason)
        self.log = log


class Environment:
    """It sees wqbench and its libraries, and what is installed into it takes precedence.

    So an entry is scored by this very code, and only what it lacks is downloaded.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.deadline = folder, time.monotonic() + HOURS * 3600
        prefix = dict.fromkeys(["base", "platbase"], str(folder / "venv"))
        venv.create(prefix["base"], with_pip=not find_spec("pip"), symlinks=os.name != "nt")
        self.python = str(Path(sysconfig.get_path("scripts", "venv", prefix), "python"))
        ours = site.getsitepackages() + [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE)
        lines = [f"import site; site.addsitedir({path!a})\n" for path in ours]
        Path(sysconfig.get_path("purelib", "venv", prefix), "wqbench.pth").write_text(
            "".join(lines)
        )

    def install(self, entry: OutsideEntry, listed_in: Path) -> None:
        """A repository that is a path starts from the folder `listed_in`."""
        source = self.folder / "source"
        clone = ["git", "clone", "--quiet", "--no-checkout", "--", entry.repository, str(source)]
        self._run("Its repository could not be fetched", clone, listed_in)
        checkout = ["git", "checkout", "--quiet", "--detach", entry.commit]
        self._run("Its commit is not in its repository", checkout, source)
        # With wqbench's own requirements, so that pip finds versions that suit both.
        ours = [each for each in metadata.requires("wqbench") or [] if "extra ==" not in each]
        pip = [self.python, "-m", "pip", "install", "--quiet", str(source / entry.folder), *ours]
        self._run("It could not be installed", pip)

    def wqbench(self, failure: str, arguments: Sequence[str]) -> None:
        self._run(failure, [self.python, "-P", "-m", "wqbench", *arguments])

    def _run(self, failure: str, command: Sequence[str], folder: Path | None = None) -> None:
        unattended = {"GIT_TERMINAL_PROMPT": "0", "COLUMNS": "1000", "PYTHONIOENCODING": "utf-8"}
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                env=os.environ | unattended,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                timeout=self.deadline - time.monotonic(),
            )
        except subprocess.TimeoutExpired:
            raise EntryFailed(f"{failure}: the entry's {HOURS} hours were over.") from None
        except FileNotFoundError:
            raise EntryFailed(f"{failure}: {command[0]} is not installed.") from None
        if done.returncode:
            lines = done.stdout.strip().splitlines() or [f"exit status {done.returncode}"]
            reason = " ".join(next(filter(COMPLAINT.match, lines), lines[-1]).split())
            raise EntryFailed(f"{failure}: {reason[:LONGEST_REASON]}", done.stdout)
