"""The driver's side of `termwright/3`: messages, markers, and the tree that they carry."""
