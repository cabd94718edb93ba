from plugins.installing import install  # noqa: F401
