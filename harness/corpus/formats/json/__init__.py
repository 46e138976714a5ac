"""JSON and JSON Lines. `base/json_values.py` parses each record."""
