"""Conversations: reading them from records, and replaying them as the requests that made them.

`conversation.py` brings a record to one form. `replay.py` counts its requests, which `prompts.py`
renders in a model's chat format.
"""
