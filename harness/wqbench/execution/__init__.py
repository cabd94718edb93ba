"""Planning jobs, running those that the store lacks, and keeping their results."""
