"""What the audits of both tasks share: replaying a prediction, and judging a difference."""

from wqbench.tasks.audit.replay import AuditError

__all__ = ["AuditError"]
