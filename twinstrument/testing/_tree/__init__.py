"""A frame's tree: its nodes, their text and states, and its outline."""
