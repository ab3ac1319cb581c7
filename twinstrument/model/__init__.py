"""The IR and the roles: what probes, recognizers and the driver share."""
