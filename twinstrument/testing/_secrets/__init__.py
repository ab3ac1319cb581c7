"""Know a test's secrets, and find them in text and on screens."""
