"""What runs a test's steps: waiting, actions, queries and reports."""
