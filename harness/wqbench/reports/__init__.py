"""RunResults as people read them. Each page is a function of `RunResults` alone."""
