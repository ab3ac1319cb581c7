"""One running app: its processes, its frames, and the facts about what it is doing."""
