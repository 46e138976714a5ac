"""Tallies that add up across shards, and the figures made from them."""
