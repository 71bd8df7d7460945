"""The language server. `features` speaks the protocol; `worker` runs apart and must not load pygls."""
