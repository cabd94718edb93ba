"""Results as people read them. Each page is a function of `Results` alone."""
