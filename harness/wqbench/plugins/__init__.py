"""Finding plugins, and turning `name[key=value]` into objects."""
