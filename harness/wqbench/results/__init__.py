"""What a run returns, and the format of its folder."""
