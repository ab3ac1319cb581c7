"""When a check counts. An observer gathers facts, and a pure rule judges them."""
