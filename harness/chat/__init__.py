"""Conversations: reading them from records, and replaying them as the requests that made them.

`log/` finds the calls in a record, `wire/` reads their messages, and `conversation.py` brings them
to one form. `replay.py` counts its requests, `by_template.py` in a model's chat format or
`by_rule.py` as one of the `makers/` renders them.
"""
