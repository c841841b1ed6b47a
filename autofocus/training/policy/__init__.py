"""Training the focus policy on rendered sweeps, by running the real search on them."""
