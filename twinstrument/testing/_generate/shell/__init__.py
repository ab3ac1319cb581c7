"""Drive a running app with lines of the testing API, and keep them for a test."""
