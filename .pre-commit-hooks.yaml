- id: harness-count
  name: token budget
  description: Fails if files are over a token budget. Give it --max-each N in args.
  entry: harness count
  language: python
  types: [text]
  # One process, so that --max adds up all the files that it is given.
  require_serial: true
