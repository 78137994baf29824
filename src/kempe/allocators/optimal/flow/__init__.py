"""The function as the search sees it. `graph.py` defines the terms, and `build.py` makes one."""
