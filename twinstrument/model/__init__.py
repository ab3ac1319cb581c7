"""The IR, the roles and the matcher of secrets: what probes, recognizers and the driver share."""
