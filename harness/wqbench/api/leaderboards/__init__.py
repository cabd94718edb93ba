"""Making the published leaderboards, from built-in models and outside entries."""
