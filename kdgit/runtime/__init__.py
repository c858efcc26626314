"""All that a hook imports: the quick parts of the standard library, and no more.

`json`, `re`, `typing` and `pathlib` each take about as long to load as Python takes to start.
"""
