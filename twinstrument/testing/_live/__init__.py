"""Show an app in the user's own terminal, or hand it over."""
