"""How each maker renders a request whose format it does not publish, as recorded calls show it."""
