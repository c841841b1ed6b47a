"""Benchmarks, rival searches, and regeneration of the shipped profiles."""
