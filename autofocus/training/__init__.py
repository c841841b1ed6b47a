"""Learning and evaluating filters, read-outs and the focus policy."""
