"""Generate apps whose errors come late, and try to get an absence to pass on them.

`scenes` draws an app and its steps, `app/` is that app, `absences` has the claims, and `play`
judges each claim by the app's own record of what it did.
"""
