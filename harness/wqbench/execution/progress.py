"""How a run tells its caller what it is doing."""


class Progress:
    """Hears how a run goes. Subclass it to show progress. Calls come from several threads."""

    def phase(self, name: str, total: int) -> None:
        """`total` pieces of work are about to be done."""

    def started(self, label: str) -> None:
        """A piece of work that was not in the store has begun."""

    def finished(self, label: str, status: str, reason: str) -> None:
        """`status` is `done`, `cached`, or the kind of failure."""
