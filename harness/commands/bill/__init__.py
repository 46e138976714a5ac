"""What a log of requests costs, model by model."""
